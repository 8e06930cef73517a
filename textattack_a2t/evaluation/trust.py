"""Warnings for an evaluation whose figures would mislead."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from textattack_a2t.bridge.diagnostics import ENOUGH_ROWS, FEW_CANDIDATES, below_chance
from textattack_a2t.comparison.statistics import difference
from textattack_a2t.errors import spelled
from textattack_a2t.evaluation import candidates, confidence
from textattack_a2t.evaluation.attacks import BLACK_BOX
from textattack_a2t.evaluation.results import Measured, Result
from textattack_a2t.evaluation.sample import Sample
from textattack_a2t.evaluation.summarising import Seeds
from textattack_a2t.report.summary import AttackSummary, ModelSummary, Summary

_LITTLE_ENGLISH = 0.5
_MANY_CUT_SHORT = 0.1
_MANY_UNTOUCHED = 0.25
_MANY_FLAGGED = 0.25


def warnings_about(
    summary: Summary, models: Mapping[str, Seeds], sample: Sample, editable_texts: Sequence[str]
) -> list[str]:
    """Return every reason to doubt a summary's figures."""
    measured = [one for seeds in models.values() for one in seeds.measured]
    found = [warning for seeds in models.values() for one in seeds.results for warning in _about_run(one, len(sample))]
    found += _about_false_positives(summary) if sample.is_evading else _about_accuracy(summary, sample, measured[0])
    found += _about_scores(summary.attacks, measured)
    found += _about_candidates(summary.attacks, editable_texts)
    found += _about_limits(summary.attacks)
    for name, model in summary.models.items():
        found += _about_outcomes(name, model)
        if not summary.settings.quick:
            found += _about_gradients(name, summary.attacks, models[name])
    return list(dict.fromkeys(found))


def _about_run(result: Result, rows: int) -> Iterator[str]:
    """Yield what is wrong with one seed of a model."""
    measured = result.measured
    name = measured.run.name
    if result.ignores_text:
        yield f"{name} gives one answer to all {rows} rows, and no attack can move a model that ignores its text."
    yield from measured.clean.warnings
    if measured.rejected:
        yield f"{name} would not score {measured.rejected:,} edited texts. They do not count as fooling it."


def _about_false_positives(summary: Summary) -> Iterator[str]:
    """Yield warnings where recall may have been bought by flagging harmless rows."""
    for name, model in summary.models.items():
        rate = model.false_positive_rate
        change = model.against_first.false_positive_rate if model.against_first else None
        if not rate:
            yield "There are no harmless rows, so a model that flags more looks more robust. Add some to the data."
        elif rate.value > _MANY_FLAGGED or (change and change.significant and change.value > 0):
            yield (
                f"{name} flags {rate.value:.1%} of the harmless rows, and its recall depends on that. Set every "
                "model's threshold by one rate, as with --false-positive-rate 0.01."
            )


def _about_accuracy(summary: Summary, sample: Sample, first: Measured) -> Iterator[str]:
    """Yield warnings where a model does no better than guessing, or the rows could not show that."""
    counts = Counter(sample.labels(first.run))
    classes = first.run.classes
    if len(counts) == 1 and len(sample) >= ENOUGH_ROWS:
        yield f"All {len(sample)} rows hold one class, so a model that always gives it looks robust."
    chance = max(counts.values()) / len(sample) if len(counts) > 1 else 1 / (classes.size or 2)
    for name, model in summary.models.items():
        accuracy = model.clean_accuracy
        if accuracy.low is not None and accuracy.low > chance:
            continue
        advice = "Its robustness means little."
        right = round(accuracy.value * len(sample))
        if not classes.multi_label and below_chance(right, len(sample), classes.size or 2):
            advice = "Its labels may be in another order: see --label-names."
        yield f"{name}'s clean accuracy, {accuracy.value:.1%}, is not clearly above chance ({chance:.1%}). {advice}"


def _about_scores(attacks: Mapping[str, AttackSummary], measured: Sequence[Measured]) -> Iterator[str]:
    """Yield warnings where a model gives the searches less to go on than the others do."""
    for one in measured:
        name, clean = one.run.name, one.clean
        if not one.has_gradients and any(other.has_gradients for other in measured):
            yield (
                f"{name} gives no gradients, so our recipes ranked its words by deleting them. Only {BLACK_BOX} "
                "and the baselines treat all the models alike."
            )
        hindered = [attack for attack in attacks if confidence.hinders(clean, attacks[attack])]
        if clean.label_only >= confidence.FAIR_SHARE:
            yield (
                f"{name} returns only 0 and 1 on {clean.label_only:.0%} of the rows, so it gives only labels. That "
                "hides it from every search, so it gets no verdict against a model with scores. Make it return its "
                "scores."
            )
        elif hindered:
            yield (
                f"{name} saturates the scoring of {', '.join(hindered)}: on {clean.saturated:.0%} of its rows, "
                "1 − P(y) rounds to 0 or ties in float32. Its accuracy there is too high, and gives no verdict. "
                "Go by a2t, a2t-strong and RECIPE+gradient, which use log-odds."
            )


