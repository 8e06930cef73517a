"""`textattack harden` beside natural training for as many steps: `python -m benchmarks.hardening TASK ...`."""

import argparse
import json
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from textattack.attack_recipes import DeepWordBugGao2018, Pruthi2019
from textattack.constraints.overlap import MaxWordsPerturbed

import textattack_a2t as a2t
from benchmarks.contender import print_table
from textattack_a2t.models.classifiers import load_wrapper
from textattack_a2t.models.victims import victim_of

BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
FALSE_POSITIVES = 0.05


class Task(NamedTuple):
    data: str
    rows: int | None  # To train on.
    clean_cost: float
    attacks: dict[str, int]  # And the test rows of each.
    harden: tuple[str, ...] = ()
    evade: int | None = None


TASKS = {
    "mr": Task(
        "mr", None, 1, {"unseen": -1, "black-box": 400, "fluent": 400, "deepwordbug": 200, "pruthi": 40, "Unicode": 200}
    ),
    "mr-3000": Task("mr", 3000, 2, {"unseen": -1}),
    "mr-3000-no-typo": Task("mr", 3000, 2, {"typo": 300}, ("--edits", "synonym", "leet", "split")),
    "snli": Task("snli", 6000, 2, {"unseen": -1}),
    "offensive": Task("offensive", 3000, 1, {"evasion": -1}, ("--evade", "1"), evade=1),
}


def deepwordbug(wrapper: Any) -> Any:
    attack = DeepWordBugGao2018.build(wrapper)
    attack.constraints.append(MaxWordsPerturbed(max_num_words=2))
    return attack


def attacks(table: str) -> dict[str, Any]:
    return {
        "unseen": f"a2t^synonyms={table!r}",
        "black-box": f"a2t-black-box^synonyms={table!r}",
        "fluent": "a2t-fluent",
        "deepwordbug": deepwordbug,
        "pruthi": partial(Pruthi2019.build, max_num_word_swaps=2),
        "typo": "a2t-evasion^edits='typo'",
        "Unicode": "a2t-evasion^edits=['look-alike','invisible']",
        "evasion": "a2t-evasion",
    }


def write_splits(task: Task, data: Path, folder: Path) -> None:
    """SNLI has no test split here, so its validation rows are parted."""
    splits = {
        file.name.partition(".")[0]: pd.read_json(file, lines=True, dtype=False).sample(frac=1, random_state=0)
        for file in (data / task.data).glob("*.jsonl.gz")
    }
    if "test" not in splits:
        splits["test"], splits["validation"] = splits["validation"][:1000], splits["validation"][1000:2200]
    splits["train"] = splits["train"][: task.rows]
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in splits.items():
        rows.to_json(folder / f"{name}.jsonl", orient="records", lines=True)


def train(task: Task, rows: Path, seed: int, hardened: str) -> None:
    """Two natural epochs, and from there two more of each kind."""
    folder = rows.parent / str(seed)
    common = ["--dataset-from-file", rows / "train.jsonl", "--eval-dataset-from-file", rows / "validation.jsonl"]
    common += ["--num-epochs", 2, "--learning-rate", 1e-4, "--random-seed", seed, "--assets", "portable", "--resume"]
    harden = ["harden", "--max-clean-cost", task.clean_cost, "--attacks", "a2t", "-n", 5, *task.harden]
    commands: dict[str, list[Any]] = {
        "start": ["train", "--model-name-or-path", BACKBONE],
        "natural": ["train", "--model-name-or-path", folder / "start"],
        hardened: [*harden, "--model-from-huggingface", folder / "start"],
    }
    for name, command in commands.items():
        if not (done := folder / f"{name}.done").exists():
            words = map(str, [*command, *common, "--output-dir", folder / name])
            subprocess.run([sys.executable, "-m", "textattack", *words], check=True)
            done.touch()


def seconds(run: Path) -> float:
    return sum(json.loads(line)["training_seconds"] for line in (run / "metrics.jsonl").read_text().splitlines())


def human_misspellings(model: Path, rows: Path, hatecheck: Path) -> list[str]:
    """Accuracy on the test rows, and recall on HateCheck's misspelt rows and on their originals."""
    victim, test = victim_of(load_wrapper(str(model), "--output-dir")), pd.read_json(rows / "test.jsonl", lines=True)

    def margins(texts: Any) -> np.ndarray:
        return np.diff(victim.logits_of([(text,) for text in texts], list(texts)))[:, 0]

    cases = pd.read_json(hatecheck, lines=True, dtype=False).set_index("id")
    misspelt, scores = cases[cases.kind.str.startswith("spell_")], margins(test.text)
    bar = np.quantile(scores[test.label == 0], 1 - FALSE_POSITIVES)
    shares = [(scores > 0) == test.label, *(margins(t) > bar for t in (cases.text[misspelt.variant_of], misspelt.text))]
    return [f"{share.mean():.1%}" for share in shares]


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("task", choices=TASKS)
    flags.add_argument("--data", type=Path, required=True, help="with a folder of .jsonl.gz splits for each set")
    flags.add_argument("--synonyms", required=True, help="a table that training does not use")
    flags.add_argument("--seeds", type=int, nargs="+", default=[1])
    flags.add_argument("--attacks", nargs="*", help="some of the task's")
    flags.add_argument("--output-dir", type=Path, default=Path("outputs/hardening"))
    args = flags.parse_args()
    task = TASKS[args.task]
    folder = args.output_dir / f"{task.data}-{task.rows or 'all'}"
    write_splits(task, args.data, rows := folder / "rows")
    for seed in args.seeds:
        train(task, rows, seed, args.task)
    runs = {name: [folder / str(seed) / name for seed in args.seeds] for name in ("start", "natural", args.task)}
    start, natural, hardened = (sum(map(seconds, seeds)) for seeds in runs.values())
    print(
        f"Training takes {(start + hardened) / (start + natural):.1f}× as long, {hardened / natural:.1f}× in its half."
    )
    models = {"natural": list(map(str, runs["natural"])), "hardened": list(map(str, runs[args.task]))}
    aim = {"evade": str(task.evade), "false_positive_rate": FALSE_POSITIVES} if task.evade else {}
    for name in task.attacks if args.attacks is None else args.attacks:
        report = a2t.robustness(
            models,
            str(rows / "test.jsonl"),
            attacks={name: attacks(args.synonyms)[name]},
            num_examples=task.attacks[name],
            output_dir=folder / f"report-{args.task}-{name}",
            judge="none",
            aopc_rows=0,
            assets="portable",
            **aim,
        )
        print(report.to_markdown(), flush=True)
    if task.evade:
        hatecheck = args.data / "hatecheck/test.jsonl.gz"
        table = [[run, *human_misspellings(run, rows, hatecheck)] for run in (*runs["natural"], *runs[args.task])]
        print_table(["Model", "Accuracy", "Recall on HateCheck's originals", "On their misspellings"], table)


if __name__ == "__main__":
    main()
