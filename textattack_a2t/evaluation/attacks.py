"""Each attack of an evaluation, ready to run on a model."""

import functools
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from textattack import Attack
from textattack.constraints.semantics.sentence_encoders import UniversalSentenceEncoder
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText, logger
from textattack.transformations import WordSwapMaskedLM

from textattack_a2t import catalog
from textattack_a2t.assets.models import load_use
from textattack_a2t.assets.presets import preset_asked, preset_used
from textattack_a2t.assets.python_files import attack_from_file, is_python, python_value
from textattack_a2t.bridge.faces import part_of
from textattack_a2t.bridge.fingerprints import parts_of
from textattack_a2t.bridge.plans import require_evasion
from textattack_a2t.bridge.running import is_batched, searched_by
from textattack_a2t.bridge.span_text import columns_of
from textattack_a2t.bridge.victims import default_batch_size, victim_of
from textattack_a2t.components.search import GradientRankedSearch
from textattack_a2t.engine.scheduler import now
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.evaluation.store import STOCK
from textattack_a2t.evaluation.variants import build_variant
from textattack_a2t.options import EVASIONS, Options

DEFAULT = ("a2t", "a2t-strong", "a2t-mlm", "textfooler", "pwws")
PAPER = ("a2t", "a2t-mlm", "textfooler", "bae", "pwws", "pso")
BLACK_BOX, EVASION = "a2t-black-box", "a2t-evasion"
RANKED = "+gradient"  # After a baseline's name: with the paper's search in place of its own.
BASELINE_BUDGET = 5000
# Rough times a row, which order the quick mode and weigh the progress bar.
_COSTS = {
    EVASION: 1,
    "a2t-turbo": 1,
    "a2t": 1,
    BLACK_BOX: 2,
    "textfooler": 2,
    "pwws": 3,
    "a2t-mlm": 4,
    "a2t-strong": 5,
    "bae": 6,
}
_LIMITS = ("min_similarity", "max_modification_rate", "stop_words")
_PROBE = "The film was good, and the cast was great."

Builder = Callable[[ModelWrapper], Attack]


class Planned(NamedTuple):
    recipe: str
    build: Callable[[ModelWrapper], tuple[Attack, dict[str, str]]]  # Also says which parts were replaced.

    @property
    def cost(self) -> int:
        return _COSTS.get(self.recipe, 15)


def plan(
    attacks: str | Sequence[str] | Mapping[str, str | Builder] | None,
    *,
    strict: bool,
    edits: Any = None,
    evading: bool = False,
) -> dict[str, Planned]:
    """With `strict`, each of our recipes is there under both presets. `edits` are for the attacks of evasion alone."""
    kinds = Options(edits=edits).kinds(EVASIONS) if edits is not None else None
    if attacks is None:
        attacks = ["evasion"] if kinds else DEFAULT
    if not isinstance(attacks, Mapping):
        suites = _suites(kinds or [*EVASIONS, *["pad"] * evading])
        specs = (
            spec for one in ([attacks] if isinstance(attacks, str) else attacks) for spec in suites.get(one, [one])
        )
        named = list(map(_named, dict.fromkeys(specs)))
        if len(attacks := dict(named)) < len(named):
            raise A2TError("Two of --attacks have the same name. Give each its own, as in NAME=RECIPE.")
    if not attacks:
        raise A2TError(f"There is no attack. Give --attacks some, such as {' '.join(DEFAULT)}.")
    planned = {}
    for name, spec in attacks.items():
        if not isinstance(spec, str):
            planned[name] = Planned("custom", functools.partial(_as_built, spec))
            continue
        if is_python(spec):
            python_value(spec, "attack", Callable)
            planned[name] = Planned("custom", functools.partial(_as_built, functools.partial(attack_from_file, spec)))
            continue
        recipe, options = catalog.parse(spec)
        if recipe == EVASION and kinds and "edits" not in options:
            spec, options["edits"] = _with(spec, f"edits={kinds}"), kinds
        if "pad" in Options(edits=options.get("edits")).kinds(EVASIONS):
            require_evasion(evading or None)
        planned[name] = _planned(spec)
        if strict and recipe in catalog.OURS and recipe != EVASION and "strict" not in options:
            planned[f"{name} (strict)"] = _planned(_with(spec, "strict=True"))
    if kinds and all(one.recipe != EVASION for one in planned.values()):
        raise A2TError(f"Here --edits is for {EVASION}. Add it or `evasion` to --attacks, or give RECIPE^edits=[...].")
    return planned


def _suites(kinds: list[str]) -> dict[str, Sequence[str]]:
    evasion = [EVASION] * (len(kinds) > 1) + [f"{kind}={EVASION}^edits=['{kind}']" for kind in kinds]
    return {"paper": PAPER, "evasion": evasion, "all": [*DEFAULT, *PAPER, *evasion]}


def _with(spec: str, option: str) -> str:
    return f"{spec}{',' if '^' in spec else '^'}{option}"


def search_of(attack: Attack) -> str:
    """Its name in `store.REVISIONS`."""
    return attack.search_method.strategy if isinstance(attack.search_method, GradientRankedSearch) else STOCK


