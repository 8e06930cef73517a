"""`textattack harden`, stage by stage: check, fine-tune, fold, harden and compare."""

import dataclasses
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from textattack.shared import logger, utils

from textattack_a2t.attacks.components.fluent import FITTED
from textattack_a2t.attacks.recipes import A2T
from textattack_a2t.attacks.thresholds import decide, harmless_rows
from textattack_a2t.bridge import fingerprints
from textattack_a2t.data.columns import Columns
from textattack_a2t.data.dataset import LABEL, classified, table_of
from textattack_a2t.data.labels import classes_of
from textattack_a2t.data.sources import Hints
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.errors import A2TError, at_least
from textattack_a2t.evaluation import attacks, protocol
from textattack_a2t.hardening import outcome, rows, schedule, tokenizer
from textattack_a2t.models.classifiers import load_wrapper
from textattack_a2t.models.victims import victim_of
from textattack_a2t.options.attack import Options
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.report.output import Report, prepare_folder
from textattack_a2t.report.summary import FORMAT
from textattack_a2t.training.args import TrainingArgs
from textattack_a2t.training.broad import KINDS
from textattack_a2t.training.folder import AlreadyFinished, check_inputs, check_output_dir, claimed, clear
from textattack_a2t.training.trainer import Trainer

NATURAL, REPORT = "natural", "report"
_SPELLING = "{}=a2t-evasion^edits={}"
_ATTACKS = (
    "a2t",
    _SPELLING.format("misspelling", list(KINDS[1:])),
    _SPELLING.format("Unicode", list(tokenizer.FOLDED)),
)
_UNSEEN, _QUICK_LM = "a2t-mlm", FITTED["masked_lm"]


@dataclass
class _Args(TrainingArgs):
    evaded: int | None = None
    folded: tuple[str, ...] = ()
    hardening: dict[str, Any] = field(default_factory=dict)  # What else a resumed run must share.


@dataclass
class Hardening:
    source: str
    wrapper: Any
    fine_tuned: bool
    parts: rows.Parts
    name: str  # Of the test rows.
    folder: Path
    unlabelled: list[tuple[str, ...]]
    training: dict[str, Any]  # Of `TrainingArgs`, those that the user gave.
    aim: GoalOptions
    edits: list[str] | None
    attacks: list[str] | None
    num_examples: int

    def run(self) -> Report:
        given = schedule.settings(self.wrapper.model, len(self.parts.train), self.training)
        args = _Args(**given, output_dir=str(self.folder), num_clean_epochs=0, save_last=False)
        args.resume, args.adversarial_mode = not args.overwrite, "broad"
        natural = dataclasses.replace(args, adversarial_mode="paper")
        natural.output_dir = str(self.folder / NATURAL)
        natural.hardening = {"the stage": NATURAL}
        chosen, notes = self._check(args, natural)
        self._announce(args, len(chosen))
        before = self.source
        if not self.fine_tuned:
            if args.overwrite:  # Or a stop in this stage would leave the old run to be resumed.
                with claimed(self.folder):
                    clear(self.folder)
            logger.info("The model has no classifier yet, so it is fine-tuned first.")
            self._train(None, self.parts.train, natural)
            before = str(self.folder / NATURAL / "best_model")
            self.wrapper = load_wrapper(before, "--output-dir")
            self.wrapper.model.to(utils.device)
        train = rows.with_guesses(self.parts, self.unlabelled, victim_of(self.wrapper))
        args.folded = tokenizer.fold(self.wrapper, self.parts.train)
        args.hardening = {"the starting weights": fingerprints.of_weights(self.wrapper.model), "--evade": args.evaded}
        self._train(self._attack(), train, args)
        self.wrapper = None
        return self._compare(before, chosen, [*filter(None, [self.parts.doubt]), *notes], args.max_clean_cost)

    def _check(self, args: _Args, natural: _Args) -> tuple[list[str], list[str]]:
        """Whatever could stop the report, before any training. Gives the report's attacks, and any warning on them."""
        at_least(1, num_examples=1 if self.num_examples == -1 else self.num_examples)
        for stage in [args] if self.fine_tuned else [args, natural]:
            check_inputs(stage, [self.source])
            check_output_dir(stage)
        test = self._test_rows()
        columns, classes = Columns(self.parts.test.input_columns, LABEL), classes_of(self.wrapper)
        judged = classified(test, columns, None, classes, self.aim.evade)
        decide(victim_of(self.wrapper), self.aim, judged.evade, harmless_rows(judged, self.aim)[:1])
        args.evaded, evading = judged.evade, self.aim.evade is not None
        self._attack()
        chosen, notes = self.attacks or [*_ATTACKS, *[_SPELLING.format("padding", ["pad"])] * evading], []
        for planned in attacks.plan(chosen, strict=False, evading=evading).values():
            planned.build(self.wrapper)
        if not self.attacks:
            unseen = _UNSEEN if Options.of().masked_lm else f"{_UNSEEN}={_UNSEEN}^masked_lm={_QUICK_LM!r}"
            try:
                attacks.plan([unseen], strict=False)[_UNSEEN].build(self.wrapper)
                chosen.insert(1, unseen)
            except A2TError as error:
                notes.append(f"{_UNSEEN} is left out of the report. {error}")
        prepare_folder(self.folder / REPORT, FORMAT)
        return chosen, notes

    def _announce(self, args: _Args, attacks: int) -> None:
        victim, train = TransformerVictim(self.wrapper.model, self.wrapper.tokenizer), self.parts.train
        cost = schedule.seconds_a_row(victim, rows.texts_of(train), args.per_device_train_batch_size)
        passes = len(train) * (not self.fine_tuned) + (len(train) + len(self.unlabelled)) * schedule.HARDENING_COST
        tested = len(self.parts.test) if self.num_examples == -1 else min(self.num_examples, len(self.parts.test))
        training, report = cost * passes * args.num_epochs, cost * 2 * tested * attacks * schedule.ATTACK_COST
        logger.info(
            f"From the start, training will take about {schedule.spoken(training)}, and the report roughly "
            f"{schedule.spoken(report)}. If it is stopped, the same command goes on from there."
        )

    def _attack(self) -> Any:
        """On the embedded table unless another is given, which leaves the paper's vectors for the report to test."""
        return A2T.build(self.wrapper, assets="portable", edits=self.edits or KINDS)

    def _train(self, attack: Any, train: Any, args: _Args) -> None:
        with suppress(AlreadyFinished):
            Trainer(self.wrapper, "classification", attack, train, self.parts.tuning if attack else None, args).train()

    def _test_rows(self) -> Any:
        return dataclasses.replace(table_of(self.parts.test, None, Hints()), name=self.name)

    def _compare(self, before: str, chosen: list[str], notes: list[str], cost: float) -> Report:
        report = protocol.robustness(
            {outcome.BEFORE: before, outcome.AFTER: str(self.folder / "best_model")},
            self._test_rows(),
            max_clean_cost=cost,
            attacks=chosen,
            num_examples=self.num_examples,
            output_dir=self.folder / REPORT,
            attack_columns=Options.of().attack_columns,
            judge="none",
            aopc_rows=0,
            **dataclasses.asdict(self.aim),
        )
        outcome.add_to_card(self.folder / "best_model", report.summary)
        return report
