"""The parts of a2t-fluent."""

import json
from importlib.resources import files
from pathlib import Path
from typing import Any

from textattack.shared import logger

from textattack_a2t.assets.models import load_encoder, load_masked_lm
from textattack_a2t.assets.synonyms import ANTONYMS, SYNSETS, load_table
from textattack_a2t.attacks.components.swaps import SynonymSwap
from textattack_a2t.bridge.adapters import CheckAdapter, SwapAdapter
from textattack_a2t.engine.checks.fit import Fits, Reader
from textattack_a2t.engine.checks.grammar import Grammatical
from textattack_a2t.engine.edits.in_context import InContext
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import given

FITTED: dict[str, Any] = json.loads((files("textattack_a2t.assets") / "acceptance.json").read_bytes())


class FitsInContext(CheckAdapter):
    """Requires that people would likely accept each new word in its sentence. Its own encoder is given by name."""

    _asset = "masked_lm"

    def __init__(
        self, masked_lm: Any = None, sentence_encoder: Any = None, min_acceptance: float | None = None
    ) -> None:
        super().__init__()
        chosen = Options.of(masked_lm=masked_lm, sentence_encoder=sentence_encoder, min_acceptance=min_acceptance)
        named = {"masked_lm": chosen.masked_lm, "sentence_encoder": chosen.sentence_encoder}
        self.masked_lm, encoder = (
            str(name) if isinstance(name, str | Path) else FITTED[part] for part, name in named.items()
        )
        if [self.masked_lm, encoder] != [FITTED[part] for part in named]:
            logger.warning(
                f"a2t-fluent's weights were fitted for {FITTED['masked_lm']} and {FITTED['sentence_encoder']}. With "
                "other models, its swaps may not be those that people accept."
            )
        self.min_acceptance = given(chosen.min_acceptance, FITTED["min_acceptance"])
        self._encoder, lm = load_encoder(encoder), load_masked_lm(self.masked_lm)
        self._reader = Reader(lm, self._encoder, load_table("wordnet"), load_table(SYNSETS))
        self._model, self._words_model = lm.model, self._encoder.model  # For `Attack.cuda_`.

    def _part(self) -> Fits:
        return Fits(self._reader, FITTED["weights"], self.min_acceptance)

    def extra_repr_keys(self) -> list[str]:
        return ["masked_lm", "min_acceptance"]


class KeepsGrammar(CheckAdapter):
    def __init__(self) -> None:
        super().__init__()
        self._antonyms = load_table(ANTONYMS)

    def _part(self) -> Grammatical:
        return Grammatical(self._antonyms)

    def extra_repr_keys(self) -> list[str]:
        return []


class ContextSwap(SwapAdapter):
    _asset = "synonyms"

    def __init__(self, table: SynonymSwap, fit: FitsInContext) -> None:
        super().__init__()
        self.synonyms, self._table, self._swap, self._reader = table.synonyms, table._table, table, fit._reader

    def _part(self) -> InContext:
        return InContext(self._reader, self._swap._part())

    def extra_repr_keys(self) -> list[str]:
        return ["synonyms"]
