"""Checks by a sentence encoder: the paper's on the whole text, and the strict preset's on single words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.chunks import lowest
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.text import Text, fold


@dataclass(eq=False)
class Similar(Check):
    """Requires a cosine similarity of at least `least` to the original text."""

    encoder: Encoder
    least: float
    truncating: bool = False  # Whether to compare as TextAttack does: from the first word, as far as the encoder reads.
    batched = True

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell whether each candidate is similar enough, and store its similarity on it."""
        if self.truncating:
            scores = self.encoder.cosines([(_trimmed(one.row.text), _trimmed(one.text)) for one in candidates])
        else:
            scores = self.encoder.similarity(candidates)
        for candidate, score in zip(candidates, scores, strict=True):
            candidate.similarity = score
        return [score >= self.least for score in scores]

    def approximate(self) -> Check:
        """Return the same check with the encoder at low precision."""
        return replace(self, encoder=self.encoder.approximate())

    def forget(self) -> None:
        """Empty the encoder's caches."""
        self.encoder.forget()


@dataclass(eq=False)
class SimilarWords(Check):
    """Requires the old and the new word to be alike on their own, which a synonym of a rare sense is not.

    In a whole sentence, one word moves the similarity too little to show that.
    """

    encoder: Encoder
    least: float
    batched = True
    on_words = True

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        """Tell whether each of a candidate's new words is close enough to the word that it replaces."""
        pairs = [
            [(fold(candidate.row.text.words[edit.place]), fold(edit.new)) for edit in candidate.new]
            for candidate in candidates
        ]
        return [cosine >= self.least for cosine in lowest(pairs, self.encoder.cosines)]


def _trimmed(text: Text) -> str:
    """Return a text from its first word to its last."""
    if not text.words:
        return text.joined
    return text.joined[text.starts[0] : text.starts[-1] + len(text.words[-1])]
