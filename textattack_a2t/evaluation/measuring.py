"""Every measurement of an evaluation, one model at a time."""

import functools
import math
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from textattack import Attack
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText, logger
from tqdm.auto import tqdm

from textattack_a2t.attacks import thresholds
from textattack_a2t.attacks.components.editable import AttackColumns, confine
from textattack_a2t.attacks.components.goals import aimed
from textattack_a2t.audit.scorers import Scorer
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.engine.candidates import plain_label
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims import Victim
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.evaluation import candidates, confidence, rows, threats, transfer, trust
from textattack_a2t.evaluation.attacks import Planned, search_of, unheeded
from textattack_a2t.evaluation.interpretability import PERTURBATIONS, K, aopc, as_read
from textattack_a2t.evaluation.judging import judged
from textattack_a2t.evaluation.models import Run, Sample
from textattack_a2t.evaluation.store import REVISIONS, Journal
from textattack_a2t.models.wrappers import announce_cost
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.storage import hash_of

_AOPC_COST = 12  # As in `Planned.cost`.
_ROWS_READ, _CHARACTERS_READ = 200, 2000  # To find out what an attack can do with the sample.
# Of an attack's description, what its rows do not depend on.
_REMARKS = ("kinds", "replaced", "search", "unheeded", "made_for_english", "words_with_candidates", "words_that_pass")
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} gone, about {remaining} left"


@dataclass
class Settings:
    num_examples: int
    random_seed: int
    quick: bool
    query_budget: int | None
    time_limit: float | None
    aopc_rows: int
    attack_columns: list[str]
    aim: GoalOptions


