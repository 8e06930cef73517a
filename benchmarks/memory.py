"""Peak memory as the number of rows grows: `python -m benchmarks.memory FILE`."""

from benchmarks.contender import measure, parser


def main() -> None:
    flags = parser("Measure the peak resident memory of our attack's whole process.")
    flags.add_argument("--rows", type=int, nargs="+", default=[50, 200], help="the sizes to compare")
    args = flags.parse_args()
    peaks = [measure("ours", rows, args, tagger="portable").peak_bytes for rows in args.rows]
    print("| Rows | Peak memory, GB | Against the first |\n|---|---|---|")
    for rows, peak in zip(args.rows, peaks, strict=True):
        print(f"| {rows} | {peak / 1e9:.2f} | {peak / peaks[0]:.2f}× |")


if __name__ == "__main__":
    main()
