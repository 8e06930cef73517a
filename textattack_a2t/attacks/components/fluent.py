"""The parts of a2t-fluent."""

from pathlib import Path

from textattack.shared import logger

from textattack_a2t.assets.acceptance import FITTED
from textattack_a2t.assets.models import load_encoder, load_masked_lm
from textattack_a2t.assets.synonyms import ANTONYMS, SYNSETS, load_table
from textattack_a2t.attacks.components.swaps import SynonymSwap
from textattack_a2t.bridge.adapters import CheckAdapter, SwapAdapter
from textattack_a2t.engine.checks.fit import Fits
from textattack_a2t.engine.checks.grammar import Grammatical
from textattack_a2t.engine.checks.reader import Reader
from textattack_a2t.engine.edits.in_context import InContext
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import given


class FitsInContext(CheckAdapter, printed_name="FitsInContext"):
    """Requires that people would likely accept each new word in its sentence.

    Args:
        masked_lm: A hub id or a folder. By default, the one that the weights were fitted for.
        sentence_encoder: The same. An encoder that is given as an object is passed over.
        min_acceptance: The least probability that people accept a swap.
    """

    _asset = "masked_lm"

    def __init__(
        self, masked_lm: str | Path | None = None, sentence_encoder: object = None, min_acceptance: float | None = None
    ) -> None:
        super().__init__()
        options = Options.of(masked_lm=masked_lm, sentence_encoder=sentence_encoder, min_acceptance=min_acceptance)
        self.masked_lm = _name_or(options.masked_lm, FITTED["masked_lm"])
        encoder_name = _name_or(options.sentence_encoder, FITTED["sentence_encoder"])
        if self.masked_lm != FITTED["masked_lm"] or encoder_name != FITTED["sentence_encoder"]:
            logger.warning(
                f"a2t-fluent's weights were fitted for {FITTED['masked_lm']} and {FITTED['sentence_encoder']}. With "
                "other models, its swaps may not be those that people accept."
            )
        self.min_acceptance = given(options.min_acceptance, FITTED["min_acceptance"])
        encoder = load_encoder(encoder_name)
        lm = load_masked_lm(self.masked_lm)
        self.reader = Reader(lm, encoder, load_table("wordnet"), load_table(SYNSETS))
        # `Attack.cuda_` moves the modules that it finds as attributes.
        self._model = lm.model
        self._words_model = encoder.model

    def _part(self) -> Fits:
        return Fits(self.reader, FITTED["weights"], self.min_acceptance)

    def extra_repr_keys(self) -> list[str]:
        """Name the settings that are printed."""
        return ["masked_lm", "min_acceptance"]


def keeps_grammar() -> CheckAdapter:
    """Return the constraint of a2t-fluent's rules on grammar, polarity, names and numbers."""
    return CheckAdapter.of(Grammatical(load_table(ANTONYMS)), "KeepsGrammar")


def context_swap(table: SynonymSwap, fit: FitsInContext) -> SwapAdapter:
    """Return the transformation that offers a table's synonyms, and the words that fit the sentence."""
    synonyms = table._part()
    unprinted: dict[str, object] = {"_asset": "synonyms", "_table": synonyms.table}
    unprinted["second_opinion"] = None  # The command line finds a flag's user by its name, even if it is `none`.
    return SwapAdapter.of(InContext(fit.reader, synonyms), "ContextSwap", unprinted, synonyms=table.synonyms)


def _name_or(model: object, default: str) -> str:
    """Return a model's hub id or folder, or the default if it was not given by name."""
    return str(model) if isinstance(model, str | Path) else default
