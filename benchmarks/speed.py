"""Ours against stock, and against stock with its padding mended: `python -m benchmarks.speed FILE`."""

from statistics import mean

from benchmarks.contender import Measured, measure, parser

_HEADER = "| Attack | Rows | Start-up, s | Time a row, s | Time ÷ ours | Succeeded | Queries a row | Peak memory, GB |"


def line(run: Measured, ours: Measured) -> str:
    attacked = sum(outcome != "skipped" for outcome in run.outcomes)
    cells = (
        run.contender,
        len(run.outcomes),
        f"{run.startup_seconds:.0f}",
        f"{run.seconds / len(run.outcomes):.2f}",
        f"{run.seconds / ours.seconds:.1f}",
        f"{run.outcomes.count('succeeded')} of {attacked}",
        f"{mean(run.queries):.1f}",
        f"{run.peak_bytes / 1e9:.1f}",
    )
    return f"| {' | '.join(map(str, cells))} |"


def disagreement(run: Measured, ours: Measured) -> str:
    pairs = [(a == "succeeded", b == "succeeded") for a, b in zip(ours.outcomes, run.outcomes, strict=True)]
    ahead, behind = pairs.count((True, False)), pairs.count((False, True))
    return f"Only ours succeeded on {ahead} rows, and only {run.contender} on {behind}."


def main() -> None:
    flags = parser("Time ours against TextAttack's own a2t, on the same model, rows and assets.")
    flags.add_argument("--rows", type=int, default=200, help="for stock with its padding mended")
    flags.add_argument("--stock-rows", type=int, default=40, help="for stock as it is")
    args = flags.parse_args()

    baselines = {"stock": args.stock_rows, "stock-padded": args.rows}
    # Stock's recipe has no choice of tagger, so ours uses the same.
    ours = {rows: measure("ours", rows, args, tagger="nltk") for rows in dict.fromkeys(baselines.values())}
    runs = [(measure(name, rows, args, tagger="nltk"), ours[rows]) for name, rows in baselines.items()]

    print(_HEADER, "|---" * (_HEADER.count("|") - 1) + "|", sep="\n")
    print(*dict.fromkeys(line(one, its_ours) for run, its_ours in runs for one in (its_ours, run)), sep="\n")
    print("", *(disagreement(*pair) for pair in runs), sep="\n")
    largest, best = ours[max(ours)], max(run.best_rate for pair in runs for run in pair)
    rate = largest.flops / largest.seconds
    print(f"Ours ran at {rate / 1e9:.0f} of {best / 1e9:.0f} GFLOP/s ({rate / best:.0%}), {largest.threads} threads.")


if __name__ == "__main__":
    main()
