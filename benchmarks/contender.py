"""One attack on some rows, in a process of its own so that start-up and peak memory are its alone."""

import argparse
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

VICTIM = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


class Measured(NamedTuple):
    contender: str
    startup_seconds: float
    seconds: float
    outcomes: list[str]
    queries: list[int]
    peak_bytes: int
    flops: int
    best_rate: float
    threads: int


def parser(description: str) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    flags.add_argument("data", help="a file of labelled texts, as for --dataset-from-file")
    flags.add_argument("--model", default=VICTIM, help="the victim")
    flags.add_argument("--recipe", choices=["a2t", "a2t-mlm"], default="a2t", help="the attack")
    flags.add_argument("--synonyms", default="wordnet", help="the table")
    flags.add_argument("--sentence-encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="the encoder")
    flags.add_argument("--masked-lm", default="google-bert/bert-base-uncased", help="for a2t-mlm")
    flags.add_argument("--query-budget", type=int, default=2000, help="for each row")
    flags.add_argument("--seed", type=int, default=0, help="chooses the rows")
    return flags


def measure(contender: str, rows: int, args: argparse.Namespace, *, tagger: str) -> Measured:
    """`contender` is ours, stock or stock-padded. A smaller sample is the start of a larger one."""
    print(f"{contender} on {rows} rows: ", end="", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "measured.json")
        job = {**vars(args), "contender": contender, "rows": rows, "tagger": tagger, "launched": time.time()}
        command = [sys.executable, "-m", __name__, json.dumps(job), str(output)]
        process = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if process.returncode:
            sys.exit(f"failed\n{process.stderr[-2000:]}")
        measured = Measured(*json.loads(output.read_text()))
    print(f"{measured.seconds:.0f} s", file=sys.stderr)
    return measured


def _run(job: Any) -> Measured:
    import textattack
    import torch
    import transformers

    import textattack_a2t as a2t
    from benchmarks import arithmetic, stock
    from textattack_a2t.assets.synonyms import load_table
    from textattack_a2t.components.results import outcome_of

    model = transformers.AutoModelForSequenceClassification.from_pretrained(job.model)
    tokenizer = transformers.AutoTokenizer.from_pretrained(job.model)
    wrapper = textattack.models.wrappers.HuggingFaceModelWrapper(model, tokenizer)
    data = a2t.load_dataset(job.data, wrapper)
    order = random.Random(job.seed).sample(range(len(data)), len(data))[: job.rows]
    sample = textattack.datasets.Dataset([(tuple(data[i][0].values()), data[i][1]) for i in order], data.input_columns)

    masked_lm = job.masked_lm if job.recipe == "a2t-mlm" else None
    shared = {"sentence_encoder": job.sentence_encoder, "pos_tagger": job.tagger}
    if job.contender != "ours":
        table = {"": []} if masked_lm else load_table(job.synonyms)
        attack = stock.build_stock(wrapper, table, job.sentence_encoder, masked_lm)
    elif masked_lm:
        attack = a2t.A2TMLM.build(wrapper, masked_lm=masked_lm, **shared)
    else:
        attack = a2t.A2T.build(wrapper, synonyms=job.synonyms, **shared)
    if job.contender == "stock-padded":
        stock.pad_to_the_batch(tokenizer)
    args = textattack.AttackArgs(num_examples=-1, query_budget=job.query_budget, disable_stdout=True, silent=True)

    started = time.time()
    with arithmetic.counting() as count:
        results = textattack.Attacker(attack, sample, args).attack_dataset()
    return Measured(
        job.contender,
        startup_seconds=started - job.launched,
        seconds=time.time() - started,
        outcomes=[outcome_of(result, job.query_budget) for result in results],
        queries=[result.num_queries for result in results],
        peak_bytes=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024),
        flops=count.flops,
        best_rate=arithmetic.best_rate(textattack.shared.utils.device),
        threads=torch.get_num_threads(),
    )


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(_run(argparse.Namespace(**json.loads(sys.argv[1])))))
