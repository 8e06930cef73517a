"""The one way in for data: any source becomes checked `Rows`, which a model's classes turn into a data set."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from textattack_a2t.data.cells import UNLABELLED, is_blank, key_of, whole_of
from textattack_a2t.data.columns import ColumnRoles, check_text, find_columns, find_texts, has_column
from textattack_a2t.data.dataset import Evade, TableDataset, Texts
from textattack_a2t.data.harmful import read_harmful
from textattack_a2t.data.label_sets import refuse_overlapping_classes
from textattack_a2t.data.labels import Classes, class_number, classes_of, names_in
from textattack_a2t.data.matching import read_labels, read_targets
from textattack_a2t.data.objects import LABEL
from textattack_a2t.data.shares import cut_shares
from textattack_a2t.data.sources import read_source
from textattack_a2t.data.split_names import TEST, TRAIN, Split
from textattack_a2t.data.table import Table
from textattack_a2t.engine.candidates import Label
from textattack_a2t.errors import A2TError
from textattack_a2t.options.data import DataOptions

_NO_OPTIONS = DataOptions()
_ARRAYS = (np.ndarray, np.generic, torch.Tensor)


@dataclass(frozen=True, eq=False)
class Rows:
    """Texts that have been checked, with their labels still as the source wrote them."""

    table: Table
    roles: ColumnRoles
    options: DataOptions = _NO_OPTIONS

    def __len__(self) -> int:
        return self.table.size

    @property
    def name(self) -> str:
        """The file or split that the rows came from."""
        return self.table.name

    @property
    def input_columns(self) -> tuple[str, ...]:
        """The name of the text's column, or the two names of a pair."""
        return self.roles.inputs

    @cached_property
    def texts(self) -> list[Texts]:
        """Each row's text or pair of texts, as a tuple. Rows with no label are included."""
        return list(zip(*(self.table.columns[column] for column in self.roles.inputs), strict=True))

    @property
    def source_indices(self) -> Sequence[int]:
        """Each row's index in its file."""
        return self.table.source_indices or range(len(self))

    @property
    def has_labels(self) -> bool:
        """Whether any column holds labels."""
        return bool(self.roles.label or self.roles.marks)

    @property
    def label_names(self) -> list[str] | None:
        """The data's classes from 0 up, if the user or the source lists them."""
        return names_in(self.table, self.roles.label, self.options.label_names)

    @property
    def distinct_labels(self) -> list[str]:
        """One spelling of each label that stands alone in a cell of the label's column."""
        spellings = {}
        for cell in self._with_shares_cut.columns.get(self.roles.label, ()):
            if isinstance(cell, str | int) and not is_blank(cell) and whole_of(cell) != UNLABELLED:
                spellings[key_of(cell)] = str(cell)
        return list(spellings.values())

    @cached_property
    def _with_shares_cut(self) -> Table:
        threshold = self.options.label_threshold
        return self.table if threshold is None else cut_shares(self.table, self.roles, threshold)

    @property
    def written_labels(self) -> Sequence[Any]:
        """Each row's label as the source wrote it, or nothing if no one column holds the labels."""
        return self.table.columns.get(self.roles.label, ())

    def labelled(self, classes: Classes | None, evade: Evade = None, *, needs_evaded: bool = True) -> TableDataset:
        """Match the labels to a model's classes, or with None let the data decide the classes.

        Rows whose label is unknown are left out. With `evade`, one or several of the classes, a row's label is 1 if it
        has any of them and 0 if not, and unless `needs_evaded` is false some row must have one.
        """
        table = self._with_shares_cut
        given = self.options.label_names
        if classes is not None:
            refuse_overlapping_classes(table, self.roles, self.label_names, classes)
        harmful = [evade] if isinstance(evade, str | int | np.integer) else list(evade or ())
        if not harmful:
            return TableDataset(table, self.roles, *read_labels(table, self.roles, given, classes))

        if classes is None:
            _, classes = read_labels(table, self.roles, given, None)
        named = classes.named(self.label_names)
        evaded = tuple(dict.fromkeys(class_number(named, label) for label in harmful))
        dataset = TableDataset(table, self.roles, read_harmful(table, self.roles, given, classes, evaded), named)
        name = " or ".join(named.name_of(number) for number in evaded)
        if needs_evaded and 1 not in dataset.labels:
            raise A2TError(
                f"{self.name} has no row with the label {name!r}. Give --evade another, or check --label-column and "
                "--label-names."
            )
        dataset.evaded = evaded
        dataset.label_names = [f"not {name}", name]
        return dataset

    def with_answers(self, labels: Sequence[Label], classes: Classes) -> TableDataset:
        """Return the rows under other labels, one for each of `texts`, such as a model's own answers."""
        return TableDataset(self.table, self.roles, labels, classes.named(self.label_names))

    def scored(self) -> TableDataset:
        """Read the labels as the targets of a regression."""
        return TableDataset(self.table, self.roles, read_targets(self.table, self.roles), None)

    def named(self, label_names: Sequence[str] | None) -> "Rows":
        """Return the same rows as if the user had given these `label_names`."""
        return replace(self, options=replace(self.options, label_names=label_names))


def load_rows(
    source: Any,
    options: DataOptions = _NO_OPTIONS,
    *,
    split: Split | None = None,
    labels_optional: bool = False,
) -> Rows:
    """Read a source, find its columns and check every text. No model is needed yet.

    Args:
        source: A file or folder, a `HubDataset`, a data frame, or a data set of TextAttack or of `datasets`.
        options: What the user has said about the data.
        split: The split to take, or several of which the first that exists is taken. By default test, else
            validation, else train.
        labels_optional: Accept a table of texts alone, as `--evade` does.
    """
    return rows_of_table(table_of(source, split, options), options, labels_optional=labels_optional)


