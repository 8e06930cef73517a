"""What the robustness report says, section by section."""

from collections.abc import Callable, Iterator
from typing import Any

from textattack_a2t.data.table import DATA_FRAME, DATA_SET
from textattack_a2t.evaluation.edits import shown_edits
from textattack_a2t.evaluation.models import Run
from textattack_a2t.evaluation.threats import advice
from textattack_a2t.evaluation.verdict import measure_of
from textattack_a2t.report import plots
from textattack_a2t.report.document import Block, Document, Examples, Section, Table, record_section
from textattack_a2t.report.numbers import gap, number, share

_SHOWN = 6000  # Characters of a text. examples.jsonl has the rest.

Summary = dict[str, Any]


def document(summary: Summary, runs: list[Run]) -> Document:
    data, first = summary["data"], next(iter(summary["models"]))
    sections = [
        Section("Worst case", list(_worst_case(summary, first))),
        Section("Each threat", list(_each_threat(summary, first))),
        Section("Each attack", list(_each_attack(summary, first))),
        Section("Cost of each attack", [_cost(summary)]),
        Section("Do the examples keep their meaning?", list(_meaning(summary))),
        Section(f"On the examples that fooled {first}", list(_transfer(summary, first))),
        Section("Other domains", list(_domains(summary, first))),
        Section("Interpretability", list(_interpretability(summary, first))),
        Section("Commonest swaps", [_swaps(summary)]),
        Section("Examples", [_examples(summary, runs)]),
        Section("Attacks", [_attacks(summary)]),
        record_section(summary, _record(summary)),
    ]
    name = data["name"].lower() if data["name"] in (DATA_SET, DATA_FRAME) else data["name"]
    subtitle = f"{len(data['row_ids'])} of the {data['rows']} rows of {name}"
    subtitle += f", which has {data['unlabelled']} more with no label" * bool(data["unlabelled"])
    return Document("Robustness report", subtitle, summary["verdict"], summary["warnings"], sections, _glance(summary))


def _glance(summary: Summary) -> Table:
    """How exposed each model is, to what, and how the last compares with the first."""
    models = summary["models"]
    first, last = (list(models.values())[end] for end in (0, -1))
    lines: list[tuple[str, ...]] = [("No attack", "clean_accuracy")]
    for threat, under in first["threats"].items():
        seen = any(last["attacks"][attack]["trained_on"] for attack in under["attacks"])
        title = threat[0].upper() + threat[1:] + " (trained on)" * seen
        lines.append((title, "threats", threat, "worst_case_accuracy"))
    lines += [("All together", "worst_case_accuracy")] * (len(first["threats"]) > 1)
    rows = [
        [title, *(_with_gap(model, *path)[0] for model in models.values()), _with_gap(last, *path)[1]]
        for title, *path in lines
    ]
    change = "Change, in points" if len(models) < 3 else "Last against first, in points"
    return Table([f"{measure_of(summary).capitalize()} under", *models, change], rows)


def _worst_case(summary: Summary, first: str) -> Iterator[Block]:
    models, measure = summary["models"], measure_of(summary)
    measured = {
        name: [m["clean_accuracy"], *(under["accuracy"] for under in m["attacks"].values()), m["worst_case_accuracy"]]
        for name, m in models.items()
    }
    saturated = any(under["saturated"] for model in models.values() for under in model["attacks"].values())
    yield plots.bars(
        ["no attack", *summary["attacks"], "worst case"], measured, f"{measure.capitalize()}, %", scale=100
    )
    yield Table(
        ["Model", f"Clean {measure}", f"Against {first}", f"Worst-case {measure}", f"Against {first}"],
        [
            [name, *(cell for key in ("clean_accuracy", "worst_case_accuracy") for cell in _with_gap(model, key))]
            for name, model in models.items()
        ],
        "A row counts in the worst case if the model is right on it and no example fools it, whichever model it was "
        "found against. Brackets hold 95% intervals, ± is the standard deviation over seeds, and differences are in "
        "points." + " They leave out the attacks whose scoring either model saturates." * saturated,
    )
    if summary["evaded"] is not None:
        yield Table(
            ["Model", "Threshold", "False-positive rate", f"Against {first}"],
            [[name, _thresholds(model), *_with_gap(model, "false_positive_rate")] for name, model in models.items()],
            f"The rate is that of all the rows that are not {summary['evaded']}, with no attack.",
        )


def _thresholds(model: Summary) -> str:
    return ", ".join("likeliest class" if r["threshold"] is None else f"{r['threshold']:.6g}" for r in model["runs"])


