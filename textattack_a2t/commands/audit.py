"""`textattack audit-constraint`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from textattack_a2t.commands import flags
from textattack_a2t.escapes import visible
from textattack_a2t.options.attack import Options
from textattack_a2t.options.audit import ASSET_FLAGS, AuditOptions
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.flags import FlagTable, flags_of

_FLAGS: FlagTable = {
    "scorers": {
        "nargs": "+",
        "metavar": "SCORER",
        "help": "The scorers to compare: encoder, bertscore, nli, fit or use, each with an optional :MODEL. "
        "The default is the first three.",
    },
    "pairs_from_file": {
        "nargs": "+",
        "metavar": "[NAME=]FILE",
        "help": "Files of pairs of texts, labelled 1 if they mean the same and 0 if not, or laid out as SWORDS is.",
    },
    "dataset_from_file": {"metavar": "FILE", "help": "A file of texts, from which synonym and antonym edits are made."},
    "dataset_split": flags.SAMPLED["dataset_split"],
    "model": {"metavar": "MODEL", "help": "A classifier of the texts, on which A2T is run at each threshold."},
    "output_dir": {"default": "audit", "metavar": "FOLDER", "help": "The report's folder. The default is audit."},
    **flags_of(AuditOptions, DataOptions),
    **{name: flags_of(Options)[name] for name in ASSET_FLAGS},
}


class AuditCommand:
    """Measure how well similarity scorers tell a kept meaning from a changed one, and calibrate their thresholds."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        """Call `audit_constraint` with the flags, and print its verdict."""
        from textattack_a2t.audit.protocol import audit_constraint  # Every command imports this module.

        options = flags.given(args)
        report = audit_constraint(
            options.pop("scorers", None),
            pairs=dict(flags.named(options.pop("pairs_from_file", ()))),
            dataset=options.pop("dataset_from_file", None),
            split=options.pop("dataset_split", None),
            **options,
        )
        print(visible(f"{report!r}\nThe report is {Path(args.output_dir, 'report.html')}."))

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        """Add the command to TextAttack's parser."""
        flags.add_command(main_parser, "audit-constraint", AuditCommand(), _FLAGS)
