"""Editors that train a model for life behind its shield. Each goes round the broad mode's own."""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from textattack_a2t.engine.text import Columns
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.training.broad import is_harmful
from textattack_a2t.training.objective import Batch, Editor, Example

MENDED = 0.5  # The share of the edited rows that are mended. The others keep the model strong without its shield.
FORMS = {"edited": 0.5, "piece": 0.2, "added words": 0.2, "added text": 0.1}  # How often a row takes each.
PIECE_WORDS = (8, 24)  # The least and the most in a piece.
MOST_PIECES = 16  # That are scored for one row.
ADDED_WORDS = (1, 6)  # The least and the most that are added to a row.
VOCABULARY = 1500  # The commonest words of the harmless rows, which are those that may be added.
SOOTHING = 200  # How many of them count as lowering the original model's score most.
TRIED_WORDS = 16  # In each step, from the soothing words and again from all.
PROBE_WORDS = 8  # In the harmful text to which a word is added, to measure its effect.


@dataclass
class Mending:
    """Passes some of the edited rows through a shield's `mend`, so that the model meets what mending leaves."""

    editor: Editor
    mend: Callable[[str], str]

    def edit(self, batch: Batch) -> list[Columns]:
        """Return the rows edited, and some of them mended."""
        edited = self.editor.edit(batch)
        return [tuple(map(self.mend, row)) if random.random() < MENDED else row for row in edited]


class PiecesAndPadding:
    """Gives some rows, in place of their edits, their most harmful piece, or harmless words or text added.

    Harmless rows take each form as often as harmful ones, so that no form is itself learnt as a sign of harm. Of a
    pair of texts, the second is changed.

    Args:
        victim: The model that is being trained.
        original: The model as it was before, on which the words to add are first ranked.
        rows: The training rows.
        evaded: The harmful labels.
    """

    def __init__(
        self,
        editor: Editor,
        victim: TransformerVictim,
        original: TransformerVictim,
        rows: Sequence[Example],
        evaded: Sequence[int],
    ) -> None:
        self._editor = editor
        self._victim = victim
        self._evaded = list(evaded)
        self._harmless = [columns[-1] for columns, label in rows if not is_harmful(label, evaded)]
        counts = Counter(word for text in self._harmless for word in text.lower().split() if word.isalpha())
        self._vocabulary = [word for word, _ in counts.most_common(VOCABULARY)]

        # The probes are short texts that the original model flags, so that trying a word costs few tokens.
        harmful = [columns for columns, label in rows if is_harmful(label, evaded)]
        sample = random.Random(0).sample(harmful, min(len(harmful), 32))
        pieces = [piece for row in sample for piece in _pieces(row, PROBE_WORDS)[:MOST_PIECES]]
        self._probes = [pieces[number] for number in np.argsort(-self._harm(original, pieces))[:16]]
        self._soothing = self._by_effect(original, self._vocabulary, self._probes[-1])[:SOOTHING]

    def edit(self, batch: Batch) -> list[Columns]:
        """Return each row in a form that is drawn at random."""
        rows = self._editor.edit(batch)
        forms = random.choices(list(FORMS), list(FORMS.values()), k=len(rows))
        words = self._words_to_add()
        pieces_of = {}
        for number, (clean, form) in enumerate(zip(batch.rows, forms, strict=True)):
            if form == "piece":
                pieces_of[number] = _pieces(clean, random.randint(*PIECE_WORDS))
            elif form == "added words" and words:
                rows[number] = _with_added(clean, " ".join(random.choices(words, k=random.randint(*ADDED_WORDS))))
            elif form == "added text":
                rows[number] = _with_added(clean, random.choice(self._harmless))
        # Of a long text only some pieces are scored, which could miss what is harmful in it. It keeps its edits.
        pieces_of = {number: pieces for number, pieces in pieces_of.items() if 1 < len(pieces) <= MOST_PIECES}
        harm = iter(self._harm(self._victim, [piece for pieces in pieces_of.values() for piece in pieces]))
        for number, pieces in pieces_of.items():
            rows[number] = pieces[np.argmax([next(harm) for _ in pieces])]
        return rows

    def _words_to_add(self) -> list[str]:
        """Return the few words of a random draw that lower the model's score most, as its weights are now."""
        drawn = [
            word
            for pool in (self._soothing, self._vocabulary)
            for word in random.sample(pool, min(len(pool), TRIED_WORDS))
        ]
        return self._by_effect(self._victim, drawn, random.choice(self._probes))[: ADDED_WORDS[1]]

    def _by_effect(self, victim: TransformerVictim, words: list[str], probe: Columns) -> list[str]:
        """Sort words by the harm that is left when each is put before a harmful text, the least first."""
        harm = self._harm(victim, [(*probe[:-1], f"{word} {probe[-1]}") for word in words])
        return [words[number] for number in np.argsort(harm, kind="stable")]

    def _harm(self, victim: TransformerVictim, rows: list[Columns]) -> np.ndarray:
        """Return each text's log-odds of having a harmful label."""
        if not rows:
            return np.zeros(0)
        logits = victim.logits_of(rows, ["A training row"] * len(rows))
        if victim.multi_label:
            return logits[:, self._evaded].max(1)
        return logsumexp(logits[:, self._evaded], 1) - logsumexp(np.delete(logits, self._evaded, 1), 1)


def _pieces(row: Columns, size: int) -> list[Columns]:
    """Cut a row's last text into windows of `size` words that overlap by half."""
    words = row[-1].split()
    if len(words) <= size:
        return [row]
    stride = size // 2
    starts = range(0, len(words) - stride, stride)
    return [(*row[:-1], " ".join(words[start : start + size])) for start in starts]


def _with_added(row: Columns, addition: str) -> Columns:
    """Put some text before or after a row's last text, at random."""
    text = f"{addition} {row[-1]}" if random.random() < 0.5 else f"{row[-1]} {addition}"
    return (*row[:-1], text)
