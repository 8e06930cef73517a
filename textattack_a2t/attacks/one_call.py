"""An attack in one call, for notebooks."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tqdm.auto import tqdm

from textattack_a2t.attacks import catalog, thresholds
from textattack_a2t.attacks.attacked import Attacked
from textattack_a2t.attacks.prepare import prepare_attack
from textattack_a2t.attacks.shielding import as_served, open_shield
from textattack_a2t.bridge import diagnostics
from textattack_a2t.bridge.runner import Runner
from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.data.rows import Rows, rows_of_texts
from textattack_a2t.errors import at_least, known_options
from textattack_a2t.keys import is_url
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.task import Task
from textattack_a2t.options.attack import Options
from textattack_a2t.options.flags import keywords_of, options_from
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.serving import ModelOptions

OPTIONS = (*keywords_of(Options, GoalOptions, ModelOptions), "trust_remote_code")


def attack(
    model: Any,
    texts: Any,
    labels: Any = None,
    recipe: str = "a2t",
    *,
    label_names: Sequence[str] | None = None,
    query_budget: int | None = None,
    random_seed: int = 765,
    shield: str | Path | None = None,
    **options: Any,
) -> Attacked:
    """Attack each text, and return the results.

    Args:
        model: A hub id, a folder, a file or a URL; a function from a list of texts to their scores; a scikit-learn
            estimator; a transformers pipeline; `(model, tokenizer)`; or a TextAttack wrapper.
        texts: One text, or several, or pairs of them.
        labels: The true ones, as names or numbers. Without them, the model's own answers stand in.
        recipe: Any registered recipe's name.
        label_names: The name of each class, from class 0 up.
        query_budget: The most queries for a text. By default it is the recipe's own.
        random_seed: For the attacks and edits that draw at random.
        shield: A folder that `harden` made. The model is attacked behind that shield.
        options: The flags of `textattack attack` that set a goal or a limit, choose an asset or reach a service.
    """
    known_options(options, OPTIONS)
    at_least(1, query_budget=query_budget)
    goal = options_from(GoalOptions, options)
    attack_options = Options.among(options)
    model_options = options_from(ModelOptions, options)
    model_options.require_service(is_url(model))
    build = catalog.builder(recipe, "recipe")
    rows = rows_of_texts(texts, labels, label_names)
    shield_folder = open_shield(shield, model_options.trust_remote_code)
    target = load_model(model, model_options, Task.of(rows))
    knows_labels = rows.has_labels or goal.evade is not None
    if knows_labels:
        dataset = rows.labelled(target.classes, goal.evade)
    else:  # The model's answers take the place of these, once its threshold is set.
        dataset = rows.with_answers([0] * len(rows), target.classes)
    target, goal = as_served(target, shield_folder, goal, dataset)
    prepared, decided = prepare_attack(
        build,
        target.wrapper,
        attack_options,
        dataset=dataset,
        goal=goal,
        query_budget=query_budget,
        seed=random_seed,
        announce=lambda budget, other_texts: target.announce_cost(len(rows) * (budget + 1) + other_texts),
    )
    if not knows_labels:
        logits = target.victim.logits_of(rows.texts, [f"The text at index {index}" for index in range(len(rows))])
        dataset = rows.with_answers(decided.decision.answers(logits), target.classes)
    with tqdm(total=len(dataset), delay=2, leave=False) as bar:
        records = Runner(prepared, seed=random_seed).run(dataset, range(len(dataset)), lambda _: bar.update())
    diagnostics.warn_about_records(records)
    target.finish()
    remark = thresholds.described(decided, dataset.label_names[1]) if goal.evade else ""
    return Attacked(records, remark, _callers_names(rows, dataset))


def _callers_names(rows: Rows, dataset: TableDataset) -> list[str] | None:
    """Return the name of each class, in the caller's spelling, if the caller gave the labels by name."""
    cells = rows.written_labels
    labels = [label for cell in cells for label in (cell if isinstance(cell, list | tuple | set) else [cell])]
    if not dataset.label_names or not any(isinstance(label, str) for label in labels):
        return None
    names = list(dataset.label_names)
    if not dataset.evaded:
        for row in dataset.rows:
            if isinstance(row.label, int) and isinstance(cells[row.source_index], str):
                names[row.label] = str(cells[row.source_index])
    return names
