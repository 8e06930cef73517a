"""What to do about this model, the most pressing thing first."""

from collections.abc import Iterator
from typing import Literal

from textattack_a2t.report import summary as types
from textattack_a2t.report.cells import percent
from textattack_a2t.report.document import Block, Command, Heading, Section, Step, Table
from textattack_a2t.report.robustness.commands import harden_command, what_to_fill_in
from textattack_a2t.report.robustness.names import (
    capitalised,
    counted,
    first_model,
    last_model,
    listed,
    rows_of,
    shield_of,
    still_right,
    was_hardened,
)
from textattack_a2t.report.robustness.threats import harmful_to, name_of, parts_of
from textattack_a2t.report.robustness.verdict import rows_to_tell
from textattack_a2t.report.robustness.weaknesses import RULES_TITLE, rule_in_words
from textattack_a2t.report.summary import Comparison, ModelSummary, RunSummary, Summary

_MENDING = "reads each disguised word as the word that it stands for"
_PIECES = "scores a text in short overlapping pieces, so that the harmful part is also read alone"
# What a shield does about each threat that it helps against.
_SHIELD_DOES = {
    types.MISSPELLING: _MENDING,
    types.ANY_LETTER: _MENDING,
    types.WHOLE_TEXT: _MENDING,
    types.UNICODE: "turns look-alike and invisible characters back into plain text",
    types.ADDED_WORDS: _PIECES,
    types.OVERFLOW: _PIECES,
    types.PADDING: _PIECES,
}
_SWAPS = (types.SYNONYMS, types.REWORDING)
_READ_SWAPS = "Read some examples first, since a swap that changes the meaning is no fault of the model."
_LOW_CLEAN = 0.7  # Under this accuracy or recall with no attack, plain mistakes are worth a step of their own.
_FEWEST_FLIPS = 5  # A rule that fools the model on fewer rows is too thin a ground for advice.

Action = Literal["harden", "shield", "retrain", "limit"]


def steps(summary: Summary) -> list[Step]:
    """Return what to do: which model to keep, then the last model's threats, worst first, then what else to measure."""
    name, model = last_model(summary)
    found = list(_choice_of_model(summary))
    if not model.ignores_text:
        found += _threat_steps(summary, name, model)
        found += _general_rule(name, model)
    return [*found, *_more_measuring(summary, model), *_plain_mistakes(summary, name, model)]


def advice_section(found: list[Step]) -> Section:
    """Number the steps."""
    blocks: list[Block] = []
    for number, step in enumerate(found, 1):
        blocks += [Heading(f"{number}. {step.title}"), step.text]
        if step.command:
            blocks.append(Command(step.command))
        if step.table:
            blocks.append(step.table)
    return Section("What to do", blocks)


def _choice_of_model(summary: Summary) -> Iterator[Step]:
    """Advise for or against the last model, where the rule's outcome allows that."""
    first = first_model(summary).name
    name, model = last_model(summary)
    comparison = model.against_first
    if comparison is None:
        if model.ignores_text:
            cause = "Check its labels and its threshold, or train it again. No attack can test a model like this."
            yield Step(f"Find out why {name} gives one answer to everything", cause)
        return
    harms = "Attacks fool it more often, all told."
    if comparison.harms:
        harms = f"It {listed(harm.message for harm in comparison.harms)}."
    if _only_its_threshold_is_off(model, comparison):
        threshold = model.runs[0].threshold
        text = (
            f"{harms} Give it a threshold of {threshold:.9g}, at which it flags as many harmless rows as {first}. "
            "Its other figures are at that threshold."
        )
        yield Step(f"Do not serve {name} at its own threshold", text)
    elif comparison.outcome == "worse":
        yield Step(f"Keep {first}, and do not serve {name}", harms)
    elif comparison.outcome == "trade-off":
        text = f"{harms} Serve it only if attacks cost you more than that would."
        yield Step(f"Weigh the cost of {name} before you serve it", text)
    elif comparison.outcome == "cost-unknown":
        text = f"Run again with --eval-dataset-from-file, and rows that {first} has never seen."
        yield Step(f"Measure the cost of {name} before you serve it", text)
    elif comparison.outcome == "better" and shield_of(model):
        text = (
            f"The figures of {name} hold only behind the shield. Copy the folder {shield_of(model)} to where you "
            "serve the model. In the code below, give its path, and as predict your function from texts to "
            "probabilities."
        )
        if summary.evaded is not None:
            text += " Flag a text at shield.threshold, unless that is None."
        importing = f"import sys; sys.path.insert(0, {shield_of(model)!r}); import shield"
        yield Step("Serve the model behind its shield", text, f"{importing}; classify = shield.protect(predict)")


def _only_its_threshold_is_off(model: ModelSummary, comparison: Comparison) -> bool:
    """Tell whether all that counts against a model comes of its own threshold, and not of the matched one."""
    kinds = {harm.kind for harm in comparison.harms}
    is_matched = model.own_threshold is not None and model.runs[0].threshold is not None
    changes = (comparison.gain, comparison.worst_case_accuracy)
    is_behind = any(change and change.significant and change.value < 0 for change in changes)
    return is_matched and bool(kinds) and kinds <= {"false_positives", "class"} and not is_behind


