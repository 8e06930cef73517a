"""The stages of `harden` that train: fine-tuning a bare encoder, and hardening a classifier."""

import copy
from contextlib import suppress
from functools import partial
from pathlib import Path

from textattack import Attack
from textattack.models.wrappers import ModelWrapper

from textattack_a2t.attacks.prepare import prepare_attack
from textattack_a2t.attacks.recipes import A2T
from textattack_a2t.bridge.processes import Processes
from textattack_a2t.data.dataset import TableDataset
from textattack_a2t.engine.decision import Decision
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.hardening import rows, schedule, shielding, tokenizer
from textattack_a2t.hardening.editors import Mending, PiecesAndPadding
from textattack_a2t.hardening.folder import MODEL, NATURAL
from textattack_a2t.hardening.request import Request
from textattack_a2t.hardening.subject import Subject
from textattack_a2t.models.model import Model
from textattack_a2t.models.victims import parts_of
from textattack_a2t.models.wrapper import wrapped
from textattack_a2t.storage import read_journal
from textattack_a2t.training.args import TrainingArgs
from textattack_a2t.training.blending import Blend
from textattack_a2t.training.broad import KINDS
from textattack_a2t.training.checks import check_arguments
from textattack_a2t.training.folder import AlreadyFinished
from textattack_a2t.training.job import Stage
from textattack_a2t.training.models import check_length, ready_tokenizer
from textattack_a2t.training.objective import Editor
from textattack_a2t.training.rows import examples_of
from textattack_a2t.training.trainer import Trainer, train


def arguments(request: Request, subject: Subject, folder: Path, mode: str) -> TrainingArgs:
    """Return the settings of a stage that trains in this mode. It goes on with any run that is in `folder`."""
    width = parts_of(subject.model.wrapper).config.hidden_size
    settings = schedule.settings(width, len(subject.parts.training), request.settings.training)
    return TrainingArgs(
        **settings, output_dir=str(folder), adversarial_mode=mode, num_clean_epochs=0, save_last=False, resume=True
    )


def check(request: Request, subject: Subject) -> None:
    """Refuse a length, a setting or an asset that would stop the hardening."""
    parts = parts_of(subject.model.wrapper)
    check_length(parts.network, parts.tokenizer, request.settings.model_max_length)
    check_arguments(arguments(request, subject, request.folder, "broad"), attacking=True)
    _training_attack(request, subject.model.wrapper, subject.parts.training)


def expected_seconds(request: Request, subject: Subject) -> float:
    """Return about how long all the training will take, from the time of one step on this model."""
    args = arguments(request, subject, request.folder, "broad")
    parts = parts_of(subject.model.wrapper)
    texts = subject.parts.training.texts
    victim = TransformerVictim(parts.network, parts.tokenizer)
    row = schedule.seconds_to_train(victim, texts, args.per_device_train_batch_size)
    steps = (len(texts) + len(subject.unlabelled)) * schedule.HARDENING_COST
    if subject.is_bare:
        steps += len(texts)
    return row * steps * args.num_epochs / Processes.join().size


def _training_attack(request: Request, wrapper: ModelWrapper, dataset: TableDataset) -> Attack:
    """Return the attack whose edits are trained on.

    Its synonyms are the embedded table's unless the user gave others, which leaves the paper's vectors unseen.
    """
    options = request.attack_options
    build = partial(A2T.build, assets="portable", edits=options.edits or KINDS)
    return prepare_attack(build, wrapper, options, dataset=dataset, warn_unused=False).attack


def fine_tune(request: Request, subject: Subject) -> Path:
    """Train a bare encoder and its new head on the clean rows, and return the folder of the classifier."""
    stage = Stage("Fine-tuning", identity={"the stage": NATURAL, "the encoder": subject.model.identity.digest[:12]})
    args = arguments(request, subject, request.folder / NATURAL, "paper")
    with suppress(AlreadyFinished):
        train(
            Trainer(_trainee(request, subject.model), train_dataset=subject.parts.training, training_args=args), stage
        )
    return request.folder / NATURAL / MODEL


def harden_weights(request: Request, subject: Subject, original: Model, decision: Decision) -> Path:
    """Fold a classifier's tokenizer, train it in the broad mode, and return the folder of the blended model.

    Args:
        original: The classifier. If it was loaded from a folder, it is trained in place, and must not be used again.
        decision: How it is served today.
    """
    parts = subject.parts
    evaded = subject.evaded
    dataset = rows.with_guesses(parts, subject.unlabelled, original.victim)
    stored_evaded = evaded[0] if len(evaded) == 1 else list(evaded) or None
    identity = {
        "the starting weights": original.identity.weights,
        "the starting config or tokenizer": original.identity.digest[:12],
        "--evade": stored_evaded,
        "--threshold": request.goal.threshold,
        "--false-positive-rate": request.goal.false_positive_rate,
    }
    wrapper = _trainee(request, original)
    classes = dataset.classes or original.classes
    record = {
        "folded": tokenizer.fold(wrapper, parts.training),
        "also_trained_on": ["pad-words"] if evaded else [],
        "evaded": stored_evaded,
        "evaded_labels": [classes.name_of(number) for number in evaded],
        "threshold": decision.threshold,
        "base_model": subject.model.location or wrapper.model.name_or_path or subject.model.name,
    }
    stage = Stage(
        "Hardening",
        decision=decision,
        calibration_rows=parts.calibrating,
        wrap_editor=partial(_behind_a_shield, dataset, decision),
        identity=identity,
        record=record,
    )
    attack = _training_attack(request, wrapper, dataset)
    args = arguments(request, subject, request.folder, "broad")
    with suppress(AlreadyFinished):
        train(Trainer(wrapper, "classification", attack, dataset, parts.tuning, args), stage)
    return request.folder / MODEL


def blend_of(folder: Path) -> Blend:
    """Return the blend on which the finished run in a folder ended."""
    *_, last_epoch = read_journal(folder / "metrics.jsonl")
    return Blend(last_epoch["hardened_share"], last_epoch.get("clean_cost"))


def _trainee(request: Request, model: Model) -> ModelWrapper:
    """Return the model in a wrapper that is ready to train. A user's own object is copied, and so left as it is."""
    parts = parts_of(model.wrapper)
    network = parts.network if model.location else copy.deepcopy(parts.network)
    if model.location:  # An adapter's merged model would otherwise go by the name of its base.
        network.name_or_path = model.location
    if model.classes.multi_label:  # The user may have said so with a flag, and the saved config must say it too.
        network.config.problem_type = "multi_label_classification"
    wrapper = wrapped(network, copy.deepcopy(parts.tokenizer))
    ready_tokenizer(wrapper, request.settings.model_max_length)
    return wrapper


def _behind_a_shield(
    dataset: TableDataset, decision: Decision, editor: Editor, victim: TransformerVictim, original: TransformerVictim
) -> Editor:
    """Add to the broad mode's edits the texts that a model meets behind its shield."""
    draft = shielding.draft(original, decision, dataset, Processes.join())
    editor = Mending(editor, draft.mend)
    if decision.evaded:
        editor = PiecesAndPadding(editor, victim, original, examples_of(dataset), decision.evaded)
    return editor
