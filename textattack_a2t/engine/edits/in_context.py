"""Words from a table and from the sentence itself, each with its own a or an."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks.english import article_for, form_of
from textattack_a2t.engine.checks.fit import Reader
from textattack_a2t.engine.edits import Proposer, Slot
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.text import Edit, Text, fold


@dataclass(eq=False)
class InContext(Proposer):
    reader: Reader
    synonyms: Synonyms
    kind, batched = "fluent", True

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        places = [(candidate.row.text, place) for candidate, place in slots]
        # Names and unknown words are refused in any case, so they are not worth a pass.
        known = [(text, index) for text, index in places if form_of(fold(text.words[index]))]
        words: dict[tuple[Text, int], Iterable[str]] = {}
        for (text, index), reading in zip(known, self.reader.read(known), strict=True):
            likely = self.reader.lm.likeliest(reading.paired, text, index, self.synonyms.most)
            words[text, index] = dict.fromkeys([*self.synonyms.words(text.words[index]), *likely])
        return [
            candidate.each([self._edit(*place, word) for word in words.get(place, ())])
            for (candidate, _), place in zip(slots, places, strict=True)
        ]

    def _edit(self, text: Text, index: int, word: str) -> Edit:
        edit = text.edit(index, word, self.kind)
        old = text.words[index - 1] if index and text.column_of[index - 1] == edit.column else ""
        if fold(old) not in ("a", "an") or fold(old) == (article := article_for(word)):
            return edit
        _, start, end = text.span(index - 1)
        gap = text.columns[edit.column][end : edit.start]
        if old == "A" and text.columns[edit.column][:start].rstrip()[-1:] not in ("", *'.!?"“') and not word.isupper():
            return edit  # A letter, as in "vitamin A".
        article = article.upper() if old.isupper() and word.isupper() else old[0] + article[1:]
        return edit._replace(start=start, new=article + gap + word) if gap.isspace() else edit
