"""`harden`, stage by stage: check, fine-tune, harden, shield and report."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from textattack.shared import logger

from textattack_a2t.assets.models import sharing
from textattack_a2t.attacks import thresholds
from textattack_a2t.bridge import fingerprints
from textattack_a2t.bridge.processes import Processes
from textattack_a2t.engine.decision import Decision
from textattack_a2t.escapes import visible
from textattack_a2t.evaluation.protocol import check_evaluation, evaluate
from textattack_a2t.hardening import card, folder, reporting, rows, schedule, shielding, subject, training
from textattack_a2t.hardening.reporting import HARDENED, ORIGINAL, SHIELDED
from textattack_a2t.hardening.request import Request
from textattack_a2t.hardening.subject import Subject
from textattack_a2t.models.classifiers import training_record
from textattack_a2t.models.loading import load_model
from textattack_a2t.models.model import Model
from textattack_a2t.models.victims import parts_of
from textattack_a2t.report.markdown import escaped
from textattack_a2t.report.output import Report
from textattack_a2t.report.robustness.card import card_lines
from textattack_a2t.report.summary import Summary
from textattack_a2t.shield.building import describe
from textattack_a2t.shield.standalone import Shield
from textattack_a2t.training import folder as run_folder
from textattack_a2t.training.broad import is_harmful
from textattack_a2t.training.card import FOLDING_NOTE

_ORIGINAL_WEIGHTS = (
    "No blend of the trained weights kept the clean cost within --max-clean-cost, so best_model has the original "
    "weights. Any gain comes from its tokenizer and the shield."
)


class Outcome(NamedTuple):
    """What `harden` has made."""

    report: Report
    serving: str  # Where it all is, and how to serve it.


def harden(
    model: Any, data: Any, *, output_dir: str | Path, eval_data: Any = None, unlabelled_data: Any = None, **options: Any
) -> Report:
    """Make a model harder to fool, give it a shield, and return the report on it before and after.

    The same call goes on with a run that was cut off. A model that is given as an object is left as it is.

    Args:
        model: Any model that `attack` takes, or a bare encoder. One that cannot be trained gets only the shield.
        data: The labelled rows, as anything that `load_dataset` reads.
        output_dir: Where `best_model`, `shield` and `report` go.
        eval_data: Labelled rows that the model has never seen. Without them, no clean cost can be measured.
        unlabelled_data: A file or a list of more texts, which are trained on under the model's own answers.
        options: The other flags of `textattack harden`, such as `evade`, `max_clean_cost` and `no_training`.
    """
    outcome = run(Request.of(model, data, output_dir, options, eval_data=eval_data, unlabelled_data=unlabelled_data))
    logger.info(outcome.serving)
    return outcome.report


def run(request: Request) -> Outcome:
    """Carry out a request. Whatever could stop it is checked before the long work starts."""
    processes = Processes.join()
    with request.attack_options.as_defaults(), sharing(), ExitStack() as held:
        given = subject.load(request)
        report_texts = _check(request, given, processes)
        _announce(request, given, report_texts)
        processes.on_main(lambda: held.enter_context(run_folder.claimed(request.folder, ".harden.lock")))
        processes.on_main(lambda: _prepare_folder(request, given))
        stages = _stage_names(given)

        original = given.model
        if given.is_bare:
            logger.info(next(stages))
            original = _load(request, training.fine_tune(request, given))
        decision = _decision(request, given, original)
        models: dict[str, Any] = {ORIGINAL: original}
        served = original
        warnings = []
        allowance = request.settings.max_clean_cost  # The shield may spend what the training leaves of it.
        if given.trains:
            logger.info(next(stages))
            saved = training.harden_weights(request, given, original, decision)
            served = _load(request, saved)
            models = {ORIGINAL: original.location or original, HARDENED: served}  # A stored one was trained in place.
            blend = processes.on_main(lambda: training.blend_of(request.folder))
            allowance = max(0.0, allowance - (blend.cost or 0))
            if not blend.share:
                warnings.append(_ORIGINAL_WEIGHTS)

        logger.info(next(stages))
        processes.on_main(lambda: _make_shield(request, given, served, decision, allowance))
        logger.info(next(stages))
        report = evaluate(reporting.evaluation(request, given, {**models, SHIELDED: served}, warnings))
        return Outcome(report, processes.on_main(lambda: _describe(request, given, served, report)))


def _check(request: Request, given: Subject, processes: Processes) -> float:
    """Refuse now whatever would stop a later stage. Return the most texts that the report asks of one model."""
    processes.on_main(lambda: _check_folder(request, given))
    if given.trains:
        training.check(request, given)
    thresholds.decide(given.model.victim, request.goal, given.evaded, [])
    return check_evaluation(reporting.evaluation(request, given, {ORIGINAL: given.model}))


def _check_folder(request: Request, given: Subject) -> None:
    sources = [given.model.location, request.model, *given.files, *vars(request.attack_options).values()]
    run_folder.check_inputs(folder.outputs(request.folder, trains=given.trains, fine_tunes=given.is_bare), sources)
    if request.settings.overwrite:
        return
    if given.trains:
        folder.check_for_training(request.folder, fine_tunes=given.is_bare)
    else:
        folder.check_for_shield(request.folder, _shield_identity(request, given))


def _prepare_folder(request: Request, given: Subject) -> None:
    """Under --overwrite, delete the whole of the earlier run before any of this one is written."""
    if request.settings.overwrite:
        run_folder.remove(folder.outputs(request.folder, trains=given.trains, fine_tunes=given.is_bare))
    if not given.trains:
        folder.mark_for_shield(request.folder, _shield_identity(request, given))


def _shield_identity(request: Request, given: Subject) -> dict[str, Any]:
    """Return all that decides the shield of a model which is not trained."""
    parts = given.parts
    return {
        "the model": given.model.identity.digest[:12],
        "the training data": fingerprints.of_dataset(parts.training)[:12],
        "the evaluation data": fingerprints.of_dataset(parts.calibrating)[:12],
        "--evade": list(given.evaded),
        "--threshold": request.goal.threshold,
        "--false-positive-rate": request.goal.false_positive_rate,
        "--max-clean-cost": request.settings.max_clean_cost,
    }


def _announce(request: Request, given: Subject, report_texts: float) -> None:
    """Before the long work, ask for better rows if they are needed, and say what the work will cost."""
    parts = given.parts
    if parts.test_was_learnt:
        logger.warning(rows.ASK_FOR_ROWS)
    if not given.trains and not request.settings.no_training:
        logger.info(visible(f"{given.model.name} is not a transformers classifier, so it gets only a shield."))
    shield_texts = shielding.most_questions(parts, Decision(given.model.victim.multi_label, None, given.evaded))
    if given.model.meter:  # Timing a service would send it texts before the user has heard of any.
        logger.info(f"Making the shield sends the service at most {shield_texts:,} texts. The report sends the rest.")
        given.model.announce_cost(shield_texts + len(parts.calibrating) + 2 * report_texts)
        return

    answer = schedule.seconds_to_answer(given.model.victim, parts.training.texts)
    attacked = sum(not given.evaded or is_harmful(label, given.evaded) for label in parts.test.labels)
    if request.settings.num_examples > 0:
        attacked = min(attacked, request.settings.num_examples)
    models = 3 if given.trains else 2
    times = {
        "the shield": answer * schedule.WORD_COST * shield_texts,
        "the report": answer * schedule.ATTACK_COST * attacked * len(reporting.attacks(request)) * models,
    }
    if given.trains:
        times = {"training": training.expected_seconds(request, given), **times}
    estimates = ", ".join(f"{schedule.spoken(seconds)} for {work}" for work, seconds in times.items())
    logger.info(f"From the start, expect about {estimates}. If it is stopped, the same command goes on from there.")


def _stage_names(given: Subject) -> Iterator[str]:
    """Yield the line that opens each stage."""
    names = ["making the shield", "attacking each model for the report"]
    if given.trains:
        names.insert(0, "hardening")
    if given.is_bare:
        names.insert(0, "fine-tuning the encoder, which has no classifier yet")
    return (f"Stage {number} of {len(names)}: {name}." for number, name in enumerate(names, 1))


def _load(request: Request, saved: Path) -> Model:
    return load_model(saved, request.model_options, flag="--output-dir")


def _decision(request: Request, given: Subject, original: Model) -> Decision:
    """Return how the original model is served: by its likeliest class, at a threshold, or at a false-positive rate."""
    harmless = []
    if request.goal.false_positive_rate is not None:
        harmless = [row.texts for row in given.parts.calibrating.rows if not is_harmful(row.label, given.evaded)]
    decided = thresholds.decide(original.victim, request.goal, given.evaded, harmless)
    for warning in decided.warnings:
        logger.warning(warning)
    return decided.decision


def _make_shield(request: Request, given: Subject, served: Model, decision: Decision, allowance: float) -> None:
    """Make the shield, unless the folder has this run's already.

    Nothing shows that a service or a function has changed, so its shield is kept only by a run that was cut off.
    """
    was_finished = bool(folder.report_files(request.folder))
    if folder.has_shield(request.folder) and (served.identity.lasting or not was_finished):
        return
    run_folder.remove(folder.report_files(request.folder))
    shielding.make(served.victim, decision, given.parts, allowance, request.folder / folder.SHIELD)


def _describe(request: Request, given: Subject, served: Model, report: Report) -> str:
    """Write the results into the card, and return the lines that say where they are and how to serve them."""
    home = request.folder
    about_shield = describe(Shield.load(home / folder.SHIELD))
    section = [
        "## The shield",
        "",
        escaped(" ".join(about_shield)),
        "",
        "## Before and after",
        "",
        *card_lines(Summary.from_json(report.summary)),
    ]
    card.write_section(home / (folder.MODEL if given.trains else folder.SHIELD) / "README.md", section)

    folded = given.trains and bool(training_record(home / folder.MODEL).get("folded"))
    config = parts_of(served.wrapper).config if given.trains else None
    code = card.serving_code(home, config, folded=folded, pairs=len(given.parts.training.input_columns) > 1)
    lines = [f"The report is {home / folder.REPORT / 'report.html'}."]
    if given.trains:
        lines.append(f"The model is {home / folder.MODEL}. {FOLDING_NOTE if folded else ''}".rstrip())
    lines.append(f"The shield is {home / folder.SHIELD}. {' '.join(about_shield)}")
    lines.append("To serve it, with `classify` taking a list of texts:\n")
    return visible("\n".join([*lines, *(f"    {line}" for line in code)]))
