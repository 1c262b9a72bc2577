"""What all plots share: their style, the colours of labels, and their way into SVG."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from foldstore.analysis.scores import in_natural_order
from foldstore.text import printable

BLUE, GREY, INK = "#2166ac", "#9aa5b1", "#1f2933"

MOST_LABELS = 30
"""With more, the rarer ones are drawn together."""
MOST_POINTS = 1_000
"""More than this are drawn as one picture within the SVG."""

# Paul Tol's schemes, which stay distinct with the common kinds of colour blindness.
_FEW = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#555555")
_MANY = ("#332288", "#88ccee", "#44aa99", "#117733", "#999933", "#ddcc77", "#cc6677", "#882255")
_MARKERS = "o^sD"

_STYLE = {
    # Text stays text, and a dollar sign in a user's name starts no formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 8.5,
    "font.sans-serif": ["DejaVu Sans"],
    "text.color": INK,
    "axes.titlesize": 9,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e9ecf0",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


@contextmanager
def plain_style() -> Iterator[None]:
    """The report's own style, whatever the user's settings for matplotlib are."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def as_svg(figure: Figure, name: str) -> str:
    """Ids are made from `name`, so those of two plots in one page differ."""
    text = io.StringIO()
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    with mpl.rc_context({"svg.hashsalt": name}):
        figure.savefig(text, format="svg", dpi=200, metadata=unsigned)
    return text.getvalue()


def short(text: object, most: int = 24) -> str:
    """A name that fits beside an axis. Its end is kept, since names often differ there."""
    name = printable(str(text))
    return name if len(name) <= most else f"{name[: most * 2 // 3]}…{name[-(most // 3) + 1 :]}"


def common_labels(labels: pd.Series, most: int = MOST_LABELS) -> list[str]:
    """The commonest labels, in their natural order."""
    return in_natural_order(labels.value_counts().index[:most].to_numpy())


def label_styles(labels: pd.Series) -> dict[str, dict[str, Any]]:
    """A colour and a marker for each common label. No two have the same pair."""
    names = common_labels(labels, MOST_LABELS if labels.nunique() <= MOST_LABELS else 16)
    colours = _FEW if len(names) <= len(_FEW) else _MANY
    return {
        name: {"color": colours[index % len(colours)], "marker": _MARKERS[index // len(colours)]}
        for index, name in enumerate(names)
    }


def dots(points: int) -> dict[str, Any]:
    """How to draw this many points."""
    size = 22 if points < 300 else 10 if points < 4_000 else 4
    return {"s": size, "alpha": 0.75, "linewidths": 0, "rasterized": points > MOST_POINTS}
