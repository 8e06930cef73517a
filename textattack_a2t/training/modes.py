"""Setting up the two modes that run no search, from a trainer's attack."""

from textattack import Attack

from textattack_a2t.bridge.fingerprints import assets_of
from textattack_a2t.bridge.plans import compiled
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.edits import WordProposer
from textattack_a2t.engine.edits.respelling import Respelling
from textattack_a2t.engine.victims.transformer import TransformerVictim, is_transformer
from textattack_a2t.errors import A2TError
from textattack_a2t.training import blending
from textattack_a2t.training.args import TrainingArgs
from textattack_a2t.training.broad import BroadEditor
from textattack_a2t.training.job import Job
from textattack_a2t.training.objective import Editor, Objective, Preset
from textattack_a2t.training.online import OnlineEditor
from textattack_a2t.training.rows import examples_of
from textattack_a2t.training.steps import FastSteps


def online_objective(job: Job) -> Objective:
    """Return the objective of a run in the online mode."""
    trainer = job.trainer
    victim = trainer.victim()
    editor = OnlineEditor(victim, compiled(trainer.attack), trainer.train_dataset.input_columns)
    labels = [label for _, label in examples_of(trainer.train_dataset)]
    return Objective(victim, editor, Preset.online(job.args.alpha, job.args.consistency_weight), labels)


def broad_objective(job: Job, anchor: blending.Weights) -> Objective:
    """Return the objective of a run in the broad mode, which began from the weights in `anchor`."""
    trainer = job.trainer
    victim = trainer.victim()
    original = blending.original_of(victim, anchor)
    evaded = _decision(job, victim).evaded or ()
    plan = compiled(trainer.attack)
    editor: Editor = BroadEditor(
        victim,
        [source.proposer for source in plan.sources],
        plan.editable,
        columns=trainer.train_dataset.input_columns,
        cap=plan.cap,
        evaded=evaded,
    )
    if job.stage and job.stage.wrap_editor:
        editor = job.stage.wrap_editor(editor, victim, original)
    labels = [label for _, label in examples_of(trainer.train_dataset)]
    preset = Preset.broad(job.args.alpha, job.args.consistency_weight)
    return Objective(victim, editor, preset, labels, original=original, evaded=evaded)


def blend(job: Job, anchor: blending.Weights) -> blending.Blend:
    """End a run in the broad mode on a blend with `anchor`.

    The share is chosen on the evaluation rows that are not training rows too. If most are, it is not tuned.
    """
    trainer = job.trainer
    victim = trainer.victim()
    training = examples_of(trainer.train_dataset)
    evaluation = examples_of(trainer.eval_dataset) if trainer.eval_dataset else []
    rows, unseen = blending.rows_for_budget(training, evaluation)
    if not unseen and job.stage and job.stage.calibration_rows:
        rows = blending.calibration_sample(examples_of(job.stage.calibration_rows))
    budget = blending.Budget(rows, unseen, _decision(job, victim), job.args.max_clean_cost)
    return blending.blend(victim, anchor, budget, blending.shares_for(budget))


def _decision(job: Job, victim: TransformerVictim) -> Decision:
    if job.stage and job.stage.decision:
        return job.stage.decision
    return Decision(victim.multi_label)


def check_mode(trainer: FastSteps, args: TrainingArgs) -> None:
    """Refuse a model, an attack or a setting that the online or broad mode cannot work with."""
    flag = f"--adversarial-mode {args.adversarial_mode}"
    wrapper = trainer.model_wrapper
    _check_attack(trainer.attack, args.adversarial_mode, flag)
    if trainer.task_type != "classification" or not is_transformer(wrapper.model, wrapper.tokenizer):
        raise A2TError(f"{flag} needs a transformers classifier. Use the paper's mode for this one.")
    if args.adversarial_mode == "broad" and (args.early_stopping_epochs or args.metric_for_best_model != "clean"):
        raise A2TError(f"{flag} keeps its last epoch. Leave out --early-stopping-epochs and --metric-for-best-model.")


def _check_attack(attack: Attack, mode: str, flag: str) -> None:
    proposers = [source.proposer for source in compiled(attack).sources]
    if mode == "online" and not (len(proposers) == 1 and isinstance(proposers[0], WordProposer)):
        raise A2TError(f"{flag} needs an attack with a table of synonyms. Use --attack a2t.")
    if not all(isinstance(proposer, WordProposer | Respelling) for proposer in proposers):
        raise A2TError(f"{flag} takes its edits from a table of synonyms and from misspellings. Use --attack a2t.")
    if assets_of(attack).get("strict"):
        raise A2TError(f"{flag} checks no text's meaning, so it has no strict form. Leave out one.")
