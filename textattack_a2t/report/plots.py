"""Draw line plots as SVG, without touching pyplot or the user's style."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.figure
import matplotlib.style

from textattack_a2t.escapes import visible
from textattack_a2t.report.document import Figure, Panels

Curve = tuple[Sequence[float], Sequence[float]]  # Its x values and its y values.

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"]
_STYLE = {
    "text.parse_math": False,  # Users' names may hold a dollar sign.
    "svg.hashsalt": "a2t",
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e8ebef",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def curves(panels: Mapping[str, Mapping[str, Curve]], x: str, y: str, *, steps: bool = False) -> Panels:
    """Draw one small plot for each title in `panels`, with a line for each name. `x` and `y` label the axes."""
    figures = []
    for title, lines in panels.items():
        with _drawing(3.8, 3.0 + 0.2 * len(lines)) as figure:
            axes = figure.add_subplot(xlabel=x, ylabel=y)
            axes.set_title("\n".join(_short(line, 40) for line in title.split("\n")), size=9.5)
            style = "steps-mid" if steps else "default"
            for number, line in enumerate(lines.values()):
                axes.plot(*line, color=_COLOURS[number % len(_COLOURS)], drawstyle=style)
            figure.legend(axes.lines, [_short(name, 44) for name in lines], loc="outside lower left")
            figures.append(_saved(figure, f"{y} against {x.lower()}, for {title}"))
    return Panels(figures)


@contextmanager
def _drawing(width: float, height: float) -> Iterator[Any]:
    """Yield an empty figure of this size in inches, under our style."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The tables have the names in full.
        yield matplotlib.figure.Figure(figsize=(width, height))


def _saved(figure: Any, description: str) -> Figure:
    """Return a drawn figure as SVG, which is the same in every run."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return Figure(buffer.getvalue(), description)


def _short(label: str, most: int) -> str:
    """Return the printable end of a label, in at most `most` characters."""
    label = "".join(filter(str.isprintable, visible(label)))
    return label if len(label) <= most else "…" + label[1 - most :]
