"""TextAttack's own recipes as an evaluation runs them: on their own assets where it can, and else as variants."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from textattack import Attack, transformations
from textattack.constraints.semantics.sentence_encoders import UniversalSentenceEncoder
from textattack.goal_functions import UntargetedClassification
from textattack.models.wrappers import ModelWrapper
from textattack.shared import AttackedText, logger

from textattack_a2t.assets.models import load_use
from textattack_a2t.assets.presets import preset_asked, preset_used
from textattack_a2t.attacks import catalog
from textattack_a2t.bridge.fingerprints import parts_of
from textattack_a2t.engine.runtime.tokenizing import call_tokenizer
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.evaluation.variants import StandIns, with_stand_ins

BASELINE_BUDGET = 5000
_PROBE = "The film was good, and the cast was great."

Builder = Callable[[ModelWrapper], Attack]


class Built(NamedTuple):
    """An attack on one model."""

    attack: Attack
    replaced: dict[str, str]  # In a variant: each part that was replaced, and what stands in for it.


class WordSwapMaskedLM(transformations.WordSwapMaskedLM):
    """TextAttack's swap, padding only to its batch's longest text. It keeps the name, which stored files hash."""

    def _encode_text(self, texts: Any) -> Any:
        inputs = call_tokenizer(
            self._lm_tokenizer, texts, max_length=self.max_length, truncation=True, padding=True, return_tensors="pt"
        )
        return inputs.to(self._language_model.device)


class Baseline:
    """One of TextAttack's recipes. Once its own assets prove to be missing, every model meets its variant."""

    def __init__(self, name: str, options: Mapping[str, Any]) -> None:
        self._name = name
        self._options = options
        self._recipe = catalog.recipe_class(name, "--attacks")
        self._lacks_assets = False

    def build(self, wrapper: ModelWrapper) -> Built:
        """Build the recipe for a model, with every asset loaded."""
        if not self._lacks_assets and preset_used(None) == "paper":
            try:
                if "UniversalSentenceEncoder" in self._recipe.build.__globals__:
                    load_use()
                return Built(self._loaded(wrapper, {}), {})
            except A2TError as error:
                if preset_asked(None) == "paper":
                    raise
                logger.warning(f"{self._name} runs as a variant. {error}")
                self._lacks_assets = True
        stand_ins = StandIns()
        attack = self._loaded(wrapper, stand_ins.for_recipe(self._recipe))
        stand_ins.remove_placeholder(attack)
        return Built(attack, stand_ins.replaced)

    def _loaded(self, wrapper: ModelWrapper, stand_ins: Mapping[str, Any]) -> Attack:
        """Build the attack and try it on a text, since TextAttack's parts load their assets only at first use."""
        build = with_stand_ins(self._recipe.build, {"WordSwapMaskedLM": WordSwapMaskedLM, **stand_ins})
        try:
            attack = _untargeted(build(wrapper, **self._options))
            for part in parts_of(attack):
                if isinstance(part, UniversalSentenceEncoder):
                    part.model = load_use(part._tfhub_url if "large" in part._tfhub_url else None)
            text = AttackedText(_PROBE)
            attack.get_transformations(text, original_text=text, indices_to_modify=[3])
            attack.clear_cache()
        except A2TError:
            raise
        except Exception as error:  # TextAttack's downloads raise the base class.
            raise A2TError(
                f"Cannot set up {self._name}: {brief(error)}. Get its assets, try --assets portable, or leave it out."
            ) from error
        attack.goal_function.query_budget = min(attack.goal_function.query_budget, BASELINE_BUDGET)
        return attack


def as_built(build: Builder, wrapper: ModelWrapper) -> Built:
    """Build one of our recipes, or a user's attack, and leave it as it is."""
    return Built(_untargeted(build(wrapper)), {})


def _untargeted(attack: object) -> Attack:
    """Return the attack if it is one that an evaluation can run, and raise if not."""
    if not isinstance(attack, Attack) or not isinstance(attack.goal_function, UntargetedClassification):
        raise A2TError("Each of --attacks must be an untargeted attack on a classifier. Leave out those that are not.")
    return attack
