"""An attack in one call, for notebooks."""

import html
import re
from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
import pandas as pd
from textattack.attack_results import AttackResult
from textattack.datasets import Dataset
from textattack.shared import logger, utils
from tqdm.auto import tqdm

from textattack_a2t.attacks import catalog, thresholds
from textattack_a2t.attacks.components.editable import confine
from textattack_a2t.attacks.components.goals import aimed
from textattack_a2t.bridge import diagnostics, results
from textattack_a2t.bridge.loggers import line_of
from textattack_a2t.bridge.running import attack_rows, row_index
from textattack_a2t.data.columns import Columns
from textattack_a2t.data.dataset import LABEL, TableDataset, classified
from textattack_a2t.data.labels import classes_of
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError, at_least, known_options
from textattack_a2t.escapes import visible
from textattack_a2t.keys import is_url
from textattack_a2t.models import sources, wrappers
from textattack_a2t.models.victims import victim_of
from textattack_a2t.options.attack import FLAGS, Options
from textattack_a2t.options.goal import AIM, GoalOptions
from textattack_a2t.options.serving import SERVING, Serving

OPTIONS = (*FLAGS, *AIM, *SERVING, "trust_remote_code")
_SHOWN = 50


class Attacked(Sequence[AttackResult]):
    """TextAttack's result for each text. It shows as a table with the edits marked."""

    def __init__(self, found: list[AttackResult], lines: list[dict[str, Any]], remark: str) -> None:
        self._found, self._lines, self._remark = found, lines, remark

    def __len__(self) -> int:
        return len(self._found)

    @overload
    def __getitem__(self, index: int) -> AttackResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[AttackResult]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self._found[index]

    def to_frame(self) -> pd.DataFrame:
        """A row for each text, with the attack log's columns."""
        return pd.DataFrame.from_records(self._lines)

    def __repr__(self) -> str:
        return "\n".join([self._headline(), *(f"{row[0]}. {row[2]}: {row[4]}" for row in self._rows("file"))])

    def _repr_html_(self) -> str:
        header = "".join(f"<th>{name}</th>" for name in ("Row", "Outcome", "Answer", "Original", "Edited"))
        cell = '<td style="text-align:left;white-space:pre-wrap">{}</td>'
        body = "".join(f"<tr>{''.join(map(cell.format, row))}</tr>" for row in self._rows("html"))
        # The class keeps a notebook from reading the texts between dollar signs as formulas.
        table = f'<table class="tex2jax_ignore mathjax_ignore"><tr>{header}</tr>{body}</table>'
        return f"<p>{html.escape(self._headline())}</p>{table}"

    def _headline(self) -> str:
        outcomes = [line["outcome"] for line in self._lines]
        skipped = f", and {outcomes.count('skipped')} more were skipped" * ("skipped" in outcomes)
        shown = f" The first {_SHOWN} are shown, and to_frame() has all." * (len(self) > _SHOWN)
        fooled = f"{outcomes.count('succeeded')} of {len(self) - outcomes.count('skipped')} attacks succeeded"
        return visible(f"{fooled}{skipped}.{self._remark}{shown}")

    def _rows(self, method: str) -> Iterator[list[str]]:
        for result, line in zip(self._found[:_SHOWN], self._lines, strict=False):
            texts = [_marked(text) if method == "html" else text for text in result.diff_color(method)]
            answer = result.goal_function_result_str("html" if method == "html" else None)
            yield [str(line["index"]), line["outcome"].replace("_", " "), visible(answer), *texts]


