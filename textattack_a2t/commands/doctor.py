"""`textattack doctor`."""

import sys
from argparse import Namespace
from importlib import metadata
from importlib.util import find_spec
from typing import Any

import textattack

from textattack_a2t.assets import inventory
from textattack_a2t.assets.download import cache_dir
from textattack_a2t.commands import flags
from textattack_a2t.errors import A2TError

_EXTRAS = {"tensorflow-hub": ("tensorflow_hub", "USE"), "lora": ("peft", "LoRA and adapters")}
_FLAGS: flags.Table = {
    "fetch": {**flags.SWITCH, "help": "Download what is missing, so that later runs need no network."},
    "assets": {"choices": ["paper", "portable"], "help": "Only this preset's. Left out: both."},
}


class DoctorCommand:
    """Show the state of the A2T plugin and its assets, and fetch them for offline use."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        from textattack_a2t.report.output import device_name, versions  # Every command imports this module.

        recipe = textattack.attack_args.ATTACK_RECIPE_NAMES["a2t"]
        print(f"Plugin: active. `--recipe a2t` is {recipe}, in {sys.executable}.")
        print(f"Versions: {', '.join(f'{name} {version}' for name, version in versions().items())}")
        print(f"Device: {device_name()}\nCache: {cache_dir()}")
        for extra, (module, use) in _EXTRAS.items():
            state = metadata.version(module) if find_spec(module) else f"not installed: pip install '.[{extra}]'"
            print(f"Extra {extra}, for {use}: {state}")
        failed = []
        for asset in inventory.assets(args.assets):
            print(f"\n{asset.name} ({asset.purpose})", flush=True)
            if args.fetch and not asset.find():
                try:
                    asset.fetch()
                except A2TError as error:
                    failed.append(asset.name)
                    print(f"  {error}")
            place = asset.find()
            print(f"  at {place}" if place else f"  missing: `textattack doctor --fetch` gets it from {asset.origin}")
        if failed:
            raise A2TError(f"Could not fetch {', '.join(failed)}. `--assets portable` needs only the model hub.")

    @staticmethod
    def register_subcommand(main_parser: Any) -> None:
        flags.add_command(main_parser, "doctor", DoctorCommand(), _FLAGS)
