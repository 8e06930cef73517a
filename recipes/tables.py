"""A recipe's results, beside the paper's."""

import math
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from recipes.experiments import Config

Reports = dict[tuple[str, str], Any]  # By model and data set.
_UNSCALED = ("seconds_per_row", "embedding_distance")
_TESTED_AS = {"success": "success_on_common_rows"}  # A paired test needs the same rows on both sides.


def write(stem: Path, recipe: Config, reports: Reports, names: dict[str, str]) -> None:
    """Write a CSV with the intervals, a Markdown table in the paper's shape, the reports, and any figure."""
    for (model, corpus), report in reports.items():
        (stem.parent / model / corpus / f"{stem.name}.html").write_text(report.to_html(), encoding="utf-8")
    frame = pd.DataFrame(_records(recipe, reports)).astype({"p": float})
    frame.to_csv(stem.with_suffix(".csv"), index=False)
    data = list(dict.fromkeys(frame["data"]))
    header = ["Model", "Row", "Training", *data]
    lines = [header, ["---" for _ in header]]
    for key, group in frame.groupby(["model", "row", "defence"], sort=False):
        cells = {record["data"]: _cell(record) for record in group.to_dict("records")}
        lines.append([*key, *(cells.get(name, "") for name in data)])
    models = "; ".join(f"{model} is {names[model]}" for model in dict.fromkeys(frame["model"]))
    table = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    legend = "Ours, with the paper's in brackets. † differs from natural training at p < 0.05."
    text = f"# {recipe['title']}\n\n{legend} Here {models}.\n\n{table}\n"
    stem.with_suffix(".md").write_text(text, encoding="utf-8")
    if recipe.get("plot"):
        _plot(frame, recipe).savefig(stem.with_suffix(".png"), dpi=110)


def _records(recipe: Config, reports: Reports) -> Iterator[dict[str, Any]]:
    """Yield a record for each cell of the recipe's table, with our figure and the paper's."""
    for ((model, data), report), measure in product(reports.items(), recipe["measures"]):
        factor = 1 if measure in _UNSCALED else 100
        papers = recipe.get("paper", {}).get(model, {})
        for defence, found in report.summary["models"].items():
            changes = _estimates(found["against_first"], _TESTED_AS.get(measure, measure))
            for row, estimate in _estimates(found, measure).items():
                paper = papers.get(row, {}).get(defence)
                ends = {end: estimate.get(end) for end in ("value", "low", "high")}
                yield {
                    "model": model,
                    "data": data,
                    "row": row,
                    "defence": defence,
                    **{end: math.nan if value is None else factor * value for end, value in ends.items()},
                    "p": changes.get(row, {}).get("p"),
                    "paper": paper[recipe["data"].index(data)] if paper else math.nan,
                }


def _estimates(found: Config | None, measure: str) -> dict[str, Config]:
    """Return a measure by the table's row: one for the whole model, or one under each attack."""
    if not found:
        return {}
    own = {**found, "other_domain": found["other_domains"]["other"]}
    rows = {measure: own[measure]} if measure in own else {name: x.get(measure) for name, x in found["attacks"].items()}
    return {row: value if isinstance(value, dict) else {"value": value} for row, value in rows.items()}


def _cell(record: dict[Any, Any]) -> str:
    """Return our figure, marked if it differs from natural training's, with the paper's in brackets."""
    mark = "†" if record["p"] < 0.05 else ""
    ours = "–" if pd.isna(record["value"]) else f"{record['value']:.1f}{mark}"
    return ours if pd.isna(record["paper"]) else f"{ours} ({record['paper']:g})"


def _plot(frame: pd.DataFrame, recipe: Config) -> Figure:
    """Draw a panel for each model and data set, with a line for each row of the table."""
    panels = frame.groupby(["model", "data"], sort=False)
    figure = Figure(figsize=(max(8, 4.5 * len(panels)), 4), layout="constrained")
    for axes, (key, group) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for row, points in group.groupby("row", sort=False):
            ticks = [recipe.get("ticks", {}).get(defence, defence) for defence in points["defence"]]
            errors = [(points[end] - points["value"]).abs() for end in ("low", "high")]
            axes.errorbar(ticks, points["value"], errors, marker="o", capsize=3, label=row)
        axes.set_title(", ".join(key))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    figure.suptitle(recipe["title"], fontsize="medium")
    return figure
