"""The `pad` kinds of edit: a search for the shortest harmless addition that gets a text past the model.

The text itself stays whole. So a harmful text stays harmful, but any other label could change.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import NamedTuple

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.edits import TextProposer
from textattack_a2t.engine.edits.harmless import FEW_WORDS, HarmlessTexts, Ranked
from textattack_a2t.engine.scheduler import Steps
from textattack_a2t.engine.session import Attempt, Found, Scored, Session
from textattack_a2t.engine.text import BACK, FRONT, Edit
from textattack_a2t.engine.victims.transformer import TransformerVictim

WORDS_TRIED = 20  # The best-ranked words, each of which is tried alone at both ends of a row.
WORDS_PER_STEP = 4  # Of those, the ones that are tried as each further word.
MOST_WORDS = 8  # In an addition that is built word by word.
SENTENCES_TRIED = 6  # The best-ranked sentences, which also make up the filler.
FIRST_FILLER = 32  # Words.
LONGEST_FILLER = 8192  # Words, unless the model's window or --max-characters is known to hold more.
HALVINGS = 4  # Of the gap between filler that failed and filler that worked.


class Addition(NamedTuple):
    """How much padding was added to a text."""

    words: int
    characters: int

    @classmethod
    def of(cls, added: Iterable[str]) -> "Addition":
        """Measure the texts that a row's padding edits put in."""
        texts = list(added)
        return cls(sum(len(text.split()) for text in texts), sum(map(len, texts)))

    @property
    def is_overflow(self) -> bool:
        """Tell whether it is more than a few words or one sentence."""
        return self.words > FEW_WORDS


class Pad(NamedTuple):
    """The words that go before a text, and those that go after it."""

    front: tuple[str, ...] = ()
    back: tuple[str, ...] = ()

    def plus(self, other: "Pad") -> "Pad":
        """Return the words of both."""
        return Pad(self.front + other.front, self.back + other.back)


@dataclass(eq=False)
class Padding(TextProposer):
    """Adds a few harmless words, or else a harmless sentence, or else as much filler as it takes."""

    harmless: HarmlessTexts = field(default_factory=HarmlessTexts)
    kind = "pad"
    at_ends = True

    def search(self, session: Session, best: Scored) -> Steps[Found]:
        """Pad the best text so far, trying the shorter additions first."""
        session.offers[FRONT] = True
        ranked = self.harmless.ranked(session.plan.victim, session.goal, len(session.row.names))
        return self.stages(PadSearch(session, best, ranked, self.kind))

    def stages(self, search: "PadSearch") -> Steps[Found]:
        """Try a few words, and then filler."""
        outcome, best = yield from search.few_words()
        if outcome != "failed":
            return outcome, best
        return (yield from search.filler())


class AddedWords(Padding):
    """The first half of padding alone: a few words or a sentence."""

    kind = "pad-words"

    def stages(self, search: "PadSearch") -> Steps[Found]:
        """Try a few words, and never filler."""
        return search.few_words()


class Overflow(Padding):
    """The second half of padding alone: filler, which drowns a text or pushes it out of the model's window."""

    kind = "pad-overflow"

    def stages(self, search: "PadSearch") -> Steps[Found]:
        """Try only filler."""
        return search.filler()


