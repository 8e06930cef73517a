"""Run the paper's experiments: `python -m recipes SCALE`. What is done already is not done again."""

import argparse
import sys
from pathlib import Path

import tomllib

from recipes import stand_ins, tables
from recipes.experiments import Config, Experiments
from textattack_a2t.errors import A2TError, naming_flags

HERE = Path(__file__).parent


def parser(setup: Config, recipes: dict[str, Config]) -> argparse.ArgumentParser:
    """Return the parser of the command line."""
    flags = argparse.ArgumentParser(prog="python -m recipes", description=__doc__)
    flags.add_argument("scale", choices=setup["scales"])
    flags.add_argument(
        "--recipes",
        nargs="+",
        choices=recipes,
        default=list(recipes),
        help="The tables and figures to make. The default is all.",
    )
    flags.add_argument(
        "--data", type=Path, help="A folder with a folder of splits for each data set. The default is the hub."
    )
    flags.add_argument("--synonyms", help="A synonym table to use in place of the scale's.")
    flags.add_argument(
        "--output-dir",
        type=Path,
        default=Path("outputs/reproduce"),
        help="Where the results go, in a folder named after the scale.",
    )
    flags.add_argument(
        "--only",
        nargs="+",
        default=[],
        metavar="MODEL/DATA/DEFENCE",
        help="Do this part of the work, such as bert/mr, and write no tables. Several processes can so share a run.",
    )
    return flags


@naming_flags()
def main() -> None:
    """Train and evaluate what the chosen recipes ask for, and write their tables."""
    recipes = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(HERE.glob("*.toml"))}
    setup = recipes.pop("setup")
    flags = parser(setup, recipes)
    args = flags.parse_args()

    scale = setup["scales"][args.scale]
    folder = args.output_dir / args.scale
    if args.scale == "smoke":
        scale = {**scale, **stand_ins.made(folder / "stand-ins")}
        args.data = folder / "stand-ins" / "data"
    if args.synonyms:
        scale["assets"]["synonyms"] = args.synonyms
    experiments = Experiments(setup, scale, args.data, folder)
    scaled = {name: {**recipes[name], **scale.get("recipes", {}).get(name, {})} for name in args.recipes}
    for part in args.only:
        if not any(experiments.jobs(recipe, [part]) for recipe in scaled.values()):
            flags.error(f"these recipes have no {part} at this scale. Give --only a path such as bert/mr/natural.")
    jobs = {name: experiments.jobs(recipe, args.only) for name, recipe in scaled.items()}
    try:
        for its_jobs in jobs.values():  # Before hours of training.
            experiments.require_data(its_jobs)
        for name, recipe in scaled.items():
            reports = {job: experiments.evaluated(recipe, *job, defences) for job, defences in jobs[name].items()}
            if not args.only:
                tables.write(folder / name, recipes[name], reports, scale["models"])
    except A2TError as error:
        sys.exit(f"error: {error}")
    print("Run again without --only for the tables." if args.only else f"The tables and figures are in {folder}.")


if __name__ == "__main__":
    main()
