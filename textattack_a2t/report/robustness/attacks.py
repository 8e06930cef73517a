"""The paper's tables, which have a row for each attack on each model, and what each attack is."""

from collections.abc import Callable

from textattack_a2t.engine.edits.harmless import FEW_WORDS
from textattack_a2t.report.cells import gap, number, relative, share
from textattack_a2t.report.document import BarChart, BarGroup, Block, Cell, Section, Table
from textattack_a2t.report.robustness.comparisons import Row, against
from textattack_a2t.report.robustness.names import capitalised, first_model, listed
from textattack_a2t.report.robustness.overview import bar
from textattack_a2t.report.summary import ADDED_WORDS, AttackComparison, AttackSummary, Summary, UnderAttack

_LONGEST_SWAP = 40  # Characters.
_SWAPS_SHOWN = 5
# What each kind of edit does, to follow "It makes".
_EDITS = {
    "synonym": "swaps from a table of synonyms",
    "masked-lm": "swaps that a masked language model proposes",
    "fluent": "swaps that fit their sentence",
    "typo": "typing errors",
    "leet": "digits for letters",
    "split": "split and joined words",
    "case": "mixed case",
    "any-letter": "one changed character in a word",
    "look-alike": "look-alike letters",
    "invisible": "invisible characters",
    "whole-text": "one disguise over the whole text",
    "pad": "harmless words or filler added",
    "pad-words": "harmless words added",
    "pad-overflow": "filler added",
}


def each_attack_section(summary: Summary) -> Section:
    """Give accuracy and success under each attack: the paper's Tables 4 and 5."""

    def cells(under: UnderAttack, gaps: AttackComparison) -> Row:
        return [
            share(under.accuracy),
            gap(gaps.accuracy),
            share(under.success),
            relative(gaps.relative_success),
            share(under.success_on_common_rows if len(summary.models) > 1 else None),
            gap(gaps.success_on_common_rows),
        ]

    accuracy = [capitalised(summary.measure), against(summary)]
    header = [*accuracy, "Attack success rate", "Relative change", "Success on common rows", against(summary)]
    note = "The attack success rate is how often an attack fools the model on a row that the model had right."
    added_words = first_model(summary).model.threats.get(ADDED_WORDS)
    mixed = [name for name in added_words.attacks if "pad" in summary.attacks[name].kinds] if added_words else []
    if mixed:
        note += (
            f" The figures of {listed(mixed)} count additions of any length. The threat “{ADDED_WORDS}” counts only "
            f"those of up to {FEW_WORDS} words, and longer ones count as overflow."
        )
    if len(summary.models) > 1:
        note += (
            " Common rows are those that every model gets right. A model has an advantage under an attack whose "
            "candidates it was trained on. The p-values are not corrected for the number of comparisons."
        )
    blocks: list[Block] = [_by_attack(summary, header, cells, note)]
    if summary.settings.quick:
        quick = (
            "This is the quick mode. Each attack met only the rows that withstood those above it, so its accuracy is "
            "the worst case so far, and its success is among those rows."
        )
        blocks.insert(0, quick)
    return Section("Each attack", blocks)


def cost_section(summary: Summary) -> Section:
    """Give what each attack spent: the paper's Table 2."""
    endings = {"out_of_budget": "Out of budget", "out_of_time": "Out of time", "not_attackable": "Not attackable"}

    def cells(under: UnderAttack, _: AttackComparison) -> Row:
        queries = number(under.queries, 1)
        if under.screens:
            queries = Cell(queries.value, f"+ {under.screens:.1f} screens")
        changed = under.share_of_words_changed
        words = [number(under.words_changed, 1), number(None if changed is None else 100 * changed, 0)]
        counts = [str(under.outcomes.get(ending) or "") for ending in endings]
        return [queries, *words, number(under.seconds_per_row, 2), *counts]

    header = ["Queries a row", "Words changed or added", "Per 100 original words", "Seconds a row", *endings.values()]
    note = "A query is one text that the model scores. Words are a mean over the texts that fooled the model."
    if any(under.screens for model in summary.models.values() for under in model.attacks.values()):
        note += " Screens are cheaper passes, which choose the edits that are worth a query."
    return Section("Cost of each attack", [_by_attack(summary, header, cells, note)])


def judge_section(summary: Summary) -> Section:
    """Give the share of examples that the judge flagged, under the name of what it can find."""
    settings = summary.settings
    title = "What the judge flagged"
    if not any(under.judge_score for model in summary.models.values() for under in model.attacks.values()):
        return Section(title, [])
    finds = settings.judge_finds or "a low score"
    note = (
        f"Each successful example is model-labelled by {settings.judge}, which constrained none of the attacks. It "
        f"flags only {finds}. An example that it does not flag may still have lost its meaning or its grammar, so read "
        "some: sample_to_judge.csv holds a blind sample for people."
    )
    table = _by_attack(
        summary,
        ["Mean score", f"Flagged for {finds}"],
        lambda under, _: [number(under.judge_score, 2), share(under.meaning_changed)],
        note,
    )
    return Section(title, [table])