def table_of(source: Any, split: Split | None, options: DataOptions) -> Table:
    """Read any source that `load_rows` takes. The rows of one of our own data sets keep their indices."""
    table = read_source(source, split or TEST, options)
    if isinstance(source, TableDataset):
        table.source_indices = source.source_indices
    return table


def rows_of_table(table: Table, options: DataOptions, *, labels_optional: bool = False) -> Rows:
    """Do as `load_rows` does, with a table that has been read already."""
    return Rows(table, find_columns(table, options, labels_optional=labels_optional), options)


def load_rows_like(main: Rows, source: Any, *, labels_optional: bool = False) -> Rows:
    """Read more rows of the same task, such as another domain's. They use `main`'s columns if they have them."""
    options = main.options.for_other_file()
    table = table_of(source, None, options)
    has_inputs = all(has_column(table, name) for name in main.input_columns)
    label = main.options.label_column or main.roles.label
    options = replace(
        options,
        input_columns=main.input_columns if has_inputs else None,
        label_column=label if has_column(table, label) else None,
    )
    rows = rows_of_table(table, options, labels_optional=labels_optional)
    if len(rows.input_columns) != len(main.input_columns):
        raise A2TError(
            f"{rows.name} has the text columns {list(rows.input_columns)}, and the main data has "
            f"{list(main.input_columns)}. Give --other-domains data of the same task."
        )
    return rows


def load_texts(path: str | Path, like: Sequence[str], encoding: str | None = None) -> Rows:
    """Read a file of texts that need no labels. They must have as many text columns as `like` names."""
    is_plain = Path(path).suffix.lower() == ".txt"
    options = DataOptions(encoding=encoding, data_format="lines" if is_plain else None)
    table = table_of(path, TRAIN, options)
    inputs = find_texts(table, like if all(has_column(table, name) for name in like) else ())
    if len(inputs) != len(like):
        raise A2TError(
            f"{table.name} has the text columns {list(inputs)}, and the training rows have {list(like)}. "
            "Name them alike."
        )
    return Rows(table, ColumnRoles(inputs, ""), options)


def rows_of_texts(texts: Any, labels: Any = None, label_names: Sequence[str] | None = None) -> Rows:
    """Check the texts that a Python call was given: one text, or several, or pairs. They meet a file's limits."""
    if isinstance(texts, dict) or hasattr(texts, "columns"):
        raise A2TError("`texts` is a table. Give its column of texts, and that of labels as `labels`.")
    if isinstance(texts, str):
        texts = [texts]
        if labels is not None and np.ndim(labels) == 0:
            labels = [labels]
    rows = _checked_texts(texts)
    inputs = ("text",) if len(rows[0]) == 1 else ("first", "second")
    table = Table("The texts", {name: [row[position] for row in rows] for position, name in enumerate(inputs)})
    if labels is not None:
        cells = [label.tolist() if isinstance(label, _ARRAYS) else label for label in labels]
        if len(cells) != len(rows):
            raise A2TError(f"There are {len(rows)} texts and {len(cells)} labels. Give one for each, or none.")
        table.columns[LABEL] = cells
    return Rows(table, ColumnRoles(inputs, "" if labels is None else LABEL), DataOptions(label_names=label_names))


def _checked_texts(texts: Iterable[Any]) -> list[Texts]:
    rows = [tuple(text) if isinstance(text, list | tuple) else (text,) for text in texts]
    if not rows:
        raise A2TError("There are no texts. Give a list of them.")
    for index, row in enumerate(rows):
        if len(row) != len(rows[0]) or len(row) not in (1, 2) or not all(isinstance(text, str) for text in row):
            raise A2TError(f"The text at index {index} is {row!r:.60}. Give only strings, or only pairs of strings.")
        for text in row:
            check_text(text, f"The text at index {index}")
    return rows


def load_dataset(
    source: Any,
    model: Any = None,
    *,
    input_columns: str | Sequence[str] | None = None,
    label_column: str | None = None,
    label_names: Sequence[str] | None = None,
    split: str | None = None,
    encoding: str | None = None,
    data_format: str | None = None,
    quote_char: str | None = None,
    labels_from_file: str | Path | None = None,
    label_threshold: float | None = None,
) -> TableDataset:
    """Read and check labelled texts, and return them as a TextAttack data set.

    Args:
        source: A data file, a folder, a data frame, or a `datasets` data set.
        model: A model or its wrapper, whose classes the labels are matched to. Without one, names are numbered in
            alphabetical order. For a multi-label model or data, a row's label is a 0 or 1 for each class.
        input_columns: One column, or the two of a pair. Inferred where that is possible, as is `label_column`.
        label_column: The label's column. Like an input column, it may be a JMESPath.
        label_names: The name of each of the data's classes, from class 0 up.
        split: Of a folder, or a workbook's sheet. By default the first of test, validation and train that exists.
        encoding: Of a text file that is in neither Unicode nor Windows-1252.
        data_format: Of a file whose name does not say it: `csv`, `tsv`, `json`, `lines` and so on.
        quote_char: What a CSV file puts around a cell, if not a double quotation mark, or `none`.
        labels_from_file: A file with a label for each of the source's rows.
        label_threshold: Where labels are shares of votes, the share from which a label holds.
    """
    options = DataOptions(
        input_columns=input_columns,
        label_column=label_column,
        label_names=label_names,
        label_threshold=label_threshold,
        encoding=encoding,
        data_format=data_format,
        quote_char=quote_char,
        labels_from_file=labels_from_file,
    )
    return load_rows(source, options, split=split).labelled(None if model is None else classes_of(model))
