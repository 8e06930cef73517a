"""A model as a shield's builder sees it: a function to probabilities, which is never asked the same thing twice."""

from collections.abc import Sequence

import numpy as np
from tqdm.auto import tqdm

from textattack_a2t.engine.decision import Decision
from textattack_a2t.shield.standalone import Predict, Text

_BATCH = 256
_TINY = 1e-300
_UNSCORED = -30.0


class Scorer:
    """Asks a model about texts, remembers its answers, and reads them as the model is served.

    Args:
        predict: From a list of texts to [texts, classes] probabilities.
        decision: How those become an answer today, and which classes are harmful.
    """

    def __init__(self, predict: Predict, decision: Decision) -> None:
        self.decision = decision
        self._predict = predict
        self._known: dict[Text, np.ndarray] = {}

    def probabilities(self, texts: Sequence[Text]) -> np.ndarray:
        """Return [texts, classes] probabilities. A text that a service will not score gets NaN."""
        new = sorted((text for text in dict.fromkeys(texts) if text not in self._known), key=len)
        with tqdm(total=len(new), desc="Shield", unit=" texts", delay=3, leave=False) as progress:
            for first in range(0, len(new), _BATCH):
                batch = new[first : first + _BATCH]
                self._known.update(zip(batch, np.asarray(self._predict(batch)), strict=True))
                progress.update(len(batch))
        return np.array([self._known[text] for text in texts])

    def logits(self, probabilities: np.ndarray) -> np.ndarray:
        """Return the logits that a `Decision` takes for these probabilities. A row of NaN counts as harmless."""
        logits = np.log(np.maximum(probabilities, _TINY))
        if self.decision.multi_label:
            logits -= np.log(np.maximum(1 - probabilities, _TINY))
        harmless = np.zeros(logits.shape[1])
        harmless[list(self.decision.evaded or ())] = _UNSCORED
        return np.where(np.isnan(logits), harmless, logits)

    def odds_of_harm(self, texts: Sequence[Text]) -> np.ndarray:
        """Return each text's log-odds of its likeliest harmful class."""
        return self.decision.odds(self.logits(self.probabilities(texts)))[:, 0]
