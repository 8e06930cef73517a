"""Our recipes against stock TextAttack, on a CPU or a GPU: `python -m benchmarks.speed FILE...`."""

import argparse
from pathlib import Path
from statistics import mean

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from scipy.stats import binomtest

from benchmarks.contender import Measured, measure, parser, print_table

HEADER = [
    "Data",
    "Rows",
    "Attack",
    "Seconds a row",
    "Stock's ÷ this",
    "Successes",
    "Queries",
    "Screens",
    "Edits",
    "Peak GB",
    "Of the arithmetic limit",
]


def cells(run: Measured, stocks: list[Measured]) -> list[object]:
    """Return a run's line of the table. It has a ratio to each stock run on the same rows."""
    ratios = [f"{stock.seconds / run.seconds:.1f}×" for stock in stocks if len(stock.rows) == len(run.rows)]
    memory = f"{run.peak_bytes / 1e9:.1f}"
    if run.gpu_peak_bytes:
        memory += f", GPU {run.gpu_peak_bytes / 1e9:.1f}"
    load = f"{run.fraction_of_limit:.0%}"
    if run.gpu_utilisation is not None:
        load += f", GPU busy {run.gpu_utilisation:.0%}"
    return [
        len(run.rows),
        run.contender,
        f"{run.seconds_a_row:.3g}",
        ", ".join(ratios),
        f"{len(run.edits)} of {len(run.attacked)}",
        f"{mean([row['queries'] for row in run.attacked] or [0]):.1f}",
        f"{mean([row['screens'] for row in run.attacked] or [0]):.1f}",
        f"{mean(run.edits.values()):.2f}" if run.edits else "",
        memory,
        load,
    ]


def disagreement(run: Measured, base: Measured) -> str:
    """Say how two runs on the same rows differ in their successes and their edits."""
    both = run.edits.keys() & base.edits.keys()
    edits = " and ".join(str(sum(one.edits[row] for row in both)) for one in (run, base))
    return (
        f"Of {len(run.rows)} rows, only {run.contender} succeeded on {len(run.edits) - len(both)}, and only "
        f"{base.contender} on {len(base.edits) - len(both)}. On the {len(both)} of both, they made {edits} edits."
    )


def plot(runs: dict[str, list[Measured]], path: str) -> None:
    """Draw success against time for each data set. Each attack is shown on its largest sample, with a 95% interval."""
    figure = Figure(figsize=(4.6 * len(runs), 4.2), layout="constrained")
    for axes, (name, its_runs) in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs.items(), strict=True):
        largest = {run.contender: run for run in sorted(its_runs, key=lambda run: len(run.rows))}
        for run in largest.values():
            test = binomtest(len(run.edits), max(1, len(run.attacked)))
            rate = test.statistic
            low, high = test.proportion_ci(method="wilson")
            errors = [[100 * max(0, rate - low)], [100 * max(0, high - rate)]]
            axes.errorbar(run.seconds_a_row, 100 * rate, errors, fmt="o", label=f"{run.contender} ({len(run.rows)})")
        axes.set(title=name, xscale="log", xlabel="Seconds a row", ylabel="Success, %", ylim=(0, 102))
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_formatter=NullFormatter())
        axes.legend(title="Attack (rows)", loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False)
    figure.savefig(path, dpi=110)


def arguments() -> argparse.Namespace:
    """Parse the command line."""
    flags = parser("Time our recipes against TextAttack's own a2t, on the same model, rows and assets.", files="+")
    flags.add_argument("--rows", type=int, nargs="+", default=[200], help="Rows for ours: one number, or one a file.")
    flags.add_argument("--stock-rows", type=int, nargs="+", default=[20], help="How many of those rows stock gets.")
    flags.add_argument("--stock", nargs="+", default=["stock"], help="Baselines: stock[-mlm|-deepwordbug][-padded].")
    flags.add_argument("--recipes", nargs="+", default=["a2t", "a2t-turbo", "a2t-strong"], help="Our recipes.")
    flags.add_argument("--only-stock-rows", nargs="+", default=[], help="More recipes, run on stock's rows alone.")
    flags.add_argument(
        "--tagger", choices=["nltk", "portable"], default="nltk", help="For every attack. NLTK's is stock's."
    )
    flags.add_argument("--most-words", type=int, help="Hold every attack to this many changed words.")
    flags.add_argument("--plot", help="Draw success against time in this image file.")
    return flags.parse_args()


def main() -> None:
    """Run the benchmark and print its table."""
    args = arguments()
    runs: dict[str, list[Measured]] = {}
    table = []
    notes = []
    for number, data in enumerate(args.data):
        name = f"{Path(data).parent.name}/{Path(data).name.partition('.')[0]}"
        few = args.stock_rows[min(number, len(args.stock_rows) - 1)]
        many = args.rows[min(number, len(args.rows) - 1)]
        stocks = [measure(stock, few, args, tagger=args.tagger, data=data) for stock in args.stock]
        first, *others = [
            measure(recipe, few, args, tagger=args.tagger, data=data) for recipe in args.recipes + args.only_stock_rows
        ]
        runs[name] = [*stocks, first, *others]
        notes += [f"{name}: {disagreement(run, first)}" for run in stocks + others]
        if many != few:
            first, *others = [measure(recipe, many, args, tagger=args.tagger, data=data) for recipe in args.recipes]
            runs[name] += [first, *others]
            notes += [f"{name}: {disagreement(run, first)}" for run in others]
        table += [[name, *cells(run, stocks)] for run in runs[name]]
    print_table(HEADER, table)
    starts = [run.startup_seconds for its_runs in runs.values() for run in its_runs]
    print(*notes, f"Start-up took {min(starts):.0f} to {max(starts):.0f} s, and is left out.", sep="\n")
    if args.plot:
        plot(runs, args.plot)


if __name__ == "__main__":
    main()
