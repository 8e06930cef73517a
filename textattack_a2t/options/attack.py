"""The settings of our attacks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from textattack_a2t.errors import A2TError, at_least, known_options
from textattack_a2t.options.flags import flag, given, switch
from textattack_a2t.options.kinds import KINDS

Words = str | Path | Iterable[str]


@dataclass(frozen=True)
class Options:
    """An attack's limits and assets. None stands for the paper's value, or for the preset's asset."""

    edits: str | Sequence[str] | None = flag(
        "KIND", f"The kinds of edit, of {', '.join(KINDS)}. By default they are the recipe's.", nargs="+"
    )
    max_characters: int | None = flag(
        "N", "The longest text that the platform accepts. No attack writes a longer one.", type=int
    )
    attack_columns: str | Sequence[str] | None = flag(
        "COLUMN", "The columns of a pair that may be edited. The default is the last.", nargs="+"
    )
    min_similarity: float | None = flag(
        "COSINE", "The lowest similarity to the original text. The default is 0.9.", type=float
    )
    max_modification_rate: float | None = flag(
        "SHARE", "The share of a text's words that may change. The default is 0.1.", type=float
    )
    stop_words: Words | None = flag("FILE", "The words to leave alone: a file, one of NLTK's languages, or none.")
    protect: Words | None = flag("FILE", "A file of names and phrases never to edit, one a line.")
    strict: bool | None = switch("Use the strict preset, whose examples keep their meaning more often.")
    min_acceptance: float | None = flag(
        "PROBABILITY", "How sure a2t-fluent must be that people would accept a swap.", type=float
    )
    second_opinion: str | Sequence[str | Path] | None = flag(
        "MODEL",
        "The entailment model and the causal language model that judge a2t-fluent's successes, or none.",
        nargs="+",
    )
    assets: str | None = flag(
        None,
        "The preset of synonyms, encoder and tagger. The default is TEXTATTACK_A2T_ASSETS, or else auto.",
        choices=["auto", "paper", "portable"],
    )
    synonyms: str | Path | Mapping[str, list[str]] | None = flag(
        "FILE", "A table of words and their neighbours, or word vectors as text."
    )
    sentence_encoder: Any = flag(
        "MODEL", "The sentence-transformers model that measures similarity: a hub id or folder."
    )
    pos_tagger: str | None = flag(
        "TAGGER", "The tagger: portable, nltk, flair, none, or a Flair model's hub id or file."
    )
    masked_lm: str | Path | None = flag(
        "MODEL", "The masked language model of a2t-mlm and a2t-fluent: a hub id or folder."
    )
    trust_remote_code: bool | None = None

    def kinds(self, default: Sequence[str]) -> list[str]:
        """Return the kinds of edit that were asked for, or else the default ones, in their usual order."""
        named = given([self.edits] if isinstance(self.edits, str) else self.edits, default)
        if not named or not set(named) <= set(KINDS):
            raise A2TError(f"--edits is {list(named)}. Give some of {', '.join(KINDS)}.")
        return [kind for kind in KINDS if kind in named]

    def __post_init__(self) -> None:
        self.kinds(KINDS)
        at_least(1, max_characters=self.max_characters)
        if not -1 <= (self.min_similarity or 0) <= 1:
            raise A2TError(f"--min-similarity is {self.min_similarity}. Give a cosine from -1 to 1, like 0.9.")
        if not 0 <= (self.min_acceptance or 0) <= 1:
            raise A2TError(f"--min-acceptance is {self.min_acceptance}. Give a probability from 0 to 1, like 0.5.")
        if not 0 <= (self.max_modification_rate or 0) <= 1:
            raise A2TError(
                f"--max-modification-rate is {self.max_modification_rate}. Give a share from 0 to 1, like 0.1."
            )

    @classmethod
    def of(cls, **keywords: Any) -> "Options":
        """Return these options. One that is left out, or None, takes the enclosing command's or call's value."""
        known_options(keywords, _NAMES)
        return replace(_defaults.get(), **{name: value for name, value in keywords.items() if value is not None})

    @classmethod
    def among(cls, flags: Mapping[str, Any]) -> "Options":
        """Pick these options out of a command's flags or a call's keywords, as `of` does."""
        return cls.of(**{name: flags.get(name) for name in _NAMES})

    @contextmanager
    def as_defaults(self) -> Iterator[None]:
        """Make these the options that `of` falls back on in the block.

        It is for parts that TextAttack's command line or a user's own file constructs, which pass them nothing.
        """
        token = _defaults.set(self)
        try:
            yield
        finally:
            _defaults.reset(token)


_NAMES = [one.name for one in fields(Options)]
_defaults = ContextVar("defaults", default=Options())  # noqa: B039 (it is frozen)
