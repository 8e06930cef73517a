"""a2t-fluent's kind of edit: words from a table and from the sentence itself, each with its own a or an."""

from collections.abc import Sequence
from dataclasses import dataclass

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks.english import ARTICLES, article_for, form_of
from textattack_a2t.engine.checks.reader import Reader
from textattack_a2t.engine.edits import Proposer, Slot
from textattack_a2t.engine.edits.synonyms import Synonyms
from textattack_a2t.engine.text import Edit, Text, fold


@dataclass(eq=False)
class InContext(Proposer):
    """Offers a word's synonyms, and the words that a masked language model finds likeliest in its sentence."""

    reader: Reader
    synonyms: Synonyms
    kind = "fluent"
    batched = True

    def propose(self, slots: Sequence[Slot]) -> list[list[Candidate]]:
        """Return, for each slot, its text with each of those words."""
        places = [(candidate.row.text, index) for candidate, index in slots]
        # Names and unknown words are refused in any case, so they are not worth a pass.
        known = [(text, index) for text, index in places if form_of(fold(text.words[index]))]
        likely = dict(zip(known, self.reader.likeliest(known, self.synonyms.most), strict=True))
        offers = []
        for candidate, index in slots:
            text = candidate.row.text
            words = []
            if (text, index) in likely:
                words = [*self.synonyms.words(text.words[index]), *likely[text, index]]
            offers.append(candidate.each([self._edit(text, index, word) for word in dict.fromkeys(words)]))
        return offers

    def _edit(self, text: Text, index: int, word: str) -> Edit:
        """Return the edit that swaps a word, and takes in the a or an before it if that has to change."""
        edit = text.edit(index, word, self.kind)
        if index == 0 or text.column_of[index - 1] != edit.column:
            return edit
        old_article = text.words[index - 1]
        article = article_for(word)
        if fold(old_article) not in ARTICLES or fold(old_article) == article:
            return edit
        _, start, end = text.span(index - 1)
        column = text.columns[edit.column]
        gap = column[end : edit.start]
        opens_sentence = column[:start].rstrip()[-1:] in ("", *'.!?"“')
        is_a_letter = old_article == "A" and not opens_sentence and not word.isupper()  # As in "vitamin A".
        if is_a_letter or not gap.isspace():
            return edit
        all_capitals = old_article.isupper() and word.isupper()
        article = article.upper() if all_capitals else old_article[0] + article[1:]
        return edit._replace(start=start, new=article + gap + word)
