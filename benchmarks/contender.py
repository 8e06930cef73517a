"""What the benchmarks share: their flags, their sample of rows, and one timed attack in a process of its own.

A contender is one of our recipes, or `stock[-mlm|-deepwordbug][-padded]`. Each runs in its own process, so that its
start-up and peak memory are its alone. That is why this module imports torch and TextAttack only inside functions.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

VICTIM = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CLOCKS = {"wall": time.perf_counter, "cpu": time.process_time}


class Measured(NamedTuple):
    """One contender's run."""

    contender: str
    startup_seconds: float
    seconds: float
    rows: list[dict[str, Any]]  # The lines of its attack log.
    peak_bytes: int
    fraction_of_limit: float  # The time that its matrix products need at the machine's best rate, over the time taken.
    gpu_utilisation: float | None
    gpu_peak_bytes: int | None

    @property
    def seconds_a_row(self) -> float:
        """The mean time for a row, skipped ones included."""
        return self.seconds / len(self.rows)

    @property
    def attacked(self) -> list[dict[str, Any]]:
        """The rows that the model got right, and that were therefore attacked."""
        return [row for row in self.rows if row["outcome"] != "skipped"]

    @property
    def edits(self) -> dict[int, int]:
        """The number of edits in each success, by its row."""
        return {row["index"]: len(row["swaps"]) for row in self.rows if row["outcome"] == "succeeded"}


def parser(description: str, *, files: Any = None) -> argparse.ArgumentParser:
    """Return a parser with the flags that choose the data, the model and the assets. `files` is the data's `nargs`."""
    flags = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    flags.add_argument("data", nargs=files, help="Labelled texts, as for --dataset-from-file.")
    flags.add_argument("--model", default=VICTIM, help="The classifier to attack.")
    flags.add_argument("--synonyms", default="wordnet", help="The synonym table.")
    flags.add_argument(
        "--sentence-encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="The model that checks similarity."
    )
    flags.add_argument("--masked-lm", default="google-bert/bert-base-uncased", help="The language model of a2t-mlm.")
    flags.add_argument("--query-budget", type=int, default=2000, help="The most queries for a row.")
    flags.add_argument("--seed", type=int, default=0, help="The seed that chooses the rows.")
    flags.add_argument(
        "--clock",
        choices=CLOCKS,
        default="wall",
        help="What to time. Use cpu, with OMP_NUM_THREADS=1, on a machine that other programs share.",
    )
    return flags


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    """Print a Markdown table."""
    for cells in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, cells))} |")
    print(flush=True)


def sample_of(args: argparse.Namespace, wrapper: Any, count: int) -> Any:
    """Return a data set of so many random rows. A smaller sample is the start of a larger one."""
    from textattack.datasets import Dataset

    from textattack_a2t import load_dataset

    data = load_dataset(args.data, wrapper)
    order = random.Random(args.seed).sample(range(len(data)), len(data))
    rows = [data[index] for index in order[:count]]
    return Dataset([(tuple(columns.values()), label) for columns, label in rows], data.input_columns)


def build(contender: str, wrapper: Any, args: argparse.Namespace, tagger: str) -> Any:
    """Return a contender's attack, on the assets that the flags name."""
    from benchmarks import stock
    from textattack_a2t.assets.synonyms import load_table
    from textattack_a2t.attacks import catalog

    masked_lm = args.masked_lm if "-mlm" in contender else None
    if contender == "a2t-evasion":
        return catalog.builder(contender, "--recipes")(wrapper)
    if contender in catalog.OURS:
        source = {"masked_lm": masked_lm} if masked_lm else {"synonyms": args.synonyms}
        shared = {"sentence_encoder": args.sentence_encoder, "pos_tagger": tagger, "query_budget": args.query_budget}
        return catalog.builder(contender, "--recipes")(wrapper, **source, **shared)
    if "-deepwordbug" in contender:
        attack = catalog.builder("deepwordbug", "--stock")(wrapper)
    else:
        table = {"": []} if masked_lm else load_table(args.synonyms)
        attack = stock.build_stock(wrapper, table, args.sentence_encoder, masked_lm)
    if tagger == "portable":
        stock.use_the_portable_tagger()
    if contender.endswith("-padded"):
        stock.pad_to_the_batch(wrapper.tokenizer)
    return attack


