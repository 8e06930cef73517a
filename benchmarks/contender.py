"""One attack on some rows, in a process of its own so that start-up and peak memory are its alone."""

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


class Measured(NamedTuple):
    contender: str
    startup_seconds: float
    seconds: float
    rows: list[dict[str, Any]]  # Lines of an attack log.
    peak_bytes: int
    share_of_limit: float  # The time that its products need at the machine's best rate, over the time taken.
    gpu_utilisation: float | None
    gpu_peak_bytes: int | None

    @property
    def seconds_a_row(self) -> float:
        return self.seconds / len(self.rows)

    @property
    def attacked(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["outcome"] != "skipped"]

    @property
    def edits(self) -> dict[int, int]:
        """For each row that was fooled."""
        return {row["index"]: len(row["swaps"]) for row in self.rows if row["outcome"] == "succeeded"}


def parser(description: str, *, files: Any = None) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    flags.add_argument("data", nargs=files, help="labelled texts, as for --dataset-from-file")
    flags.add_argument("--model", default=VICTIM, help="the victim")
    flags.add_argument("--synonyms", default="wordnet", help="the table")
    flags.add_argument("--sentence-encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="the encoder")
    flags.add_argument("--masked-lm", default="google-bert/bert-base-uncased", help="for a2t-mlm")
    flags.add_argument("--query-budget", type=int, default=2000, help="for each row")
    flags.add_argument("--seed", type=int, default=0, help="chooses the rows")
    return flags


def print_table(header: list[str], rows: list[list[Any]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(*(f"| {' | '.join(map(str, cells))} |" for cells in lines), "", sep="\n", flush=True)


def sample_of(args: argparse.Namespace, wrapper: Any, count: int) -> Any:
    """A smaller sample is the start of a larger one."""
    from textattack.datasets import Dataset

    from textattack_a2t import load_dataset

    data = load_dataset(args.data, wrapper)
    order = random.Random(args.seed).sample(range(len(data)), len(data))[:count]
    return Dataset([(tuple(data[i][0].values()), data[i][1]) for i in order], data.input_columns)


def build(contender: str, wrapper: Any, args: argparse.Namespace, tagger: str) -> Any:
    """One of our recipes, or stock[-mlm|-deepwordbug][-padded]."""
    from benchmarks import stock
    from textattack_a2t.assets.synonyms import load_table
    from textattack_a2t.attacks import catalog

    masked_lm = args.masked_lm if "-mlm" in contender else None
    if contender == "a2t-evasion":
        return catalog.builder(contender, "--contenders")(wrapper)
    if contender in catalog.OURS:
        source = {"masked_lm": masked_lm} if masked_lm else {"synonyms": args.synonyms}
        shared = {"sentence_encoder": args.sentence_encoder, "pos_tagger": tagger, "query_budget": args.query_budget}
        return catalog.builder(contender, "--contenders")(wrapper, **source, **shared)
    if "-deepwordbug" in contender:
        attack = catalog.builder("deepwordbug", "--stock")(wrapper)
    else:
        table = {"": []} if masked_lm else load_table(args.synonyms)
        attack = stock.build_stock(wrapper, table, args.sentence_encoder, masked_lm)
    if contender.endswith("-padded"):
        stock.pad_to_the_batch(wrapper.tokenizer)
    return attack


def measure(contender: str, rows: int, args: argparse.Namespace, *, tagger: str, **changes: Any) -> Measured:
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


def _run(job: Any) -> Measured:
    import textattack
    import torch

    from benchmarks import arithmetic
    from textattack_a2t.bridge.loggers import line_of
    from textattack_a2t.models.classifiers import load_wrapper

    wrapper, device = load_wrapper(job.model, "--model"), textattack.shared.utils.device
    sample, attack = sample_of(job, wrapper, job.rows), build(job.contender, wrapper, job, job.tagger)
    if getattr(job, "most_words", None):
        attack.constraints.append(textattack.constraints.overlap.MaxWordsPerturbed(job.most_words))
    args = textattack.AttackArgs(num_examples=-1, query_budget=job.query_budget, disable_stdout=True, silent=True)

    if on_gpu := device.type == "cuda":  # Moving the weights and loading the first kernels are start-up.
        attack.cuda_()
        wrapper(["A text to warm up on."])
    started = time.time()
    with (
        arithmetic.counting() as count,
        _gpu_samples(torch.cuda.get_device_properties(device).uuid if on_gpu else None) as busy,
    ):
        results = textattack.Attacker(attack, sample, args).attack_dataset()
    seconds, peak = time.time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Measured(
        job.contender,
        startup_seconds=started - job.launched,
        seconds=seconds,
        rows=[line_of(index, result, job.query_budget) for index, result in enumerate(results)],
        peak_bytes=peak * (1 if sys.platform == "darwin" else 1024),
        share_of_limit=sum(n / arithmetic.best_rate(device, rough=rough) for rough, n in count.items()) / seconds,
        gpu_utilisation=mean(busy) if busy else None,
        gpu_peak_bytes=torch.cuda.max_memory_allocated() if on_gpu else None,
    )


@contextmanager
def _gpu_samples(uuid: Any) -> Iterator[list[float]]:
    """The share of each twentieth of a second in which that GPU ran a kernel."""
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
    Path(sys.argv[2]).write_text(json.dumps(_run(argparse.Namespace(**json.loads(sys.argv[1])))))
