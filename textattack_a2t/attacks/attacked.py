"""What `attack()` returns."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

from textattack.attack_results import AttackResult

from textattack_a2t.bridge.records import Record
from textattack_a2t.bridge.results import result_of
from textattack_a2t.engine.candidates import Label
from textattack_a2t.escapes import visible

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 50


class Attacked(Sequence[AttackResult]):
    """TextAttack's result for each text. It shows as a table with the edits marked.

    Args:
        remark: A sentence to follow the headline.
        label_names: The name of each class, if the caller gave the labels by name.
    """

    def __init__(self, records: list[Record], remark: str = "", label_names: Sequence[str] | None = None) -> None:
        self._records = records
        self._remark = remark
        self._label_names = label_names

    def __len__(self) -> int:
        return len(self._records)

    @overload
    def __getitem__(self, index: int) -> AttackResult: ...
    @overload
    def __getitem__(self, index: slice) -> list[AttackResult]: ...
    def __getitem__(self, index: int | slice) -> Any:
        return self._results[index]

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each text, with the attack log's columns.

        A single text is a plain string, and a pair a dict of two. Labels that were given by name come back as names.
        """
        import pandas as pd  # It is slow to import.

        return pd.DataFrame.from_records([self._frame_row(record) for record in self._records])

    def __repr__(self) -> str:
        lines = [f"{index}. {answer}: {edited}" for index, _, answer, _, edited in self._table("file")]
        return "\n".join([self._headline(), *lines])

    def _repr_html_(self) -> str:
        header = "".join(f"<th>{name}</th>" for name in ("Row", "Outcome", "Answer", "Original", "Edited"))
        cell = '<td style="text-align:left;white-space:pre-wrap">{}</td>'
        body = "".join(f"<tr>{''.join(map(cell.format, row))}</tr>" for row in self._table("html"))
        # The class keeps a notebook from reading the texts between dollar signs as formulas.
        table = f'<table class="tex2jax_ignore mathjax_ignore"><tr>{header}</tr>{body}</table>'
        return f"<p>{html.escape(self._headline())}</p>{table}"

    @cached_property
    def _results(self) -> list[AttackResult]:
        return [result_of(record) for record in self._records]

    def _frame_row(self, record: Record) -> dict[str, Any]:
        row = record.to_json()
        if len(record.original) == 1:
            [row["original"]] = record.original.values()
            [row["perturbed"]] = record.perturbed.values()
        if self._label_names:
            row["label"] = _named(record.label, self._label_names)
            row["original_output"] = _named(record.original_output, self._label_names)
            row["perturbed_output"] = _named(record.perturbed_output, self._label_names)
        return row

    def _headline(self) -> str:
        succeeded = sum(record.succeeded for record in self._records)
        skipped = sum(record.outcome == "skipped" for record in self._records)
        counts = f"{succeeded} of {len(self) - skipped} attacks succeeded"
        sentences = [f"{counts}, and {skipped} more were skipped." if skipped else f"{counts}."]
        if self._remark:
            sentences.append(self._remark)
        if len(self) > _SHOWN:
            sentences.append(f"The first {_SHOWN} are shown, and to_frame() has all.")
        return visible(" ".join(sentences))

    def _table(self, color_method: str) -> Iterator[list[str]]:
        """Yield the index, outcome, answers and two texts of each row that is shown."""
        is_html = color_method == "html"
        for record in self._records[:_SHOWN]:
            result = result_of(record)
            texts = [_marked(text) if is_html else text for text in result.diff_color(color_method)]
            answers = result.goal_function_result_str("html" if is_html else None)
            yield [str(record.index), record.outcome.replace("_", " "), visible(answers), *texts]


def _named(label: Label, names: Sequence[str]) -> str | list[str]:
    """Return a class's name, or the names of a multi-label row's labels."""
    if isinstance(label, tuple):
        return [name for name, holds in zip(names, label, strict=True) if holds]
    return names[label]


def _marked(markup: str) -> str:
    """Turn TextAttack's colours, which are hard to see on a dark page, into highlights."""
    return re.sub(r"<font color = \w+>", "<mark>", markup).replace("</font>", "</mark>")
