"""The settings of our attacks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from textattack_a2t.errors import A2TError, at_least, known_options
from textattack_a2t.options.flags import flag, flags_of, given
from textattack_a2t.options.kinds import KINDS

Words = str | Path | Iterable[str]


@dataclass(frozen=True)
class Options:
    """None stands for the paper's value, or for the preset's asset."""

    attack_columns: str | Sequence[str] | None = flag("COLUMN", "The columns to edit. Left out: the last.", nargs="+")
    assets: str | None = flag(
        None,
        "Which synonyms, encoder and tagger to use. Left out: TEXTATTACK_A2T_ASSETS, else auto.",
        choices=["auto", "paper", "portable"],
    )
    synonyms: str | Path | Mapping[str, list[str]] | None = flag(
        "FILE", "A table of words and their neighbours, or word vectors as text."
    )
    sentence_encoder: Any = flag("MODEL", "A sentence-transformers model: a hub id or a folder.")
    min_similarity: float | None = flag("COSINE", "To the original text. Left out: 0.9.", type=float)
    pos_tagger: str | None = flag("TAGGER", "portable, nltk, flair, none, or a Flair model's hub id or file.")
    masked_lm: str | Path | None = flag("MODEL", "For a2t-mlm and a2t-fluent: a hub id or a folder.")
    max_modification_rate: float | None = flag("SHARE", "Of a text's words. Left out: 0.1.", type=float)
    stop_words: Words | None = flag("FILE", "Words to leave: a file, one of NLTK's languages, or none.")
    protect: Words | None = flag("FILE", "Names and phrases never to edit, one a line, beside the stop words.")
    min_acceptance: float | None = flag("SHARE", "For a2t-fluent: how sure it must be of a swap.", type=float)
    edits: str | Sequence[str] | None = flag("KIND", f"Of {', '.join(KINDS)}. Left out: the recipe's.", nargs="+")
    strict: bool | None = flag(
        None, "The strict preset, whose examples keep their meaning more often.", action="store_true", default=None
    )
    max_characters: int | None = flag(
        "N", "The longest text that the platform accepts. No attack writes a longer one.", type=int
    )
    trust_remote_code: bool | None = None
    command: str | None = None  # As it was typed, for reports.
    loaded: dict[tuple[str, str], Any] | None = None  # Models that a run's attacks share.

    def kinds(self, default: Sequence[str]) -> list[str]:
        named = given([self.edits] if isinstance(self.edits, str) else self.edits, default)
        if not named or not {*named} <= {*KINDS}:
            raise A2TError(f"--edits is {list(named)}. Give some of {', '.join(KINDS)}.")
        return [kind for kind in KINDS if kind in named]

    def __post_init__(self) -> None:
        self.kinds(KINDS)
        at_least(1, max_characters=self.max_characters)
        if not -1 <= (self.min_similarity or 0) <= 1:
            raise A2TError(f"--min-similarity is {self.min_similarity}. Give a cosine from -1 to 1, like 0.9.")
        if not 0 <= (self.min_acceptance or 0) <= 1:
            raise A2TError(f"--min-acceptance is {self.min_acceptance}. Give a share from 0 to 1, like 0.5.")
        if not 0 <= (rate := self.max_modification_rate or 0) <= 1:
            raise A2TError(f"--max-modification-rate is {rate}. Give a share from 0 to 1, like 0.1.")

    @classmethod
    def of(cls, **keywords: Any) -> "Options":
        """A keyword that is left out, or None, takes the value that the enclosing command or call was given."""
        known_options(keywords, _NAMES)
        return replace(_defaults.get(), **{name: value for name, value in keywords.items() if value is not None})

    @classmethod
    def among(cls, flags: Mapping[str, Any]) -> "Options":
        return cls.of(**{name: flags.get(name) for name in _NAMES})

    @contextmanager
    def as_defaults(self) -> Iterator[None]:
        """For the parts that we do not construct: TextAttack's command line and users' own files pass them nothing."""
        token = _defaults.set(self)
        try:
            yield
        finally:
            _defaults.reset(token)


FLAGS = flags_of(Options)
_NAMES = [one.name for one in fields(Options)]
_defaults = ContextVar("defaults", default=Options())  # noqa: B039 (it is frozen)
