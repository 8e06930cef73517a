"""Real rows mixed with odd ones, through `train` and `attack`: `python -m benchmarks.endurance FILE...`.

It checks that no row is lost or changed outside its swaps, and shows how memory moves. The model is a two-layer one
that is trained here, with a real tokenizer and as its own sentence encoder, so that the time goes to many rows.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import psutil
import transformers

from textattack_a2t import load_dataset

ODD = (
    "",
    "  ",
    "10/10",
    ":)",
    "It is NOT. No.",
    "Don’t go, it isn’t well-made",
    "cafe\u0301 🎬 İstanbul is GREAT",
    "<<<<< fine >>>>> good<br />bad",
    "a <SPLIT> good [MASK] film [SEP] </s> <mask>",
    "Un film bellissimo, ma lungo.",
    "=1+1 | <script>good</script> \x1b[2J",
    "好看的电影",
    "good\x00bad\u2028film",
    "x" * 20_000,
    "a good film " * 90_000,
)
_SIZE = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}


def mixed(files: list[str], count: int, copies: int) -> list[dict[str, Any]]:
    """Return `count` rows from the files and `copies` of each odd text, shuffled. Only a pair has a context."""
    draw = random.Random(0)
    rows = []
    for data in map(load_dataset, files):
        for texts, label in (data[index] for index in draw.sample(range(len(data)), count // len(files))):
            *context, text = texts.values()
            rows.append({"context": "".join(context), "text": text, "label": label})
    rows += [{"context": "", "text": text, "label": number % 2} for text in ODD for number in range(copies)]
    return draw.sample(rows, len(rows))


def watched(*command: object) -> str:
    """Run one of our commands, and return the most resident memory in each quarter of its time."""
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(
            [sys.executable, "-m", "textattack_a2t", *map(str, command)], stdout=output, stderr=subprocess.STDOUT
        )
        sizes = []
        while process.poll() is None:
            sizes.append(process.memory_info().rss)
            time.sleep(0.1)
        if process.returncode:
            output.seek(0)
            sys.exit(output.read().decode(errors="replace")[-2000:])
    quarters = (sizes[len(sizes) * n // 4 : len(sizes) * (n + 1) // 4] for n in range(4))
    return ", ".join(f"{max(quarter) / 1e9:.2f}" for quarter in quarters) + " GB"


def checked(log: Path, rows: list[dict[str, Any]], model: Path | None = None) -> str:
    """Exit unless a log has every row, changed only by its swaps, and its successes fool `model`. Return a summary."""
    lines = [json.loads(line) for line in log.read_bytes().splitlines()[1:]]
    if sorted(line["index"] for line in lines) != list(range(len(rows))):
        sys.exit(f"{log.name} has {len(lines)} lines for {len(rows)} rows.")
    classify: Any = transformers.pipeline("text-classification", str(model)) if model else None
    for line in lines:
        context, text = (rows[line["index"]][column] for column in ("context", "text"))
        for swap in reversed(line["swaps"]):
            text = text[: swap["start"]] + swap["new"] + text[swap["end"] :]
        if line["perturbed"] != {"context": context, "text": text}:
            sys.exit(f"Row {line['index']} changed outside its swaps.")
        if classify and line["outcome"] == "succeeded":
            [answer] = classify([{"text": context, "text_pair": text}], truncation=True)
            if answer["label"] == f"LABEL_{line['label']}":
                sys.exit(f"Row {line['index']} does not fool the model under plain transformers.")
    return f"{len(lines)} of {len(rows)} rows, {dict(Counter(line['outcome'] for line in lines))}"


def main() -> None:
    """Train and attack on the mixed rows, check the logs, and print what was found."""
    flags = argparse.ArgumentParser(description="Run real and odd rows through training and an attack.")
    flags.add_argument("data", nargs="+", help="Files of labelled texts or pairs, which give equally many rows.")
    flags.add_argument("--rows", type=int, default=2000, help="How many real rows to use.")
    flags.add_argument(
        "--tokenizer",
        default="google-bert/bert-base-uncased",
        help="The model whose tokenizer and architecture are used.",
    )
    args = flags.parse_args()
    rows = mixed(args.data, args.rows, copies=2)
    with tempfile.TemporaryDirectory() as name:
        data, start, out, log = (Path(name, part) for part in ("rows.jsonl", "start", "out", "attack.jsonl"))
        data.write_text("".join(json.dumps(row) + "\n" for row in rows))
        transformers.set_seed(0)
        transformers.AutoModel.from_config(
            transformers.AutoConfig.from_pretrained(args.tokenizer, **_SIZE)
        ).save_pretrained(start)
        transformers.AutoTokenizer.from_pretrained(args.tokenizer, model_max_length=128).save_pretrained(start)
        common = ["--dataset-from-file", data, "--input-columns", "context", "text", "--assets", "portable"]
        common += ["--sentence-encoder", start]
        training = ["--epochs", 4, "--num-clean-epochs", 3, "--lr", 1e-3, "--gamma", 1, "--query-budget-train", 30]
        memory = watched("train", "--attack", "a2t", "--model", start, *common, *training, "--output-dir", out)
        print(f"train: {checked(out / 'attack-train-4.jsonl', rows)}; {memory}", flush=True)
        attacking = ["-n", -1, "--query-budget", 30, "--log-to-jsonl", log]
        memory = watched("attack", "--recipe", "a2t", "--model-from-huggingface", out, *common, *attacking)
        print(f"attack: {checked(log, rows, out / 'best_model')}; {memory}")


if __name__ == "__main__":
    main()
