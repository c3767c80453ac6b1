"""One result as a page, or as a section of one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from urnstat._report.page import ALARM, CLEAR, Page, Section
from urnstat._results.report import Report

if TYPE_CHECKING:
    from urnstat._report.plots.sketches import Sketch


def sketch_of(report: Report, label: Callable[[float], Any] | None = None) -> "Sketch":
    """The test's own picture, without the title that the page has already said."""
    from urnstat._report.plots.sketches import Sketch

    said = report.annotations()._replace(title="")
    return Sketch(said.marks, label).draw(partial(report.result._details.plot, said))


def result_page(report: Report) -> Page:
    """It says all that the summary says."""
    lines, findings = report.body(), []
    if number := len(report.findings()):
        start = lines.index("What differs:")
        findings = [line.strip() for line in lines[start + 1 : start + 1 + number]]
        del lines[start : start + 1 + number]
    title = "What differs" if findings else "The data"
    section = Section(title, [], sketch_of(report), findings, [])
    return Page(report.headline(), ALARM if report.rejected else CLEAR, [section], lines)