def _threat_steps(summary: Summary, name: str, model: ModelSummary) -> Iterator[Step]:
    """Give one step for each action, in the order of the worst threat that it answers."""
    threats = harmful_to(model)
    by_action: dict[Action, list[str]] = {}
    for threat in threats:
        by_action.setdefault(_action(threat, model), []).append(threat)
    for action, names in by_action.items():
        rows = []
        for threat in names:
            left = percent(threats[threat].worst_case_accuracy.value)
            rows.append([capitalised(name_of(threat)), left, _help(threat, action, model)])
        reason = "How this step helps" if action in ("harden", "shield") else "Why this step is needed"
        table = Table(["Threat", still_right(summary), reason], rows, labels=3)
        against = listed(map(name_of, names))
        if len(names) > 2:
            against = f"{name_of(names[0])} and {counted(len(names) - 1, 'more threat')}"
        yield _step(summary, action, f"{name} against {against}", model.runs[0])._replace(table=table)


def _general_rule(name: str, model: ModelSummary) -> Iterator[Step]:
    """Point out the strongest edit that fools the model on most of the rows that it was tried on."""
    general = [rule for rule in model.rules if rule.flipped >= _FEWEST_FLIPS and 2 * rule.flipped > rule.rows]
    if general:
        rule = max(general, key=lambda rule: rule.flipped)
        text = (
            f"One edit fools {name} on {rule.flipped} of the {rule.rows} other rows that it was tried on: "
            f"{rule_in_words(rule)}. Anyone can copy it, with no access to the model. Check that it stops working "
            f"after your changes. See “{RULES_TITLE}”."
        )
        yield Step("Watch for an edit that works on most rows", text)


def _action(threat: str, model: ModelSummary) -> Action:
    """Choose what to do about one threat, given what this model is and what has been done to it."""
    if shield_of(model):
        return "limit" if threat == types.OVERFLOW else "retrain"
    if model.runs[0].can_train and not was_hardened(model) and (_is_shieldable(threat) or _is_swap(threat)):
        return "harden"
    return "shield" if _is_shieldable(threat) else "retrain"


def _step(summary: Summary, action: Action, target: str, run: RunSummary) -> Step:
    """Put an action into words. `target` is as in "the model against misspelling"."""
    if action == "limit":
        text = "Refuse texts that are longer than your platform needs, and test again with --max-characters."
        limit = summary.settings.max_characters
        if limit is not None:
            text = (
                f"This run allowed texts of {limit:,} characters. If your platform can do with fewer, refuse longer "
                "texts, and test again with a lower --max-characters."
            )
        return Step(f"Protect {target} with a limit on length", text)
    if action == "retrain":
        examples = "the examples in failures.jsonl whose label still holds"
        if run.kind == "service":
            return Step(f"Ask for a fix to {target}", f"Send {examples} to those who train the service.")
        return Step(f"Retrain {target}", f"Add {examples} to the training rows, and test on other rows afterwards.")
    shield = "a Python file that you put in front of the model, to undo disguises"
    if summary.evaded is not None:
        shield += " and score long texts in pieces"
    if action == "harden":
        does = "This command trains a copy of the model on attacked versions of your rows. It also writes a shield"
    else:
        does = "This command leaves the model as it is, and writes a shield"
    text = f"{does}: {shield}. {what_to_fill_in(summary, run)}"
    return Step(f"{capitalised(action)} {target}", text, harden_command(summary, run, train=action == "harden"))


def _help(threat: str, action: Action, model: ModelSummary) -> str:
    """Say how an action bears on one threat."""
    if _is_shieldable(threat):
        if shield_of(model):
            return "Some of these examples get through the shield."
        does = dict.fromkeys(_SHIELD_DOES[part] for part in parts_of(threat) if part in _SHIELD_DOES)
        return f"The shield {', and '.join(does)}."
    if not _is_swap(threat):
        return "Read its examples, to see what the attack does."
    if action == "harden":
        return f"Training makes fewer of these swaps work, but does not stop them all. {_READ_SWAPS}"
    return f"A shield cannot undo a swap. {_READ_SWAPS}"


def _is_shieldable(threat: str) -> bool:
    return any(part in _SHIELD_DOES for part in parts_of(threat))


def _is_swap(threat: str) -> bool:
    return any(part in _SWAPS for part in parts_of(threat))


def _plain_mistakes(summary: Summary, name: str, model: ModelSummary) -> Iterator[Step]:
    """Point out a model that is often wrong with no attack at all."""
    if model.ignores_text or model.clean_accuracy.value >= _LOW_CLEAN:
        return
    wrong = percent(1 - model.clean_accuracy.value)
    if summary.evaded is None:
        text = f"With no attack, it is wrong on {wrong} of the rows. That takes more labelled rows, not a defence."
    else:
        text = (
            f"With no attack, it misses {wrong} of the {summary.evaded} rows. More labelled rows help with that, as "
            "does a lower threshold if you can bear more false positives."
        )
    yield Step(f"Improve {name} on ordinary texts", text)


def _more_measuring(summary: Summary, model: ModelSummary) -> Iterator[Step]:
    """Say what this run could not tell, and how to find out."""
    needed = rows_to_tell(summary, model.against_first) if model.against_first else None
    if needed:
        used = len(summary.data.row_ids)
        how = f"Run again with -n {needed}." if used == summary.settings.num_examples else "Add rows to the test data."
        text = f"{rows_of(summary, used)} cannot tell the models apart, which does not mean that they are alike. {how}"
        yield Step(f"Compare the models on about {rows_of(summary, needed)}", text)
    if summary.untried_threats:
        text = f"This run says nothing of {listed(summary.untried_threats)}. Run it again with --attacks all."
        yield Step("Try the other threats", text)
    elif not model.ignores_text and not harmful_to(model):
        text = "None of these attacks fooled the model. Read any warnings, then try more rows and stronger attacks."
        yield Step("Test it harder", text)