def _each_threat(summary: Summary, first: str) -> Iterator[Block]:
    models = summary["models"]
    yield Table(
        ["Threat", "Model", f"Worst-case {measure_of(summary)}", f"Against {first}", "Edits needed"],
        [
            [
                threat,
                name,
                *_with_gap(model, "threats", threat, "worst_case_accuracy"),
                number(model["threats"][threat]["median_edits"], 1),
            ]
            for threat in models[first]["threats"]
            for name, model in models.items()
        ],
        "Edits needed are the median, over the rows that were fooled, of the fewest that did it."
        + " In the quick mode a threat met only the rows that others had left." * summary["settings"]["quick"],
        labels=2,
    )
    rows = [
        [
            threat,
            ", ".join(under["attacks"]),
            advice(threat, fooled=any(model["threats"][threat]["median_edits"] for model in models.values())),
        ]
        for threat, under in models[first]["threats"].items()
    ]
    yield Table(["Threat", "Attacks", "What to do"], rows, labels=3)


def _each_attack(summary: Summary, first: str) -> Iterator[Block]:
    def cells(under: Summary, gaps: Summary) -> list[str]:
        change = gaps.get("relative_success")
        return [
            share(under["accuracy"]),
            gap(gaps.get("accuracy")),
            share(under["success"]),
            share(change, signed=True),
            share(under["success_on_common_rows"]),
            gap(gaps.get("success_on_common_rows")),
        ]

    if summary["settings"]["quick"]:
        yield (
            "This is the quick mode. Each attack met only the rows that withstood those above it, so its accuracy is "
            "the worst case so far, and its success is among those rows."
        )
    header = [
        measure_of(summary).capitalize(),
        f"Against {first}",
        "Success",
        "Relative change",
        "Success on common rows",
        f"Against {first}",
    ]
    note = (
        "Success is among the rows that the model gets right, and common rows are those that every model gets right. "
        "A model has an advantage under an attack whose candidates it was trained on. The p-values are not "
        "corrected for the number of comparisons."
    )
    yield _by_attack(summary, header, cells, note)


def _cost(summary: Summary) -> Table:
    def cells(under: Summary, _: Summary) -> list[str]:
        words = under["words_changed"]
        return [
            number(under["queries"], 1) + (f" + {under['screens']:.1f} screens" if under["screens"] else ""),
            "" if words is None else f"{words:.1f} ({under['share_of_words_changed']:.0%})",
            number(under["seconds_per_row"], 2),
            *(str(under["outcomes"].get(key, 0)) for key in ("out_of_budget", "out_of_time", "not_attackable")),
        ]

    header = ["Queries a row", "Words changed", "Seconds a row", "Out of budget", "Out of time", "Not attackable"]
    return _by_attack(summary, header, cells, "Words changed are those of the successful examples.")


def _meaning(summary: Summary) -> Iterator[Block]:
    if judge := summary["settings"]["judge"]:
        yield _by_attack(
            summary,
            ["Mean score", "Meaning changed"],
            lambda under, _: [number(under["judge_score"], 2), share(under["meaning_changed"])],
            f"Each successful example is model-labelled by {judge}, which constrained none of the attacks. An example "
            "whose meaning changed may not be the model's fault. sample_to_judge.csv holds a blind sample for people.",
        )


def _transfer(summary: Summary, first: str) -> Iterator[Block]:
    def cells(under: Summary, gaps: Summary) -> list[str]:
        distance = number(under["embedding_distance"], 2)
        return [
            share(under["transfer_accuracy"]),
            gap(gaps.get("transfer_accuracy")),
            distance,
            gap(gaps.get("embedding_distance"), scale=1, digits=2),
        ]

    note = (
        f"Every model is given the same examples, found against {first}'s first run, which is left out if it has "
        "others. The distance is the ℓ2 distance "
        "between the [CLS] embeddings of a text and its example, and compares only models of one architecture."
    )
    yield _by_attack(
        summary,
        [measure_of(summary).capitalize(), f"Against {first}", "Embedding distance", f"Against {first}"],
        cells,
        note,
    )
    distances = {n: [a["embedding_distance"] for a in m["attacks"].values()] for n, m in summary["models"].items()}
    if any(map(any, distances.values())):
        yield plots.bars(list(summary["attacks"]), distances, "ℓ2 distance of [CLS] embeddings")


