"""Results as Markdown."""

import platform
from datetime import UTC, datetime
from typing import NamedTuple

import cpuinfo
import psutil


class Row(NamedTuple):
    work: str
    ours: str
    beside: str
    theirs: str
    figure: str
    target: str
    met: bool | None
    equal: bool = True

    @property
    def verdict(self):
        if not self.equal:
            return "**results differ**"
        return {True: "met", False: "**missed**", None: ""}[self.met]


def faster(work, ours, beside, theirs, target, equal):
    """From two `Timed`: ours should be `target` times as fast, if there is a target."""
    ratio = theirs.wall_s / ours.wall_s
    goal = (f"at least {target}×", ratio >= target) if target else ("", None)
    return Row(work, str(ours), beside, str(theirs), f"{ratio:.1f}× as fast", *goal, equal)


def within(work, ours, beside, theirs, target, equal):
    """From two `Timed`: ours should take at most `target` times as long."""
    ratio = ours.wall_s / theirs.wall_s
    figures = (f"{ratio:.3g}× as long", f"at most {target}×", ratio <= target)
    return Row(work, str(ours), beside, str(theirs), *figures, equal)


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def targets(rows):
    header = ["Work", "asr-pipeline", "Beside", "Its figure", "Result", "Target", ""]
    return markdown(header, [(*row[:6], row.verdict) for row in rows])


def hardware():
    return (
        f"Measured on {datetime.now(UTC):%Y-%m-%d}: {cpuinfo.get_cpu_info().get('brand_raw')}, "
        f"{psutil.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB, "
        f"{platform.system()}, Python {platform.python_version()}. "
        f"Load average at the start: {psutil.getloadavg()[0]:.1f}."
    )
