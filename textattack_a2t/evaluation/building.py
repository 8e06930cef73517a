"""Building an evaluation's attacks for a model, and describing them for the summary."""

import logging
import math
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from textattack import Attack
from textattack.models.wrappers import ModelWrapper
from textattack.shared import logger

from textattack_a2t.attacks import catalog
from textattack_a2t.attacks.components.editable import AttackColumns
from textattack_a2t.attacks.components.search import GradientRankedSearch
from textattack_a2t.attacks.prepare import prepare_attack
from textattack_a2t.bridge import fingerprints
from textattack_a2t.errors import A2TError
from textattack_a2t.evaluation import candidates, threats
from textattack_a2t.evaluation.attacks import Planned
from textattack_a2t.evaluation.baselines import Built
from textattack_a2t.evaluation.models import Run
from textattack_a2t.evaluation.progress import STOCK
from textattack_a2t.evaluation.sample import Sample
from textattack_a2t.models.model import Model
from textattack_a2t.options.attack import Options
from textattack_a2t.options.evaluation import EvaluationOptions
from textattack_a2t.report.summary import AttackSummary
from textattack_a2t.storage import hash_of

# So much of the sample is read to find out what an attack can do with it.
_ROWS_READ = 200
_CHARACTERS_READ = 2000
_LIMITS = ("min_similarity", "max_modification_rate", "stop_words")


@dataclass(frozen=True)
class AttackBuilder:
    """Builds the planned attacks, each held to the same columns and limits."""

    planned: Mapping[str, Planned]
    sample: Sample
    settings: EvaluationOptions
    options: Options

    @cached_property
    def columns(self) -> list[str]:
        """The columns that are edited."""
        return AttackColumns(self.options.attack_columns).among(self.sample.rows.input_columns)

    @cached_property
    def excerpts(self) -> list[OrderedDict[str, str]]:
        """The start of the sample's first rows, by column."""
        names = self.sample.rows.input_columns
        return [
            OrderedDict((name, text[:_CHARACTERS_READ]) for name, text in zip(names, texts, strict=True))
            for texts in self.sample.texts[:_ROWS_READ]
        ]

    @property
    def editable_texts(self) -> list[str]:
        """Those of `excerpts` that attacks may edit."""
        return [row[column] for row in self.excerpts for column in self.columns]

    def build(self, run: Run, model: Model) -> dict[str, Built]:
        """Build every attack for a model. Their goals are yet to be given its threshold."""
        logger.addFilter(_is_not_about_compatibility)
        try:
            return {name: self._build(name, run, model) for name in self.planned}
        finally:
            logger.removeFilter(_is_not_about_compatibility)

    def describe(self, name: str, built: Built) -> AttackSummary:
        """Return what the summary says of an attack."""
        attack = built.attack
        recipe = self.planned[name].recipe
        budget = attack.goal_function.query_budget
        search = attack.search_method
        return AttackSummary(
            recipe=recipe,
            search=search.strategy if isinstance(search, GradientRankedSearch) else STOCK,
            kinds=threats.kinds_of(attack),
            black_box=bool(attack.is_black_box),
            replaced=built.replaced,
            assets=fingerprints.assets_of(attack),
            query_budget=None if budget == math.inf else budget,
            parts=fingerprints.described(attack),
            word_lists_sha256=fingerprints.of_word_lists(attack),
            models_sha256=fingerprints.of_models(attack),
            limits_sha256=hash_of([fingerprints.described(attack, search=False), budget]),
            words_with_candidates=candidates.coverage(attack, self.editable_texts),
            made_for_english=candidates.made_for_english(
                attack, has_own_stop_words=self.options.stop_words is not None
            ),
            unheeded=[] if recipe in catalog.OURS else self._unheeded(attack),
        )

    def _build(self, name: str, run: Run, model: Model) -> Built:
        replaced: dict[str, str] = {}

        def build(wrapper: ModelWrapper) -> Attack:
            built = self.planned[name].build(wrapper)
            replaced.update(built.replaced)
            return built.attack

        attack = prepare_attack(
            build,
            model.wrapper,
            self.options,
            dataset=self.sample.dataset(run),
            query_budget=self.settings.query_budget,
            seed=self.settings.random_seed,
            warn_unused=False,
        ).attack
        names = list(self.sample.rows.input_columns)
        for constraint in attack.pre_transformation_constraints:
            if isinstance(constraint, AttackColumns) and set(constraint.among(names)) != set(self.columns):
                raise A2TError(
                    f"{name} edits other columns than {self.columns}. Set them for all, with --attack-columns."
                )
        return Built(attack, replaced)

    def _unheeded(self, attack: Attack) -> list[str]:
        """Return the limits that were given, and that a baseline has no part for."""
        given = [name for name in _LIMITS if getattr(self.options, name) is not None]
        return [name for name in given if not any(hasattr(part, name) for part in fingerprints.parts_of(attack))]


def _is_not_about_compatibility(record: logging.LogRecord) -> bool:
    """Drop the line in which TextAttack says, for each of its attacks, whether it knows the model's class."""
    return record.module != "validators"
