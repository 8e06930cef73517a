"""From the attacks that the user names to a way of building each one for a model."""

import functools
import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from textattack.models.wrappers import ModelWrapper

from textattack_a2t.assets.python_files import attack_from_file, is_python, python_value
from textattack_a2t.attacks import catalog
from textattack_a2t.attacks.components.search import GradientRankedSearch
from textattack_a2t.bridge.plans import require_evasion, searched_by
from textattack_a2t.errors import A2TError
from textattack_a2t.evaluation.baselines import Baseline, Builder, Built, as_built
from textattack_a2t.evaluation.threats import PAD, PAD_OVERFLOW
from textattack_a2t.models.victims import default_batch_size, victim_of
from textattack_a2t.options.attack import Options
from textattack_a2t.options.evaluation import Attacks
from textattack_a2t.options.kinds import EVASIONS, PADDINGS, TEXT_KINDS

DEFAULT = ("a2t", "a2t-strong", "a2t-mlm", "textfooler", "pwws")
PAPER = ("a2t", "a2t-mlm", "textfooler", "bae", "pwws", "pso")
BLACK_BOX = "a2t-black-box"
EVASION = "a2t-evasion"
FLUENT = "a2t-fluent"
CUSTOM = "custom"  # The recipe of an attack that the user built.
RANKED = "+gradient"  # After a baseline's name: with the paper's search in place of its own.
# Rough times for a row, which order the quick mode and weigh the progress bar.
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
_COST_OF_OTHERS = 15


class Planned(NamedTuple):
    """An attack that is yet to be built for a model."""

    recipe: str
    build: Callable[[ModelWrapper], Built]

    @property
    def cost(self) -> int:
        """About how long it takes for a row, where A2T takes 1."""
        return _COSTS.get(self.recipe, _COST_OF_OTHERS)


def plan(
    attacks: Attacks | None,
    *,
    strict: bool = False,
    edits: str | Sequence[str] | None = None,
    evading: bool = False,
    black_box_too: bool = False,
) -> dict[str, Planned]:
    """Return each attack by its name in the report. Names and options are checked now.

    Args:
        strict: Add the strict form of each of our recipes that has one.
        edits: The kinds of edit of `a2t-evasion` and the `evasion` suite. Other recipes keep their own.
        black_box_too: Add a search that needs no gradients beside `a2t` and `a2t-evasion`, as a shield calls for.
    """
    kinds = None if edits is None else Options(edits=edits).kinds(EVASIONS)
    specs = _named_specs(attacks, kinds, evading)
    planned = {}
    recipes = {}
    for name, spec in specs.items():
        if not isinstance(spec, str) or is_python(spec):
            planned[name] = _custom(spec)
            continue
        recipe, options = catalog.parse(spec)
        if recipe == EVASION and kinds and "edits" not in options:
            spec = _with_option(spec, f"edits={kinds}")
        if not set(_edits_of(spec)).isdisjoint(PADDINGS):
            require_evasion(evading or None)
        planned[name] = _from_recipe(spec)
        recipes[name] = spec
        if strict and recipe in catalog.OURS and recipe not in (EVASION, FLUENT) and "strict" not in options:
            planned[f"{name} (strict)"] = _from_recipe(_with_option(spec, "strict=True"))
    if kinds and all(one.recipe != EVASION for one in planned.values()):
        raise A2TError(f"Here --edits is for {EVASION}. Add it or `evasion` to --attacks, or give RECIPE^edits=[...].")
    if black_box_too:
        planned.update(_black_box_twins(recipes))
    return planned


def _named_specs(attacks: Attacks | None, kinds: list[str] | None, evading: bool) -> Mapping[str, str | Builder]:
    """Return each attack's recipe, file or function by its name, with the suites spelt out."""
    if attacks is None:
        attacks = ["evasion"] if kinds else DEFAULT
    if not attacks:
        raise A2TError(f"There is no attack. Give --attacks some, such as {' '.join(DEFAULT)}.")
    if isinstance(attacks, Mapping):
        return attacks
    evasion = _evasion_suite(kinds, evading)
    suites = {"paper": PAPER, "evasion": evasion, "all": [*DEFAULT, *PAPER, FLUENT, *evasion]}
    given = [attacks] if isinstance(attacks, str) else attacks
    specs = dict.fromkeys(spec for one in given for spec in suites.get(one, [one]))
    named = dict(map(_name_and_spec, specs))
    if len(named) < len(specs):
        raise A2TError("Two of --attacks have the same name. Give each its own, as in NAME=RECIPE.")
    return named