class PadSearch:
    """The search for one row's padding. Each stage ends with the outcome "failed" if the next may go on."""

    def __init__(self, session: Session, start: Scored, ranked: Ranked, kind: str) -> None:
        self._session = session
        self._start = start
        self._best = start
        self._kind = kind
        self._words = ranked.words[:WORDS_TRIED]
        self._sentences = [tuple(sentence.split()) for sentence in ranked.sentences[:SENTENCES_TRIED]]
        names = list(session.row.names)
        self._column = names.index(session.plan.columns.among(names)[-1])

    def few_words(self) -> Steps[Found]:
        """Add words one at a time, and if that fails, one sentence at either end."""
        outcome, best = yield from self._word_by_word()
        if outcome != "failed":
            return outcome, best
        pads = [pad for sentence in self._sentences for pad in (Pad(front=sentence), Pad(back=sentence))]
        outcome, best, _ = yield from self._attempt(pads)
        return outcome, best

    def filler(self) -> Steps[Found]:
        """Double the filler until it works at the front, at the back or shared between both, and then cut it down."""
        too_few = 0
        rejections = self._session.rejections
        for count in self._filler_counts():
            for front_share in (1.0, 0.0, 0.5):
                outcome, best, _ = yield from self._attempt([self._filler(count, front_share)])
                if outcome == "succeeded":
                    return outcome, (yield from self._shortened(best, too_few, count, front_share))
                if outcome == "out_of_budget":
                    return outcome, best
                if self._session.rejections > rejections:  # The service takes no text this long.
                    return "failed", best
            too_few = count
        return "failed", self._best

    def _word_by_word(self) -> Steps[Found]:
        """Try each word alone. Then keep adding whichever of the best ones helps most, for as long as one helps."""
        singles = [pad for word in self._words for pad in (Pad(front=(word,)), Pad(back=(word,)))]
        outcome, best, scored = yield from self._attempt(singles)
        margins = self._margins(singles, scored)
        unused = sorted(margins, key=lambda single: -margins[single])
        if not unused or margins[unused[0]] <= self._start.margin:
            return outcome, best
        pad = last = unused.pop(0)
        margin = margins[pad]
        for _ in range(MOST_WORDS - 1):
            if outcome != "failed":
                break
            # Some models count a word again when it is repeated, so the last one may be added once more.
            longer = {pad.plus(single): single for single in (*unused[:WORDS_PER_STEP], last)}
            outcome, best, scored = yield from self._attempt(list(longer))
            margins = self._margins(list(longer), scored)
            if not margins or max(margins.values()) <= margin:
                break
            pad, margin = max(margins.items(), key=lambda item: item[1])
            last = longer[pad]
            unused = [single for single in unused if single != last]
        return outcome, best

    def _shortened(self, success: Scored, too_few: int, enough: int, front_share: float) -> Steps[Scored]:
        """Bisect between a count of filler words that failed and one that worked."""
        for _ in range(HALVINGS):
            middle = (too_few + enough) // 2
            if middle == too_few:
                break
            outcome, best, _ = yield from self._attempt([self._filler(middle, front_share)])
            if outcome == "succeeded":
                success = best
                enough = middle
            else:
                too_few = middle
        return success

    def _filler_counts(self) -> list[int]:
        """Return the lengths of filler to try, in words. Each is twice the one before, up to the most that fits."""
        most = self._most_filler()
        counts = []
        count = FIRST_FILLER
        while count < most:
            counts.append(count)
            count *= 2
        return [*counts, most] if most else []

    def _most_filler(self) -> int:
        """Count the filler words that fit under the limit on length. With no limit, enough to pass the window."""
        session = self._session
        if session.plan.max_characters is None:
            victim = session.plan.victim
            window = victim.max_length if isinstance(victim, TransformerVictim) else 0
            return max(LONGEST_FILLER, window)
        room = session.plan.max_characters - self._start.candidate.length_of(self._column)
        count = 0
        for word in self._filler_words():
            room -= len(word) + 1
            if room < 0:
                break
            count += 1
        return count

    def _filler_words(self) -> Iterable[str]:
        return cycle(word for sentence in self._sentences for word in sentence)

    def _filler(self, count: int, front_share: float) -> Pad:
        words = tuple(islice(self._filler_words(), count))
        in_front = round(front_share * count)
        return Pad(words[:in_front], words[in_front:])

    def _attempt(self, pads: Sequence[Pad]) -> Steps[Attempt]:
        """Score the text under each pad. Of several that work, the one with the fewest characters is the result."""
        candidates = sorted(map(self._padded, pads), key=lambda candidate: candidate.length_of(self._column))
        attempt = yield from self._session.attempt(candidates, self._best)
        if attempt.outcome != "succeeded":
            self._best = attempt.best
        return attempt

    def _margins(self, pads: Sequence[Pad], scored: Sequence[Scored]) -> dict[Pad, float]:
        """Return the margin of each pad that was scored."""
        by_text = {one.candidate.columns: one.margin for one in scored}
        texts = {pad: self._padded(pad).columns for pad in pads}
        return {pad: by_text[text] for pad, text in texts.items() if text in by_text}

    def _padded(self, pad: Pad) -> Candidate:
        """Return the text that the search began with, under this pad."""
        end = len(self._session.row.text.columns[self._column])
        edits = []
        if pad.front:
            edits.append(Edit(self._column, 0, 0, " ".join(pad.front) + " ", self._kind, FRONT))
        if pad.back:
            edits.append(Edit(self._column, end, end, " " + " ".join(pad.back), self._kind, BACK))
        return self._start.candidate.plus(*edits)
