"""The settings of our attacks, of their goal and of a served model. Flags and keywords both come from these fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from textattack_a2t.errors import A2TError, at_least, known_options, spelled

EVASIONS = ("typo", "look-alike", "leet", "split", "invisible")
KINDS = ("synonym", *EVASIONS, "pad")
Words = str | Path | Iterable[str]


def _flag(metavar: str | None, about: str, **parsing: Any) -> Any:
    return field(default=None, metadata={**({"metavar": metavar} if metavar else {}), "help": about, **parsing})


@dataclass(frozen=True)
class Options:
    """None stands for the paper's value, or for the preset's asset."""

    attack_columns: str | Sequence[str] | None = _flag("COLUMN", "The columns to edit. Left out: the last.", nargs="+")
    assets: str | None = _flag(
        None,
        "Which synonyms, encoder and tagger to use. Left out: TEXTATTACK_A2T_ASSETS, else auto.",
        choices=["auto", "paper", "portable"],
    )
    synonyms: str | Path | Mapping[str, list[str]] | None = _flag(
        "FILE", "A table of words and their neighbours, or word vectors as text."
    )
    sentence_encoder: Any = _flag("MODEL", "A sentence-transformers model: a hub id or a folder.")
    min_similarity: float | None = _flag("COSINE", "To the original text. Left out: 0.9.", type=float)
    pos_tagger: str | None = _flag("TAGGER", "portable, nltk, flair, none, or a Flair model's hub id or file.")
    masked_lm: str | Path | None = _flag("MODEL", "For a2t-mlm and a2t-fluent: a hub id or a folder.")
    max_modification_rate: float | None = _flag("SHARE", "Of a text's words. Left out: 0.1.", type=float)
    stop_words: Words | None = _flag("FILE", "Words to leave: a file, one of NLTK's languages, or none.")
    protect: Words | None = _flag("FILE", "Names and phrases never to edit, one a line, beside the stop words.")
    min_acceptance: float | None = _flag("SHARE", "For a2t-fluent: how sure it must be of a swap.", type=float)
    edits: str | Sequence[str] | None = _flag("KIND", f"Of {', '.join(KINDS)}. Left out: the recipe's.", nargs="+")
    strict: bool | None = _flag(
        None, "The strict preset, whose examples keep their meaning more often.", action="store_true", default=None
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


@dataclass(frozen=True)
class Aim:
    """What counts as fooling the model."""

    evade: str | int | None = _flag(
        "LABEL", "Attack only rows with this label, until its score is under the threshold."
    )
    threshold: float | None = _flag("SCORE", "Where a label fires. Left out: 0.5, or the likeliest class.", type=float)
    false_positive_rate: float | None = _flag(
        "SHARE", "With --evade: set the threshold so that this share of the other rows fire.", type=float
    )

    def __post_init__(self) -> None:
        if not 0 < given(self.threshold, 0.5) < 1:
            raise A2TError(f"--threshold is {self.threshold}. Give a score between 0 and 1, like 0.5.")
        if (rate := self.false_positive_rate) is None:
            return
        if not 0 <= rate < 1:
            raise A2TError(f"--false-positive-rate is {rate}. Give a share under 1, like 0.01.")
        if self.evade is None or self.threshold is not None:
            raise A2TError("--false-positive-rate sets the threshold of one label. Give --evade, and no --threshold.")

    @classmethod
    def among(cls, flags: Mapping[str, Any]) -> "Aim":
        return cls(**{name: flags.get(name) for name in AIM})


@dataclass(frozen=True, repr=False)
class Serving:
    """How a served model is reached and read."""

    multi_label: bool | None = _flag(
        None, "Any number of the model's labels may hold, though it does not say so.", action="store_true", default=None
    )
    request_template: Any = _flag("JSON", 'A request, or a file of one. Left out: {"inputs": "$texts"}.')
    reply_path: str | None = _flag("JMESPATH", "Where a reply has its entry for each text. Left out: it is that list.")
    request_headers: Any = _flag("HEADER", "Like 'Authorization: Bearer $TOKEN', from the environment.", nargs="+")
    texts_per_request: int | None = _flag("N", "Left out: 32.", type=int)
    concurrent_requests: int | None = _flag("N", "Left out: 4.", type=int)
    requests_per_second: float | None = _flag("RATE", "Left out: no limit.", type=float)
    request_timeout: float | None = _flag("SECONDS", "Left out: 30.", type=float)
    request_retries: int | None = _flag("N", "After a failure that may pass. Left out: 5.", type=int)

    def __post_init__(self) -> None:
        at_least(1, texts_per_request=self.texts_per_request, concurrent_requests=self.concurrent_requests)
        at_least(0.001, requests_per_second=self.requests_per_second, request_timeout=self.request_timeout)
        at_least(0, request_retries=self.request_retries)

    @classmethod
    def among(cls, flags: Mapping[str, Any]) -> "Serving":
        return cls(**{name: flags.get(name) for name in SERVING})

    def require_service(self, there_is_one: bool) -> None:
        for name in SERVING:
            if not there_is_one and name != "multi_label" and getattr(self, name) is not None:
                raise A2TError(f"{spelled(name)} is for a model at a URL. Give one, or leave the flag out.")


def given(value: Any, default: Any) -> Any:
    return default if value is None else value


FLAGS, AIM, SERVING = (
    {one.name: dict(one.metadata) for one in fields(kind) if one.metadata} for kind in (Options, Aim, Serving)
)
_NAMES = [one.name for one in fields(Options)]
_defaults = ContextVar("defaults", default=Options())  # noqa: B039 (it is frozen)
