"""The report's sections on where a model is weakest: its words, the edits that fool it on many rows, and its classes.

Where several models are compared, these sections are about the last one.
"""

from collections.abc import Mapping

from textattack_a2t.escapes import revealed
from textattack_a2t.report.cells import percent, share
from textattack_a2t.report.document import Block, Cell, Section, Table
from textattack_a2t.report.robustness.names import attackable_rows, capitalised, counted, last_model, listed, rows_of
from textattack_a2t.report.summary import ClassSummary, Rule, Summary

RULES_TITLE = "Edits that work on other rows"
_FEWEST_TO_RANK = 5  # Rows on which the commonest weak word was changed.
_SHOWN = 8  # The rows of a table that the web page shows. The rest are collapsed.
_LISTED = 3  # The most labels that one cell lists, and the most classes that one sentence names.
_LONGEST_EDIT = 80  # Characters.


def weak_words_section(summary: Summary) -> Section:
    """Return the section that ranks the words whose editing most often fools the model."""
    name, model = last_model(summary)
    if not model.weak_words:
        return Section("Weak words", [])
    rows = [
        [
            word.word,
            ", ".join(revealed(word.word, new, None) for new in word.replacements),
            _counts(word.training_labels or {}),
            str(word.rows),
            str(word.edited),
            str(word.enough),
        ]
        for word in model.weak_words
    ]
    header = [
        "Word",
        "Changed to",
        "Its labels in training",
        "Rows that have it",
        "Fooled with it changed",
        "Fooled with only it changed",
    ]
    lead = f"The attacks changed these words to fool {name}."
    most = max(word.edited for word in model.weak_words)
    if most < _FEWEST_TO_RANK:
        lead += (
            f" None was changed in more than {counted(most, 'row')}, which is too few to rank them. A larger sample "
            "(-n) would show which matter most."
        )
    else:
        lead += " If changing one word is often all that it takes, the model depends too much on that word."
    note = "The last three columns count rows of the sample that the model gets right with no attack."
    return Section("Weak words", [lead, Table(header, rows, note, labels=3, shown=_SHOWN)])


def rules_section(summary: Summary) -> Section:
    """Show the commonest edits that also fool the model when they are made, unchanged, in other rows."""
    name, model = last_model(summary)
    rows: list[list[str | Cell]] = [
        [capitalised(rule_in_words(rule)), str(rule.rows), str(rule.flipped), share(rule.flip_rate)]
        for rule in model.rules
        if rule.flipped
    ]
    if not rows:
        return Section(RULES_TITLE, [])
    lead = (
        "An attack found each of these edits for one row or a few. The same edit, unchanged, was then made in other "
        f"rows, to see whether it fools {name} there too. Anyone can copy an edit that often works, with no access to "
        "the model."
    )
    note = (
        f"The other rows are drawn from all {rows_of(summary, attackable_rows(summary))}, in the sample or not. Only "
        "rows that the model gets right count, and a word can be changed only in rows that have it. Brackets hold 95% "
        "intervals."
    )
    table = Table(["Edit", "Other rows tried", "Fooled", "Share fooled"], rows, note, shown=_SHOWN)
    return Section(RULES_TITLE, [lead, table])


def weak_classes_section(summary: Summary) -> Section:
    """List each class with its accuracy before and under attack, the weakest first."""
    name, model = last_model(summary)
    if not model.classes or len(model.classes) + model.classes_missed < 2:
        return Section("Weak classes", [])
    rows = []
    for one in model.classes:
        shares = [percent(one.clean_accuracy.value), percent(one.worst_case_accuracy.value)]
        rows.append([one.name, _counts(one.turns_into), str(one.rows), *shares])
    blocks: list[Block] = [" ".join(_about_classes(name, model.classes, model.classes_missed))]
    header = ["Class", "Turns into", "Rows", "Right with no attack", "Right under attack"]
    blocks.append(Table(header, rows, "“Turns into” counts the rows that an attack led to each answer.", 2, _SHOWN))
    return Section("Weak classes", blocks)


def _about_classes(name: str, classes: list[ClassSummary], missed: int) -> list[str]:
    """Return sentences that name the weakest classes, and warn if the sample is too small to rank them.

    `classes` has the weakest first. `missed` is the number of the model's classes that have no row in the sample.
    """
    lowest = classes[0].worst_case_accuracy.value
    weakest = [one.name for one in classes if one.worst_case_accuracy.value == lowest]
    kept = f"{percent(lowest)} of the rows" if lowest else "no row"
    if len(weakest) == len(classes):
        sentences = [f"Under attack, {name} stays right on {kept}, in each of these classes."]
    elif len(weakest) > _LISTED:
        sentences = [
            f"Under attack, {name} stays right on {kept} in {len(weakest)} classes. Of those, "
            f"{listed(weakest[:_LISTED])} have the most rows."
        ]
    else:
        sentences = [f"Under attack, {name} is weakest on {listed(weakest)}, where it stays right on {kept}."]
    if missed:
        sentences.append(f"The sample has no row of {missed} of the model's {missed + len(classes)} classes.")
    if max(one.rows for one in classes) < 10:
        sentences.append("No class has ten rows, so the order is rough. A larger -n would settle it.")
    return sentences


def rule_in_words(rule: Rule) -> str:
    """Write a rule as an instruction, as in "add “thanks” at the end"."""
    """Write a rule as an instruction, such as: Write “free” as “fr3e”.

    Invisible and look-alike characters in a replacement are named by their code points.
    """
    new = revealed(rule.old or "", rule.new.strip(), None) if rule.old else rule.new.strip()
    if len(new) > _LONGEST_EDIT:
        new = new[:_LONGEST_EDIT] + "…"
    if rule.place == "word":
        return f"write “{rule.old}” as “{new}”"
    return f"add “{new}” at the {rule.place}"


def _counts(counts: Mapping[str, int]) -> str:
    """Write the first few counts, as in "spam (12), ham (1)"."""
    written = [f"{name} ({count:,})" for name, count in counts.items()]
    if len(written) > _LISTED:
        written = [*written[:_LISTED], f"{len(written) - _LISTED} more"]
    return ", ".join(written)
