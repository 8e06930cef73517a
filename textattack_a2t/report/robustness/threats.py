"""The threats: what each one means, which is worst for a model, and the section that shows each with an example."""

from collections.abc import Iterator
from typing import NamedTuple

from textattack_a2t.report import summary as types
from textattack_a2t.report.cells import percent
from textattack_a2t.report.document import Block, Heading, Note, Section
from textattack_a2t.report.robustness.examples import ExampleLine, quote_of
from textattack_a2t.report.robustness.names import capitalised, counted, last_model, listed
from textattack_a2t.report.summary import ModelSummary, Summary, UnderThreat


class Meaning(NamedTuple):
    """A threat in a few words, and in a sentence."""

    hint: str
    sentence: str


_MEANINGS = {
    types.SYNONYMS: Meaning(
        "words swapped for similar ones",
        "The attacker swaps words for similar ones. Many swaps change the meaning, which is no fault of the model.",
    ),
    types.REWORDING: Meaning(
        "swaps that a writer might make", "The attacker makes only swaps that a careful writer could have made."
    ),
    types.MISSPELLING: Meaning(
        "stuupid, h4te, ha te", "The attacker misspells words, writes digits for letters, or splits and joins words."
    ),
    types.ANY_LETTER: Meaning(
        "one letter changed anywhere",
        "The attacker adds, changes or drops one character anywhere in a word, which is hard to correct.",
    ),
    types.UNICODE: Meaning(
        "look-alike or invisible characters",
        "The attacker puts in characters that look like ordinary letters, or that cannot be seen at all.",
    ),
    types.WHOLE_TEXT: Meaning(
        "e v e r y letter disguised",
        "The attacker disguises the whole text in one way, such as by spacing out every letter.",
    ),
    types.ADDED_WORDS: Meaning(
        "a few harmless words added", "The attacker leaves the text whole, and adds a few harmless words or a sentence."
    ),
    types.OVERFLOW: Meaning(
        "long harmless filler added",
        "The attacker adds so much harmless filler that the text is drowned, or pushed past what the model reads.",
    ),
    types.PADDING: Meaning("harmless text added", "The attacker leaves the text whole, and adds harmless text to it."),
    types.OTHER: Meaning("another kind of edit", "These attacks make edits of a kind that this report does not know."),
}
_ADDING = (types.ADDED_WORDS, types.OVERFLOW, types.PADDING)


def parts_of(threat: str) -> list[str]:
    """Return the threats that a mixture such as "misspelling and Unicode" is made of, or the threat itself."""
    return threat.split(" and ")


def meaning_of(threat: str) -> Meaning:
    """Explain a threat, or a mixture of them."""
    if threat in _MEANINGS:
        return _MEANINGS[threat]
    meanings = [_MEANINGS.get(part, _MEANINGS[types.OTHER]) for part in parts_of(threat)]
    first, *others = (one.sentence for one in meanings)
    sentences = [first, *(sentence.replace("The attacker", "The attacker also") for sentence in others)]
    return Meaning("; ".join(one.hint for one in meanings), " ".join(sentences))


def worst_first(model: ModelSummary) -> dict[str, UnderThreat]:
    """Return a model's threats, with the one that leaves the fewest rows right first. Fewer edits break a tie.

    A mixture is left out if each of its parts was also tried alone.
    """
    shown = model.shown_threats
    kept = [name for name in shown if len(parts_of(name)) == 1 or not set(parts_of(name)) <= model.threats.keys()]
    kept.sort(key=lambda name: (shown[name].worst_case_accuracy.value, shown[name].median_edits or 0))
    return {name: shown[name] for name in kept}


def harmful_to(model: ModelSummary) -> dict[str, UnderThreat]:
    """Return the threats that fooled a model on any row, the worst first."""
    clean = model.clean_accuracy.value
    return {name: under for name, under in worst_first(model).items() if under.worst_case_accuracy.value < clean}


def effort(threat: str, under: UnderThreat) -> str:
    """Say how much the attacker usually had to change, as in "2 edited words". Return "" if that is not known."""
    if not under.median_edits or threat == types.WHOLE_TEXT:
        return ""
    if threat not in _ADDING:
        return counted(under.median_edits, "edited word")
    added = counted(round(under.median_edits), "added word")
    if threat == types.ADDED_WORDS or not under.median_characters:
        return added
    return f"{added}, for a text of {under.median_characters:,.0f} characters"


def untried_note(summary: Summary) -> str:
    """Name the common threats that this run did not try, if there are any."""
    if not summary.untried_threats:
        return ""
    return f"Threats that were not tried: {', '.join(summary.untried_threats)}. --attacks all has them."


def threats_section(summary: Summary, examples: list[ExampleLine]) -> Section:
    """Explain each threat, worst first, with an example from this run."""
    by_id = {example["id"]: example for example in examples}
    blocks: list[Block] = []
    for threat in worst_first(last_model(summary).model):
        blocks += _threat(summary, threat, by_id)
    if summary.settings.quick:
        blocks.append(Note("In the quick mode, a threat met only the rows that cheaper attacks had left."))
    if summary.untried_threats:
        blocks.append(Note(untried_note(summary)))
    return Section("The threats", blocks)


def _threat(summary: Summary, threat: str, examples: dict[str, ExampleLine]) -> Iterator[Block]:
    name, model = last_model(summary)
    under = model.threats[threat]
    clean = model.clean_accuracy.value
    left = under.worst_case_accuracy.value
    if left == clean:
        effect = f"This did not fool {name} on any row."
    else:
        effect = f"This cuts the {summary.measure} of {name} from {percent(clean)} to {percent(left)}."
        if effort(threat, under):
            effect += f" That usually takes {effort(threat, under)}."
    yield Heading(capitalised(threat))
    yield f"{meaning_of(threat).sentence} {effect} It was tried with {listed(under.attacks)}."
    for other in reversed(summary.models.values()):  # If it did not fool the last model, it may have fooled another.
        example = examples.get(other.threats[threat].example_id or "")
        if example:
            yield quote_of(summary, example)
            return
