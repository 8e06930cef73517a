"""Attacks, grouped by the kind of attacker that they stand for."""

from textattack import Attack, transformations

from textattack_a2t.bridge.adapters import part_of
from textattack_a2t.bridge.plans import swaps_of
from textattack_a2t.options.kinds import EVASIONS

_STOCK_KINDS = {
    "synonym": ("WordSwapEmbedding", "WordSwapWordNet", "WordSwapHowNet", "WordSwapGradientBased"),
    "masked-lm": ("WordSwapMaskedLM", "WordInsertionMaskedLM", "WordMergeMaskedLM"),
    "typo": (
        *("WordSwapQWERTY", "WordSwapNeighboringCharacterSwap", "WordSwapRandomCharacterDeletion"),
        *("WordSwapRandomCharacterInsertion", "WordSwapRandomCharacterSubstitution"),
    ),
    "look-alike": ("WordSwapHomoglyphSwap", "WordSwapHomoglyphs"),
    "invisible": ("WordSwapInvisibleCharacters", "WordSwapDeletions", "WordSwapReorderings"),
}
_THREATS = {
    "synonyms": ("synonym", "masked-lm"),
    "careful rewording": ("fluent",),
    "misspelling": ("typo", "leet", "split"),
    "Unicode": ("look-alike", "invisible"),
    "padding": ("pad",),
}
_ADVICE = {
    "synonyms": "Read some examples, since many change the meaning, and run `textattack harden` against the rest.",
    "careful rewording": "A careful writer could have written these, so train with --attack a2t-fluent.",
    "misspelling": "Run `textattack harden`, since a spelling corrector does not hold against a search.",
    "Unicode": "Fold styled, invisible and confusable characters before the model, as `textattack harden` does.",
    "padding": "Score a text in short overlapping pieces, and take the highest score.",
}


def kinds_of(attack: Attack) -> list[str]:
    def kind(swap: object) -> str:
        if part := part_of(swap):
            return part.kind
        stock = ((kind, getattr(transformations, name, ())) for kind, names in _STOCK_KINDS.items() for name in names)
        return next((kind for kind, cls in stock if isinstance(swap, cls)), "other")

    return list(dict.fromkeys(map(kind, swaps_of(attack))))


def keeps_the_words(kinds: list[str]) -> bool:
    """If so, there is no meaning to judge, and no scorer was made for misspelt words."""
    return {*kinds} <= {*EVASIONS, "pad"}


def grouped(attacks: dict[str, list[str]]) -> dict[str, list[str]]:
    """From each attack's kinds of edit to each threat's attacks. Mixtures come last, as threats of their own."""
    groups: dict[str, list[str]] = {threat: [] for threat in _THREATS}
    for name, kinds in attacks.items():
        threats = [threat for threat, its_kinds in _THREATS.items() if {*kinds} & {*its_kinds}]
        groups.setdefault(" and ".join(threats) or "other", []).append(name)
    return {threat: names for threat, names in groups.items() if names}


def untried(groups: dict[str, list[str]], *, evading: bool) -> list[str]:
    tried = {threat for name in groups for threat in name.replace("careful rewording", "synonyms").split(" and ")}
    return [threat for threat in ("synonyms", "misspelling", "Unicode", *["padding"] * evading) if threat not in tried]


def advice(threat: str, *, fooled: bool) -> str:
    if not fooled:
        return "Nothing: no example fooled a model."
    return _ADVICE.get(threat, "Read its examples, and train on those whose label still holds.")
