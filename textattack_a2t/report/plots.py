"""Plots as SVG, drawn without touching pyplot or the user's style."""

import io
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib.figure
import matplotlib.style
import numpy as np

from textattack_a2t.escapes import visible
from textattack_a2t.report.document import Figure, Panels

Curve = tuple[Sequence[float], Sequence[float]]

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ["#8c96a3", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"]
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
_LABEL = 28
_ENDS = ("value", "low", "high")
_WHISKER = {"ecolor": "#1d2733", "elinewidth": 1}


def bars(groups: list[str], series: Mapping[str, Sequence[Any]], axis: str, *, scale: float = 1) -> Figure:
    """For each series, an estimate or None in each group."""
    with _drawing(3.0) as figure:
        axes, width, drawn = figure.subplots(), 0.8 / len(series), []
        for number, estimates in enumerate(series.values()):
            value, low, high = (scale * np.array([e[key] if e else np.nan for e in estimates]) for key in _ENDS)
            places = np.arange(len(groups)) + (number + 0.5) * width - 0.4
            errors = np.maximum(0, [value - low, high - value])
            drawn.append(axes.bar(places, value, width * 0.94, yerr=errors, color=_colour(number), error_kw=_WHISKER))
        axes.set_xticks(range(len(groups)), map(_short, groups), rotation=20 if len(groups) > 9 else 0)
        axes.set(ylabel=axis, ylim=(0, 100 if scale == 100 else None), xlim=(-0.6, len(groups) - 0.4))
        axes.grid(False, axis="x")
        figure.legend(drawn, map(_short, series), loc="outside upper right", ncols=min(len(series), 5))
        return _saved(figure, f"{axis}, with 95% intervals, for {', '.join(series)}")


def curves(panels: Mapping[str, Mapping[str, Curve]], x: str, y: str, *, steps: bool = False) -> Panels:
    """Draw one small plot for each title in `panels`, with a line for each name. `x` and `y` label the axes."""
    figures = []
    for title, lines in panels.items():
        with _drawing(3.0 + 0.2 * len(lines), width=3.8) as figure:
            axes = figure.add_subplot(xlabel=x, ylabel=y)
            axes.set_title("\n".join(_short(line, 40) for line in title.split("\n")), size=9.5)
            style = "steps-mid" if steps else "default"
            for number, line in enumerate(lines.values(), 1):
                axes.plot(*line, color=_colour(number), drawstyle=style)
            figure.legend(axes.lines, [_short(name, 44) for name in lines], loc="outside lower left")
            figures.append(_saved(figure, f"{y} against {x.lower()}, for {title}"))
    return Panels(figures)


@contextmanager
def _drawing(height: float, width: float = 10) -> Iterator[Any]:
    """Yield an empty figure of this size in inches, under our style."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The tables have the names in full.
        yield matplotlib.figure.Figure(figsize=(width, height))


def _saved(figure: Any, description: str) -> Figure:
    figure.savefig(buffer := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return Figure(buffer.getvalue(), description)


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _short(label: str, most: int = _LABEL) -> str:
    label = "".join(filter(str.isprintable, visible(label)))
    return label if len(label) <= most else "…" + label[1 - most :]
