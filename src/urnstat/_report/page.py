"""One page of HTML that needs nothing else: no script, no font and no request."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from jinja2 import Template

    from urnstat._report.plots.sketches import Sketch

ALARM, OPEN, CLEAR = "alarm", "open", "clear"
"""The tones of a verdict: a difference, a question that is not settled, and no cause for alarm."""


class Row(NamedTuple):
    """One test among many."""

    name: str
    about: str
    verdict: str
    tone: str
    pvalue: str
    distance: str
    ends: tuple[float, float] | None


class Section(NamedTuple):
    """What one test found."""

    title: str
    lines: Sequence[str]
    sketch: "Sketch"
    findings: Sequence[str]
    notes: Sequence[str]


@dataclass(frozen=True)
class Page:
    """Plain text and numbers. The template escapes them all."""

    headline: str
    """Its first sentence is the verdict."""
    tone: str
    sections: Sequence[Section]
    """The first of them belong to the first `rows`."""
    lines: Sequence[str] = ()
    subject: str = ""
    """What was tested, such as the names of files."""
    header: Sequence[str] = ()
    rows: Sequence[Row] = ()
    tolerance: float | None = None
    remarks: Sequence[str] = ()

    def document(self) -> str:
        """A whole file. It is ASCII, so it can be saved in any encoding."""
        return _template().render(page=self, whole=True).encode("ascii", "xmlcharrefreplace").decode()

    def fragment(self) -> str:
        """One element, for a notebook. Its styles reach nothing outside it."""
        return _template().render(page=self, whole=False)


@cache
def _template() -> "Template":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.PackageLoader("urnstat._report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: round(float(value), 1) if isinstance(value, float) else value,
    ).get_template("page.html")
