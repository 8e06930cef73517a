"""Our recipes against stock, on a CPU or a GPU: `python -m benchmarks.speed FILE...`."""

from pathlib import Path
from statistics import mean
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter
from scipy.stats import binomtest

from benchmarks.contender import Measured, measure, parser, print_table

HEADER = [
    *("Data", "Rows", "Attack", "Seconds a row", "Stock's ÷ this", "Successes", "Queries", "Screens", "Edits"),
    *("Peak GB", "Share of the limit"),
]


def cells(run: Measured, stocks: list[Measured]) -> list[Any]:
    """A ratio is given only between runs on the same rows."""
    return [
        len(run.rows),
        run.contender,
        f"{run.seconds_a_row:.3g}",
        ", ".join(f"{stock.seconds / run.seconds:.1f}×" for stock in stocks if len(stock.rows) == len(run.rows)),
        f"{len(run.edits)} of {len(run.attacked)}",
        *(f"{mean([row[key] for row in run.attacked] or [0]):.1f}" for key in ("queries", "screens")),
        f"{mean(run.edits.values()):.2f}" if run.edits else "",
        f"{run.peak_bytes / 1e9:.1f}" + (f", GPU {run.gpu_peak_bytes / 1e9:.1f}" if run.gpu_peak_bytes else ""),
        f"{run.share_of_limit:.0%}" + ("" if run.gpu_utilisation is None else f", GPU busy {run.gpu_utilisation:.0%}"),
    ]


def disagreement(run: Measured, base: Measured) -> str:
    both = run.edits.keys() & base.edits.keys()
    edits = " and ".join(str(sum(one.edits[row] for row in both)) for one in (run, base))
    return (
        f"Of {len(run.rows)} rows, only {run.contender} succeeded on {len(run.edits) - len(both)}, and only "
        f"{base.contender} on {len(base.edits) - len(both)}. On the {len(both)} of both, they made {edits} edits."
    )


def plot(runs: dict[str, list[Measured]], path: str) -> None:
    """Each attack on its largest sample, with a 95% interval."""
    figure = Figure(figsize=(4.6 * len(runs), 4.2), layout="constrained")
    for axes, (name, its_runs) in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs.items(), strict=True):
        for run in {run.contender: run for run in sorted(its_runs, key=lambda run: len(run.rows))}.values():
            found = binomtest(len(run.edits), max(1, len(run.attacked)))
            share, (low, high) = found.statistic, found.proportion_ci(method="wilson")
            errors = [[100 * max(0, share - low)], [100 * max(0, high - share)]]
            axes.errorbar(run.seconds_a_row, 100 * share, errors, fmt="o", label=f"{run.contender} ({len(run.rows)})")
        axes.set(title=name, xscale="log", xlabel="Seconds a row", ylabel="Success, %", ylim=(0, 102))
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), major_formatter="{x:g}", minor_formatter=NullFormatter())
        axes.legend(title="Attack (rows)", loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=2, frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    flags = parser("Time our recipes against TextAttack's own a2t, on the same model, rows and assets.", files="+")
    flags.add_argument("--rows", type=int, nargs="+", default=[200], help="for each file, or one for all")
    flags.add_argument("--stock-rows", type=int, nargs="+", default=[20], help="the first of those, for stock")
    flags.add_argument("--stock", nargs="+", default=["stock"], help="stock[-mlm|-deepwordbug][-padded]")
    flags.add_argument("--most-words", type=int, help="hold every attack to this many words")
    flags.add_argument("--only-stock-rows", nargs="+", default=[], help="more of ours, on the smaller sample alone")
    flags.add_argument("--recipes", nargs="+", default=["a2t", "a2t-turbo", "a2t-strong"], help="ours")
    flags.add_argument("--plot", help="an image file for success against time")
    args = flags.parse_args()

    runs: dict[str, list[Measured]] = {}
    table, notes = [], []
    for number, data in enumerate(args.data):
        name = f"{Path(data).parent.name}/{Path(data).name.partition('.')[0]}"
        few, many = (sizes[min(number, len(sizes) - 1)] for sizes in (args.stock_rows, args.rows))
        # Stock's recipe has no choice of tagger, so ours use the same.
        stocks = [measure(stock, few, args, tagger="nltk", data=data) for stock in args.stock]
        runs[name] = [*stocks]
        for rows in dict.fromkeys((few, many)):
            recipes = [*args.recipes, *args.only_stock_rows * (rows == few)]
            first, *others = [measure(recipe, rows, args, tagger="nltk", data=data) for recipe in recipes]
            runs[name] += [first, *others]
            notes += [f"{name}: {disagreement(run, first)}" for run in [*stocks * (rows == few), *others]]
        table += [[name, *cells(run, stocks)] for run in runs[name]]
    print_table(HEADER, table)
    starts = [run.startup_seconds for its_runs in runs.values() for run in its_runs]
    print(*notes, f"Start-up took {min(starts):.0f} to {max(starts):.0f} s, and is left out.", sep="\n")
    if args.plot:
        plot(runs, args.plot)


if __name__ == "__main__":
    main()