class Measurer:
    def __init__(
        self,
        runs: list[Run],
        attacks: dict[str, Planned],
        sample: Sample,
        domains: dict[str, Sample],
        settings: Settings,
        folder: Path | None,
    ) -> None:
        self.runs, self.sample, self.domains, self.settings, self._folder = runs, sample, domains, settings, folder
        self._attacks = attacks
        self._read = [
            OrderedDict((name, text[:_CHARACTERS_READ]) for name, text in sample.first[index][0].items())
            for index in sample.indices[:_ROWS_READ]
        ]
        self.edited = [row[column] for row in self._read for column in settings.attack_columns]
        self.described: dict[str, dict[str, Any]] = {}
        self.notes: list[str] = []
        self.judge: Scorer | None = None
        self._changed: set[Run] = set()  # Those whose answers are no longer the ones on disk.

    def examine(self, run: Run, wrapper: ModelWrapper, victim: Victim) -> None:
        """Answer the clean rows and build the attacks, so that whatever is wrong is reported before the first runs."""
        for name in self._attacks if run is self.runs[0] or isinstance(run.source, ModelWrapper) else ():
            self._build(name, wrapper)
        dataset, aim = self.sample.datasets[run], self.settings.aim
        harmless = thresholds.harmless_rows(dataset, aim)
        announce_cost(wrapper, self._most_texts() + len(harmless))
        run.decision, run.false_positives, notes = thresholds.decide(victim, aim, dataset.evade, harmless)
        self.notes += notes
        logits = self.sample.logits(victim)
        run.predictions, run.right = run.decision.answers(logits), run.is_right(logits, self.sample.labels(run))
        run.saturated, run.bare = confidence.saturation(run, logits, self.sample.texts)
        run.faults = trust.faults_of(run, wrapper, victim, self.sample)
        for name, domain in self.domains.items():
            run.domains[name] = run.is_right(domain.logits(victim), domain.labels(run))

    def _most_texts(self) -> float:
        """Beside its search, a row is asked about clean, in the checks of trust, and as each run's example."""
        budgets = [(about["query_budget"] or math.inf) + 1 + len(self.runs) for about in self.described.values()]
        count, others = len(self.sample.indices), sum(len(domain.indices) for domain in self.domains.values())
        return count * (sum(budgets) + 5) + others + min(self.settings.aopc_rows, count) * (PERTURBATIONS + K + 1)

    def measure(self) -> None:
        if self.settings.quick:
            self._attacks = {name: self._attacks[name] for name in sorted(self._attacks, key=self._turn)}
            self.described = {name: self.described[name] for name in self._attacks}
        count, explained = len(self.sample.indices), min(self.settings.aopc_rows, len(self.sample.indices))
        each = count * sum(attack.cost for attack in self._attacks.values()) + explained * _AOPC_COST
        with tqdm(total=each * len(self.runs), bar_format=_BAR, smoothing=0, dynamic_ncols=True) as self._progress:
            for run in self.runs:
                run.visit(self._measure)
            for run in self.runs[:-1]:  # The last has met everyone's examples.
                run.visit(lambda run, _, victim: transfer.from_all(run, victim, self.runs, self.sample))

    def _turn(self, name: str) -> tuple[bool, bool, int]:
        """An attack that a verdict may leave out must not take rows away from those that it rests on."""
        blinded = any(confidence.blinds(run, self.described[name]) for run in self.runs)
        return blinded, any(name in run.seen for run in self.runs), self._attacks[name].cost

    def _measure(self, run: Run, wrapper: ModelWrapper, victim: Victim) -> None:
        key = {"model": run.identity, "data": fingerprints.of_dataset(self.sample.datasets[run])}
        key.update(seed=str(self.settings.random_seed), rows=hash_of(self.sample.first.places))
        if (decision := run.decision) != Decision():
            key["decision"] = str([decision.multi_label, decision.evaded, decision.limit and round(decision.limit, 4)])
        standing = run.right.copy()
        for name in self._attacks:
            self._progress.set_description_str(visible(f"{run.model}, {name}"))
            run.lines[name] = self._attack(run, name, wrapper, victim, standing, key)
            if self.settings.quick:
                standing &= [line["outcome"] != "succeeded" for line in run.lines[name]]
            transfer.from_first(run, victim, self.runs[0], name, self.sample)
        if run is self.runs[-1]:
            transfer.from_all(run, victim, self.runs, self.sample)
        if self.settings.aopc_rows:
            self._progress.set_description_str(visible(f"{run.model}, AOPC"))
        journal = Journal(self._folder, measure="aopc", **key)
        if run in self._changed:
            journal.discard()
        run.aopc = self._explain(run, victim, journal)

    def _build(self, name: str, wrapper: ModelWrapper) -> Attack:
        planned, columns = self._attacks[name], self.settings.attack_columns
        attack, replaced = planned.build(wrapper)
        confine(attack, columns, pairs=len(self.sample.first.input_columns) > 1)
        names = list(self.sample.first.input_columns)
        if any(
            isinstance(c, AttackColumns) and {*c.among(names)} != {*columns}
            for c in attack.pre_transformation_constraints
        ):
            raise A2TError(f"{name} edits other columns than {columns}. Set them for all, with --attack-columns.")
        goal = attack.goal_function
        goal.query_budget = self.settings.query_budget or goal.query_budget
        if name in self.described:
            return attack
        for run in self.runs:
            if candidates.was_trained_on(run.training, planned.recipe, attack):
                run.seen.add(name)
        self.described[name] = {
            "recipe": planned.recipe,
            "search": search_of(attack),
            "kinds": threats.kinds_of(attack),
            "black_box": bool(attack.is_black_box) or not any(run.has_gradients for run in self.runs),
            "replaced": replaced,
            "assets": assets_of(attack),
            "query_budget": None if goal.query_budget == float("inf") else goal.query_budget,
            "parts": fingerprints.described(attack),
            "word_lists_sha256": fingerprints.of_word_lists(attack),
            "models_sha256": fingerprints.of_models(attack),
            "limits_sha256": hash_of([fingerprints.described(attack, search=False), goal.query_budget]),
            "words_with_candidates": candidates.coverage(attack, self.edited),
            "words_that_pass": None,
            "made_for_english": candidates.made_for_english(attack),
            "unheeded": unheeded(planned.recipe, attack),
        }
        return attack

    def _attack(
        self, run: Run, name: str, wrapper: ModelWrapper, victim: Victim, standing: np.ndarray, key: dict[str, str]
    ) -> list[rows.Line]:
        attack, sample, cost = aimed(self._build(name, wrapper), run.decision), self.sample, self._attacks[name].cost
        journal, about = self._journal(run, name, victim, key), self.described[name]
        dataset, places = sample.datasets[run], list(zip(sample.indices, sample.ids, standing, strict=True))
        limit = math.inf if self.settings.time_limit is None else self.settings.time_limit
        done = {row for row, x in journal.rows.items() if x["outcome"] != "out_of_time" or x["seconds"] >= limit}
        todo = [index for index, row, stands in places if stands and row not in done]
        self._progress.total -= cost * (len(places) - len(todo))

        def keep(line: rows.Line) -> None:
            journal.add(line)
            self._progress.update(cost)

        options: Any = {"seed": self.settings.random_seed, "time_limit": limit}
        rows.attack_all(attack, victim, dataset, todo, keep, **options)
        found = rows.shared_out(attack, journal.rows)
        lines = [
            found[row] if stands else rows.unattacked(dataset, index, "not_run" if right else "skipped", guess)
            for (index, row, stands), right, guess in zip(places, run.right, run.predictions, strict=True)
        ]
        on_words = about["kinds"] != ["pad"]
        if on_words and about["words_that_pass"] is None and trust.seldom_fooled([line["outcome"] for line in lines]):
            with rows.seeded(seed := self.settings.random_seed % 2**32):
                texts = list(map(AttackedText, self._read))
                about["words_that_pass"] = candidates.passing(attack, texts, np.random.default_rng(seed))
        if not self.judge or threats.keeps_the_words(about["kinds"]):
            return lines
        scores = Journal(self._folder, judge=self.judge.name, judge_sha256=self.judge.weights, **key)
        return judged(lines, self.judge, self.settings.attack_columns, scores)

    def _journal(self, run: Run, name: str, victim: Victim, key: dict[str, str]) -> Journal:
        search = self.described[name]["search"]
        about = {k: v for k, v in self.described[name].items() if k not in _REMARKS}
        if about["recipe"] == "custom":
            about["name"] = name  # Its parts may differ in ways that they do not show.
        journal = Journal(self._folder, search, attack=about, columns=self.settings.attack_columns, **key)
        if _answers_differ(run, victim, list({**journal.outdated, **journal.rows}.values())):
            self._changed.add(run)
            journal.discard()
        elif again := len({*self.sample.ids} & journal.outdated.keys() - journal.rows.keys()):
            said = f"{again} stored rows of {name} on {run.model} are attacked again, since its search was revised"
            logger.warning(visible(f"{said}: {REVISIONS[search][1]}."))
        return journal

    def _explain(self, run: Run, victim: Victim, journal: Journal) -> list[float]:
        places = list(zip(self.sample.ids, self.sample.texts, strict=True))[: self.settings.aopc_rows]
        for row, columns in places:
            if row in journal.rows:
                self._progress.total -= _AOPC_COST
                continue
            draw = np.random.default_rng([self.settings.random_seed, row])
            predict = functools.partial(_shares, run, victim, f"The row at index {row}")
            journal.add({"index": row, "aopc": aopc(predict, as_read(victim, columns), draw)})
            self._progress.update(_AOPC_COST)
        return [journal.rows[row]["aopc"] for row, _ in places]


def _answers_differ(run: Run, victim: Victim, lines: list[rows.Line]) -> bool:
    """No hash covers a wrapper's code, such as a defence that rewrites its input."""
    if not lines:
        return False
    logits = victim.logits_of([tuple(line["perturbed"].values()) for line in lines], ["A stored example"] * len(lines))
    same = run.is_right(logits, [plain_label(line["perturbed_output"]) for line in lines])
    return bool((run.decision.gaps(logits)[~same] > 1e-3).any())


def _shares(run: Run, victim: Victim, name: str, texts: list[tuple[str, ...]]) -> torch.Tensor:
    return torch.from_numpy(run.decision.shares(victim.logits_of(texts, [name] * len(texts))))
