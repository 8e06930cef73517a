"""All that the user has asked of `harden`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textattack_a2t.errors import A2TError, known_options
from textattack_a2t.hardening.options import HardenOptions, harden_flags
from textattack_a2t.options.attack import Options
from textattack_a2t.options.data import DataOptions
from textattack_a2t.options.flags import FlagTable, flags_of, keywords_of, options_from
from textattack_a2t.options.goal import GoalOptions
from textattack_a2t.options.kinds import TEXT_KINDS
from textattack_a2t.options.serving import ModelOptions
from textattack_a2t.training.broad import KINDS


@dataclass(frozen=True)
class Request:
    """The model, the rows and the output folder as they were given, and the checked options."""

    model: Any
    model_flag: str  # The flag or argument that named the model, for error messages.
    data: Any
    eval_data: Any
    unlabelled_data: Any
    folder: Path
    settings: HardenOptions
    goal: GoalOptions
    data_options: DataOptions
    model_options: ModelOptions
    attack_options: Options  # Its `edits` are the kinds to train on.

    @classmethod
    def of(
        cls,
        model: Any,
        data: Any,
        output_dir: str | Path,
        keywords: Mapping[str, Any],
        *,
        eval_data: Any = None,
        unlabelled_data: Any = None,
        model_flag: str = "model",
    ) -> "Request":
        """Sort a call's keywords, or a command's flags, into their options. One that is None is left out."""
        known_options(keywords, [*request_flags(), "trust_remote_code"])
        attack_keywords = [*keywords_of(Options), "trust_remote_code"]
        attack_options = Options.of(**{name: keywords.get(name) for name in attack_keywords})
        for kind in attack_options.kinds(KINDS):
            if kind in TEXT_KINDS:
                raise A2TError(
                    f"--edits names the edits of single words to train on. Leave {kind} out: the shield deals with it."
                )
        return cls(
            model=model,
            model_flag=model_flag,
            data=data,
            eval_data=eval_data,
            unlabelled_data=unlabelled_data,
            folder=Path(output_dir).expanduser(),
            settings=options_from(HardenOptions, keywords),
            goal=options_from(GoalOptions, keywords),
            data_options=options_from(DataOptions, keywords),
            model_options=options_from(ModelOptions, keywords),
            attack_options=attack_options,
        )


def request_flags() -> FlagTable:
    """Return every option of `harden` as a flag."""
    flags = {**harden_flags(), **flags_of(GoalOptions, DataOptions, ModelOptions, Options)}
    del flags["strict"]
    flags["edits"] = {**flags["edits"], "help": f"The kinds of edit to train on. The default is {' '.join(KINDS)}."}
    flags["resume"] = {**flags["resume"], "help": "Go on with the run in the output folder, as harden does anyway."}
    return flags