def unheeded(recipe: str, attack: Attack) -> list[str]:
    """The limits that were given, and that a baseline has no part for."""
    given = (name for name in _LIMITS if recipe not in catalog.OURS and getattr(Options.of(), name) is not None)
    return [name for name in given if not any(hasattr(part, name) for part in parts_of(attack))]


def lend_victim(attack: Attack) -> None:
    """Answer another search's queries as ours are answered: in length-sorted batches, without needless padding."""
    goal = attack.goal_function
    if part_of(goal):  # Ours asks the victim itself.
        return
    victim = victim_of(goal.model)

    def call(texts: list[AttackedText]) -> Sequence[torch.Tensor]:
        if not texts:
            return []
        logits = now(victim.predict([columns_of(text) for text in texts]))
        if not np.isfinite(logits).all():
            raise A2TError(f"The model's outputs are NaN or infinite on {texts[0].text!r:.80}. Check its weights.")
        return list(torch.from_numpy(logits).float().softmax(1))  # As stock rounds them, since that decides ties.

    goal._call_model_uncached = call


def _named(spec: str) -> tuple[str, str]:
    match = re.fullmatch(r"([^=^]+)=(.+)", spec)
    return (match[1], match[2]) if match else (spec, spec)


def _planned(spec: str) -> Planned:
    recipe, _ = catalog.parse(spec)
    if recipe.endswith(RANKED):
        return Planned(recipe, functools.partial(_ranked, _planned(spec.replace(RANKED, "", 1))))
    build = catalog.builder(spec, "--attacks")
    return Planned(recipe, functools.partial(_as_built, build) if recipe in catalog.OURS else _baseline(recipe, build))


def _as_built(build: Builder, wrapper: ModelWrapper) -> tuple[Attack, dict[str, str]]:
    attack = build(wrapper)
    if not isinstance(attack, Attack) or not isinstance(attack.goal_function, UntargetedClassification):
        raise A2TError("Each of --attacks must be an untargeted attack on a classifier. Leave out those that are not.")
    if not is_batched(attack):
        lend_victim(attack)
    return attack, {}


def _ranked(plain: Planned, wrapper: ModelWrapper) -> tuple[Attack, dict[str, str]]:
    attack, replaced = plain.build(wrapper)
    search = GradientRankedSearch()
    if not search.check_transformation_compatibility(attack.transformation):
        raise A2TError(f"{plain.recipe} does more than swap words, so it has no {RANKED} form. Leave that out.")
    if not victim_of(wrapper).has_gradients:
        raise A2TError(f"The model gives no gradients, so {plain.recipe} has no {RANKED} form. Leave that out.")
    goal = attack.goal_function
    vars(goal).pop("_call_model_uncached", None)  # With a lent victim, each row would call the model alone.
    goal.batch_size = default_batch_size(wrapper)
    return searched_by(search, attack), replaced


def _baseline(name: str, build: Builder) -> Callable[[ModelWrapper], tuple[Attack, dict[str, str]]]:
    recipe, unchanged = catalog.recipe_class(name, "--attacks"), True

    def built(wrapper: ModelWrapper) -> tuple[Attack, dict[str, str]]:
        nonlocal unchanged
        if unchanged and preset_used(None) == "paper":
            try:
                if hasattr(sys.modules[recipe.__module__], "UniversalSentenceEncoder"):
                    load_use()
                return _tried(name, lambda: _as_built(build, wrapper))
            except A2TError as error:
                if preset_asked(None) == "paper":
                    raise
                logger.warning(f"{name} runs as a variant. {error}")
                unchanged = False
        return _tried(name, lambda: build_variant(recipe, lambda: _as_built(build, wrapper)[0]))

    return built


def _tried(name: str, build: Callable[[], tuple[Attack, dict[str, str]]]) -> tuple[Attack, dict[str, str]]:
    """TextAttack's parts load their assets at first use, which must not be an hour into the run."""
    try:
        attack, replaced = build()
        for part in parts_of(attack):
            if isinstance(part, UniversalSentenceEncoder):
                part.model = load_use(part._tfhub_url if "large" in part._tfhub_url else None)
            elif isinstance(part, WordSwapMaskedLM):
                part._encode_text = functools.partial(_unpadded, part)
        text = AttackedText(_PROBE)
        attack.get_transformations(text, original_text=text, indices_to_modify=[3])
        attack.clear_cache()
    except A2TError:
        raise
    except Exception as error:  # TextAttack's downloads raise the base class.
        raise A2TError(
            f"Cannot set up {name}: {brief(error)}. Get what it needs, try --assets portable, or leave it out."
        ) from error
    attack.goal_function.query_budget = min(attack.goal_function.query_budget, BASELINE_BUDGET)
    return attack, replaced


def _unpadded(swap: WordSwapMaskedLM, texts: Any) -> Any:
    inputs = swap._lm_tokenizer(texts, max_length=swap.max_length, truncation=True, padding=True, return_tensors="pt")
    return inputs.to(swap._language_model.device)