def attack(
    model: Any,
    texts: Any,
    labels: Any = None,
    recipe: str = "a2t",
    *,
    label_names: Sequence[str] | None = None,
    query_budget: int | None = None,
    **options: Any,
) -> Attacked:
    """Attack each text.

    Args:
        model: A hub id, a folder, a Python file or a URL; a function from a list of texts to their scores; a
            scikit-learn estimator; a transformers pipeline; `(model, tokenizer)`; or a TextAttack wrapper.
        texts: One text, or several, or pairs of them.
        labels: The true ones, as names or numbers. Without them, the model's own answers stand in.
        recipe: Any registered recipe's name.
        options: The flags of `textattack attack` that set a goal or a limit, choose an asset or reach a service.
    """
    known_options(options, OPTIONS)
    at_least(1, query_budget=query_budget)
    aim, build = GoalOptions.among(options), catalog.builder(recipe, "recipe")
    Serving.among(options).require_service(is_url(model))
    table, columns = _table(texts, labels)
    with Options.among(options).as_defaults():
        wrapper = sources.wrapper_of(
            model, sources.task_of(table, columns, label_names), Serving.among(options), "model"
        )
        if sources.is_stored(model):
            wrapper.model.to(utils.device)
        built = build(wrapper)
        confine(built, options.get("attack_columns"), pairs=len(columns.inputs) > 1)
    catalog.warn_of_unused(built, options)
    budget = built.goal_function.query_budget = query_budget or built.goal_function.query_budget
    wrappers.announce_cost(wrapper, table.size * (budget + 1))
    dataset, decided = _labelled(wrapper, table, columns, label_names, aim)
    for warning in decided.warnings:
        logger.warning(warning)
    rows = attack_rows(aimed(built, decided.decision), dataset, range(len(dataset)))
    found = [results.displayable(one, budget) for one in tqdm(rows, total=len(dataset), delay=2, leave=False)]
    diagnostics.warn_about_records([results.record_of(0, one) for one in found])
    wrappers.finish(wrapper)
    lines = [line_of(row_index(dataset, index), result, budget) for index, result in enumerate(found)]
    return Attacked(
        found, lines, "" if aim.evade is None else f" {thresholds.described(decided, dataset.label_names[1])}"
    )


def _marked(markup: str) -> str:
    """TextAttack's colours are hard to see on a dark page."""
    return re.sub(r"<font color = \w+>", "<mark>", markup).replace("</font>", "</mark>")


def _table(texts: Any, labels: Any) -> tuple[Table, Columns]:
    if isinstance(texts, pd.DataFrame | dict):
        raise A2TError("`texts` is a table. Give its column of texts, and that of labels as `labels`.")
    if isinstance(texts, str):
        texts, labels = [texts], [labels] if labels is not None and np.ndim(labels) == 0 else labels
    rows = [tuple(text) if isinstance(text, list | tuple) else (text,) for text in texts]
    if not rows:
        raise A2TError("There are no texts. Give a list of them.")
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]) or len(row) not in (1, 2) or not all(isinstance(text, str) for text in row):
            raise A2TError(f"The text at index {index} is {row!r:.60}. Give only strings, or only pairs of strings.")
    inputs = ("text",) if len(rows[0]) == 1 else ("first", "second")
    cells: dict[str, Any] = dict(zip(inputs, map(list, zip(*rows, strict=True)), strict=True))
    if labels is not None:
        cells[LABEL] = [label.tolist() if hasattr(label, "tolist") else label for label in labels]
        if len(cells[LABEL]) != len(rows):
            raise A2TError(f"There are {len(rows)} texts and {len(cells[LABEL])} labels. Give one for each, or none.")
    return Table("The texts", cells, {}), Columns(inputs, "" if labels is None else LABEL)


def _labelled(
    wrapper: Any, table: Table, columns: Columns, names: Any, aim: GoalOptions
) -> tuple[Dataset, thresholds.Decided]:
    victim, classes = victim_of(wrapper), classes_of(wrapper)
    if columns.label or aim.evade is not None:
        dataset = classified(table, columns, names, classes, aim.evade)
        return dataset, thresholds.decide(victim, aim, dataset.evaded, thresholds.harmless_rows(dataset, aim))
    decided = thresholds.decide(victim, aim, None, [])
    rows = list(zip(*(table.columns[column] for column in columns.inputs), strict=True))
    logits = victim.logits_of(rows, [f"The text at index {index}" for index in range(len(rows))])
    return TableDataset(table, columns, decided.decision.answers(logits), classes.named(names)), decided
