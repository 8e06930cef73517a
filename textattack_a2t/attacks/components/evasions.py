"""The transformations of the kinds of edit that need no table, and what a run tells them."""

from collections.abc import Sequence

from textattack import Attack

from textattack_a2t.bridge.adapters import SwapAdapter, part_of
from textattack_a2t.bridge.plans import swaps_of
from textattack_a2t.engine.edits import Proposer
from textattack_a2t.engine.edits.any_letter import AnyLetter
from textattack_a2t.engine.edits.harmless import HarmlessTexts
from textattack_a2t.engine.edits.kinds import PADS, RESPELLINGS
from textattack_a2t.engine.edits.padding import Padding
from textattack_a2t.engine.edits.synonyms import NEIGHBOURS
from textattack_a2t.engine.edits.whole_text import WholeText
from textattack_a2t.engine.text import Columns

_FEWEST_SPELLINGS = 4  # For each kind and word, however many kinds share the paper's 20 candidates.


def evasion_swaps(kinds: Sequence[str]) -> list[SwapAdapter]:
    """Return a transformation for each of these kinds of edit but `synonym`, in the order of their turns."""
    respellings = [kind for kind in kinds if kind in RESPELLINGS]
    swaps = []
    for kind in respellings:
        most = max(_FEWEST_SPELLINGS, NEIGHBOURS // len(respellings))
        swaps.append(SwapAdapter.of(RESPELLINGS[kind](most), "Respell", kind=kind, max_candidates=most))
    if WholeText.kind in kinds:
        swaps.append(SwapAdapter.of(WholeText(), "WholeText", {"kind": WholeText.kind}))
    pads = [kind for kind in kinds if kind in PADS]
    if "pad" in pads or len(pads) > 1:  # `pad` is its two halves in turn.
        swaps.append(SwapAdapter.of(Padding(), "Pad", {"kind": "pad"}))
    elif pads:
        swaps.append(SwapAdapter.of(PADS[pads[0]](), "Pad", kind=pads[0]))
    return swaps


def give_seed(attack: Attack, seed: int) -> None:
    """Make an attack's `any-letter` edits, if it has them, draw from the run's seed."""
    for proposer in _proposers(attack):
        if isinstance(proposer, AnyLetter):
            proposer.seed = seed


def give_harmless_rows(attack: Attack, rows: Sequence[Columns]) -> None:
    """Let an attack's padding, if it has any, take words and sentences from the user's harmless rows."""
    for proposer in _proposers(attack):
        if isinstance(proposer, Padding):
            proposer.harmless = HarmlessTexts(columns[-1] for columns in rows)


def texts_asked_once(attack: Attack) -> int:
    """Count the texts that an attack asks the model about to rank its padding. They belong to no row's budget."""
    return sum(len(proposer.harmless) for proposer in _proposers(attack) if isinstance(proposer, Padding))


def _proposers(attack: Attack) -> list[Proposer | None]:
    """Return the proposer behind each of an attack's transformations, or None for one that is not ours."""
    return [part_of(swap) for swap in swaps_of(attack)]
