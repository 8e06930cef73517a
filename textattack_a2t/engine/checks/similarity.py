"""Checks by a sentence encoder: the paper's on the whole text, and the strict preset's on single words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from textattack_a2t.engine.candidates import Candidate
from textattack_a2t.engine.checks import Check
from textattack_a2t.engine.checks.encoder import Encoder
from textattack_a2t.engine.text import Text, fold


@dataclass(eq=False)
class Similar(Check):
    encoder: Encoder
    least: float
    truncating: bool = False  # Compare from the first word to the last, and as far as the encoder reads.
    batched = True

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        if self.truncating:
            scores = self.encoder.cosines([(_trimmed(c.row.text), _trimmed(c.text)) for c in candidates])
        else:
            scores = self.encoder.similarity(candidates)
        for candidate, score in zip(candidates, scores, strict=True):
            candidate.similarity = score
        return [score >= self.least for score in scores]

    def approximate(self) -> Check:
        return replace(self, encoder=self.encoder.approximate())

    def forget(self) -> None:
        self.encoder.forget()


@dataclass(eq=False)
class SimilarWords(Check):
    """The old and the new word must be alike on their own, which a synonym of a rare sense is not.

    In a whole sentence, one word moves the similarity too little to show that.
    """

    encoder: Encoder
    least: float
    batched = on_words = True

    def accept(self, candidates: Sequence[Candidate]) -> list[bool]:
        pairs = [(fold(c.row.text.words[edit.place]), fold(edit.new)) for c in candidates for edit in c.new]
        cosines = iter(self.encoder.cosines(pairs))
        return [min([next(cosines) for _ in c.new], default=1.0) >= self.least for c in candidates]


def _trimmed(text: Text) -> str:
    return text.joined[text.starts[0] : text.starts[-1] + len(text.words[-1])] if text.words else text.joined
