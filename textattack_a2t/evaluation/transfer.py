"""How a model answers the examples that were found against another."""

from collections.abc import Sequence

import numpy as np
import torch

from textattack_a2t.engine.victims import Victim
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.evaluation.clean import answers_to
from textattack_a2t.evaluation.results import Example, Measured, Transfer, examples_in
from textattack_a2t.evaluation.sample import Sample


def measure_transfer(place: int, victim: Victim, measured: Sequence[Measured], sample: Sample) -> Transfer:
    """Show the run at `place` every other run's examples.

    An example is a flaw of every model that it fools, whichever it was found against. Those of the first run also give
    the paper's Table 6 and Figure 3.
    """
    own = measured[place]
    labels = sample.labels(own.run)
    examples = [example for example in examples_in(measured) if example.found_on == 0 or own.clean.right[example.row]]
    others = [example for example in examples if example.found_on != place]
    answers = answers_to(victim, own.clean.decision, [tuple(one.record.perturbed.values()) for one in others])
    wrong = {
        (example.found_on, example.attack, example.row): answer
        for example, answer in zip(others, answers, strict=True)
        if answer is not None and answer != labels[example.row]
    }

    right_on_first = {}
    distances = {}
    for attack in own.attacks:
        of_first = [example for example in examples if example.found_on == 0 and example.attack == attack]
        if not of_first:
            continue
        right_on_first[attack] = np.array([place != 0 and (0, attack, one.row) not in wrong for one in of_first])
        if isinstance(victim, TransformerVictim):
            distances[attack] = _distances(victim, of_first)
    fooled_by = {key: answer for key, answer in wrong.items() if own.clean.right[key[2]]}
    return Transfer(fooled_by, right_on_first, distances)


def _distances(victim: TransformerVictim, examples: Sequence[Example]) -> np.ndarray:
    """Return the ℓ2 distance between the [CLS] vectors of each example and of its original."""
    before = victim.pooled([victim.clip(tuple(example.record.original.values())) for example in examples])
    after = victim.pooled([victim.clip(tuple(example.record.perturbed.values())) for example in examples])
    return (torch.stack(before) - torch.stack(after)).norm(dim=1).double().numpy()
