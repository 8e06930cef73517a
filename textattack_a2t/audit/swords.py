"""Words in context with the substitutes that raters voted on, laid out as SWORDS is (Lee et al., 2021)."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from textattack_a2t.audit.sets import PairSet, labelled_set
from textattack_a2t.data.table import Table
from textattack_a2t.engine.checks.english import form_of
from textattack_a2t.engine.checks.grammar import forms
from textattack_a2t.engine.text import Text, fold, is_word, match_case
from textattack_a2t.errors import A2TError

COLUMNS = ("text", "word", "offset", "votes")


class Rated(NamedTuple):
    """One word of a text, with the substitutes that raters voted on."""

    row: int
    text: Text
    place: int  # The word's index in the text.
    accepted: dict[str, bool]  # For each lemma, whether at least half of its raters would use it.

    def label(self, word: str) -> bool | None:
        """Return whether the raters accept a word, in any inflection, or None if they were not asked about it."""
        for form in (fold(word), *forms(fold(word)).values()):
            if form in self.accepted:
                return self.accepted[form]
        return None

    def substitutes(self) -> Iterator[tuple[str, bool]]:
        """Yield each substitute of one word, inflected as the rated word is, with whether the raters accept it."""
        import lemminflect

        word = self.text.words[self.place]
        tag = _inflection_of(fold(word))
        for lemma, accepted in self.accepted.items():
            inflected = lemminflect.getInflection(lemma, tag) if tag and is_word(lemma) else ()
            new = inflected[0] if inflected else lemma
            if is_word(new) and fold(new) != fold(word):
                yield match_case(new, word), accepted


def _inflection_of(word: str) -> str | None:
    """Return the Penn tag of an inflected word, its commonest if it has several, or None for a lemma."""
    tags = sorted(tag for tag, lemma in forms(word).items() if lemma != word)
    commonest = (form_of(word) or "").split()
    return next((tag for tag in (*commonest, *tags) if tag in tags), None)


def is_rated(table: Table) -> bool:
    """Return whether a table has the columns of SWORDS."""
    return table.columns.keys() >= set(COLUMNS)


def rated_words(table: Table) -> Iterator[Rated]:
    """Yield each row's rated word. One that is only a part of one of our words, as in a compound, is left out."""
    for row, (string, word, offset, votes) in enumerate(zip(*(table.columns[name] for name in COLUMNS), strict=True)):
        try:
            start = int(offset)
            accepted = _accepted(json.loads(votes) if isinstance(votes, str) else votes)
            if not string.startswith(word, start):
                raise ValueError("the word is not at its offset")
        except (ValueError, TypeError, AttributeError, LookupError) as error:
            raise A2TError(
                f"{table.where(row)}: give `word` at `offset` in `text`, and `votes` as lemma → [in favour, asked]."
            ) from error
        text = Text.split([string])
        if start in text.starts:
            place = text.starts.index(start)
            if text.words[place] == word:
                yield Rated(row, text, place, accepted)


def _accepted(votes: Mapping[str, Sequence[int] | None]) -> dict[str, bool]:
    """Turn each lemma's [in favour, asked] into whether at least half are in favour."""
    return {fold(lemma): 2 * count[0] >= count[1] for lemma, count in votes.items() if count and count[1]}


def pair_set(table: Table, sample: Callable[[int], list[int]]) -> PairSet:
    """Return some of a table's substitutes as pairs of texts. `sample` chooses indices among a number of them."""
    swaps = [(rated, word, accepted) for rated in rated_words(table) for word, accepted in rated.substitutes()]
    pairs = []
    labels = []
    rows = []
    for index in sample(len(swaps)):
        rated, word, accepted = swaps[index]
        pairs.append((rated.text.joined, rated.text.swap(rated.place, word).joined))
        labels.append(accepted)
        rows.append(rated.row)
    return labelled_set(table.name, pairs, labels, rows)
