"""A recipe's results, beside the paper's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recipes.experiments import Config, Summaries

_UNSCALED = ("seconds_per_row", "embedding_distance")


def write(stem: Path, recipe: Config, summaries: Summaries, names: dict[str, str]) -> None:
    """A CSV with the intervals, a Markdown table in the paper's shape, and for a figure a picture."""
    frame = pd.DataFrame(_records(recipe, summaries))
    frame.to_csv(stem.with_suffix(".csv"), index=False)
    data = list(dict.fromkeys(frame["data"]))
    lines = [["Model", "Row", "Training", *data], ["---"] * (3 + len(data))]
    for key, group in frame.groupby(["model", "row", "defence"], sort=False):
        cells = {record["data"]: _cell(record) for record in group.to_dict("records")}
        lines.append([*key, *(cells.get(name, "") for name in data)])
    models = "; ".join(f"{model} is {names[model]}" for model in dict.fromkeys(frame["model"]))
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    text = f"# {recipe['title']}\n\nOurs, with the paper's in brackets. Here {models}.\n\n{table}\n"
    stem.with_suffix(".md").write_text(text, encoding="utf-8")
    if recipe.get("plot"):
        _plot(frame, recipe["title"]).savefig(stem.with_suffix(".png"), dpi=110)


def _records(recipe: Config, summaries: Summaries) -> Iterator[dict[str, Any]]:
    for (model, data), summary in summaries.items():
        for measure in recipe["measures"]:
            for defence, found in summary["models"].items():
                papers = recipe.get("paper", {}).get(model, {})
                for row, estimate in _estimates(found, measure).items():
                    factor, paper = 1 if measure in _UNSCALED else 100, papers.get(row, {}).get(defence)
                    estimate = estimate if isinstance(estimate, dict) else {"value": estimate}
                    ends = {end: estimate.get(end) for end in ("value", "low", "high")}
                    yield {
                        "model": model,
                        "data": data,
                        "row": row,
                        "defence": defence,
                        **{end: float("nan") if value is None else factor * value for end, value in ends.items()},
                        "paper": paper[recipe["data"].index(data)] if paper else float("nan"),
                    }


def _estimates(found: Config, measure: str) -> Config:
    """One for the model, or one under each attack."""
    own = {**found, "other_domain": found["other_domains"]["other"]}
    return {measure: own[measure]} if measure in own else {name: x[measure] for name, x in found["attacks"].items()}


def _cell(record: dict[Any, Any]) -> str:
    ours = "–" if pd.isna(record["value"]) else f"{record['value']:.3g}"
    return ours if pd.isna(record["paper"]) else f"{ours} ({record['paper']:g})"


def _plot(frame: pd.DataFrame, title: str) -> Figure:
    panels = frame.groupby(["model", "data"], sort=False)
    figure = Figure(figsize=(max(7, 4.5 * len(panels)), 4), layout="constrained")
    for axes, (key, group) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for row, points in group.groupby("row", sort=False):
            axes.plot(points["defence"].tolist(), points["value"].tolist(), marker="o", label=row)
        axes.set_title(", ".join(key))
        axes.tick_params("x", labelrotation=30)
    axes.legend(fontsize="small")
    figure.suptitle(title)
    return figure
