"""`textattack harden`."""

from argparse import Namespace
from typing import Any

from textattack_a2t.commands import flags, parallel
from textattack_a2t.errors import A2TError, spelled
from textattack_a2t.hardening.request import Request, request_flags
from textattack_a2t.keys import is_url
from textattack_a2t.options.flags import FlagTable

_MODELS: FlagTable = {
    "model_from_huggingface": {"metavar": "MODEL", "help": "A classifier or a bare encoder: a hub id or a folder."},
    "model_from_file": {"metavar": "FILE", "help": "A Python file that sets `model`, or a saved estimator."},
    "model_from_url": {"metavar": "URL", "help": "The address of a service. It gets only a shield."},
}
_FILES: FlagTable = {
    "dataset_from_file": {**flags.SAMPLED["dataset_from_file"], "required": True},
    "output_dir": {"required": True, "metavar": "FOLDER", "help": "Where best_model, shield and report go."},
    "eval_dataset_from_file": {
        "metavar": "FILE",
        "help": "Labelled rows that the model has never seen. Without them, no clean cost can be measured.",
    },
    "unlabelled_from_file": {"metavar": "FILE", "help": "More texts to train on, under the model's own answers."},
}


class HardenCommand:
    """Make a classifier harder to fool, give it a shield, and report on it before and after."""

    @parallel.in_processes
    def run(self, args: Namespace) -> None:
        """Parse the flags, harden the model, and print the outcome."""
        from textattack_a2t.hardening import protocol  # It is slow to import, and every command imports this module.

        model_flag, model = _the_model(flags.take(args, _MODELS))
        request = Request.of(
            model,
            args.dataset_from_file,
            args.output_dir,
            flags.take(args, request_flags()),
            eval_data=args.eval_dataset_from_file,
            unlabelled_data=args.unlabelled_from_file,
            model_flag=model_flag,
        )
        try:
            outcome = protocol.run(request)
        except KeyboardInterrupt:
            raise KeyboardInterrupt("The same command, without --overwrite, goes on from here.") from None
        print(f"{outcome.report.to_text()}\n\n{outcome.serving}")

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        """Add the command to TextAttack's parser."""
        flags.add_command(main_parser, "harden", HardenCommand(), _MODELS | _FILES | request_flags() | parallel.FLAG)


def _the_model(values: flags.Flags) -> tuple[str, str]:
    """Return the one flag that names the model, and its value."""
    given = [(spelled(name), value) for name, value in values.items() if value is not None]
    if len(given) != 1:
        raise A2TError(f"Give one model, with one of {', '.join(map(spelled, _MODELS))}.")
    if values["model_from_url"] is not None and not is_url(values["model_from_url"]):
        raise A2TError("Give --model-from-url an address that starts with http:// or https://.")
    return given[0]
