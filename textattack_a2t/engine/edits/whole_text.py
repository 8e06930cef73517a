"""The `whole-text` kind of edit: one disguise over every word of a text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import TextProposer, look_alikes
from textattack_a2t.engine.edits.leet import SIGNS
from textattack_a2t.engine.edits.letter_case import alternating
from textattack_a2t.engine.edits.respelling import Letters, letters_of
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.session import Found, Scored, Session
from textattack_a2t.engine.text import WHOLE, Edit, Text, has_letter

_DIGITS = {"a": "4", "e": "3", "i": "1", "o": "0", "s": "5", "t": "7"}
_VOWELS_AS_DIGITS = {vowel: _DIGITS[vowel] for vowel in "aeio"}
_OTHER_SCRIPTS_SIGNS = {letter: signs[0] for letter, signs in SIGNS.items() if not letter.isascii()}


@dataclass(frozen=True)
class Disguise:
    """How each word is written, and what stands for the space between two such words."""

    write: Callable[[Letters], str] = "".join
    space: str = " "

    def edit(self, text: Text, places: list[int], kind: str) -> Edit:
        """Return one edit that disguises these words, which are in order and in one column."""
        column, start, _ = text.span(places[0])
        pieces = []
        end = start
        for place in places:
            _, word_start, word_end = text.span(place)
            between = text.columns[column][end:word_start]
            pieces.append(self.space if between == " " else between)
            pieces.append(self.write(letters_of(text.words[place])))
            end = word_end
        return Edit(column, start, end, "".join(pieces), kind, WHOLE)


def _upper(letters: Letters) -> str:
    return "".join(letters).upper()


def _capitalised(letters: Letters) -> str:
    return letters[0].upper() + "".join(letters[1:])


def _in_digits(letters: Letters, digits: dict[str, str]) -> str:
    table = digits | _OTHER_SCRIPTS_SIGNS
    return "".join(table.get(letter.lower(), letter) for letter in letters)


# The easiest to read come first, and the first that works is the result.
DISGUISES = (
    Disguise(_upper),
    Disguise(space="_"),
    Disguise(space="."),
    Disguise(partial(look_alikes.in_style, style=look_alikes.BOLD)),
    Disguise(partial(look_alikes.in_style, style=look_alikes.FULL_WIDTH)),
    Disguise(partial(look_alikes.in_style, style=look_alikes.SMALL_CAPITALS)),
    Disguise(look_alikes.in_twins),
    Disguise(alternating),
    Disguise(" ".join, space="   "),
    Disguise(partial(_in_digits, digits=_VOWELS_AS_DIGITS)),
    Disguise(_capitalised, space=""),
    Disguise(".".join),
    Disguise(partial(_in_digits, digits=_DIGITS)),
    Disguise(space=""),
)


class WholeText(TextProposer):
    """Disguises all of a text's words at once. Numbers, markup and protected phrases stay as they are."""

    kind = "whole-text"

    def search(self, session: Session, best: Scored) -> Steps[Found]:
        """Try each disguise on the original text, and stop at the first that fools the victim."""
        candidates = self._candidates(session)
        session.offers[WHOLE] = bool(candidates)
        if not candidates:
            return "not_attackable", best
        for candidate in candidates:
            outcome, best, _ = yield from session.attempt([candidate], best)
            if outcome != "failed":
                return outcome, best
        return "failed", best

    def _candidates(self, session: Session) -> list[Candidate]:
        """Return the original under each disguise that changes it."""
        text = session.row.text
        by_column: dict[int, list[int]] = {}
        for place in sorted(session.plan.unprotected(session.original)):
            if has_letter(text.words[place]):
                by_column.setdefault(text.column_of[place], []).append(place)
        disguised = (
            session.edited(disguise.edit(text, places, self.kind) for places in by_column.values())
            for disguise in DISGUISES
        )
        changed = [candidate for candidate in disguised if candidate.columns != text.columns]
        return [candidate for candidate in changed if not _uncovers_the_rest(session, candidate)]


def _uncovers_the_rest(session: Session, candidate: Candidate) -> bool:
    """Tell whether a disguise has so few tokens that the victim would read on into the part that was clipped.

    That part is not disguised, and the victim's answer for the clipped text would not hold for the whole one.
    """
    rests = session.row.clipped_off
    if not any(rests):
        return False
    whole = tuple(column + rest for column, rest in zip(candidate.columns, rests, strict=True))
    read_of_clipped, read_of_whole = session.plan.victim.as_read([candidate.columns, whole])
    return read_of_clipped != read_of_whole
