"""How a data file is read, and which of its columns hold the texts and the labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from textattack_a2t.errors import A2TError, spelled
from textattack_a2t.options.flags import flag, options_from

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "lines", "fasttext")
_FORMAT_ALIASES = ("tab", "txt", "ndjson", "xlsm")
_FILE_ONLY = ("data_format", "quote_char", "labels_from_file")


@dataclass(frozen=True)
class DataOptions:
    """What the user has said about the data. Whatever is None is inferred."""

    input_columns: str | Sequence[str] | None = flag(
        "COLUMN", "The column that holds the text, or the two of a pair. Each may be a JMESPath.", nargs="+"
    )
    label_column: str | None = flag("COLUMN", "The column that holds the label. It may be a JMESPath.")
    label_names: Sequence[str] | None = flag("NAME", "The names of the data's classes, from class 0 up.", nargs="+")
    label_threshold: float | None = flag(
        "SHARE", "For labels that are shares of votes: a label holds where its share is at least this.", type=float
    )
    encoding: str | None = flag("NAME", "The encoding of a data file that is in neither Unicode nor Windows-1252.")
    data_format: str | None = flag("FORMAT", f"The format of a file whose name does not say it: {', '.join(FORMATS)}.")
    quote_char: str | None = flag("MARK", 'The mark that a CSV file puts around a cell, or none. The default is ".')
    labels_from_file: str | Path | None = flag("FILE", "A file with a label on each line, for the data file's texts.")

    def __post_init__(self) -> None:
        if self.format and self.format not in (*FORMATS, *_FORMAT_ALIASES):
            raise A2TError(f"--data-format is {self.format!r}. Give one of {', '.join(FORMATS)}.")
        if self.quote_char not in (None, "none") and not _is_quotation_mark(self.quote_char or ""):
            raise A2TError(f"--quote-char is {self.quote_char!r}. Give one character that is no separator, or none.")
        if self.label_threshold is not None and not 0 < self.label_threshold <= 1:
            raise A2TError(f"--label-threshold is {self.label_threshold}. Give a share above 0 and up to 1, like 0.5.")

    @classmethod
    def among(cls, flags: Mapping[str, Any]) -> "DataOptions":
        """Pick these options out of a command's flags or a call's keywords."""
        return options_from(cls, flags)

    @property
    def format(self) -> str | None:
        """`data_format` in lower case, with no leading dot."""
        return self.data_format.lower().lstrip(".") if self.data_format else None

    @property
    def inputs(self) -> tuple[str, ...]:
        """`input_columns` as a tuple, which is empty if none were named."""
        if isinstance(self.input_columns, str):
            return (self.input_columns,)
        return tuple(self.input_columns or ())

    @property
    def named_columns(self) -> tuple[str, ...]:
        """Every column that the user has named."""
        return (*self.inputs, self.label_column) if self.label_column else self.inputs

    def for_other_file(self) -> "DataOptions":
        """Return the options for a command's second file, to which `labels_from_file` does not apply."""
        return replace(self, labels_from_file=None)

    def refuse_any(self) -> None:
        """Raise if any option is set. This is for data that TextAttack loads, on which none would have an effect."""
        for name, value in vars(self).items():
            if value:
                raise A2TError(
                    f"{spelled(name)} needs a data file or a named hub data set. Give one, or leave the flag out."
                )

    def refuse_file_options(self) -> None:
        """Raise if an option is set that only a file can use."""
        for name, value in vars(self).items():
            if value and name in _FILE_ONLY:
                raise A2TError(
                    f"{spelled(name)} is for a data file. Give one with --dataset-from-file, or leave the flag out."
                )


def _is_quotation_mark(mark: str) -> bool:
    return len(mark) == 1 and mark not in ",;|\t\r\n "
