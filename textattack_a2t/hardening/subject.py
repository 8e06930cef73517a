"""Loading the model that is to be hardened, and its rows."""

from dataclasses import dataclass

from textattack.shared import utils

from textattack_a2t import migrate
from textattack_a2t.data.dataset import Texts
from textattack_a2t.data.rows import Rows, load_rows, load_texts, rows_of_texts
from textattack_a2t.data.split_names import TRAIN, VALIDATION
from textattack_a2t.data.splits import find_validation_rows, in_order_of
from textattack_a2t.engine.victims.transformer import TransformerVictim
from textattack_a2t.errors import A2TError
from textattack_a2t.hardening import labels, rows
from textattack_a2t.hardening.folder import NATURAL
from textattack_a2t.hardening.request import Request
from textattack_a2t.keys import is_url
from textattack_a2t.models.classifiers import lacks_head
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.model import Model
from textattack_a2t.models.task import Task
from textattack_a2t.models.wrapper import has_fresh_head, untrained
from textattack_a2t.training import models
from textattack_a2t.training.args import TrainingArgs
from textattack_a2t.training.state import StateFolder


@dataclass(frozen=True)
class Subject:
    """The model as it was given, and the rows.

    Attributes:
        trains: Whether the model will be trained. If not, it only gets a shield.
        is_bare: Whether it is an encoder with a new head, which must be fine-tuned first.
        evaded: The numbers of the harmful classes.
        files: The names of the files that the rows came from.
    """

    model: Model
    trains: bool
    is_bare: bool
    evaded: tuple[int, ...]
    parts: rows.Parts
    unlabelled: list[Texts]
    files: list[str]


def load(request: Request) -> Subject:
    """Read and check the rows, then load the model, match the labels to its classes, and divide the rows."""
    training = load_rows(request.data, request.data_options, split=TRAIN)
    evaluation = find_validation_rows(training, request.data, file=request.eval_data, file_splits=(*VALIDATION, "test"))
    unlabelled = _unlabelled(request, training)

    model, is_bare = _load_model(request, training)
    # A wrapper with code of its own has another kind of victim, and that code could not be saved with the weights.
    trains = model.can_train and isinstance(model.victim, TransformerVictim) and not request.settings.no_training
    if is_bare and not trains:
        raise untrained(model.name)

    guesser = model.victim if trains else None
    whole, evaded = labels.with_classes(training, model.classes, request.goal.evade, guesser)
    held_out = None
    if evaluation:
        held_out = in_order_of(whole, labels.with_classes(evaluation, model.classes, request.goal.evade, guesser)[0])
    harmful = () if _began_with_fewer_held_out(request) else evaded
    return Subject(
        model=model,
        trains=trains,
        is_bare=is_bare,
        evaded=evaded,
        parts=rows.divided(whole, held_out, fine_tuned=not is_bare, harmful=harmful),
        unlabelled=unlabelled.texts if unlabelled else [],
        files=[source.name for source in (training, evaluation, unlabelled) if source],
    )


def _load_model(request: Request, training: Rows) -> tuple[Model, bool]:
    """Return the model, and whether its head is new. A stored encoder gets a head for the classes of the rows."""
    request.model_options.require_service(is_url(request.model))
    with models.no_advice_to_train():
        model = load_model(
            request.model, request.model_options, Task.of(training), flag=request.model_flag, untrained_head=True
        )
    if not (model.location and lacks_head(model.wrapper)):
        return model, has_fresh_head(model.wrapper)
    classes = training.labelled(None).classes
    assert classes is not None
    utils.set_seed(request.settings.training.get("random_seed", TrainingArgs.random_seed))  # For the new head.
    wrapper = models.load_classifier(model.location, classes, None, request.model_flag)
    wrapper.model.to(utils.device)
    with_head = load_model(wrapper, request.model_options, untrained_head=True)
    with_head.name = model.name
    with_head.location = model.location
    return with_head, True


def _unlabelled(request: Request, training: Rows) -> Rows | None:
    """Return the texts with no labels, from a file or from a list."""
    source = request.unlabelled_data
    if source is None:
        return None
    if not isinstance(source, list | tuple):
        return load_texts(source, training.input_columns, request.data_options.encoding)
    texts = rows_of_texts(source)
    if len(texts.input_columns) != len(training.input_columns):
        raise A2TError("`unlabelled_data` must hold pairs if the training rows do, and single texts if not.")
    return texts


def _began_with_fewer_held_out(request: Request) -> bool:
    """Return whether the folder's run is being resumed, and has trained on harmful rows that would now be held out."""
    if request.settings.overwrite:
        return False
    headers = (StateFolder(folder).header() for folder in (request.folder, request.folder / NATURAL))
    return any(map(migrate.held_no_more_harmful_rows_out, headers))
