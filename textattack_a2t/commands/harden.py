"""`textattack harden`."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from textattack.shared import utils

from textattack_a2t.assets.models import sharing
from textattack_a2t.commands import flags, train
from textattack_a2t.data import sources
from textattack_a2t.data.columns import find_columns, find_texts
from textattack_a2t.data.dataset import TableDataset, classified
from textattack_a2t.data.table import Table
from textattack_a2t.errors import A2TError
from textattack_a2t.escapes import visible
from textattack_a2t.models.classifiers import model_location
from textattack_a2t.options.attack import Options
from textattack_a2t.options.goal import AIM, GoalOptions
from textattack_a2t.training import models
from textattack_a2t.training.args import TrainingArgs
from textattack_a2t.training.broad import KINDS
from textattack_a2t.training.folder import check_inputs
from textattack_a2t.training.workers import Workers

_MODEL = "--model-from-huggingface"
_TRAINING: flags.Table = {
    "num_epochs": {"type": int, "metavar": "N", "help": "Of each stage. Left out: 2, or more for few rows."},
    "learning_rate": {"type": float, "metavar": "RATE", "help": "Left out: 5e-5 for BERT, or half for few rows."},
    "per_device_train_batch_size": {"type": int, "metavar": "N", "help": "Left out: 32, or 8 under 1,000 rows."},
    "random_seed": {"type": int, "metavar": "SEED", "help": "Of the training."},
    **{name: train.FLAGS[name] for name in ("max_clean_cost", "mixed_precision", "lora_rank", "overwrite")},
}
_FLAGS: flags.Table = {
    "model_from_huggingface": {"required": True, "metavar": "MODEL", "help": "A classifier, or a bare encoder."},
    "dataset_from_file": {**flags.SAMPLED["dataset_from_file"], "required": True},
    "output_dir": {"required": True, "metavar": "FOLDER", "help": "For best_model and report."},
    "eval_dataset_from_file": {"metavar": "FILE", "help": "Rows that the model has not seen. Left out: held out."},
    "unlabelled_from_file": {"metavar": "FILE", "help": "More texts to train on, under the model's own answers."},
    "attacks": {"nargs": "+", "metavar": "RECIPE", "help": "For the report, as in robustness."},
    "num_examples": {"type": int, "default": 200, "metavar": "N", "help": "Rows for the report, or -1. Left out: 200."},
    "model_max_length": {"type": int, "metavar": "TOKENS", "help": "Left out: the model's, at most 512."},
    "resume": {**flags.SWITCH, "help": "Go on with the run in the output folder, as it does anyway."},
    **_TRAINING,
    **AIM,
    **flags.DATA,
    **{name: flag for name, flag in flags.ATTACK.items() if name != "strict"},
    "edits": {"nargs": "+", "metavar": "KIND", "help": f"To train on. Left out: {' '.join(KINDS)}."},
}


class HardenCommand:
    """Harden a classifier on your rows, and report on it before and after."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        from textattack_a2t.hardening import labels, rows, stages  # Every command imports this module.

        ours, aim = vars(args), GoalOptions.among(vars(args))
        training = {name: ours[name] for name in _TRAINING if ours[name] is not None}
        utils.set_seed(TrainingArgs(**training, resume=bool(args.resume)).random_seed)  # A new head is drawn at random.
        if Workers().size > 1:
            raise A2TError(
                "harden runs in one process. For several, use `train --attack a2t --adversarial-mode broad`."
            )
        if "pad" in Options(edits=args.edits).kinds(KINDS):
            raise A2TError("Padding cannot be trained on. Leave pad out of --edits, and score long texts in pieces.")
        source = model_location(args.model_from_huggingface)
        own = models.starting_classes(source, None, None, _MODEL)
        tables = _tables(args)
        found = [find_columns(table, args.input_columns, args.label_column) for table in tables]
        if len({len(columns.inputs) for columns in found}) > 1:
            raise A2TError(f"The two files have the text columns {[c.inputs for c in found]}. Give --input-columns.")
        classes = own or classified(tables[0], found[0], args.label_names, None).classes
        assert classes is not None
        wrapper = models.load_classifier(source, classes, args.model_max_length, _MODEL)
        wrapper.model.to(utils.device)
        whole, *others = (
            labels.labelled(table, columns, args.label_names, wrapper, aim.evade)
            for table, columns in zip(tables, found, strict=True)
        )
        evaluation = rows.in_order_of(whole, others[0]) if others else None
        parts = rows.divided(whole, evaluation, fine_tuned=bool(own))
        hardening = stages.Hardening(
            source=source,
            wrapper=wrapper,
            fine_tuned=bool(own),
            parts=parts,
            name=tables[-1].name + " that were held out" * (not others),
            folder=Path(args.output_dir).expanduser(),
            unlabelled=_unlabelled(args, whole),
            training=training,
            aim=aim,
            edits=args.edits,
            attacks=args.attacks,
            num_examples=args.num_examples,
        )
        try:
            with Options.among({**ours, "edits": None}).as_defaults(), sharing():
                report = hardening.run()
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The same command, without --overwrite, goes on from here.") from None
        places = (hardening.folder / "best_model", hardening.folder / stages.REPORT / "report.html")
        print(visible(f"{report!r}\nThe model is {places[0]}, and the report is {places[1]}."))

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        flags.add_command(main_parser, "harden", HardenCommand(), _FLAGS)


def _tables(args: Namespace) -> list[Table]:
    """The training rows, and the evaluation rows if a file or a split holds any."""
    hints = flags.hints(vars(args))
    tables = [sources.read_source(args.dataset_from_file, sources.TRAIN, hints)]
    if args.eval_dataset_from_file:
        splits = (*sources.VALIDATION, "test")
        tables.append(sources.read_source(args.eval_dataset_from_file, splits, hints.for_other_file()))
    elif Path(args.dataset_from_file).is_dir():
        with suppress(sources.NoSuchSplit):
            other = sources.read_source(args.dataset_from_file, sources.VALIDATION, hints.for_other_file())
            tables += [other] * (other.columns != tables[0].columns)
    check_inputs(args, [table.name for table in tables])
    return tables


def _unlabelled(args: Namespace, like: TableDataset) -> list[tuple[str, ...]]:
    if not args.unlabelled_from_file:
        return []
    plain = Path(args.unlabelled_from_file).suffix.lower() == ".txt"
    hints = sources.Hints.of(args.encoding, None, None, data_format="lines" if plain else None)
    table = sources.read_source(args.unlabelled_from_file, sources.TRAIN, hints)
    check_inputs(args, [table.name])
    columns = find_texts(table, like.input_columns if table.columns.keys() >= {*like.input_columns} else None)
    if len(columns) != len(like.input_columns):
        raise A2TError(
            f"{table.name} has the text columns {list(columns)}, and the training rows have "
            f"{list(like.input_columns)}. Name them alike."
        )
    return list(zip(*(table.columns[column] for column in columns), strict=True))
