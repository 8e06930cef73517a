"""Attacks by the names that TextAttack has registered."""

import ast
import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import textattack
from textattack import Attack
from textattack.attack_args import ATTACK_RECIPE_NAMES
from textattack.shared import logger
from textattack.shared.utils import ARGS_SPLIT_TOKEN

from textattack_a2t.attacks.components.fluent import ContextSwap
from textattack_a2t.attacks.components.swaps import MaskedLMSwap, SynonymSwap
from textattack_a2t.bridge.adapters import SwapAdapter
from textattack_a2t.bridge.fingerprints import assets_of, parts_of
from textattack_a2t.bridge.running import uses_our_search
from textattack_a2t.errors import A2TError, brief, spelled
from textattack_a2t.options.attack import FLAGS

OURS = ("a2t", "a2t-mlm", "a2t-turbo", "a2t-strong", "a2t-black-box", "a2t-evasion", "a2t-fluent")


def parse(spec: str) -> tuple[str, dict[str, Any]]:
    """TextAttack's recipe^name=value,name=value. A value is a Python literal, or else it is taken as a string."""
    name, _, listed = spec.partition(ARGS_SPLIT_TOKEN)
    try:
        call: Any = ast.parse(f"build({listed})", mode="eval").body
        if call.args or not all(keyword.arg for keyword in call.keywords):
            raise SyntaxError("each needs a name")
    except (SyntaxError, AttributeError) as error:
        raise A2TError(
            f"Cannot read the options in {spec!r}: {brief(error)}. Write them as a2t^min_similarity=0.8,assets='paper'."
        ) from error
    return name, {keyword.arg: _value(keyword.value, f"build({listed})") for keyword in call.keywords}


def recipe_class(name: str, flag: str) -> Any:
    if name not in ATTACK_RECIPE_NAMES:
        raise A2TError(f"There is no recipe {name!r}. Give {flag} one of {sorted(ATTACK_RECIPE_NAMES)}.")
    return functools.reduce(getattr, ATTACK_RECIPE_NAMES[name].split(".")[1:], textattack)


def builder(spec: str, flag: str) -> Callable[[Any], Attack]:
    """Checks the name now, and builds the attack when it is given a model."""
    name, options = parse(spec)
    build = recipe_class(name, flag).build
    try:
        inspect.signature(build).bind(None, **options)
    except TypeError as error:
        raise A2TError(f"The recipe {name!r} {error}. Leave that out of {flag}.") from error
    return functools.partial(build, **options)


def name_of(attack: Attack) -> str:
    """The recipe that an attack amounts to, as far as its parts tell."""
    search = {"turbo": "a2t-turbo", "strong": "a2t-strong"}.get(getattr(attack.search_method, "strategy", ""), "a2t")
    search = "a2t-black-box" if attack.is_black_box else search
    ours = {SynonymSwap: search, MaskedLMSwap: "a2t-mlm", ContextSwap: "a2t-fluent"}.get(type(attack.transformation))
    ours = "a2t-evasion" if "edits" in assets_of(attack) else ours
    stock = (name for name, path in ATTACK_RECIPE_NAMES.items() if path.endswith(f".{type(attack).__name__}"))
    return ours if ours and uses_our_search(attack) else next(stock, "custom")


def warn_of_unused(attack: Attack | None, given: Mapping[str, Any]) -> None:
    """Our components keep each setting under its flag's name."""
    parts = parts_of(attack) if attack else []
    for name in FLAGS:
        used = name in ("assets", "attack_columns") or any(hasattr(part, name) for part in parts)
        used |= name == "edits" and any(isinstance(part, SwapAdapter | SynonymSwap) for part in parts)
        if given.get(name) is not None and not used:
            logger.warning(f"{spelled(name)} has no effect: nothing in this run uses it.")


def _value(node: ast.expr, source: str) -> Any:
    try:
        return ast.literal_eval(node)
    except ValueError:
        return ast.get_source_segment(source, node)
