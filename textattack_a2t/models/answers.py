"""A service's answers on disk, so that a run which was cut off does not pay for them again."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from textattack_a2t.assets.download import cache_dir
from textattack_a2t.engine.victims.function import Input
from textattack_a2t.errors import writing
from textattack_a2t.storage import append_to_journal, hash_of, read_journal, write_journal

FORMAT = "textattack-a2t/answers"
VERSION = 1
_SETTING = "TA_CACHE_DIR"


class StoredAnswers:
    """A journal of scores by the hash of their text. It holds no text, address or key.

    The scores of an earlier run are used only if the service still answers the probes as it did then.
    """

    def __init__(self, request: Sequence[Any], probed: np.ndarray, whole: float) -> None:
        """`request` is all that tells this service from another. The file holds scores times `whole`, as they came."""
        self.path = cache_dir() / "answers" / f"{hash_of([FORMAT, VERSION, *request])}.jsonl"
        self._whole = whole
        self._earlier: dict[str, Any] = {}
        for line in read_journal(self.path) if self.path.exists() else ():
            self._earlier.update(line)
        header = {key: self._earlier.pop(key, None) for key in ("format", "version", "probes")}
        then = np.array(header["probes"] or [])
        if then.shape != probed.shape or not np.allclose(then, probed * whole, rtol=1e-3, atol=1e-6):
            self._earlier = {}
            with writing(self.path, _SETTING):
                write_journal(self.path, [{"format": FORMAT, "version": VERSION, "probes": (probed * whole).tolist()}])

    def __len__(self) -> int:
        """Return the number of answers that an earlier run left."""
        return len(self._earlier)

    def get(self, text: Input) -> np.ndarray | None:
        """Return the scores that an earlier run got for a text, if it did."""
        scores = self._earlier.get(_key(text))
        return None if scores is None else np.array(scores) / self._whole

    def add(self, scores: Mapping[Input, np.ndarray]) -> None:
        """Store some texts' scores for a later run."""
        if scores:
            with writing(self.path, _SETTING):
                append_to_journal(self.path, {_key(text): (row * self._whole).tolist() for text, row in scores.items()})

    def delete(self) -> None:
        """Remove the file, once the run is whole."""
        self._earlier = {}
        self.path.unlink(missing_ok=True)


def _key(text: Input) -> str:
    return hash_of([text])[:32]
