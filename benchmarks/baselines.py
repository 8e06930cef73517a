"""TextAttack's searches with its own victim and with ours: `python -m benchmarks.baselines FILE`."""

import random
import time

from benchmarks.contender import parser
from textattack_a2t import load_dataset
from textattack_a2t.assets.classifiers import load_wrapper
from textattack_a2t.assets.settings import command_line
from textattack_a2t.evaluation import attacks


def main() -> None:
    flags = parser("Time the baselines as TextAttack runs them and as `robustness` does, on the same assets.")
    flags.add_argument("--attacks", nargs="+", default=["pwws", "textfooler"], help="the recipes")
    flags.add_argument("--rows", type=int, default=20, help="how many")
    args = flags.parse_args()
    wrapper = load_wrapper(args.model, "--model")
    data = load_dataset(args.data, wrapper)
    rows = [data[index] for index in random.Random(args.seed).sample(range(len(data)), len(data))[: args.rows]]
    assets = {name: getattr(args, name) for name in ("synonyms", "sentence_encoder", "masked_lm")}

    print("| Attack | Rows | Seconds a row: stock, ours | Ratio | Same text and query count |\n|---|---|---|---|---|")
    for name, planned in attacks.plan(args.attacks, strict=False).items():
        seconds, found = [], []
        for stock in (True, False):
            with command_line({"assets": "portable", **assets}):
                attack, _ = planned.build(wrapper)
            if stock:
                del attack.goal_function._call_model_uncached
            started = time.perf_counter()
            results = [attack.attack(*row) for row in rows]
            seconds.append((time.perf_counter() - started) / len(rows))
            found.append([(result.perturbed_text(), result.num_queries) for result in results])
        same = sum(one == other for one, other in zip(*found, strict=True))
        print(
            f"| {name} | {len(rows)} | {seconds[0]:.2f}, {seconds[1]:.2f} | {seconds[0] / seconds[1]:.1f}× | {same} |"
        )


if __name__ == "__main__":
    main()
