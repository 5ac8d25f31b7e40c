"""Charts drawn with Altair, and rendered here so that the page needs no script to show them."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from html import escape
from typing import Any, Literal
from xml.etree import ElementTree

import altair as alt
from altair.utils.schemapi import debug_mode

from asr_pipeline.metrics.clip_set import FigureRow
from asr_pipeline.report import scatter
from asr_pipeline.report.blocks import Chart
from asr_pipeline.report.renderer import render

Colors = Mapping[str, str]

_WIDTH = scatter.WIDTH
_LINE = 25
_INK, _MUTED, _FAINT = "#1c2430", "#5b6574", "#e4e7ec"
# The renderer brings the first one along to measure text with. The other two are as wide.
_FONT = "Liberation Sans, Helvetica, Arial, sans-serif"
# Cut in the middle, since a label ends with what tells it from its like: the mode, host or star.
_SHORT_LABEL = f"truncate(datum.label, {scatter.LABEL_CHARACTERS}, 'center')"
_CONFIG = {
    "aria": False,
    "font": _FONT,
    "view": {"stroke": None},
    "axis": {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": 400, "ticks": False}
    | {"titleColor": _MUTED, "labelColor": _MUTED, "gridColor": _FAINT, "domain": False}
    | {"labelPadding": 6, "titlePadding": 8, "tickCount": 5, "labelLimit": 0},
    "legend": {"orient": "top", "title": None, "labelFontSize": 12, "labelColor": _INK}
    | {"labelLimit": 0, "titleLimit": 0},
    "text": {"fontSize": 12, "color": _INK},
}
# Tells Altair that a layer gets its data from the chart around it.
_LAYER = {"top_level": False, "data": {}}
# Not `alt.value`, whose plain dict has Altair index its whole schema at every use.
_RIGHT_EDGE = alt.XValue("width")  # type: ignore[no-untyped-call]
_COLOR = alt.Color("color:N", scale=None)
# Dagster's assets show most of the page's charts too.
_DRAWN_CHARTS = 128


def svg(chart: Chart, colors: Colors) -> str:
    return _svg(chart, frozenset((mark.engine, colors[mark.engine]) for mark in chart.marks))


@lru_cache(maxsize=_DRAWN_CHARTS)
def _svg(chart: Chart, colors: frozenset[tuple[str, str]]) -> str:
    return render(specification(chart, dict(colors)))


def stacked(charts: Sequence[tuple[str, Chart]], colors: Colors) -> str:
    """One SVG of titled charts, one under the other."""
    parts, top = [], 0.0
    for title, chart in charts:
        drawn = svg(chart, colors)
        parts.append(
            f'<g transform="translate(0 {top})"><text x="5" y="20">{escape(title)}</text></g>'
            f'<g transform="translate(0 {top + 28})" font-weight="400">{drawn}</g>'
        )
        top += float(ElementTree.fromstring(drawn).attrib["height"]) + 40
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{top}" '
        f'font-family="{_FONT}" font-size="13" font-weight="700">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )


def specification(chart: Chart, colors: Colors) -> dict[str, Any]:
    rows = [
        mark._asdict() | (mark.more or {}) | {"more": None, "color": colors[mark.engine]}
        for mark in chart.marks
    ]
    lines = len({mark.label for mark in chart.marks})
    # Validation would take longer than the drawing, so the tests do it.
    with debug_mode(False):
        layers = _KINDS[chart.kind](chart, rows)
        drawn = [layer.to_dict(validate=False, context=dict(_LAYER)) for layer in layers]
    return {
        "data": {"values": rows},
        "layer": drawn,
        "width": _WIDTH,
        "height": scatter.height(lines) if chart.kind in _UPRIGHT else lines * _LINE,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "config": _CONFIG,
    }


def _lines(rows: list[FigureRow]) -> alt.Chart:
    order = list(dict.fromkeys(row["label"] for row in rows))
    axis = alt.Axis(title=None, labelColor=_INK, labelExpr=_SHORT_LABEL, labelPadding=10)
    return alt.Chart().encode(y=alt.Y("label:N", scale=alt.Scale(domain=order), axis=axis))


def _x(chart: Chart, field: str = "value", **more: Any) -> alt.X:
    return alt.X(f"{field}:Q", title=chart.axis, axis=alt.Axis(format="~r"), **more)


def _margin(rows: list[FigureRow]) -> alt.Chart:
    """Each line's figure, in a column to the right."""
    texts: alt.Chart = _lines(rows).mark_text(align="left", dx=12)
    return texts.encode(x=_RIGHT_EDGE, text="text:N")


