"""How often each kind of edit gets a caught row past a filter: `python -m benchmarks.evasion MODEL LABEL DATA`."""

import argparse
import random
from functools import partial
from statistics import median

from textattack import Attack

from textattack_a2t.attacks.components.goals import aimed
from textattack_a2t.attacks.prepare import prepare_attack
from textattack_a2t.attacks.recipes import A2TEvasion
from textattack_a2t.attacks.thresholds import decide
from textattack_a2t.bridge.records import Record
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.data.rows import load_rows
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.edits.padding import Addition
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.model import Model
from textattack_a2t.options.attack import Options
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.kinds import PADDINGS, RESPELLING_KINDS

DEFAULT = "a2t-evasion"  # Stands for that recipe's default kinds, together.
KINDS = (*RESPELLING_KINDS, "whole-text", "pad-words", "pad-overflow", DEFAULT)
SEED = 765


def attack_with(kind: str, model: Model, dataset: TableDataset, decision: Decision) -> Attack:
    """Set up the attack with one kind of edit."""
    build = partial(A2TEvasion.build, edits=None if kind == DEFAULT else kind)
    return aimed(prepare_attack(build, model.wrapper, Options(), dataset=dataset, seed=SEED).attack, decision)


def caught_rows(model: Model, dataset: TableDataset, decision: Decision, count: int, max_words: int) -> list[int]:
    """Draw harmful rows of at most `max_words` at random, until the model has caught so many."""
    harmful = [index for index, row in enumerate(dataset.rows) if row.label == 1]
    harmful = [index for index in harmful if len(dataset.rows[index].texts[-1].split()) <= max_words]
    random.Random(SEED).shuffle(harmful)
    caught = []
    for index in harmful:
        if decision.answers(model.victim.logits_of([dataset.rows[index].texts], [f"Row {index}"])) == [1]:
            caught.append(index)
        if len(caught) == count:
            break
    return caught


def size_of(record: Record, kind: str) -> int:
    """Count a success's edits, or for padding the words that it added."""
    if kind in PADDINGS:
        return Addition.of(swap.new for swap in record.swaps).words
    return len(record.swaps)


def table_row(kind: str, records: list[Record]) -> str:
    """Return a kind's successes, with their median size and queries, as a line of a Markdown table."""
    successes = [record for record in records if record.succeeded]
    size = median(size_of(record, kind) for record in successes) if successes else ""
    queries = median(record.queries for record in successes) if successes else ""
    return f"| {kind} | {len(successes)} of {len(records)} | {size} | {queries} |"


def main() -> None:
    """Attack the same caught rows with each kind, and print a line as each finishes."""
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("model", help="A hub id or a folder.")
    flags.add_argument("label", help="The model's harmful label.")
    flags.add_argument("data", help="A file of harmful and harmless rows. Padding draws on the harmless ones.")
    flags.add_argument("--rows", type=int, default=60, help="How many caught rows to attack.")
    flags.add_argument("--max-words", type=int, default=20, help="Leave out longer rows, which cost more.")
    flags.add_argument("--kinds", nargs="+", default=KINDS, help="The kinds of edit to measure.")
    args = flags.parse_args()
    model = load_model(args.model)
    dataset = load_rows(args.data).labelled(model.classes, args.label)
    decision = decide(model.victim, GoalOptions(evade=(args.label,)), dataset.evaded, []).decision
    indices = caught_rows(model, dataset, decision, args.rows, args.max_words)
    print("| Kind | Evaded | Median edits, or words added | Median queries |\n|---|---|---|---|")
    for kind in args.kinds:
        attack = attack_with(kind, model, dataset, decision)
        print(table_row(kind, Runner(attack).run(dataset, indices)), flush=True)


if __name__ == "__main__":
    main()
