"""The arguments of `textattack attack`. A checkpoint stores them under this class's name, and resumes from them."""

from argparse import Namespace
from dataclasses import dataclass, field
from typing import Any

from textattack import CommandLineAttackArgs
from textattack.shared import logger

from textattack_a2t.attacks import catalog
from textattack_a2t.commands import flags
from textattack_a2t.errors import A2TError, at_least, spelled
from textattack_a2t.options.attack import Options
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.flags import flag, flags_of, options_from
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.serving import ModelOptions


@dataclass(frozen=True)
class OwnOptions:
    """The flags that only this command has."""

    model_from_url: str | None = flag("URL", "A classifier behind HTTP.")
    shield: str | None = flag("FOLDER", "Attack the model behind this shield, which `textattack harden` made.")
    log_to_jsonl: str | None = flag("FILE", "Write a line of JSON for each row as it finishes.")
    model_batch_size: int | None = None  # TextAttack's flag, if it was given.


FLAGS = flags_of(OwnOptions, GoalOptions, Options, DataOptions, ModelOptions)


@dataclass
class RunArgs(CommandLineAttackArgs):
    """TextAttack's arguments and ours. Ours are stored as plain values, and read through the typed properties."""

    a2t_flags: dict[str, Any] = field(default_factory=dict)
    a2t_identity: dict[str, Any] = field(default_factory=dict)  # Hashes of the inputs that the run began with.

    @classmethod
    def of(cls, args: Namespace) -> "RunArgs":
        """Gather the parsed flags, and refuse those that contradict each other."""
        ours = flags.take(args, FLAGS)
        ours.update(model_batch_size=args.model_batch_size, trust_remote_code=Options.of().trust_remote_code)
        run = flags.parsed(cls, Namespace(**vars(args), a2t_flags=ours))
        run._refuse_ignored_parts()
        return run

    @property
    def own(self) -> OwnOptions:
        """The flags that only this command has."""
        return options_from(OwnOptions, self.a2t_flags)

    @property
    def goal(self) -> GoalOptions:
        """What counts as fooling the model."""
        return options_from(GoalOptions, self.a2t_flags)

    @property
    def attack_options(self) -> Options:
        """The attack's limits and assets."""
        return Options.among(self.a2t_flags)

    @property
    def data_options(self) -> DataOptions:
        """How the data is read."""
        return options_from(DataOptions, self.a2t_flags)

    @property
    def model_options(self) -> ModelOptions:
        """How the model is reached and read."""
        return options_from(ModelOptions, self.a2t_flags)

    @property
    def names_our_search(self) -> bool:
        """Whether the flags choose one of our recipes, or our search."""
        return self.attack_recipe in catalog.OURS or self.search_method.startswith("gradient-ranked")

    def check(self, processes: int) -> None:
        """Refuse flags that cannot be used together, or with this many processes."""
        at_least(1, query_budget=self.query_budget, model_batch_size=self.model_batch_size)
        if self.checkpoint_interval and self.num_successful_examples:
            raise A2TError(
                "TextAttack cannot save checkpoints under --num-successful-examples. Use -n, or no checkpoints."
            )
        if self.own.model_from_url and (self.checkpoint_interval or processes > 1):
            raise A2TError(
                "--model-from-url takes neither checkpoints, which would hold its keys, nor --parallel. Leave that "
                "out: the same command goes on from where it stopped, and --concurrent-requests makes it faster."
            )
        if self.interactive and self.goal.evade:
            raise A2TError("--evade needs rows to attack. Leave out it or --interactive.")
        if self.interactive and processes > 1:
            raise A2TError("--interactive has no rows to share among processes. Run it in one.")

    def _refuse_ignored_parts(self) -> None:
        defaults = vars(CommandLineAttackArgs())
        for part in ("goal_function", "constraints", "transformation"):
            if vars(self)[part] == defaults[part]:
                continue
            if self.attack_recipe in catalog.OURS:
                raise A2TError(
                    f"--recipe {self.attack_recipe} brings its own parts, and would ignore {spelled(part)}. Leave "
                    "that out, or give every part: --search-method gradient-ranked --transformation synonym-swap "
                    "--constraints ..."
                )
            if self.attack_recipe or self.attack_from_file:
                logger.warning(f"{spelled(part)} has no effect: the recipe brings its own.")
