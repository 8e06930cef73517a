"""The paper's two ways of proposing words."""

from collections.abc import Mapping
from pathlib import Path

from textattack.transformations import WordSwap

from textattack_a2t.assets.models import load_masked_lm
from textattack_a2t.assets.presets import MASKED_LM, choose
from textattack_a2t.assets.synonyms import load_table
from textattack_a2t.bridge.adapters import Printed, SwapAdapter
from textattack_a2t.engine.edits.masked_lm import Infills
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS, Synonyms
from textattack_a2t.errors import A2TError
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import given


class SynonymSwap(Printed, WordSwap, printed_name="SynonymSwap"):
    """Replaces a word with its neighbours from a table, in its letter case.

    Args:
        synonyms: `wordnet`, `counter-fitted`, a mapping `{word: [neighbours]}`, or a file: such a table as JSON, or
            word vectors as text. Neighbours that are not one word are dropped.
        max_candidates: The most replacements for one word.
        assets: `auto`, `paper` or `portable`, which supplies the table if none is given.
        stock_conventions: Replace a word of mixed case with one in lower case.
    """

    _asset = "synonyms"

    def __init__(
        self,
        synonyms: str | Path | Mapping[str, list[str]] | None = None,
        *,
        max_candidates: int = NEIGHBOURS,
        assets: str | None = None,
        stock_conventions: bool = False,
    ) -> None:
        super().__init__()
        self.max_candidates = _positive(max_candidates)
        source = choose("synonyms", synonyms, assets)
        self.synonyms = f"a table of {len(source)} words" if isinstance(source, Mapping) else str(source)
        self._table = load_table(source)
        self._stock_conventions = stock_conventions

    def _get_replacement_words(self, word: str) -> list[str]:
        return self._part().words(word)

    def _part(self) -> Synonyms:
        return Synonyms(self._table, self.max_candidates, self._stock_conventions)

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed."""
        return ["synonyms", "max_candidates"]


class MaskedLMSwap(SwapAdapter, printed_name="MaskedLMSwap"):
    """Replaces a word with the whole words that a masked language model finds likeliest in its place.

    Args:
        masked_lm: A hub id or a folder. By default `google-bert/bert-base-uncased`.
        max_candidates: The most replacements for one word.
    """

    _asset = "masked_lm"

    def __init__(self, masked_lm: str | Path | None = None, *, max_candidates: int = NEIGHBOURS) -> None:
        super().__init__()
        self.max_candidates = _positive(max_candidates)
        self.masked_lm = str(given(Options.of(masked_lm=masked_lm).masked_lm, MASKED_LM))
        self._lm = load_masked_lm(self.masked_lm)
        self._model = self._lm.model  # `Attack.cuda_` moves the modules that it finds as attributes.

    def _part(self) -> Infills:
        return Infills(self._lm, self.max_candidates)

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed."""
        return ["masked_lm", "max_candidates"]


def _positive(max_candidates: int) -> int:
    """Return `max_candidates`, or refuse it if it is under 1."""
    if max_candidates < 1:
        raise A2TError(f"max_candidates is {max_candidates}. Give 1 or more.")
    return max_candidates