def _about_candidates(attacks: Mapping[str, AttackSummary], texts: Sequence[str]) -> Iterator[str]:
    """Yield warnings where an attack had little to try on these texts."""
    for_english = [name for name, attack in attacks.items() if attack.made_for_english]
    english = candidates.english_share(texts) if for_english else None
    if english is not None and english < _LITTLE_ENGLISH:
        yield (
            f"Only {english:.0%} of the rows' words are plain English, which the assets of {', '.join(for_english)} "
            "are for. Little could be tried, so failures do not show a robust model. For another language, give "
            "--synonyms or --masked-lm, with --sentence-encoder and --stop-words."
        )
    for name, attack in attacks.items():
        if attack.words_with_candidates is not None and attack.words_with_candidates < FEW_CANDIDATES:
            yield (
                f"Few words have candidates under {name} ({attack.words_with_candidates:.0%}), so its failure does not "
                "show a robust model. For another language or domain, pass its vectors or table with --synonyms."
            )
        elif attack.words_that_pass is not None and attack.words_that_pass < FEW_CANDIDATES:
            yield (
                f"Little could be tried under {name}: {attack.words_that_pass:.0%} of a sample of words have a "
                "candidate that passes its constraints, so its failure does not show a robust model. Loosen them, or "
                "give assets that suit the text."
            )


def _about_limits(attacks: Mapping[str, AttackSummary]) -> Iterator[str]:
    """Yield a warning for each limit that was given and that some baseline ignores."""
    for limit in dict.fromkeys(limit for attack in attacks.values() for limit in attack.unheeded):
        names = ", ".join(name for name, attack in attacks.items() if limit in attack.unheeded)
        yield (
            f"{spelled(limit)} does not apply to {names}: a baseline keeps its own limits, and counts in the worst "
            "case."
        )


def _about_outcomes(name: str, model: ModelSummary) -> Iterator[str]:
    """Yield warnings where many rows count as withstood though the attack did not get through them."""
    for attack, under in model.attacks.items():
        cut_short = under.outcomes.get("out_of_budget", 0) + under.outcomes.get("out_of_time", 0)
        if cut_short > _MANY_CUT_SHORT * under.rows_attacked:
            yield (
                f"{attack} ran out of queries or time on {cut_short} of {under.rows_attacked} rows of {name}, "
                "which count as withstood. Raise --query-budget or --time-limit."
            )
        untouched = under.outcomes.get("not_attackable", 0)
        if untouched > _MANY_UNTOUCHED * under.rows_attacked:
            yield (
                f"{attack} could edit no word in {untouched} of {under.rows_attacked} rows of {name}, "
                "which count as withstood."
            )


def _about_gradients(model: str, attacks: Mapping[str, AttackSummary], seeds: Seeds) -> Iterator[str]:
    """Yield a warning if attacks without gradients beat those with them, which may mean that they are masked."""
    loose = {name: attack for name, attack in attacks.items() if not attack.assets.get("strict")}
    with_gradients = [name for name, attack in loose.items() if not attack.black_box]

    def beats(name: str, other: str) -> bool:
        gap = difference(seeds.fooled(other), seeds.fooled(name))
        return bool(gap and gap.significant and gap.value > 0)

    def twins(name: str) -> list[str]:
        """Return the gradient attacks that have just the same constraints as a black-box one."""
        limits = (loose[name].limits_sha256, loose[name].word_lists_sha256)
        return [one for one in with_gradients if (loose[one].limits_sha256, loose[one].word_lists_sha256) == limits]

    ours = [name for name, attack in loose.items() if attack.recipe == BLACK_BOX]
    for name in ours:
        if any(beats(name, twin) for twin in twins(name)):
            yield (
                f"On {model}, the black-box {name} beats the gradient attack under the same constraints. "
                "The model's gradients are masked, so do not quote the gradient attacks."
            )
            return
    black_box = [name for name, attack in loose.items() if attack.black_box]
    winners = [name for name in black_box if with_gradients and all(beats(name, one) for one in with_gradients)]
    if winners:
        cause = f"The cause is looser constraints or masked gradients, and --attacks {BLACK_BOX} tells which."
        if any(twins(name) for name in ours):
            cause = f"{BLACK_BOX} does not, which points to their looser constraints and not to masked gradients."
        yield (
            f"On {model}, black-box attacks ({', '.join(winners)}) beat every gradient attack, so quote the worst "
            f"case. {cause}"
        )
