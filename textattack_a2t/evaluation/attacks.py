"""Each attack of an evaluation, ready to run on a model."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from textattack import Attack
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.assets.python_files import attack_from_file, is_python, python_value
from textattack_a2t.attacks import catalog
from textattack_a2t.attacks.components.search import GradientRankedSearch
from textattack_a2t.bridge.fingerprints import parts_of
from textattack_a2t.bridge.plans import require_evasion
from textattack_a2t.bridge.running import searched_by
from textattack_a2t.errors import A2TError
from textattack_a2t.evaluation.baselines import Builder, as_built, baseline
from textattack_a2t.evaluation.store import STOCK
from textattack_a2t.models.victims import default_batch_size, victim_of
from textattack_a2t.options.attack import Options
from textattack_a2t.options.kinds import EVASIONS

DEFAULT = ("a2t", "a2t-strong", "a2t-mlm", "textfooler", "pwws")
PAPER = ("a2t", "a2t-mlm", "textfooler", "bae", "pwws", "pso")
BLACK_BOX, EVASION, FLUENT = "a2t-black-box", "a2t-evasion", "a2t-fluent"
RANKED = "+gradient"  # After a baseline's name: with the paper's search in place of its own.
# Rough times a row, which order the quick mode and weigh the progress bar.
_COSTS = {
    EVASION: 1,
    FLUENT: 3,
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
            planned[name] = Planned("custom", functools.partial(as_built, spec))
            continue
        if is_python(spec):
            python_value(spec, "attack", Callable)
            planned[name] = Planned("custom", functools.partial(as_built, functools.partial(attack_from_file, spec)))
            continue
        recipe, options = catalog.parse(spec)
        if recipe == EVASION and kinds and "edits" not in options:
            spec, options["edits"] = _with(spec, f"edits={kinds}"), kinds
        if "pad" in Options(edits=options.get("edits")).kinds(EVASIONS):
            require_evasion(evading or None)
        planned[name] = _planned(spec)
        if strict and recipe in catalog.OURS and recipe not in (EVASION, FLUENT) and "strict" not in options:
            planned[f"{name} (strict)"] = _planned(_with(spec, "strict=True"))
    if kinds and all(one.recipe != EVASION for one in planned.values()):
        raise A2TError(f"Here --edits is for {EVASION}. Add it or `evasion` to --attacks, or give RECIPE^edits=[...].")
    return planned


def _suites(kinds: list[str]) -> dict[str, Sequence[str]]:
    evasion = [EVASION] * (len(kinds) > 1) + [f"{kind}={EVASION}^edits=['{kind}']" for kind in kinds]
    return {"paper": PAPER, "evasion": evasion, "all": [*DEFAULT, *PAPER, FLUENT, *evasion]}


def _with(spec: str, option: str) -> str:
    return f"{spec}{',' if '^' in spec else '^'}{option}"


def search_of(attack: Attack) -> str:
    """Its name in `store.REVISIONS`."""
    return attack.search_method.strategy if isinstance(attack.search_method, GradientRankedSearch) else STOCK


def unheeded(recipe: str, attack: Attack) -> list[str]:
    """The limits that were given, and that a baseline has no part for."""
    given = (name for name in _LIMITS if recipe not in catalog.OURS and getattr(Options.of(), name) is not None)
    return [name for name in given if not any(hasattr(part, name) for part in parts_of(attack))]


def _named(spec: str) -> tuple[str, str]:
    match = re.fullmatch(r"([^=^]+)=(.+)", spec)
    return (match[1], match[2]) if match else (spec, spec)


def _planned(spec: str) -> Planned:
    recipe, _ = catalog.parse(spec)
    if recipe.endswith(RANKED):
        return Planned(recipe, functools.partial(_ranked, _planned(spec.replace(RANKED, "", 1))))
    build = catalog.builder(spec, "--attacks")
    return Planned(recipe, functools.partial(as_built, build) if recipe in catalog.OURS else baseline(recipe, build))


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
