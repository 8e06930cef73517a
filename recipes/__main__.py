"""Run the paper's experiments: `python -m recipes SCALE`. What is done already is not done again."""

import argparse
import sys
from pathlib import Path

import tomllib

from recipes import stand_ins, tables
from recipes.experiments import Experiments
from textattack_a2t import A2TError

HERE = Path(__file__).parent


def main() -> None:
    recipes = {path.stem: tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(HERE.glob("*.toml"))}
    setup = recipes.pop("setup")
    flags = argparse.ArgumentParser(prog="python -m recipes", description=__doc__)
    flags.add_argument("scale", choices=setup["scales"])
    flags.add_argument("--recipes", nargs="+", choices=recipes, default=list(recipes), help="Left out: all.")
    flags.add_argument(
        "--data", type=Path, help="A folder with a folder of splits for each data set. Left out: the hub."
    )
    flags.add_argument("--synonyms", help="A table in place of the scale's.")
    flags.add_argument(
        "--output-dir", type=Path, default=Path("outputs/reproduce"), help="Gets a folder for the scale."
    )
    args = flags.parse_args()

    scale, folder = setup["scales"][args.scale], args.output_dir / args.scale
    if args.scale == "smoke":
        scale, args.data = {**scale, **stand_ins.made(folder / "stand-ins")}, folder / "stand-ins" / "data"
    if args.synonyms:
        scale["assets"]["synonyms"] = args.synonyms
    experiments = Experiments(setup, scale, args.data, folder)
    try:
        for name in args.recipes:
            recipe = {**recipes[name], **scale.get("recipes", {}).get(name, {})}
            tables.write(folder / name, recipe, experiments.run(name, recipe), scale["models"])
    except A2TError as error:
        sys.exit(f"error: {error}")
    print(f"The tables and figures are in {folder}.")


if __name__ == "__main__":
    main()
