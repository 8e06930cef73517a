"""Bars that the last model must clear, for CI."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from textattack_a2t import migrate
from textattack_a2t.comparison import rule
from textattack_a2t.comparison.statistics import Difference, Estimate, rows_to_narrow, unpaired_difference
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.evaluation import junit
from textattack_a2t.options.evaluation import GateOptions
from textattack_a2t.report.summary import FORMAT, AttackSummary, Data, GateCheck, ModelSummary, Settings, Summary

_SMALLEST_BAR = 0.01  # Rows are counted for this bar, where the user's is smaller.


class Gate:
    """The bars of one evaluation. Making it refuses whatever could not be judged at the end."""

    def __init__(self, options: GateOptions, models: int, report_folder: Path | None) -> None:
        if options.fail_on_drop is not None and not options.against and models < 2:
            raise A2TError("--fail-on-drop needs something to compare with. Give two --models, or --against.")
        self.options = options
        self._junit = Path(options.junit).expanduser() if options.junit else None
        self._earlier = _read_summary(Path(options.against).expanduser(), report_folder) if options.against else None

    @property
    def earlier_false_positive_rate(self) -> float | None:
        """The false-positive rate of the model of `--against`, at which this run's models are compared with it."""
        rate = _last(self._earlier)[1].false_positive_rate if self._earlier else None
        return rate.value if rate else None

    def start(self) -> None:
        """Mark the JUnit file as failed until the run has finished."""
        if self._junit:
            junit.start_junit(self._junit)

    def finish(self, summary: Summary) -> None:
        """Write the JUnit file, with a case for each bar and one for the verdict."""
        if self._junit:
            verdict = "\n".join([*summary.verdict, *summary.warnings])
            checks = [*summary.gate, GateCheck(name=junit.REPORT_CASE, passed=True, message=verdict)]
            junit.write_junit(self._junit, checks, summary.seconds or 0.0, verdict)

    def require_comparable(
        self, data: Data, attacks: Mapping[str, AttackSummary], evaded: str | None, settings: Settings
    ) -> list[str]:
        """Raise unless the report of `--against` has this run's rows, attacks and goal. Return any warnings."""
        earlier = self._earlier
        if earlier is None:
            return []
        revised = migrate.revised_attacks(earlier.to_json())
        before = _essentials(earlier.data, earlier.attacks, earlier.evaded, earlier.settings, revised)
        now = _essentials(data, attacks, evaded, settings, revised)
        if revised:  # The suites have gained attacks too.
            now["attacks"] = {name: parts for name, parts in now["attacks"].items() if name in before["attacks"]}
        made_by = f" It was made by: {earlier.command}" if earlier.command else ""
        for part in now:
            if now[part] != before[part]:
                raise A2TError(
                    f"{self.options.against} has other {part} than this run. Use the same, or make it again.{made_by}"
                )
        if not revised:
            return []
        return [
            f"{self.options.against} is from an earlier release, since which {', '.join(revised)} changed. "
            "A difference may come from that and not from the model, so make it again with this release."
        ]

    def checks(self, summary: Summary) -> list[GateCheck]:
        """Return each bar, and whether the last model clears it."""
        name, model = _last(summary)
        checks = []
        if self.options.fail_under is not None:
            checks.append(_reaches(name, model, summary.measure, self.options.fail_under))
        if self.options.fail_on_drop is not None:
            checks += self._drops(summary, self.options.fail_on_drop)
            checks.append(self._does_no_harm(summary))
        elif checks and model.ignores_text:
            checks.append(GateCheck(name="clean-rows", passed=False, message=f"{name} gives one answer to everything."))
        return checks

    def _baseline(self, summary: Summary) -> tuple[str, ModelSummary]:
        """Return the model that the last one is held to, with its name."""
        if self._earlier:
            return str(self.options.against), _last(self._earlier)[1]
        return next(iter(summary.models.items()))

    def _drops(self, summary: Summary, bar: float) -> list[GateCheck]:
        """Check the drop in the worst case, and again without overflow, which could hold both models at 0."""
        name, model = _last(summary)
        baseline_name, baseline = self._baseline(summary)
        paired = None if self._earlier else model.against_first
        if paired and paired.compared_attacks != list(summary.attacks):  # Its differences leave some attacks out.
            paired = None

        def check(title: str, figure: str, before: Estimate, after: Estimate, gap: Difference | None) -> GateCheck:
            change = rule.Change(before, after, gap or unpaired_difference(before, after))
            return _drop_check(title, f"{name}'s {figure}", baseline_name, change, bar)

        worst_case = f"worst-case {summary.measure}"
        gap = paired.worst_case_accuracy if paired else None
        checks = [check("fail-on-drop", worst_case, baseline.worst_case_accuracy, model.worst_case_accuracy, gap)]
        before, after = baseline.worst_case_without_overflow, model.worst_case_without_overflow
        if before and after:
            gap = paired.worst_case_without_overflow if paired else None
            checks.append(check("fail-on-drop-without-overflow", f"{worst_case} without overflow", before, after, gap))
        return checks

    def _does_no_harm(self, summary: Summary) -> GateCheck:
        """Check that the last model is not clearly worse on clean rows. A harm that may be chance is only told."""
        name, model = _last(summary)
        baseline_name, baseline = self._baseline(summary)
        if model.against_first and not self._earlier:
            harms = model.against_first.harms
        else:
            changes = _unpaired_changes(baseline, model, summary.evaded)
            harms = rule.find_harms(changes, summary.settings.max_clean_cost)
        sentences = [
            f"Against {baseline_name}, {name} {harm.message}{'' if harm.certain else ', which may be chance'}."
            for harm in harms
        ]
        message = " ".join(sentences) or (
            f"On clean rows, {name} is no worse than {baseline_name} by more than "
            f"{summary.settings.max_clean_cost:g} points."
        )
        return GateCheck(name="clean-rows", passed=not any(harm.certain for harm in harms), message=message)


