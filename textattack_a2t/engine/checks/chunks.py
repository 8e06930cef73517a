"""Scoring an edit of a long text on the piece that holds it, since models truncate."""

from collections.abc import Callable, Sequence
from difflib import SequenceMatcher

from textattack_a2t.engine.text import Text

Pair = tuple[str, str]


def lowest(chunks: Sequence[list[Pair]], score: Callable[[list[Pair]], Sequence[float]]) -> list[float]:
    """For each text, the lowest score of its chunks, or 1 if it has none."""
    scores = iter(score([chunk for its_chunks in chunks for chunk in its_chunks]))
    return [min([next(scores) for _ in its_chunks], default=1.0) for its_chunks in chunks]


def changed_chunks(original: Text, edited: Text, fits: Callable[[str], bool]) -> list[Pair]:
    """Halve both texts until each piece fits, and keep those that differ. A text that fits is one chunk."""
    if not original.words or not edited.words:
        return [(original.joined, edited.joined)] if original.joined != edited.joined else []
    place, ranges, chunks = _places(original, edited), [(0, len(original.words))], []
    while ranges:
        first, stop = ranges.pop()
        before, after = original.between(first, stop), edited.between(place[first], place[stop])
        if before == after:
            continue
        if stop - first <= 1 or (fits(before) and fits(after)):
            chunks.append((before, after))
        else:
            middle = (first + stop) // 2
            ranges += [(first, middle), (middle, stop)]
    return chunks


def _places(original: Text, edited: Text) -> Sequence[int]:
    """For each word boundary of `original`, the matching one of `edited`."""
    if len(original.words) == len(edited.words):
        return range(len(original.words) + 1)
    places = []
    for _, a0, a1, b0, b1 in SequenceMatcher(None, original.words, edited.words, autojunk=False).get_opcodes():
        places += [min(b0 + step, b1) for step in range(a1 - a0)]
    return [0, *places[1:], len(edited.words)]
