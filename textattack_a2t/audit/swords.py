"""Words in context with the substitutes that raters voted on, laid out as SWORDS is (Lee et al., 2021)."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from textattack_a2t.audit.sets import PairSet, labelled_set
from textattack_a2t.data.table import Table
from textattack_a2t.engine.checks.english import form_of
from textattack_a2t.engine.checks.grammar import forms
from textattack_a2t.engine.text import Text, fold, is_word, match_case
from textattack_a2t.errors import A2TError

COLUMNS = ("text", "word", "offset", "votes")


class Rated(NamedTuple):
    row: int
    text: Text
    place: int
    accepted: dict[str, bool]  # For each lemma, whether at least half of its raters would use it.

    def label(self, word: str) -> bool | None:
        known = [self.accepted[one] for one in (fold(word), *forms(fold(word)).values()) if one in self.accepted]
        return known[0] if known else None

    def substitutes(self) -> Iterator[tuple[str, bool]]:
        """Those of one word, in the target's inflection."""
        import lemminflect

        word = self.text.words[self.place]
        inflected = sorted(tag for tag, lemma in forms(fold(word)).items() if lemma != fold(word))
        tag = next((tag for tag in (*(form_of(fold(word)) or "").split(), *inflected) if tag in inflected), None)
        for lemma, accepted in self.accepted.items():
            new = (lemminflect.getInflection(lemma, tag) or [lemma])[0] if tag and is_word(lemma) else lemma
            if is_word(new) and fold(new) != fold(word):
                yield match_case(new, word), accepted


def is_rated(table: Table) -> bool:
    return table.columns.keys() >= {*COLUMNS}


def rated_words(table: Table) -> Iterator[Rated]:
    """A target that is only a part of one of our words, as in a compound, is left out."""
    for row, (string, word, offset, votes) in enumerate(zip(*(table.columns[name] for name in COLUMNS), strict=True)):
        try:
            votes, start = json.loads(votes) if isinstance(votes, str) else votes, int(offset)
            accepted = {fold(lemma): 2 * count[0] >= count[1] for lemma, count in votes.items() if count and count[1]}
            if not string.startswith(word, start):
                raise ValueError
        except (ValueError, TypeError, AttributeError, LookupError) as error:
            raise A2TError(
                f"{table.where(row)}: give `word` at `offset` in `text`, and `votes` as lemma → [in favour, asked]."
            ) from error
        text = Text.split([string])
        if start in text.starts and text.words[place := text.starts.index(start)] == word:
            yield Rated(row, text, place, accepted)


def pair_set(table: Table, drawn: Callable[[int], list[int]]) -> PairSet:
    swaps = [(one, word, accepted) for one in rated_words(table) for word, accepted in one.substitutes()]
    chosen = [swaps[index] for index in drawn(len(swaps))]
    pairs = [(one.text.joined, one.text.swap(one.place, word).joined) for one, word, _ in chosen]
    made = labelled_set(table.name, pairs, [accepted for *_, accepted in chosen], [one.row for one, *_ in chosen])
    made.about["source"] = table.name
    return made
