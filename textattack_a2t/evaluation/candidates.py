"""Where an attack's candidates come from: whether a model was trained on them, and whether they suit the rows."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import Any

import numpy as np
from textattack import Attack, transformations
from textattack.shared import AttackedText

from textattack_a2t.assets.presets import MASKED_LM
from textattack_a2t.assets.synonyms import load_table
from textattack_a2t.attacks.components.editable import KeepStopWords
from textattack_a2t.attacks.components.swaps import SynonymSwap
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.fingerprints import assets_of, parts_of
from textattack_a2t.bridge.other_searches import TRIPPED
from textattack_a2t.bridge.span_text import SpanText
from textattack_a2t.engine.text import Text, fold, has_letter
from textattack_a2t.evaluation.threats import kinds_of
from textattack_a2t.plugin.stopwords import ENGLISH

Sources = dict[str, str]  # `synonyms` and `masked_lm`, by name.

_VECTORS = {"synonyms": "counter-fitted"}
_WORDNET = {"synonyms": "wordnet"}
_BERT = {"masked_lm": MASKED_LM}
_STOCK_PARTS = {
    transformations.WordSwapEmbedding: _VECTORS,
    transformations.WordSwapWordNet: _WORDNET,
    transformations.WordSwapHowNet: {"synonyms": "hownet"},
}
_STOCK_RECIPES = {"a2t": _VECTORS, "textfooler": _VECTORS, "pwws": _WORDNET, "a2t-mlm": _BERT, "bae": _BERT}
_MISSPELLERS = ("deepwordbug", "pruthi", "textbugger")
_ENGLISH = ("counter-fitted", "wordnet", "hownet", MASKED_LM)
_WORDS_PROBED = 60
_WORDS_FROM_A_ROW = 3
_ENOUGH_WORDS = 50


def sources_of(attack: Attack) -> Sources:
    """Return the synonym table and the masked LM that an attack draws its candidates from."""
    found = _sources_among(assets_of(attack))
    for part in parts_of(attack):
        found.update(_STOCK_PARTS.get(type(part), {}))
        if isinstance(part, transformations.WordSwapMaskedLM):
            found["masked_lm"] = part._language_model.name_or_path
    return found


def was_trained_on(training: Mapping[str, Any], recipe: str, attack: Attack) -> bool:
    """Return whether a training record shows the attack's table, masked LM or kinds of edit, under whatever search."""
    if not training.get("attack"):
        return False
    trained_recipe = str(training["attack"]).partition("^")[0]
    assets = training.get("assets") or {}
    word_lists = training.get("word_lists_sha256")
    edits = assets.get("edits", ["typo"] if trained_recipe in _MISSPELLERS else [])
    # What a tokenizer was made to undo is no test of what carries over.
    kinds = {*edits, *training.get("folded", ()), *training.get("also_trained_on", ())}
    if not kinds.isdisjoint(kinds_of(attack)):
        return True

    trained = _sources_among(assets)
    if not trained and not edits:  # A stock recipe's record has only its name.
        if trained_recipe == recipe != "custom" and word_lists in (None, fingerprints.of_word_lists(attack)):
            return True
        trained = _STOCK_RECIPES.get(trained_recipe, {})
    met = sources_of(attack)
    shared = trained.keys() & met.keys()
    if "masked_lm" in shared and PurePath(trained["masked_lm"]).name == PurePath(met["masked_lm"]).name:
        return True
    return "synonyms" in shared and (trained["synonyms"] == met["synonyms"] or str(word_lists) in _table_hashes(attack))


def made_for_english(attack: Attack, *, has_own_stop_words: bool) -> bool:
    """Return whether an attack's candidates are English words.

    A masked LM's name does not tell its language, but whoever chose one for another gave stop words too.
    """
    sources = sources_of(attack)
    if "masked_lm" in sources and not has_own_stop_words:
        return True
    return any(name in _ENGLISH for name in sources.values())


def english_share(texts: Sequence[str]) -> float | None:
    """Return the share of the words that are English stop words or in the embedded table. None if there are few."""
    words = [fold(word) for word in Text.split(["\n".join(texts)]).words if has_letter(word)]
    if len(words) < _ENOUGH_WORDS:
        return None
    known = {*ENGLISH, *load_table("wordnet")}
    return float(np.mean([word in known for word in words]))


def coverage(attack: Attack, texts: Sequence[str]) -> float | None:
    """Return the share of the words, stop words aside, that the attack's table has a synonym for. None if no table."""
    swap = attack.transformation
    if not isinstance(swap, SynonymSwap):
        return None
    keep = next((part for part in parts_of(attack) if isinstance(part, KeepStopWords)), None) or KeepStopWords()
    text = SpanText(Text.split(["\n".join(texts)]), ["text"], {"modified_indices": set()})
    offered = [bool(swap._get_replacement_words(text.words[index])) for index in keep._get_modifiable_indices(text)]
    return float(np.mean(offered)) if offered else 0.0


def passing(attack: Attack, rows: Sequence[AttackedText], draw: np.random.Generator) -> float:
    """Return the share of editable words, a few from each row, that have a candidate which meets every constraint."""
    passed: list[bool] = []
    for text in rows:
        with suppress(*TRIPPED):
            _, editable = attack.get_indices_to_order(text)
            for index in draw.permutation(sorted(editable))[:_WORDS_FROM_A_ROW].tolist():
                passed.append(bool(attack.get_transformations(text, original_text=text, indices_to_modify=[index])))
        if len(passed) >= _WORDS_PROBED:
            break
    attack.clear_cache()
    return float(np.mean(passed)) if passed else 0.0


def _sources_among(assets: Mapping[str, Any]) -> Sources:
    """Pick the table and the masked LM out of an attack's assets."""
    return {key: assets[key] for key in ("synonyms", "masked_lm") if key in assets}


def _table_hashes(attack: Attack) -> Iterator[str]:
    """Yield the hashes that a training record may hold for this attack's table, which it hashes with its stop words."""
    yield fingerprints.of_word_lists(attack)
    for stop_words in ([], [KeepStopWords()], [KeepStopWords(ENGLISH)], [KeepStopWords("none")]):
        alike = copy.copy(attack)
        alike.constraints = []
        alike.pre_transformation_constraints = stop_words
        yield fingerprints.of_word_lists(alike)
