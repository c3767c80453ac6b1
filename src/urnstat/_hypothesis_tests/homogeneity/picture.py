"""The picture of two samples, paired or not."""

from typing import TYPE_CHECKING

from urnstat._data import Aligned
from urnstat._results import Annotations

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_samples(aligned: Aligned, said: Annotations, ax: "Axes | None") -> "Axes":
    from urnstat._report.plots import plot_pair

    return plot_pair(aligned, said.marks, title=said.title, aliases=said.aliases, ax=ax)
