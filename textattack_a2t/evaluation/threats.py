"""Attacks, grouped by the kind of attacker that they stand for."""

from collections.abc import Iterable, Mapping, Sequence

from textattack import Attack

from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.plans import swaps_of
from textattack_a2t.bridge.records import Record
from textattack_a2t.engine.edits.padding import Addition
from textattack_a2t.options.kinds import KEEP_THE_WORDS, PADDINGS
from textattack_a2t.report import summary

PAD = "pad"
PAD_WORDS = "pad-words"
PAD_OVERFLOW = "pad-overflow"
# By name, since some of these classes are only in later versions of TextAttack.
_STOCK_KINDS = {
    "WordSwapEmbedding": "synonym",
    "WordSwapWordNet": "synonym",
    "WordSwapHowNet": "synonym",
    "WordSwapGradientBased": "synonym",
    "WordSwapMaskedLM": "masked-lm",
    "WordInsertionMaskedLM": "masked-lm",
    "WordMergeMaskedLM": "masked-lm",
    "WordSwapQWERTY": "typo",
    "WordSwapNeighboringCharacterSwap": "typo",
    "WordSwapRandomCharacterDeletion": "typo",
    "WordSwapRandomCharacterInsertion": "typo",
    "WordSwapRandomCharacterSubstitution": "typo",
    "WordSwapHomoglyphSwap": "look-alike",
    "WordSwapHomoglyphs": "look-alike",
    "WordSwapInvisibleCharacters": "invisible",
    "WordSwapDeletions": "invisible",
    "WordSwapReorderings": "invisible",
}
_THREAT_KINDS = {
    summary.SYNONYMS: ("synonym", "masked-lm"),
    summary.REWORDING: ("fluent",),
    summary.MISSPELLING: ("typo", "leet", "split", "case"),
    summary.ANY_LETTER: ("any-letter",),
    summary.UNICODE: ("look-alike", "invisible"),
    summary.WHOLE_TEXT: ("whole-text",),
    summary.PADDING: PADDINGS,
}


def kinds_of(attack: Attack) -> list[str]:
    """Return the kinds of edit that an attack makes. One that we do not know is "other"."""
    return list(dict.fromkeys(map(_kind_of, swaps_of(attack))))


def keeps_the_words(kinds: Iterable[str]) -> bool:
    """Return whether these edits only respell or pad. Then there is no change of meaning for a judge to find."""
    return set(kinds) <= set(KEEP_THE_WORDS)


def grouped(attack_kinds: Mapping[str, Sequence[str]]) -> dict[str, list[str]]:
    """Return each threat's attacks, given each attack's kinds of edit. Mixtures come last, as threats of their own."""
    groups: dict[str, list[str]] = {threat: [] for threat in [*_THREAT_KINDS, summary.ADDED_WORDS, summary.OVERFLOW]}
    for name, kinds in attack_kinds.items():
        groups.setdefault(" and ".join(_threats_of(kinds)) or summary.OTHER, []).append(name)

    def padding_by(kind: str) -> list[str]:
        return [name for name in groups[summary.PADDING] if kind in attack_kinds[name]]

    groups[summary.ADDED_WORDS] = list(dict.fromkeys([*padding_by(PAD), *padding_by(PAD_WORDS)]))
    # `pad` tries overflow only where a few words fail, so on its own it shows what padding of any length does.
    groups[summary.OVERFLOW] = padding_by(PAD_OVERFLOW) or padding_by(PAD)
    return {threat: names for threat, names in groups.items() if names}


def untried(kinds: Iterable[str], *, evading: bool) -> list[str]:
    """Return the common threats that none of these kinds of edit stands for."""
    tried = _threats_of(kinds)
    if summary.REWORDING in tried:
        tried.append(summary.SYNONYMS)
    if summary.ANY_LETTER in tried:
        tried.append(summary.MISSPELLING)
    common = [summary.SYNONYMS, summary.MISSPELLING, summary.UNICODE]
    if evading:
        common.append(summary.PADDING)
    return [threat for threat in common if threat not in tried]


def can_overflow(kinds: Iterable[str]) -> bool:
    """Return whether these edits may add more than a few words."""
    return not {PAD, PAD_OVERFLOW}.isdisjoint(kinds)


def overflows(record: Record) -> bool:
    """Return whether an example works by adding filler, or more than a few words."""
    if any(swap.kind == PAD_OVERFLOW for swap in record.swaps):
        return True
    return Addition.of([swap.new for swap in record.swaps if swap.kind == PAD]).is_overflow


def _kind_of(transformation: object) -> str:
    """Return the kind of edit that one of our transformations, or of TextAttack's, makes."""
    part = part_of(transformation)
    if part:
        return part.kind
    names = (cls.__name__ for cls in type(transformation).__mro__)
    return next((_STOCK_KINDS[name] for name in names if name in _STOCK_KINDS), "other")


def _threats_of(kinds: Iterable[str]) -> list[str]:
    """Return the threats that any of these kinds of edit belongs to."""
    given = set(kinds)
    return [threat for threat, its_kinds in _THREAT_KINDS.items() if not given.isdisjoint(its_kinds)]
