"""The greedy search for long texts, in few passes over the whole text."""

from collections.abc import Iterator, Sequence

from textattack_a2t.engine.edits import Edits, EditSpace, Swap
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search import Outcome, Scored, greedy_search

FIRST_WORDS = 24  # Screened in the first round. Each later one takes twice as many.
STRIDE = 2  # Swaps that one query tries.


def turbo_search(space: EditSpace, original: Scored) -> Steps[tuple[Outcome, Scored]]:
    """Choose each word's swap on a window, and try the best on the whole text, a few at a time."""
    order = yield from space.rank()
    if not space.is_long:
        return (yield from greedy_search(space, original))
    best, text = original, space.edited(())
    outcome: Outcome = "not_attackable"
    for words in _rounds(order):
        if not (editable := space.editable(text)):
            break
        swaps = yield from space.swaps([index for index in words if index in editable])
        if not space.separable:
            return (yield from greedy_search(space, original))
        outcome = "failed" if space.had_candidates else outcome
        queue = _best_of_each_word(swaps, (yield from space.screen(swaps)))
        while queue and space.editable(text):
            group, queue = queue[:STRIDE], queue[STRIDE:]
            allowed = yield from _largest_allowed(space, original, space.edits_of(best), group)
            if not (scored := (yield from space.score(allowed))) and allowed:
                return "out_of_budget", best
            if scored and scored[0].fools:
                return "succeeded", scored[0]
            if scored and scored[0].score > best.score:
                best, text = scored[0], allowed[0]
    return outcome, best


def _rounds(order: list[int]) -> Iterator[list[int]]:
    size = FIRST_WORDS
    while order:
        yield order[:size]
        order, size = order[size:], 2 * size


def _best_of_each_word(swaps: Sequence[Swap], gains: Sequence[float]) -> list[Swap]:
    best: dict[int, Swap] = {}
    for gain, swap in sorted(zip(gains, swaps, strict=True), key=lambda pair: -pair[0]):
        if gain > 0:
            best.setdefault(swap.place, swap)
    return list(best.values())


def _largest_allowed(space: EditSpace, original: Scored, edits: Edits, group: list[Swap]) -> Steps[list[object]]:
    """The text with the whole group if the constraints allow it, or else with one of its swaps, or nothing."""
    for added in dict.fromkeys([tuple(group), *((swap,) for swap in group)]):
        fits = all(swap.place in space.editable(space.edited(edits + added[:n])) for n, swap in enumerate(added))
        if fits and (allowed := (yield from space.check(original, [space.edited(edits + added)]))):
            return allowed
    return []
