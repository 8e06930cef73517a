"""Scoring an edit of a long text on the piece that holds it, since models truncate."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher
from itertools import islice

from textattack_a2t.engine.text import Text

Pair = tuple[str, str]  # A chunk of a text, before and after its edits.


def lowest(chunks: Sequence[list[Pair]], score: Callable[[list[Pair]], Sequence[float]]) -> list[float]:
    """Return, for each text, the lowest score of its chunks, or 1 if it has none. `score` is called once."""
    scores = iter(score([chunk for its_chunks in chunks for chunk in its_chunks]))
    return [min(islice(scores, len(its_chunks)), default=1.0) for its_chunks in chunks]


def changed_chunks(original: Text, edited: Text, fits: Callable[[str], bool]) -> list[Pair]:
    """Halve both texts until each piece fits, and return the pieces that differ. A text that fits is one chunk."""
    if not original.words or not edited.words:
        return [(original.joined, edited.joined)] if original.joined != edited.joined else []
    boundaries = _matching_boundaries(original, edited)
    ranges = [(0, len(original.words))]
    chunks = []
    while ranges:
        first, stop = ranges.pop()
        before = original.between(first, stop)
        after = edited.between(boundaries[first], boundaries[stop])
        if before == after:
            continue
        if stop - first <= 1 or (fits(before) and fits(after)):
            chunks.append((before, after))
        else:
            middle = (first + stop) // 2
            ranges += [(first, middle), (middle, stop)]
    return chunks


def _matching_boundaries(original: Text, edited: Text) -> Sequence[int]:
    """Return, for each word boundary of `original`, the matching one of `edited`."""
    if len(original.words) == len(edited.words):
        return range(len(original.words) + 1)
    boundaries = []
    matcher = SequenceMatcher(None, original.words, edited.words, autojunk=False)
    for _, old_first, old_stop, new_first, new_stop in matcher.get_opcodes():
        boundaries += [min(new_first + step, new_stop) for step in range(old_stop - old_first)]
    return [0, *boundaries[1:], len(edited.words)]
