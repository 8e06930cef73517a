"""Where an attack's candidates come from: whether a model was trained on them, and whether they suit the rows."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePath
from types import SimpleNamespace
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
from textattack_a2t.options.attack import Options
from textattack_a2t.plugin.stopwords import ENGLISH

Sources = dict[str, str]  # `synonyms` and `masked_lm`, by name.

_VECTORS, _WORDNET, _BERT = {"synonyms": "counter-fitted"}, {"synonyms": "wordnet"}, {"masked_lm": MASKED_LM}
_STOCK_PARTS = {
    transformations.WordSwapEmbedding: _VECTORS,
    transformations.WordSwapWordNet: _WORDNET,
    transformations.WordSwapHowNet: {"synonyms": "hownet"},
}
_STOCK_RECIPES = {"a2t": _VECTORS, "textfooler": _VECTORS, "pwws": _WORDNET, "a2t-mlm": _BERT, "bae": _BERT}
_MISSPELLERS = ("deepwordbug", "pruthi", "textbugger")
_ENGLISH = ("counter-fitted", "wordnet", "hownet", MASKED_LM)
_WORDS_PROBED = 60
_ENOUGH_WORDS = 50


def sources_of(attack: Attack) -> Sources:
    found = _sources(assets_of(attack))
    for part in parts_of(attack):
        found.update(_STOCK_PARTS.get(type(part), {}))
        if isinstance(part, transformations.WordSwapMaskedLM):
            found["masked_lm"] = part._language_model.name_or_path
    return found


def was_trained_on(training: dict[str, Any], recipe: str, attack: Attack) -> bool:
    """Whether training drew on the same table or masked LM, under whatever search and constraints."""
    if not training.get("attack"):
        return False
    named, words = str(training["attack"]).partition("^")[0], training.get("word_lists_sha256")
    trained, met = _sources(training.get("assets") or {}), sources_of(attack)
    edits = (training.get("assets") or {}).get("edits", ["typo"] if named in _MISSPELLERS else [])
    # What a tokenizer was made to undo is no test of what carries over.
    if {*edits, *training.get("folded", ())} & {*kinds_of(attack)}:
        return True
    if not trained and not edits:  # A stock recipe's record has only its name.
        if named == recipe != "custom" and words in (None, fingerprints.of_word_lists(attack)):
            return True
        trained = _STOCK_RECIPES.get(named, {})
    shared = trained.keys() & met.keys()
    if "masked_lm" in shared and PurePath(trained["masked_lm"]).name == PurePath(met["masked_lm"]).name:
        return True
    return "synonyms" in shared and (
        trained["synonyms"] == met["synonyms"] or any(words == one for one in _table_hashes(attack))
    )


def _sources(assets: dict[str, Any]) -> Sources:
    return {key: assets[key] for key in ("synonyms", "masked_lm") if key in assets}


def _table_hashes(attack: Attack) -> Iterator[str]:
    """A record hashes its table together with its stop words, so the likely ones are tried with this table."""
    yield fingerprints.of_word_lists(attack)
    for kept in ([], [KeepStopWords()], [KeepStopWords(ENGLISH)], [KeepStopWords("none")]):
        parts = {"search_method": None, "constraints": [], "pre_transformation_constraints": kept}
        yield fingerprints.of_word_lists(SimpleNamespace(transformation=attack.transformation, **parts))


def made_for_english(attack: Attack) -> bool:
    """A masked LM's name does not tell its language, but whoever chose one for another gave stop words too."""
    sources = sources_of(attack)
    unknown = "masked_lm" in sources and Options.of().stop_words is None
    return unknown or any(name in _ENGLISH for name in sources.values())


def english_share(texts: Sequence[str]) -> float | None:
    """The share of the words that are English stop words or in the embedded table, if there are enough to tell."""
    words = [fold(word) for word in Text.split(["\n".join(texts)]).words if has_letter(word)]
    known = {*ENGLISH, *load_table("wordnet")}
    return float(np.mean([word in known for word in words])) if len(words) >= _ENOUGH_WORDS else None


def coverage(attack: Attack, texts: Sequence[str]) -> float | None:
    """The share of the words, stop words aside, that the attack's table has a synonym for."""
    if not isinstance(swap := attack.transformation, SynonymSwap):
        return None
    keep = next((part for part in parts_of(attack) if isinstance(part, KeepStopWords)), None) or KeepStopWords()
    text = SpanText(Text.split(["\n".join(texts)]), ["text"], {"modified_indices": set()})
    offered = [bool(swap._get_replacement_words(text.words[i])) for i in keep._get_modifiable_indices(text)]
    return float(np.mean(offered)) if offered else 0.0


def passing(attack: Attack, rows: Sequence[AttackedText], draw: np.random.Generator) -> float:
    """The share of editable words, three from each row, that have a candidate which meets every constraint."""
    passed: list[bool] = []
    for text in rows:
        with suppress(*TRIPPED):
            for index in draw.permutation(sorted(attack.get_indices_to_order(text)[1]))[:3].tolist():
                passed.append(bool(attack.get_transformations(text, original_text=text, indices_to_modify=[index])))
        if len(passed) >= _WORDS_PROBED:
            break
    attack.clear_cache()
    return float(np.mean(passed)) if passed else 0.0
