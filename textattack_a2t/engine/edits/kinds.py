"""The proposer of each kind of edit that needs no table and no model, by the kind's name."""

from textattack_a2t.engine.edits.any_letter import AnyLetter
from textattack_a2t.engine.edits.invisible import Invisible
from textattack_a2t.engine.edits.leet import Leet
from textattack_a2t.engine.edits.letter_case import LetterCase
from textattack_a2t.engine.edits.look_alikes import LookAlikes
from textattack_a2t.engine.edits.padding import AddedWords, Overflow, Padding
from textattack_a2t.engine.edits.respelling import Respelling
from textattack_a2t.engine.edits.splits import Splits
from textattack_a2t.engine.edits.typos import Typos

RESPELLINGS: dict[str, type[Respelling]] = {
    proposer.kind: proposer for proposer in (Typos, LookAlikes, Leet, Splits, Invisible, LetterCase, AnyLetter)
}
PADS: dict[str, type[Padding]] = {proposer.kind: proposer for proposer in (Padding, AddedWords, Overflow)}