def _last(summary: Summary) -> tuple[str, ModelSummary]:
    """Return a report's last model, with its name."""
    return list(summary.models.items())[-1]


def _reaches(name: str, model: ModelSummary, measure: str, bar: float) -> GateCheck:
    """Check a model's worst case against `--fail-under`, which is a share or a percentage."""
    share = bar / 100 if bar > 1 else bar
    worst = model.worst_case_accuracy.value
    passed = round(worst - share, 9) >= 0
    relation = "not under" if passed else "under"
    message = f"{name}'s worst-case {measure}, {worst:.1%}, is {relation} {share:.1%}."
    return GateCheck(name="fail-under", passed=passed, message=message)


def _drop_check(title: str, subject: str, baseline_name: str, change: rule.Change, bar: float) -> GateCheck:
    """Check one drop against a bar in points. The message says how far the sample can be trusted."""
    drop = round(100 * (change.before.value - change.after.value), 9)
    passed = drop <= 0 or drop < bar
    side = "below" if drop > 0 else "above"
    sentences = [
        f"{subject}, {change.after.value:.1%}, is {abs(drop):.1f} points {side} that of {baseline_name}, "
        f"{change.before.value:.1%}."
    ]
    gap = change.difference
    if gap.low is not None and gap.high is not None:
        sentences.append(f"The change's 95% interval is {100 * gap.low:+.1f} to {100 * gap.high:+.1f} points.")
    rows = change.after.rows
    size = max(bar / 100, _SMALLEST_BAR)
    advice = f"A bar of {100 * size:g} points needs about {max(rows + 1, rows_to_narrow(gap, rows, size)):,} rows"
    if not passed and not gap.significant:
        sentences.append(f"That drop may be chance. {advice}, and this run has {rows:,}.")
    elif passed and (gap.low is None or gap.low <= -size):
        sentences.append(f"A drop of {100 * size:g} points is not ruled out. {advice}, and this run has {rows:,}.")
    return GateCheck(name=title, passed=passed, message=" ".join(sentences))


def _unpaired_changes(before: ModelSummary, after: ModelSummary, evaded: str | None) -> rule.CleanChanges:
    """Compare two models' clean figures when only their summaries are at hand."""

    def change(old: Estimate, new: Estimate) -> rule.Change:
        return rule.Change(old, new, unpaired_difference(old, new))

    accuracy = change(before.clean_accuracy, after.clean_accuracy)
    if evaded is None:
        earlier = {one.name: one.clean_accuracy for one in before.classes}
        classes = {
            one.name: change(earlier[one.name], one.clean_accuracy) for one in after.classes if one.name in earlier
        }
        return rule.CleanChanges(accuracy, classes, one_answer=after.ignores_text)
    old_recall, old_rate = _as_served(before)
    new_recall, new_rate = _as_served(after)
    false_positives = change(old_rate, new_rate) if old_rate and new_rate else None
    classes = {evaded: change(old_recall, new_recall)}
    return rule.CleanChanges(
        accuracy,
        classes,
        false_positives,
        evading=True,
        one_answer=after.ignores_text,
        is_matched=after.own_threshold is not None,
    )


def _as_served(model: ModelSummary) -> tuple[Estimate, Estimate | None]:
    """Return a model's recall and false-positive rate at its own threshold."""
    if model.own_threshold:
        return model.own_threshold.recall, model.own_threshold.false_positive_rate
    return model.clean_accuracy, model.false_positive_rate


def _essentials(
    data: Data, attacks: Mapping[str, AttackSummary], evaded: str | None, settings: Settings, revised: list[str]
) -> dict[str, Any]:
    """Return what two reports must share for their figures to be compared. Of `revised`, the parts may differ."""
    return {
        "rows": [data.sha256, sorted(data.row_ids), settings.attack_columns],
        "attacks": {
            name: [
                attack.recipe,
                None if name in revised else attack.parts,
                attack.query_budget,
                attack.word_lists_sha256,
                None if name in revised else attack.models_sha256,
                settings.quick,
                settings.max_characters,
            ]
            for name, attack in attacks.items()
        },
        "goals": [evaded, settings.aim.false_positive_rate, settings.aim.threshold],
    }


def _read_summary(path: Path, report_folder: Path | None) -> Summary:
    """Read the summary of `--against`, given as the file or as its report's folder."""
    if path.is_dir():
        path = path / "summary.json"
    if report_folder and path.resolve() == (report_folder / "summary.json").resolve():
        raise A2TError(f"This run would replace {path}, and so lower its own bar. Give --against a copy.")
    try:
        values = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise A2TError(f"Cannot read {path}: {brief(error)}. Give --against a report's summary.json.") from error
    refusal = f"{path} is not from `textattack robustness`. Give --against such a report's summary.json."
    if not isinstance(values, dict) or values.get("format") != FORMAT or not values.get("models"):
        raise A2TError(refusal)
    try:
        return Summary.from_json(values)
    except ValueError as error:
        raise A2TError(refusal) from error
