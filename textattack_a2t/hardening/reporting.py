"""The stage of `harden` that attacks the original model, the saved one, and the model behind its shield."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from textattack_a2t.data.rows import load_rows
from textattack_a2t.evaluation import evaluator
from textattack_a2t.hardening import rows
from textattack_a2t.hardening.folder import REPORT, SHIELD
from textattack_a2t.hardening.request import Request
from textattack_a2t.hardening.subject import Subject
from textattack_a2t.options.evaluation import EvaluationOptions

# The models' names in the report.
ORIGINAL = "original"
HARDENED = "hardened"
SHIELDED = "shielded"

# Beside the paper's attack, each of these leaves a text reading as it did, and so keeps its label. Training meets
# neither any-letter nor whole-text, which therefore show what carries over.
_EVASIONS = {
    "misspelling": ["typo", "leet", "split", "case"],
    "any-letter": ["any-letter"],
    "whole-text": ["whole-text"],
    "Unicode": ["look-alike", "invisible"],
}
_PADDINGS = {"added-words": ["pad-words"], "overflow": ["pad-overflow"]}


def attacks(request: Request) -> Sequence[str]:
    """Return the report's attacks: the user's, or else one for each threat."""
    if request.settings.attacks:
        return request.settings.attacks
    evasions = {**_EVASIONS, **_PADDINGS} if request.goal.evade else _EVASIONS
    return ["a2t", *(f"{name}=a2t-evasion^edits={kinds}" for name, kinds in evasions.items())]


def evaluation(
    request: Request, subject: Subject, models: Mapping[str, Any], warnings: Sequence[str] = ()
) -> evaluator.Request:
    """Return the evaluation of these models, by name, on the test rows. The one named `SHIELDED` gets the shield."""
    parts = subject.parts
    test = load_rows(parts.test)
    test.table.name = parts.test.name
    notes = [*warnings, *parts.notes]
    if parts.test_was_learnt:
        notes.append(rows.ASK_FOR_ROWS)
    settings = EvaluationOptions(
        attacks=attacks(request),
        num_examples=request.settings.num_examples,
        output_dir=request.folder / REPORT,
        max_clean_cost=request.settings.max_clean_cost,
        judge="none",
        aopc_rows=0,
    )
    return evaluator.Request(
        models={name: [source] for name, source in models.items()},
        rows=test,
        settings=settings,
        goal=request.goal,
        options=replace(request.attack_options, edits=None),
        model_options=request.model_options,
        shields={SHIELDED: request.folder / SHIELD} if SHIELDED in models else {},
        warnings=notes,
        rows_were_learnt=parts.test_was_learnt,
        training_rows=parts.training,
    )