def _domains(summary: Summary, first: str) -> Iterator[Block]:
    rows = [
        [f"{domain} ({len(data['row_ids'])} rows)", name, *_with_gap(model, "other_domains", domain)]
        for domain, data in summary["other_domains"].items()
        for name, model in summary["models"].items()
    ]
    if rows:
        yield Table(["Data", "Model", measure_of(summary).capitalize(), f"Against {first}"], rows, labels=2)


def _interpretability(summary: Summary, first: str) -> Iterator[Block]:
    if explained := summary["models"][first]["aopc"]:
        yield Table(
            ["Model", "AOPC", f"Against {first}"],
            [[name, *_with_gap(model, "aopc")] for name, model in summary["models"].items()],
            "How far the predicted class's probability falls, on average, as the 10 words that LIME ranks highest are "
            f"removed one by one. Higher means more faithful explanations. From {explained['rows']} rows.",
        )


def _swaps(summary: Summary) -> Table:
    def cells(under: Summary, _: Summary) -> list[str]:
        return [
            ", ".join(
                f"{old} → {new:.60}{'…' * (len(new) > 60)} ({count})" for old, new, count in under["commonest_swaps"]
            )
        ]

    return _by_attack(summary, ["In successful examples"], cells)._replace(labels=3)


def _attacks(summary: Summary) -> Table:
    rows = [
        [
            _attack_name(name, attack),
            "black-box" if attack["black_box"] else "gradients",
            str(attack["query_budget"] or "none"),
            "; ".join(f"{old} → {new}" for old, new in attack["replaced"].items())
            or ", ".join(f"{part}={asset}" for part, asset in attack["assets"].items()),
        ]
        for name, attack in summary["attacks"].items()
    ]
    note = (
        "A variant keeps its recipe's search and goal on other assets, so its figures are not the published attack's."
    )
    return Table(["Attack", "Uses", "Query budget", "Assets, and what they replace"], rows, note, labels=4)


def _record(summary: Summary) -> list[list[str]]:
    data = summary["data"]
    rows = [["Data", f"{data['name']}, SHA-256 {data['sha256'][:16]}"]]
    rows.append(["Columns edited", ", ".join(summary["settings"]["attack_columns"])])
    for name, model in summary["models"].items():
        for run in model["runs"]:
            weights = f", SHA-256 {run['weights_sha256'][:16]}" if run["weights_sha256"] else ""
            rows.append([name, run["source"] + weights + ", with no gradients" * (not run["gradients"])])
    return rows


def _by_attack(summary: Summary, header: list[str], cells: Callable[[Any, Any], list[str]], note: str = "") -> Table:
    rows = [
        [
            _attack_name(attack, about),
            name
            + " (trained on it)" * model["attacks"][attack]["trained_on"]
            + " (saturated)" * model["attacks"][attack]["saturated"],
            *cells(
                model["attacks"][attack], model["against_first"]["attacks"][attack] if model["against_first"] else {}
            ),
        ]
        for attack, about in summary["attacks"].items()
        for name, model in summary["models"].items()
    ]
    return Table(["Attack", "Model", *header], rows, note, labels=2)


def _attack_name(name: str, about: Summary) -> str:
    return f"{name} (variant)" if about["replaced"] else name


def _with_gap(model: Summary, *path: str) -> list[str]:
    measure, change = model, model["against_first"]
    for key in path:
        measure, change = measure[key], change and change[key]
    return [share(measure), gap(change)]


def _examples(summary: Summary, runs: list[Run]) -> Examples:
    """Each original is stored once, and each example as its edits."""
    first = next(iter(runs[0].lines.values()))
    originals = [[(name, text[:_SHOWN]) for name, text in line["original"].items()] for line in first]
    items = []
    for run in runs:
        names = (summary["evaded"] is None and run.classes.names) or summary["data"]["label_names"]
        names = names or range(run.classes.size or 0)
        for attack, lines in run.lines.items():
            for place, line in enumerate(lines):
                if line["outcome"] != "not_run":
                    label, answer = (_named(line[key], names) for key in ("label", "perturbed_output"))
                    caption = f"row {line['index']} · label {label} · answer {answer} · {line['queries']} queries"
                    edits = [edit for edit in shown_edits(line) if edit[2] <= _SHOWN]
                    items.append([[run.model, attack, line["outcome"].replace("_", " ")], caption, place, edits])
    return Examples(["Model", "Attack", "Outcome"], {"Outcome": "succeeded"}, originals, items)


def _named(label: Any, names: Any) -> str:
    held = [label] if isinstance(label, int) else [number for number, holds in enumerate(label) if holds]
    return ", ".join(str(names[number]) for number in held) or "none"