def measure(contender: str, rows: int, args: argparse.Namespace, *, tagger: str, **changes: Any) -> Measured:
    """Time a contender on so many rows in a new process. `changes` replace some of `args`."""
    print(f"{contender} on {rows} rows: ", end="", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "measured.json")
        job = {**vars(args), **changes, "contender": contender, "rows": rows, "tagger": tagger, "launched": time.time()}
        command = [sys.executable, "-m", __name__, json.dumps(job), str(output)]
        process = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if process.returncode:
            sys.exit(f"failed\n{process.stderr[-2000:]}")
        measured = Measured(*json.loads(output.read_text()))
    print(f"{measured.seconds:.1f} s, {len(measured.edits)} of {len(measured.attacked)}", file=sys.stderr)
    return measured


def measure_here(job: argparse.Namespace) -> Measured:
    """Time the job that `measure` describes, in this process and through TextAttack's `Attacker`."""
    import textattack
    import torch

    from benchmarks import arithmetic
    from textattack_a2t.bridge.results import record_of
    from textattack_a2t.models.loading import load_model

    wrapper = load_model(job.model, flag="--model").wrapper
    sample = sample_of(job, wrapper, job.rows)
    attack = build(job.contender, wrapper, job, job.tagger)
    if vars(job).get("most_words"):
        attack.constraints.append(textattack.constraints.overlap.MaxWordsPerturbed(job.most_words))
    args = textattack.AttackArgs(num_examples=-1, query_budget=job.query_budget, disable_stdout=True, silent=True)
    device = textattack.shared.utils.device
    gpu = torch.cuda.get_device_properties(device).uuid if device.type == "cuda" else None
    if gpu:  # Moving the weights and loading the first kernels are start-up.
        attack.cuda_()
        wrapper(["A text to warm up on."])

    clock = CLOCKS[job.clock]
    startup_seconds = time.process_time() if job.clock == "cpu" else time.time() - job.launched
    started = clock()
    with arithmetic.counting() as operations, _gpu_samples(gpu) as busy:
        results = textattack.Attacker(attack, sample, args).attack_dataset()
    seconds = clock() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    least_seconds = sum(
        count / arithmetic.best_rate(device, low_precision=low_precision, clock=clock)
        for low_precision, count in operations.items()
    )
    return Measured(
        job.contender,
        startup_seconds=startup_seconds,
        seconds=seconds,
        rows=[record_of(index, result, job.query_budget).to_json() for index, result in enumerate(results)],
        peak_bytes=peak if sys.platform == "darwin" else peak * 1024,
        fraction_of_limit=least_seconds / seconds,
        gpu_utilisation=mean(busy) if busy else None,
        gpu_peak_bytes=torch.cuda.max_memory_allocated() if gpu else None,
    )


@contextmanager
def _gpu_samples(uuid: object) -> Iterator[list[float]]:
    """Collect, for each twentieth of a second, the fraction of it in which a GPU ran a kernel, if there is one."""
    samples: list[float] = []
    if uuid is None:
        yield samples
        return
    query = [f"--id=GPU-{uuid}", "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits", "--loop-ms=50"]
    with subprocess.Popen(["nvidia-smi", *query], stdout=subprocess.PIPE, text=True) as watcher:
        try:
            yield samples
        finally:
            watcher.terminate()
        samples += [int(word) / 100 for word in watcher.communicate()[0].split() if word.isdigit()]


if __name__ == "__main__":
    job_as_json, output_path = sys.argv[1:]
    Path(output_path).write_text(json.dumps(measure_here(argparse.Namespace(**json.loads(job_as_json)))))
