"""A search for evaluation: the greedy one, then a beam for what it missed, and no needless edit."""

from itertools import islice
from typing import Any

from textattack_a2t.engine.edits import Edits, EditSpace, Swap, odds
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.search import Outcome, Scored, greedy_search

WORK = 1000  # Words that the victim reads at each depth, which sets the beam's width.
MIN_WIDTH = 4
CHECKS = 4  # Texts that may be checked against the constraints, for each one that is queried.
POOL = 40  # In a long text, the swaps that are tried on the whole of it.


def strong_search(space: EditSpace, original: Scored) -> Steps[tuple[Outcome, Scored]]:
    """It succeeds wherever the greedy search does, and then with no more edits."""
    outcome, best = yield from greedy_search(space, original)
    if not space.separable:
        return outcome, best
    if outcome == "succeeded":
        best = yield from _trimmed(space, original, best)
        fewer = len(space.edits_of(best)) - 1
        if fewer and not space.is_long:
            found, shorter = yield from beam_search(space, original, best, fewer)
            best = shorter if found == "succeeded" else best
    elif outcome == "failed":
        outcome, best = yield from beam_search(space, original, best, space.length)
        if outcome == "succeeded":
            best = yield from _trimmed(space, original, best)
    return outcome, best


def beam_search(space: EditSpace, original: Scored, known: Scored, depth: int) -> Steps[tuple[Outcome, Scored]]:
    """One more edit at each depth. Where a depth's texts are no more than the width, it is exhaustive.

    A text is expected to gain what its new swap gained when it was last tried, so each depth ranks them anew.
    """
    width = max(MIN_WIDTH, WORK // space.length)
    gains = dict.fromkeys((yield from _pool(space, known)), 0.0)
    beam, best = [original], known
    for level in range(depth):
        wanted = width if level else len(gains)
        steps = _next_steps(space, beam, gains)
        allowed = yield from _first_allowed(space, original, list(steps), wanted)
        beam = yield from space.score(allowed)
        if successes := [scored for scored in beam if scored.fools]:
            return "succeeded", max(successes, key=lambda scored: scored.similarity)
        best = max([best, *beam], key=lambda scored: scored.score)
        if len(beam) < len(allowed):
            return "out_of_budget", best
        if not level:  # A swap that the constraints refuse on its own seldom passes with others.
            gains = {}
        for scored in reversed(beam):
            parent, swap = steps[space.edits_of(scored)]
            gains[swap] = odds(scored.score) - odds(parent.score)
        if not beam:
            break
    return "failed", best


def _pool(space: EditSpace, known: Scored) -> Steps[list[Swap]]:
    swaps = yield from space.swaps((yield from space.rank()))
    if not space.is_long:
        return swaps
    gains = yield from space.screen(swaps)
    ranked = sorted(zip(gains, swaps, strict=True), key=lambda pair: -pair[0])
    return [*space.edits_of(known), *(swap for _, swap in ranked[:POOL])]


def _next_steps(space: EditSpace, beam: list[Scored], gains: dict[Swap, float]) -> dict[Edits, tuple[Scored, Swap]]:
    """Each text that is one swap past the beam, and where it comes from, the most promising first."""
    found = []
    for parent in beam:
        edits, start = space.edits_of(parent), odds(parent.score)
        editable = space.editable(space.edited(edits)) - {swap.place for swap in edits}
        found += [(start + gain, edits, parent, swap) for swap, gain in gains.items() if swap.place in editable]
    steps: dict[Edits, tuple[Scored, Swap]] = {}
    for _, edits, parent, swap in sorted(found, key=lambda step: -step[0]):
        steps.setdefault(tuple(sorted((*edits, swap))), (parent, swap))
    return steps


def _first_allowed(space: EditSpace, original: Scored, ranked: list[Edits], wanted: int) -> Steps[list[Any]]:
    allowed: list[Any] = []
    left = iter(ranked[: CHECKS * wanted])
    while batch := list(islice(left, wanted - len(allowed))):
        allowed += yield from space.check(original, list(map(space.edited, batch)))
    return allowed


def _trimmed(space: EditSpace, original: Scored, best: Scored) -> Steps[Scored]:
    """Undo edits while the model stays fooled, the least useful first."""
    edits = space.edits_of(best)
    if len(edits) < 2:
        return best
    alone = yield from _without(space, original, edits, edits)
    for scored in sorted(alone, key=lambda scored: -scored.score):
        kept, undone = space.edits_of(best), set(edits) - set(space.edits_of(scored))
        if len(kept) > 1:
            best = next(iter((yield from _without(space, original, kept, tuple(undone)))), best)
    return best


def _without(space: EditSpace, original: Scored, edits: Edits, each: Edits) -> Steps[list[Scored]]:
    """The successes among the texts that lack one of `each`."""
    texts = [space.edited(swap for swap in edits if swap != undone) for undone in each]
    return [scored for scored in (yield from space.score((yield from space.check(original, texts)))) if scored.fools]
