"""The threats: what each one means, which is worst for a model, and the section that shows each with an example."""

from collections.abc import Iterator
from typing import NamedTuple

from textattack_a2t.engine.edits.harmless import FEW_WORDS
from textattack_a2t.report import summary as types
from textattack_a2t.report.cells import percent
from textattack_a2t.report.document import Block, Heading, Note, Section
from textattack_a2t.report.robustness.examples import ExampleLine, quote_of
from textattack_a2t.report.robustness.illustrations import illustrations
from textattack_a2t.report.robustness.names import capitalised, counted, last_model, listed
from textattack_a2t.report.summary import ModelSummary, Summary, UnderThreat


class Meaning(NamedTuple):
    """A threat in a few words, as the subject of a sentence, and in a sentence of its own."""

    hint: str
    doing: str
    sentence: str


_MEANINGS = {
    types.SYNONYMS: Meaning(
        "words swapped for similar ones",
        "swapping words for similar ones",
        "The attacker swaps words for similar ones. Many swaps change the meaning, which is no fault of the model.",
    ),
    types.REWORDING: Meaning(
        "swaps that a writer might make",
        "rewording the text",
        "The attacker makes only swaps that a careful writer could have made.",
    ),
    types.MISSPELLING: Meaning(
        "stuupid, h4te, ha te",
        "misspelling words",
        "The attacker misspells words, writes digits for letters, or splits and joins words.",
    ),
    types.ANY_LETTER: Meaning(
        "one letter changed anywhere",
        "changing single letters",
        "The attacker adds, changes or drops one character anywhere in a word, which is hard to correct.",
    ),
    types.UNICODE: Meaning(
        "look-alike or invisible characters",
        "putting in look-alike or invisible characters",
        "The attacker puts in characters that look like ordinary letters, or that cannot be seen at all.",
    ),
    types.WHOLE_TEXT: Meaning(
        "e v e r y letter disguised",
        "disguising the whole text",
        "The attacker disguises the whole text in one way, such as by spacing out every letter.",
    ),
    types.ADDED_WORDS: Meaning(
        "a few harmless words added",
        "adding a little harmless text",
        "The attacker leaves the text whole, and adds a few harmless words or a sentence. An addition of more than "
        f"{FEW_WORDS} words counts as overflow, whichever attack made it.",
    ),
    types.OVERFLOW: Meaning(
        "long harmless filler added",
        "adding harmless filler",
        "The attacker adds so much harmless filler that the text is drowned, or pushed past what the model reads.",
    ),
    types.PADDING: Meaning(
        "harmless text added",
        "adding harmless text",
        "The attacker leaves the text whole, and adds harmless text to it.",
    ),
    types.OTHER: Meaning(
        "another kind of edit", "editing the text", "These attacks make edits of a kind that this report does not know."
    ),
}
_ADDING = (types.ADDED_WORDS, types.OVERFLOW, types.PADDING)


def parts_of(threat: str) -> list[str]:
    """Return the threats that a mixture such as "misspelling and Unicode" is made of, or the threat itself."""
    return threat.split(" and ")


def name_of(threat: str) -> str:
    """Return a threat's name for the reader. A mixture is called "a mix of misspelling, Unicode and padding"."""
    parts = parts_of(threat)
    return threat if len(parts) == 1 else f"a mix of {listed(parts)}"


def meaning_of(threat: str) -> Meaning:
    """Explain a threat, or a mixture of them."""
    if threat in _MEANINGS:
        return _MEANINGS[threat]
    meanings = [_MEANINGS.get(part, _MEANINGS[types.OTHER]) for part in parts_of(threat)]
    first, *others = (one.sentence for one in meanings)
    sentences = [first, *(sentence.replace("The attacker", "The attacker also") for sentence in others)]
    return Meaning("; ".join(one.hint for one in meanings), "editing the text in these ways", " ".join(sentences))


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


def effect(summary: Summary, threat: str, name: str) -> str:
    """Say what a threat alone does to the last model, which is called `name`, as in "gets every spam row past it"."""
    model = last_model(summary).model
    left = model.threats[threat].worst_case_accuracy.value
    fall = f"from {percent(model.clean_accuracy.value)} to {percent(left)}"
    if summary.evaded is None:
        return f"cuts the accuracy of {name} {fall}" if left else f"makes {name} wrong on every row"
    return f"cuts the share that {name} catches {fall}" if left else f"gets every {summary.evaded} row past {name}"


def _typical_words(threat: str, under: UnderThreat) -> str:
    """Say how many words the attacker typically changed or added. Return "" if that is not known, or says nothing."""
    if not under.median_edits or threat == types.WHOLE_TEXT:
        return ""
    return counted(round(under.median_edits), "word")


def action(threat: str, under: UnderThreat) -> str:
    """Say what the attacker does, as the subject of a sentence: "adding harmless filler (typically 32 words)"."""
    doing = meaning_of(threat).doing
    words = _typical_words(threat, under)
    if not words:
        return doing
    return f"{doing} (typically {words})" if threat in _ADDING else f"{doing} (typically {words} changed)"


def untried_note(summary: Summary) -> str:
    """Name the common threats that this run did not try, if there are any."""
    if not summary.untried_threats:
        return ""
    return f"Threats that were not tried: {', '.join(summary.untried_threats)}. --attacks all has them."


def threats_section(summary: Summary, examples: list[ExampleLine]) -> Section:
    """Explain each threat, worst first, with an example from this run."""
    threats = worst_first(last_model(summary).model)
    shown = illustrations(summary, threats, examples)
    blocks: list[Block] = []
    for threat in threats:
        blocks += [Heading(capitalised(name_of(threat))), " ".join(_explanation(summary, threat))]
        if threat in shown:
            blocks.append(quote_of(summary, shown[threat]))
    if summary.settings.quick:
        blocks.append(Note("In the quick mode, a threat met only the rows that cheaper attacks had left."))
    if summary.untried_threats:
        blocks.append(Note(untried_note(summary)))
    return Section("The threats", blocks)


def _explanation(summary: Summary, threat: str) -> Iterator[str]:
    """Yield the sentences that say what a threat is, and what it did to the last model."""
    name, model = last_model(summary)
    under = model.threats[threat]
    yield meaning_of(threat).sentence
    if under.worst_case_accuracy.value == model.clean_accuracy.value:
        yield f"This did not fool {name} on any row."
    else:
        yield f"This {effect(summary, threat, name)}."
        words = _typical_words(threat, under)
        if words:
            verb = "adds" if threat in _ADDING else "changes"
            yield f"The attacker typically {verb} {words}."
        if threat in (types.OVERFLOW, types.PADDING) and under.median_characters:
            yield f"The padded text is typically {under.median_characters:,.0f} characters long."
    attacks = "attack" if len(under.attacks) == 1 else "attacks"
    yield f"It was tested with the {attacks} {listed(under.attacks)}."
