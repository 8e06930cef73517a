"""Attacks by the names that TextAttack has registered."""

import ast
import functools
import inspect
import operator
from collections.abc import Callable, Mapping
from typing import Any

import textattack
from textattack import Attack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.shared import logger
from textattack.shared.utils import ARGS_SPLIT_TOKEN

from textattack_a2t.attacks.components.swaps import SynonymSwap
from textattack_a2t.bridge.adapters import SwapAdapter, printed_name_of
from textattack_a2t.bridge.fingerprints import assets_of, parts_of
from textattack_a2t.bridge.plans import uses_our_search
from textattack_a2t.errors import A2TError, brief, spelled
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import keywords_of

RECIPES = {
    "a2t": "The paper's attack: synonyms, in order of the gradient.",
    "a2t-mlm": "The paper's attack with words from a masked language model.",
    "a2t-turbo": "A faster, approximate a2t, for training and long texts.",
    "a2t-strong": "A more thorough a2t, for evaluation.",
    "a2t-black-box": "a2t with no gradients, for a service or a function.",
    "a2t-evasion": "Misspellings and disguised letters, for testing a filter.",
    "a2t-fluent": "Only the swaps that read well in their sentence.",
}
OURS = tuple(RECIPES)
_RECIPE_OF_SWAP = {"MaskedLMSwap": "a2t-mlm", "ContextSwap": "a2t-fluent"}  # By the swap's printed name.
_ALWAYS_USED = ("assets", "attack_columns", "max_characters")


def parse(spec: str) -> tuple[str, dict[str, Any]]:
    """Split TextAttack's recipe^name=value,name=value. A value is a Python literal, or else is taken as a string."""
    name, _, listed = spec.partition(ARGS_SPLIT_TOKEN)
    source = f"build({listed})"
    try:
        call: Any = ast.parse(source, mode="eval").body
        if call.args or not all(keyword.arg for keyword in call.keywords):
            raise SyntaxError("each needs a name")
    except (SyntaxError, AttributeError) as error:
        raise A2TError(
            f"Cannot read the options in {spec!r}: {brief(error)}. Write them as a2t^min_similarity=0.8,assets='paper'."
        ) from error
    return name, {keyword.arg: _value(keyword.value, source) for keyword in call.keywords}


def recipe_class(name: str, flag: str) -> Any:
    """Return the class of a registered recipe. An error names `flag` as the place of the mistake."""
    if name not in ATTACK_RECIPE_NAMES:
        raise A2TError(f"There is no recipe {name!r}. Give {flag} one of {sorted(ATTACK_RECIPE_NAMES)}.")
    return operator.attrgetter(ATTACK_RECIPE_NAMES[name].removeprefix("textattack."))(textattack)


def builder(spec: str, flag: str) -> Callable[[Any], Attack]:
    """Check a recipe's name and options now, and return a function that builds it for a model."""
    name, options = parse(spec)
    build = recipe_class(name, flag).build
    try:
        inspect.signature(build).bind(None, **options)
    except TypeError as error:
        raise A2TError(f"The recipe {name!r} {error}. Leave that out of {flag}.") from error
    return functools.partial(build, **options)


def name_of(attack: Attack) -> str:
    """Return the recipe that an attack amounts to, as far as its parts tell, or else "custom"."""
    if uses_our_search(attack) and (name := _our_name(attack)):
        return name
    stock = (name for name, path in ATTACK_RECIPE_NAMES.items() if path.endswith(f".{type(attack).__name__}"))
    return next(stock, "custom")


def _our_name(attack: Attack) -> str | None:
    if "edits" in assets_of(attack):
        return "a2t-evasion"
    if type(attack.transformation) is not SynonymSwap:
        return _RECIPE_OF_SWAP.get(printed_name_of(attack.transformation))
    if attack.is_black_box:
        return "a2t-black-box"
    strategy = attack.search_method.strategy
    return "a2t" if strategy == "greedy" else f"a2t-{strategy}"


def warn_of_unused(attack: Attack | None, given: Mapping[str, Any]) -> None:
    """Warn of each option that was given and that no part uses. Our parts keep a setting under its option's name."""
    parts = parts_of(attack) if attack else []
    used = {*_ALWAYS_USED, *(name for part in parts for name in dir(part))}
    if any(isinstance(part, SwapAdapter | SynonymSwap) for part in parts):
        used.add("edits")
    for name in keywords_of(Options):
        if given.get(name) is not None and name not in used:
            logger.warning(f"{spelled(name)} has no effect: nothing in this run uses it.")


def _value(node: ast.expr, source: str) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        return ast.get_source_segment(source, node)
