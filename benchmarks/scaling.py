"""Time and memory at ten times the rows and ten times the text length: `python -m benchmarks.scaling FILE`."""

import json
import random
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.contender import Measured, measure, parser, print_table
from textattack_a2t import load_dataset

HEADER = ["Attack", "Job", "Seconds", "Time", "Words queried", "Peak GB"]


def work(run: Measured) -> int:
    """Return the words in all of a run's queries. A longer text has more words to try, and each try reads more."""
    return sum(row["queries"] * len(row["original"]["text"].split()) for row in run.rows)


def cells(run: Measured, base: Measured) -> list[Any]:
    """Return a run's cells of the table, with its time and work as multiples of the smallest job's."""
    ratios = (run.seconds / base.seconds, work(run) / work(base))
    return [f"{run.seconds:.1f}", *(f"{ratio:.1f}×" for ratio in ratios), f"{run.peak_bytes / 1e9:.2f}"]


def main() -> None:
    """Run the benchmark and print its table."""
    flags = parser("Measure how the time and the peak memory of a whole process grow with its job.")
    flags.add_argument("--rows", type=int, default=20, help="The rows in the smallest job.")
    flags.add_argument("--recipes", nargs="+", default=["a2t", "a2t-turbo"], help="Our recipes.")
    args = flags.parse_args()
    data = load_dataset(args.data)
    draw = random.Random(args.seed)
    table = []
    rows = [(" ".join(texts.values()), label) for texts, label in map(data.__getitem__, range(len(data)))]
    with tempfile.TemporaryDirectory() as folder:
        # Each job's number of rows, and how many texts of one label are joined into each.
        jobs = {"smallest": (args.rows, 1), "10× the rows": (10 * args.rows, 1), "10× the length": (args.rows, 10)}
        for name, (count, joined) in jobs.items():
            with Path(folder, f"{name}.jsonl").open("w") as file:
                for _, label in draw.choices(rows, k=count):
                    parts = draw.choices([text for text, other in rows if other == label], k=joined)
                    print(json.dumps({"text": " ".join(parts), "label": label}), file=file)
        for recipe in args.recipes:
            runs = {
                name: measure(recipe, count, args, tagger="portable", data=f"{folder}/{name}.jsonl")
                for name, (count, _) in jobs.items()
            }
            table += [[recipe, name, *cells(run, runs["smallest"])] for name, run in runs.items()]
    print_table(HEADER, table)


if __name__ == "__main__":
    main()
