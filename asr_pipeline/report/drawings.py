"""Has a page's charts drawn while the rest of the page is put together."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self

from markupsafe import Markup

from asr_pipeline.report import charts
from asr_pipeline.report.blocks import Chart, Section
from asr_pipeline.report.renderer import ChartError


class Drawings:
    """Once the renderer has crashed, `crash` has the error and no further chart is tried."""

    def __init__(self, colors: charts.Colors) -> None:
        self.colors = colors
        self.crash: ChartError | None = None
        self._thread = ThreadPoolExecutor(1)
        self._begun: dict[Chart, Future[str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._thread.shutdown(cancel_futures=True)

    def begin(self, sections: list[Section]) -> list[Section]:
        """Starts on the charts of these sections, and returns the sections at once."""
        for chart in (chart for section in sections for chart in section.charts):
            self._begun[chart] = self._thread.submit(self._draw, chart)
        return sections

    def markup(self, chart: Chart) -> str:
        """Waits for a chart that has been begun."""
        return self._begun[chart].result()

    def _draw(self, chart: Chart) -> str:
        if not self.crash:
            try:
                return Markup(charts.svg(chart, self.colors))  # Vega escapes the text it draws.
            except ChartError as crash:
                self.crash = crash
        return "This chart could not be drawn."