def _evasion_suite(kinds: list[str] | None, evading: bool) -> list[str]:
    """Return the attacks of the `evasion` suite: `a2t-evasion`, and then each kind of edit alone."""
    alone = list(kinds or [*EVASIONS, "any-letter", "whole-text"])
    together = [EVASION] if len(alone) > 1 else []
    if evading and not kinds:
        alone.append(PAD)
    if PAD in alone:
        alone.append(PAD_OVERFLOW)
    return [*together, *(f"{kind}={EVASION}^edits=['{kind}']" for kind in alone)]


def _black_box_twins(specs: Mapping[str, str]) -> dict[str, Planned]:
    """Return a black-box form of each `a2t` and `a2t-evasion` attack, unless another covers its kinds of edit."""
    recipes = {name: catalog.parse(spec)[0] for name, spec in specs.items()}
    kinds = {name: set(_edits_of(spec)) - set(TEXT_KINDS) for name, spec in specs.items()}
    covered = [kinds[name] for name in specs if recipes[name] == BLACK_BOX]
    twins = {}
    for name in sorted(specs, key=lambda name: -len(kinds[name])):
        if recipes[name] not in ("a2t", EVASION) or not kinds[name] or any(kinds[name] <= one for one in covered):
            continue
        covered.append(kinds[name])
        spec = specs[name].replace(recipes[name], BLACK_BOX, 1)
        if recipes[name] == EVASION and "edits" not in catalog.parse(spec)[1]:
            spec = _with_option(spec, f"edits={list(EVASIONS)}")
        twins[f"{name} (black-box)"] = _from_recipe(spec)
    return twins


def _edits_of(spec: str) -> list[str]:
    """Return the kinds of edit that a recipe's options name, or else those of `a2t-evasion` or of `a2t`."""
    recipe, options = catalog.parse(spec)
    return Options(edits=options.get("edits")).kinds(EVASIONS if recipe == EVASION else ["synonym"])


def _with_option(spec: str, option: str) -> str:
    """Add an option such as `strict=True` to a recipe's spec."""
    separator = "," if "^" in spec else "^"
    return f"{spec}{separator}{option}"


def _name_and_spec(given: str) -> tuple[str, str]:
    """Split NAME=SPEC. A spec with no name is its own."""
    match = re.fullmatch(r"([^=^]+)=(.+)", given)
    return (match[1], match[2]) if match else (given, given)


def _custom(source: str | Builder) -> Planned:
    """Plan the attack of a user's function, or of a Python file that defines one."""
    if isinstance(source, str):
        python_value(source, "attack", Callable)
        source = functools.partial(attack_from_file, source)
    return Planned(CUSTOM, functools.partial(as_built, source))


def _from_recipe(spec: str) -> Planned:
    """Plan one of our recipes or of TextAttack's, given with its options."""
    recipe, options = catalog.parse(spec)
    if recipe.endswith(RANKED):
        return Planned(recipe, functools.partial(_ranked_by_gradient, _from_recipe(spec.replace(RANKED, "", 1))))
    build = catalog.builder(spec, "--attacks")
    if recipe in catalog.OURS:
        return Planned(recipe, functools.partial(as_built, build))
    return Planned(recipe, Baseline(recipe, options).build)


def _ranked_by_gradient(plain: Planned, wrapper: ModelWrapper) -> Built:
    """Build a baseline, and give it the paper's search in place of its own."""
    built = plain.build(wrapper)
    search = GradientRankedSearch()
    if not search.check_transformation_compatibility(built.attack.transformation):
        raise A2TError(f"{plain.recipe} does more than swap words, so it has no {RANKED} form. Leave that out.")
    if not victim_of(wrapper).has_gradients:
        raise A2TError(f"The model gives no gradients, so {plain.recipe} has no {RANKED} form. Leave that out.")
    built.attack.goal_function.batch_size = default_batch_size(wrapper)
    return Built(searched_by(search, built.attack), built.replaced)
