"""How a model answers the examples that were found against another."""

import numpy as np
import torch

from textattack_a2t.engine.victims import Victim
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.evaluation.models import Run, Sample


def from_first(run: Run, victim: Victim, first: Run, attack: str, sample: Sample) -> None:
    """Table 6 and Figure 3."""
    found = [(place, line) for place, line in enumerate(first.lines[attack]) if line["outcome"] == "succeeded"]
    if not found:
        return
    before, after = ([tuple(line[side].values()) for _, line in found] for side in ("original", "perturbed"))
    logits = victim.logits_of(after, [f"The {attack} example of the row at index {x['index']}" for _, x in found])
    labels = sample.labels(run)
    run.transfer[attack] = run.is_right(logits, [labels[place] for place, _ in found])
    if isinstance(victim, TransformerVictim):
        old, new = (torch.stack(victim.pooled([*map(victim.clip, texts)])) for texts in (before, after))
        run.distances[attack] = (old - new).norm(dim=1).double().numpy()


def from_all(run: Run, victim: Victim, runs: list[Run], sample: Sample) -> None:
    """An example is a flaw of every run that it fools, whichever it was found against."""
    labels = sample.labels(run)
    for attack in run.lines:
        run.crossed[attack] = np.zeros(len(labels), bool)
        found = [
            (place, line)
            for other in runs
            for place, line in enumerate(other.lines[attack])
            if other is not run and run.right[place] and line["outcome"] == "succeeded"
        ]
        texts = [tuple(line["perturbed"].values()) for _, line in found]
        titles = [f"A {attack} example, on {run.model!r}"] * len(texts)
        answers = run.decision.answers(victim.logits_of(texts, titles)) if found else []
        for (place, line), answer in zip(found, answers, strict=True):
            if answer != labels[place]:
                run.crossed[attack][place] = True
                line.setdefault("also_fools", []).append([run.model, run.number])
