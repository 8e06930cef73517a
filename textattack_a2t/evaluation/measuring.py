"""Every measurement of one model while it is in memory: clean rows, attacks, replayed edits and AOPC."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from textattack import Attack
from textattack.shared import AttackedText, logger
from tqdm.auto import tqdm

from textattack_a2t import migrate
from textattack_a2t.attacks.components.goals import aimed
from textattack_a2t.audit.scorers import Scorer
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.plans import uses_our_search
from textattack_a2t.bridge.processes import Processes
from textattack_a2t.bridge.records import Record
from textattack_a2t.bridge.runner import Runner, share_time
from textattack_a2t.bridge.seeding import seeded
from textattack_a2t.data.dataset import Texts
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.escapes import visible
from textattack_a2t.evaluation import candidates, clean, rules, threats
from textattack_a2t.evaluation.attacks import CUSTOM
from textattack_a2t.evaluation.baselines import Built
from textattack_a2t.evaluation.building import AttackBuilder
from textattack_a2t.evaluation.interpretability import PERTURBATIONS, K, aopc, as_read
from textattack_a2t.evaluation.judging import judge_scores
from textattack_a2t.evaluation.models import Run
from textattack_a2t.evaluation.progress import Journal, Line, Owner, Progress
from textattack_a2t.evaluation.results import Attacked, Clean, Measured
from textattack_a2t.evaluation.sample import Sample
from textattack_a2t.models.model import Model
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.kinds import TEXT_KINDS
from textattack_a2t.report.summary import AttackSummary, Rule
from textattack_a2t.storage import hash_of

AOPC_COST = 12  # Of a row, as in `Planned.cost`.
_FEW_SUCCESSES = 0.05
_OLD_PROBES = 8
_ANSWERS_CHANGED = "the model now answers their examples differently"


@dataclass(frozen=True)
class Protocol:
    """What every model of an evaluation is put through."""

    builder: AttackBuilder
    attacks: Mapping[str, AttackSummary]  # In the order in which they run.
    domains: Mapping[str, Sample]
    goal: GoalOptions
    judge: Scorer | None
    aopc_rows: int
    runs: int
    texts_asked_once: int  # By the attacks before their first row, as padding does to rank its words.

    @property
    def sample(self) -> Sample:
        """The rows that are attacked."""
        return self.builder.sample

    def cost_of_a_row(self) -> int:
        """Return the work of every attack on one row, in the units of `Planned.cost`."""
        return sum(planned.cost for planned in self.builder.planned.values())

    def cost(self) -> int:
        """Return the most work for one run."""
        return len(self.sample) * self.cost_of_a_row() + min(self.aopc_rows, len(self.sample)) * AOPC_COST

    def most_texts(self) -> float:
        """Return the most texts that one model may be asked about."""
        # Beside its search, each attack's row may be asked about as a stored example, and as each run's example.
        searches = sum((attack.query_budget or math.inf) + 1 + self.runs for attack in self.attacks.values())
        harmless = len(self.sample.harmless)
        clean_rows = len(self.sample) + 2 * harmless + min(harmless, clean.MISSPELT_ROWS)
        probes = 2 * clean.PROBED_ROWS + len(clean.EVERYDAY_TEXTS) + _OLD_PROBES
        domains = sum(len(domain) + len(domain.harmless) for domain in self.domains.values())
        explained = min(self.aopc_rows, len(self.sample)) * (PERTURBATIONS + K + 1)
        replayed = rules.most_texts(len(self.sample.attackable))
        attacks = len(self.sample) * searches + self.texts_asked_once
        return attacks + clean_rows + probes + domains + explained + replayed


class Measurer:
    """Measures one run. Several processes share the attacks' rows, and the first of them does the rest."""

    def __init__(
        self,
        protocol: Protocol,
        run: Run,
        model: Model,
        threshold: clean.Threshold,
        progress: Progress,
        bar: tqdm,
        processes: Processes,
    ) -> None:
        self._protocol = protocol
        self._sample = protocol.sample
        self._settings = protocol.builder.settings
        self._run = run
        self._model = model
        self._progress = progress
        self._bar = bar
        self._processes = processes
        self._journals: dict[str, Journal] = {}  # By attack. Only the first process has any, and the others get copies.
        self._answers_changed = False  # Whether the model was found to be another than the one of the stored rows.
        self._clean = processes.on_main(lambda: self._measure_clean(threshold))
        self._owner = processes.on_main(self._find_owner)

    def measure(self, attacks: Mapping[str, Built]) -> Measured:
        """Run the attacks, which were built for this model, and take every other measurement."""
        standing = self._clean.right.copy()
        self._bar.total -= self._protocol.cost_of_a_row() * int((~standing).sum())
        attacked = {}
        for name in self._protocol.attacks:
            self._bar.set_description_str(visible(f"{self._run.name}, {name}"))
            attacked[name] = self._attack(name, attacks[name].attack, standing)
            if self._settings.quick:  # Overflow takes no row away from the other attacks, or it would hide them.
                standing &= [not one.succeeded or threats.overflows(one) for one in attacked[name].records]
        return Measured(
            run=self._run,
            kind=self._model.kind,
            can_train=self._model.can_train,
            has_gradients=self._model.victim.has_gradients,
            weights_sha256=self._processes.on_main(lambda: self._model.identity.weights),
            clean=self._clean,
            attacks=attacked,
            aopc=self._processes.on_main(self._explain),
            rules=self._processes.on_main(lambda: self._replay(attacked)),
            rejected=self._model.rejected,
            notes=self._notes_on_reuse(attacked),
        )

    def _measure_clean(self, threshold: clean.Threshold) -> Clean:
        protocol = self._protocol
        return clean.measure_clean(
            self._run,
            self._model.victim,
            self._sample,
            protocol.domains,
            protocol.goal,
            threshold=threshold,
            seed=self._settings.random_seed,
        )

    def _find_owner(self) -> Owner:
        """Return what this run's stored rows are filed under."""
        run, model = self._run, self._model
        if not self._settings.folder:
            return Owner({}, lasting=False)
        identity = model.identity
        place: list[str | int] = [run.name, run.number]
        key = {
            # Two functions that answer the probes alike may still differ under attack.
            "model": identity.digest if identity.lasting else hash_of([identity.digest, *place]),
            "data": fingerprints.of_dataset(self._sample.dataset(run)),
            "seed": str(self._settings.random_seed),
            "rows": hash_of(self._sample.first.source_indices),
        }
        if self._clean.decision != Decision():
            key["decision"] = self._clean.decision.stored_key
        if run.shield:
            return Owner(key, identity.lasting)
        old_key = migrate.old_model_key(
            weights_or_url=identity.weights or model.name,
            kind=model.kind,
            wrapper_class=type(model.wrapper).__name__,
            max_length=model.victim.max_length if isinstance(model.victim, TransformerVictim) else None,
            probabilities=model.probabilities(self._sample.rows.texts[:_OLD_PROBES]).round(3).tolist(),
            name_and_number=[] if model.kind == "folder" else place,
        )
        return Owner(key, identity.lasting, old_key, Path(model.location) if model.location else None)

    def _attack(self, name: str, attack: Attack, standing: np.ndarray) -> Attacked:
        """Attack those of the standing rows that have no stored result, and return a record for every row."""
        sample, settings, on_main = self._sample, self._settings, self._processes.on_main
        journal = on_main(lambda: self._open_journal(name))
        stored = {row: _as_stored(line) for row, line in journal.rows.items() if self._is_final(line)}
        wanted = [
            (index, row) for index, row, stands in zip(sample.indices, sample.ids, standing, strict=True) if stands
        ]
        to_attack = [index for index, row in wanted if row not in stored]
        passed_over = journal.passed_over if to_attack else None
        if passed_over:
            self._tell(self._attacked_again([name], passed_over))

        cost = self._protocol.builder.planned[name].cost
        self._bar.total -= cost * (int(self._clean.right.sum()) - len(to_attack))

        def keep(record: Record) -> None:
            if self._processes.is_main:
                self._journals[name].add(record.to_json(timed=True))
            self._bar.update(cost)

        attack = aimed(attack, self._clean.decision)
        runner = Runner(attack, settings.random_seed, settings.time_limit, lend_victim=True, processes=self._processes)
        # A record's detail holds the search's whole state, and through it the model.
        new = [replace(record, detail=None) for record in runner.run(sample.dataset(self._run), to_attack, keep)]
        found = [*stored.values(), *new]
        records = self._for_every_row(share_time(found) if uses_our_search(attack) else found, standing)
        words_that_pass = on_main(lambda: self._words_that_pass(name, attack, records))
        runner.clear_caches()
        return Attacked(
            records=records,
            judge_scores=on_main(lambda: self._judge(name, records)),
            reused=0 if journal.is_from_this_run else len(wanted) - len(to_attack),
            passed_over=passed_over,
            words_that_pass=words_that_pass,
        )

    def _notes_on_reuse(self, attacked: Mapping[str, Attacked]) -> list[str]:
        """Return sentences on which stored rows were used and which were not, and tell the user of the former."""
        by_reason = defaultdict(list)
        for name, one in attacked.items():
            if one.passed_over:
                by_reason[one.passed_over].append(name)
        notes = [self._attacked_again(names, reason) for reason, names in by_reason.items()]
        reused = sum(one.reused for one in attacked.values())
        if reused:
            notes.append(f"{reused:,} attacked rows of {self._run.name} are reused from an earlier run in this folder.")
            self._tell(notes[-1])
        return notes

    def _attacked_again(self, attacks: Sequence[str], reason: str) -> str:
        return f"The stored rows of {', '.join(attacks)} on {self._run.name} are attacked again, since {reason}."

    def _tell(self, message: str) -> None:
        """Log a line without running it into the progress bar."""
        self._bar.clear()
        logger.info(visible(message))

    def _is_final(self, line: Line) -> bool:
        """Return whether a stored row stands. One that ran out of time is attacked again under a longer limit."""
        return bool(line["outcome"] != "out_of_time" or line["seconds"] >= self._settings.time_limit)

    def _for_every_row(self, found: Sequence[Record], standing: np.ndarray) -> list[Record]:
        """Return a record for each row of the sample, in order, with those that were not attacked."""
        by_row = {record.index: record for record in found}
        dataset = self._sample.dataset(self._run)
        records = []
        for place, (index, row) in enumerate(zip(self._sample.indices, self._sample.ids, strict=True)):
            if standing[place]:
                records.append(by_row[row])
            elif self._clean.right[place]:
                records.append(Record.unattacked(dataset, index, "not_run", self._clean.answers.sample[place]))
            else:
                records.append(Record.unattacked(dataset, index, "skipped", self._clean.answers.sample[place]))
        return records

    def _open_journal(self, name: str) -> Journal:
        """Return an attack's stored rows, unless the model no longer gives their examples the same answers."""
        attack = self._protocol.attacks[name]
        builder = self._protocol.builder
        about = {
            "recipe": attack.recipe,
            "black_box": attack.black_box or not self._model.victim.has_gradients,
            "assets": attack.assets,
            "query_budget": attack.query_budget,
            "parts": attack.parts,
            "word_lists_sha256": attack.word_lists_sha256,
            "models_sha256": attack.models_sha256,
            "limits_sha256": attack.limits_sha256,
        }
        if attack.recipe == CUSTOM:
            about["name"] = name  # Its parts may differ in ways that they do not show.
        if builder.options.max_characters is not None:
            about["max_characters"] = builder.options.max_characters
        journal = self._progress.open(
            self._owner,
            self._title(name),
            {"attack": about, "columns": builder.columns},
            search=attack.search,
            edits=attack.kinds,
        )
        if self._answers_differ([Record.from_json(line) for line in journal.rows.values()]):
            self._answers_changed = True
            journal.discard(_ANSWERS_CHANGED)
        self._journals[name] = journal
        return journal

    def _title(self, measurement: str) -> str:
        return f"{measurement} on {self._run.name}, run {self._run.number}"

    def _answers_differ(self, stored: Sequence[Record]) -> bool:
        """Return whether the model clearly answers a stored text otherwise. No hash covers a wrapper's own code."""
        if not stored:
            return False
        decision = self._clean.decision
        texts = [tuple(record.perturbed.values()) for record in stored]
        logits = clean.logits_or_nan(self._model.victim, texts)
        if np.isnan(logits).any():
            return True
        answers = zip(decision.answers(logits), decision.gaps(logits), stored, strict=True)
        return any(answer != record.perturbed_output and gap > 1e-3 for answer, gap, record in answers)

    def _words_that_pass(self, name: str, attack: Attack, records: Sequence[Record]) -> float | None:
        """If an attack seldom succeeds, return the share of words that have a candidate within its constraints."""
        tried = [record for record in records if record.succeeded or record.withstood]
        edits_words = not set(self._protocol.attacks[name].kinds) <= set(TEXT_KINDS)
        if not edits_words or not tried or np.mean([record.succeeded for record in tried]) > _FEW_SUCCESSES:
            return None
        seed = self._settings.random_seed % 2**32
        with seeded(seed):
            rows = [AttackedText(row) for row in self._protocol.builder.excerpts]
            return candidates.passing(attack, rows, np.random.default_rng(seed))

    def _judge(self, name: str, records: Sequence[Record]) -> dict[int, float] | None:
        """Return the judge's score of each example, or None if this attack's examples are not judged."""
        judge = self._protocol.judge
        if judge is None or threats.keeps_the_words(self._protocol.attacks[name].kinds):
            return None
        about = {"judge": judge.name, "judge_sha256": judge.weights}
        # A score depends only on its two texts, so it holds whatever has become of the model.
        journal = self._progress.open(replace(self._owner, lasting=True), self._title("the judge"), about)
        return judge_scores(records, judge, self._protocol.builder.columns, journal)

    def _replay(self, attacked: Mapping[str, Attacked]) -> list[Rule]:
        """Replay the commonest edits on other rows. Only a model's first seed is asked."""
        if self._run.number > 0:
            return []
        builder = self._protocol.builder
        rows = self._sample.dataset(self._run).rows
        replayer = rules.Replayer(
            self._model.victim,
            self._clean.decision,
            [rows[index] for index in self._sample.attackable],
            [self._sample.rows.input_columns.index(column) for column in builder.columns],
            builder.options.max_characters,
        )
        return replayer.rules(record for one in attacked.values() for record in one.records)

    def _explain(self) -> list[float]:
        """Return the AOPC of each of the sample's first rows."""
        rows = list(zip(self._sample.ids, self._sample.texts, strict=True))[: self._protocol.aopc_rows]
        if not rows:
            return []
        self._bar.set_description_str(visible(f"{self._run.name}, AOPC"))
        journal = self._progress.open(self._owner, self._title("AOPC"), {"measure": "aopc"})
        if self._answers_changed:
            journal.discard(_ANSWERS_CHANGED)
        for row, texts in rows:
            if row in journal.rows:
                self._bar.total -= AOPC_COST
            else:
                journal.add({"index": row, "aopc": self._aopc_of(row, texts)})
                self._bar.update(AOPC_COST)
        return [journal.rows[row]["aopc"] for row, _ in rows]

    def _aopc_of(self, row: int, texts: Texts) -> float:
        victim = self._model.victim

        def predict(copies: list[Texts]) -> torch.Tensor:
            logits = clean.logits_or_nan(victim, copies)
            rejected = np.isnan(logits).any(1)
            if rejected.any():  # A copy that a service will not score counts as no change.
                logits[rejected] = victim.logits_of([texts], [f"The row at index {row}"])
            return torch.from_numpy(self._clean.decision.probabilities(logits))

        return aopc(predict, as_read(victim, texts), np.random.default_rng([self._settings.random_seed, row]))


def _as_stored(line: Line) -> Record:
    """Read a stored row, so that examples.jsonl will have its swaps with just the keys that they were stored with."""
    record = Record.from_json(line)
    return replace(record, extra={**record.extra, "swaps": line["swaps"]})
