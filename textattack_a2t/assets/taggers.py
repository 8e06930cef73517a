"""Part-of-speech taggers. Each turns lists of words into lists of universal tags."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path

from huggingface_hub import hf_hub_download

from textattack_a2t.engine.checks.tags import Tagger
from textattack_a2t.engine.text import fold
from textattack_a2t.errors import A2TError, brief

FLAIR_MODEL = "flair/upos-english-fast"
FLAIR_FILE = "pytorch_model.bin"

# Petrov, Das and McDonald's universal tags, by the first letters of a Penn Treebank tag.
_UNIVERSAL = {
    "NOUN": ("NN", "NP"),
    "VERB": ("VB", "MD"),
    "ADJ": ("JJ",),
    "ADV": ("RB", "WRB"),
    "PRON": ("PRP", "WP"),
    "DET": ("DT", "PDT", "WDT", "EX"),
    "ADP": ("IN",),
    "NUM": ("CD",),
    "CONJ": ("CC",),
    "PRT": ("POS", "RP", "TO"),
    "X": ("FW", "LS", "SYM", "UH"),
}


@lru_cache(2**8)
def _universal(penn: str) -> str:
    """Return the universal tag for a Penn Treebank tag."""
    return next((tag for tag, prefixes in _UNIVERSAL.items() if penn.startswith(prefixes)), ".")


class PortableTagger:
    """TextBlob's lexicon tagger: each word's commonest tag, whatever its context."""

    model = None

    @property
    def of_word(self) -> Callable[[str], str]:
        """The function that tags one word, which lets a check skip the rest of the sentence."""
        return _commonest_tag

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return a tag for each word of each sentence."""
        return [list(map(_commonest_tag, words)) for words in sentences]


@lru_cache(2**16)
def _commonest_tag(word: str) -> str:
    from textblob.en import parser

    return _universal(parser.find_tags([fold(word)])[0][1])  # It takes "Great" for a name and does not know "GREAT".


class NoTagger:
    """Lets every swap through, for a language that has no tagger."""

    model = None

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return a tag for each word of each sentence."""
        return [["X"] * len(words) for words in sentences]


class NltkTagger:
    """NLTK's averaged perceptron, which the paper's code uses."""

    model = None

    def __init__(self) -> None:
        from nltk.tag import PerceptronTagger

        try:
            self._tagger = PerceptronTagger()
        except LookupError as error:
            raise A2TError(
                "NLTK's tagger is not installed. Run `python -m nltk.downloader averaged_perceptron_tagger_eng`, "
                "or use --pos-tagger portable."
            ) from error

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return a tag for each word of each sentence."""
        return [[_universal(tag) for _, tag in self._tagger.tag(list(words))] for words in sentences]


class FlairTagger:
    """A Flair model, which tags each word in its context. Nothing else in the package imports Flair."""

    def __init__(self, name: str) -> None:
        try:
            from flair.models import SequenceTagger
        except ImportError as error:
            raise A2TError(
                f"Cannot import Flair for the tagger {name!r}: {brief(error)}. Flair needs transformers 4. "
                "Give --pos-tagger nltk or portable, or install textattack-a2t in an environment of its own."
            ) from error

        try:
            self.model = SequenceTagger.load(name if Path(name).is_file() else hf_hub_download(name, FLAIR_FILE))
        except Exception as error:  # The hub, torch and pickle share no narrower base.
            raise A2TError(
                f"Cannot load the Flair tagger {name!r}: {brief(error)}. "
                "--pos-tagger takes portable, nltk, flair, none, or a Flair model's hub id or file."
            ) from error

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """Return a tag for each word of each sentence."""
        from flair.data import Sentence

        tagged = [Sentence(list(words)) for words in sentences]
        self.model.predict(tagged, mini_batch_size=256, force_token_predictions=True)
        return [[token.get_label(self.model.label_type).value for token in sentence] for sentence in tagged]


def load_tagger(name: str) -> Tagger:
    """Return the tagger that `--pos-tagger` names. Any unknown name is taken for a Flair model."""
    built_in: dict[str, type[Tagger]] = {"portable": PortableTagger, "nltk": NltkTagger, "none": NoTagger}
    if name in built_in:
        return built_in[name]()
    return FlairTagger(FLAIR_MODEL if name == "flair" else name)
