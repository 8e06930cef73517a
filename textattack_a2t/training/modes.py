"""The modes that run no search, from a trainer's attack, and what each needs of it."""

from typing import Any

from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.plans import compiled
from textattack_a2t.engine.edits import WordProposer
from textattack_a2t.engine.edits.respelling import Respelling
from textattack_a2t.engine.victims.transformer import is_transformer
from textattack_a2t.errors import A2TError
from textattack_a2t.training.broad import Broad
from textattack_a2t.training.consistency import Consistency
from textattack_a2t.training.online import Online


def mode_of(trainer: Any, args: Any) -> Consistency | None:
    """None for the paper's."""
    if args.adversarial_mode == "paper":
        return None
    wrapper, columns = trainer.model_wrapper, trainer.train_dataset.input_columns
    weights = {"alpha": args.alpha, "weight": args.consistency_weight}
    if args.adversarial_mode == "online":
        return Online(wrapper, trainer.attack, columns, **weights)
    plan = compiled(trainer.attack)
    parts = wrapper.model, wrapper.tokenizer, [source.proposer for source in plan.sources], plan.editable
    return Broad(*parts, columns=columns, cap=plan.cap, evaded=getattr(args, "evaded", None), **weights)


def check_mode(trainer: Any, args: Any) -> None:
    flag, wrapper = f"--adversarial-mode {args.adversarial_mode}", trainer.model_wrapper
    proposers = [source.proposer for source in compiled(trainer.attack).sources]
    if args.adversarial_mode == "online" and not (len(proposers) == 1 and isinstance(proposers[0], WordProposer)):
        raise A2TError(f"{flag} needs an attack with a table of synonyms. Use --attack a2t.")
    if not all(isinstance(proposer, WordProposer | Respelling) for proposer in proposers):
        raise A2TError(f"{flag} takes its edits from a table of synonyms and from misspellings. Use --attack a2t.")
    if assets_of(trainer.attack).get("strict"):
        raise A2TError(f"{flag} checks no text's meaning, so it has no strict form. Leave out one.")
    if trainer.task_type != "classification" or not is_transformer(wrapper.model, wrapper.tokenizer):
        raise A2TError(f"{flag} needs a transformers classifier. Use the paper's mode for this one.")
    if args.adversarial_mode == "broad" and (args.early_stopping_epochs or args.metric_for_best_model != "clean"):
        raise A2TError(f"{flag} keeps its last epoch. Leave out --early-stopping-epochs and --metric-for-best-model.")
