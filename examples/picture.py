"""Draws the manual's pictures, each from the example on its page, so that the two always agree.

Run it as ``python examples/picture.py docs``. It needs Matplotlib and pandas.
"""

import doctest
import io
import sys
from pathlib import Path

from PIL import Image

DOCS = Path(__file__).parents[1] / "docs"
PICTURES = {
    "picture.png": ("pictures.md", "result"),
    "benford.png": ("benford.md", "audit"),
    "drift.png": ("drift.md", "drift"),
    "estimating.png": ("estimating.md", "fit"),
    "experiments.png": ("experiments.md", "trial"),
    "groups.png": ("groups.md", "colours"),
    "models.png": ("models.md", "skewed"),
    "per-draw.png": ("per-draw.md", "weather"),
}
"""For each picture, its page and the name of the result there."""


def result_on(page: str, name: str):
    """Runs the page's examples until one of them makes the result."""
    names = {}
    for example in doctest.DocTestParser().get_examples((DOCS / page).read_text(encoding="utf-8")):
        exec(example.source, names)
        if name in names:
            return names[name]
    raise LookupError(f"No example in {page} makes {name}.")


folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
for file, (page, name) in PICTURES.items():
    drawn = io.BytesIO()
    result_on(page, name).plot().figure.savefig(drawn, format="png", dpi=90)
    # A palette makes the file a third of the size.
    Image.open(drawn).quantize(128).save(folder / file, optimize=True)