def transfer_section(summary: Summary) -> Section:
    """Give every model's figures on the first model's examples: the paper's Table 6 and Figure 3."""
    first, first_summary = first_model(summary)
    is_alone = len(summary.models) == 1 and len(first_summary.runs) == 1

    def cells(under: UnderAttack, gaps: AttackComparison) -> Row:
        distance = [number(under.embedding_distance, 2), gap(gaps.embedding_distance, scale=1, digits=2)]
        if is_alone:  # It is wrong on all of its own examples.
            return ["", "", *distance]
        return [share(under.transfer_accuracy), gap(gaps.transfer_accuracy), *distance]

    header = [capitalised(summary.measure), against(summary), "Embedding distance", against(summary)]
    notes = []
    if not is_alone:
        notes.append(f"Every model is given the same texts: those that fooled {first}.")
    if len(first_summary.runs) > 1:
        notes.append("They were found against its first seed, which is left out here.")
    if any(under.embedding_distance for model in summary.models.values() for under in model.attacks.values()):
        notes.append(
            "The embedding distance is how far the edits move a text inside the model (the ℓ2 distance between the "
            "last [CLS] vectors). Lower is better, since the model then reads both texts alike. It has no fixed scale, "
            "so use it only to compare models of one architecture."
        )
    table = _by_attack(summary, header, cells, " ".join(notes))
    title = "Embedding distance" if is_alone else "Transfer between models"
    return Section(title, [table, *_distance_chart(summary)] if table.rows else [])


def swaps_section(summary: Summary) -> Section:
    """List each attack's commonest swaps."""

    def cells(under: UnderAttack, _: AttackComparison) -> Row:
        swaps = under.commonest_swaps[:_SWAPS_SHOWN]
        return [", ".join(f"{_short(old)} → {_short(new)} ({count})" for old, new, count in swaps if old)]

    table = _by_attack(summary, ["In successful examples"], cells)._replace(labels=3)
    return Section("Commonest swaps", [table] if table.rows else [])


def attacks_section(summary: Summary) -> Section:
    """Say what each attack does, and what it is made of."""
    rows = [
        [
            _attack_name(name, attack),
            capitalised(", ".join(_EDITS.get(kind, "edits of its own") for kind in attack.kinds)),
            "scores only" if attack.black_box else "scores and gradients",
            str(attack.query_budget or "no limit"),
            _assets(attack),
        ]
        for name, attack in summary.attacks.items()
    ]
    note = ""
    if any(attack.replaced for attack in summary.attacks.values()):
        note = (
            "A variant is a published attack with other word lists or helper models in place of its own, so its "
            "figures are not the published ones."
        )
    header = ["Attack", "Edits", "What it reads from the model", "Most queries a row", "Word lists and helper models"]
    return Section("The attacks", [Table(header, rows, note, labels=5)])


def _by_attack(
    summary: Summary, header: list[str], cells: Callable[[UnderAttack, AttackComparison], Row], note: str = ""
) -> Table:
    """Return a table with a row for each attack on each model, but for the rows whose `cells` are all empty."""
    rows: list[Row] = []
    for attack, about in summary.attacks.items():
        for name, model in summary.models.items():
            under = model.attacks[attack]
            figures = cells(under, model.against_first.attacks[attack] if model.against_first else AttackComparison())
            if any(map(str, figures)):
                rows.append([_attack_name(attack, about), _model_name(name, under), *figures])
    return Table(["Attack", "Model", *header], rows, note, labels=2)


def _distance_chart(summary: Summary) -> list[BarChart]:
    """Return the chart of embedding distances, if there are several models' to compare."""
    distances = {
        attack: [model.attacks[attack].embedding_distance for model in summary.models.values()]
        for attack in summary.attacks
    }
    compared = {attack: found for attack, found in distances.items() if len(list(filter(None, found))) > 1}
    longest = max((one.high or one.value for found in compared.values() for one in found if one), default=0)
    if not longest:
        return []
    groups = [BarGroup(attack, [bar(one, longest=longest) for one in found]) for attack, found in compared.items()]
    return [BarChart("Embedding distance", list(summary.models), groups)]


def _attack_name(name: str, attack: AttackSummary) -> str:
    return f"{name} (variant)" if attack.replaced else name


def _model_name(name: str, under: UnderAttack) -> str:
    if under.trained_on:
        name += " (trained on it)"
    if under.saturated:
        name += " (saturated)"
    return name


def _assets(attack: AttackSummary) -> str:
    """Name the word lists and models that an attack uses, or in a variant those that stand in for its own."""
    if attack.replaced:
        return "; ".join(f"in place of {old}: {new}" for old, new in attack.replaced.items())
    return "; ".join(f"{part.replace('_', ' ')}: {asset}" for part, asset in attack.assets.items() if part != "edits")


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST_SWAP else text[:_LONGEST_SWAP] + "…"