def _intervals(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    """`more`: low and high, and wide_low and wide_high for the interval by speaker."""
    lines = _lines(rows).encode(color=_COLOR)
    return [
        lines.mark_rule(strokeWidth=1.2).encode(_x(chart, "wide_low"), x2="wide_high:Q"),
        lines.mark_rule(strokeWidth=5, opacity=0.55).encode(_x(chart, "low"), x2="high:Q"),
        lines.mark_circle(size=85, opacity=1, stroke="white", strokeWidth=1).encode(_x(chart)),
        _margin(rows),
    ]


def _forest(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    zero = alt.Chart().mark_rule(color=_INK).encode(x=alt.XDatum(0, type="quantitative"))
    return [*_intervals(chart, rows), zero]


def _bars(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    bars = _lines(rows).mark_bar(height=14, cornerRadiusEnd=2)
    return [bars.encode(_x(chart), color=_COLOR), _margin(rows)]


def _series(rows: list[FigureRow]) -> list[str]:
    return list(dict.fromkeys(row["series"] for row in rows))


def _stacks(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    """`more`: start, where the part begins; `value` is where it ends."""
    legend = alt.Legend(symbolFillColor=_INK, symbolType="square")
    shade = alt.Opacity(
        "series:N", scale=alt.Scale(domain=_series(rows), range=[1, 0.35]), legend=legend
    )
    bars = _lines(rows).mark_bar(height=14)
    return [bars.encode(_x(chart), x2="start:Q", color=_COLOR, opacity=shade), _margin(rows)]


def _rungs(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    shapes = alt.Scale(domain=_series(rows), range=["square", "triangle-up", "circle"])
    shape = alt.Shape("series:N", scale=shapes, legend=alt.Legend(symbolStrokeColor=_INK))
    lines = _lines(rows).encode(_x(chart), color=_COLOR)
    return [
        lines.mark_line(opacity=0.4).encode(detail="label:N"),
        lines.mark_point(size=70, opacity=1, strokeWidth=1.6).encode(shape=shape),
        _margin(rows),
    ]


def _boxes(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    """`more`: p25, p75, p90, p95 and p99."""
    lines = _lines(rows).encode(color=_COLOR)
    tails = lines.transform_fold(["p90", "p95", "p99"], as_=["percentile", "tail"])
    return [
        lines.mark_rule(strokeWidth=1.2).encode(_x(chart, "p75"), x2="p99:Q"),
        lines.mark_bar(height=12, opacity=0.45).encode(_x(chart, "p25"), x2="p75:Q"),
        tails.mark_tick(size=8, thickness=1.5, opacity=1).encode(_x(chart, "tail")),
        lines.mark_circle(size=70, opacity=1, stroke="white", strokeWidth=1).encode(_x(chart)),
        _margin(rows),
    ]


def _front(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    """`more`: wer with its low and high, and front. Names stand apart, in the margin."""
    for row, place in zip(rows, scatter.laid_out(chart.marks), strict=True):
        row |= place

    def y(field: str) -> alt.Y:
        scale = alt.Scale(domain=[rows[0]["bottom"], rows[0]["top"]], nice=False, zero=False)
        return alt.Y(f"{field}:Q", title="Word error rate (%)", scale=scale)

    def names(which: str, weight: Literal[400, 700]) -> alt.Chart:
        some = alt.Chart().transform_filter(which).transform_calculate(short=_SHORT_LABEL)
        texts: alt.Chart = some.mark_text(align="left", dx=4, fontWeight=weight)
        return texts.encode(y("place"), x=_RIGHT_EDGE, text="short:N")

    points = alt.Chart().encode(_x(chart, "x", scale=alt.Scale(nice=False, zero=True)), y("y"))
    colored = points.encode(color=_COLOR)
    return [
        points.transform_filter("datum.front").mark_line(
            color=_INK, interpolate="step-after", point={"size": 169, "color": _INK}
        ),
        colored.mark_rule(strokeDash=[1, 3], opacity=0.7).encode(x2="edge:Q", y2="place:Q"),
        colored.mark_rule(strokeWidth=3, opacity=0.3).encode(y("low"), y2="high:Q"),
        colored.mark_circle(size=72, opacity=1, stroke="white", strokeWidth=1),
        names("datum.front", 700),
        names("!datum.front", 400),
    ]


def _paths(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    """`more`: y with its y_axis, the order along the line, and low and high around the value."""
    colors = {row["label"]: row["color"] for row in rows}
    scale = alt.Scale(domain=list(colors), range=list(colors.values()))
    legend = alt.Legend(columns=2, labelExpr=_SHORT_LABEL, symbolOpacity=1)
    top = max(row["y"] for row in rows) * 1.15 or 1
    y = alt.Y("y:Q", title=rows[0]["y_axis"], scale=alt.Scale(domain=[0, top], nice=False))
    points = alt.Chart().encode(_x(chart, scale=alt.Scale(padding=28, zero=False, nice=False)), y)
    color = alt.Color("label:N", scale=scale, legend=legend)
    shape = alt.Shape("label:N", scale=alt.Scale(domain=list(colors)), legend=legend)
    texts = (color, alt.Text("text:N"))
    for row in rows:
        row["left"] = list(colors).index(row["label"]) % 2 == 1
    return [
        points.mark_rule(strokeWidth=3, opacity=0.25).encode(_x(chart, "low"), color, x2="high:Q"),
        points.mark_line(strokeWidth=1.6).encode(color, order="order:Q"),
        points.mark_point(size=70, filled=True, opacity=1).encode(color, shape),
        # Two lines often pass through one place, so every other one is labeled on the left.
        points.transform_filter("!datum.left").mark_text(align="left", dx=7, dy=-9).encode(*texts),
        points.transform_filter("datum.left").mark_text(align="right", dx=-7, dy=-9).encode(*texts),
    ]


def _course(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    """`value` is where a stretch of the run starts; `more`: its end, and the share that failed."""
    scale = alt.Scale(domain=[0, 0.001, 100], range=[_FAINT, "#f3c9a5", "#8f2d04"])
    legend = alt.Legend(title="Tries that failed (%)", titleFontWeight=400, gradientThickness=8)
    cells = _lines(rows).mark_bar(height=16)
    color = alt.Color("failed:Q", scale=scale, legend=legend)
    return [cells.encode(_x(chart), x2="end:Q", color=color)]


def _levels(chart: Chart, rows: list[FigureRow]) -> list[alt.Chart]:
    """One line for each label. `series` names the level, and the marks are in the levels' order."""
    top = max(row["value"] for row in rows) * 1.05 or 1
    last = sorted({row["label"]: row for row in rows}.values(), key=lambda row: row["value"])
    gap, place = top * 16 / scatter.height(len(last)), -top
    for done, row in enumerate(last, 1):
        place = row["place"] = min(max(row["value"], place + gap), top - gap * (len(last) - done))
    x = alt.X(
        "series:N",
        title=chart.axis,
        scale=alt.Scale(type="point", domain=_series(rows), padding=0.2),
        axis=alt.Axis(labelAngle=0, labelOverlap=True),
    )
    scale = alt.Scale(domain=[0, top], nice=False)
    y = alt.Y("value:Q", title="Word error rate (%)", scale=scale)
    points = alt.Chart().encode(x, y, color=_COLOR)
    at_the_end = alt.Chart().transform_filter("isValid(datum.place)")
    named = at_the_end.transform_calculate(short=_SHORT_LABEL).encode(y="place:Q", x=_RIGHT_EDGE)
    return [
        points.mark_line(strokeWidth=2).encode(detail="label:N"),
        points.mark_circle(size=60, opacity=1, stroke="white", strokeWidth=1),
        named.mark_square(size=70, opacity=1, xOffset=6).encode(color=_COLOR),
        named.mark_text(align="left", dx=15).encode(text="short:N"),
    ]


# These have WER upward, where the others have a line of the chart for each label.
_UPRIGHT = ("paths", "front", "levels")
_KINDS: dict[str, Callable[[Chart, list[FigureRow]], list[alt.Chart]]] = {
    "intervals": _intervals,
    "forest": _forest,
    "bars": _bars,
    "stacks": _stacks,
    "rungs": _rungs,
    "boxes": _boxes,
    "front": _front,
    "paths": _paths,
    "course": _course,
    "levels": _levels,
}
