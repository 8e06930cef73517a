"""`textattack audit-constraint`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from textattack_a2t.commands import flags

_FLAGS: flags.Table = {
    "scorers": {
        "nargs": "+",
        "metavar": "SCORER",
        "help": "encoder, bertscore, nli, fit or use, each with an optional :MODEL. Left out: encoder bertscore nli.",
    },
    "pairs_from_file": {
        "nargs": "+",
        "metavar": "[NAME=]FILE",
        "help": "Pairs of texts, labelled 1 if they mean the same and 0 if not, as in QQP and PAWS. Or SWORDS.",
    },
    **flags.SAMPLED,
    "dataset_from_file": {"metavar": "FILE", "help": "Texts, from which synonym and antonym edits are made."},
    "num_examples": {"type": int, "metavar": "N", "help": "Rows to draw from each file, or -1. Left out: 1000."},
    "output_dir": {"default": "audit", "metavar": "FOLDER", "help": "Left out: audit."},
    "let_through": {
        "type": float,
        "metavar": "SHARE",
        "help": "Find the threshold that passes at most this share of the changed meanings. Left out: 0.05.",
    },
    "match": {
        "type": float,
        "metavar": "THRESHOLD",
        "help": "Find the thresholds that are as strict as the first scorer is at this one. Left out: 0.9.",
    },
    "model": {"metavar": "MODEL", "help": "A classifier of the texts, for A2T's success at each threshold."},
    "attack_rows": {"type": int, "metavar": "N", "help": "How many of the texts A2T attacks. Left out: 200."},
    **flags.DATA,
    **{name: flags.ATTACK[name] for name in ("assets", "synonyms", "sentence_encoder", "pos_tagger")},
}


class AuditCommand:
    """Measure how well similarity scorers tell a kept meaning from a changed one, and calibrate their thresholds."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        from textattack_a2t.audit.protocol import audit_constraint  # Every command imports this module.

        options = flags.given(args)
        pairs = dict(flags.named(options.pop("pairs_from_file", ())))
        dataset, split = options.pop("dataset_from_file", None), options.pop("dataset_split", None)
        report = audit_constraint(options.pop("scorers", None), pairs=pairs, dataset=dataset, split=split, **options)
        print(f"{report!r}\nThe report is {Path(args.output_dir, 'report.html')}.")

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        flags.add_command(main_parser, "audit-constraint", AuditCommand(), _FLAGS)
