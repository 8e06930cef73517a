"""`textattack doctor`."""

import sys
from argparse import Namespace
from importlib import metadata
from typing import Any

import textattack

from textattack_a2t.assets import inventory
from textattack_a2t.assets.download import cache_dir
from textattack_a2t.commands import flags
from textattack_a2t.errors import A2TError
from textattack_a2t.options.flags import FlagTable

# Each optional extra, with the package that it installs and what that is for.
_EXTRAS = {
    "lora": ("peft", "LoRA and adapters"),
    "onnx": ("onnxruntime", "ONNX models"),
    "setfit": ("setfit", "SetFit models"),
    "tensorflow-hub": ("tensorflow_hub", "USE"),
}
_FLAGS: FlagTable = {
    "fetch": {"action": "store_true", "help": "Download what is missing, so that later runs need no network."},
    "assets": {"choices": ["paper", "portable"], "help": "Show only this preset's assets. The default is both."},
}


class DoctorCommand:
    """Show the state of the A2T plugin and its assets, and fetch them for offline use."""

    @flags.reporting
    def run(self, args: Namespace) -> None:
        """Print the installation and each asset's place, and fail if an asset could not be fetched."""
        _print_installation()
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
        """Add the command to TextAttack's parser."""
        flags.add_command(main_parser, "doctor", DoctorCommand(), _FLAGS)


def _print_installation() -> None:
    from textattack_a2t.report.provenance import device_name, versions  # Every command imports this module.

    recipe = textattack.attack_args.ATTACK_RECIPE_NAMES["a2t"]
    print(f"Plugin: active. `--recipe a2t` is {recipe}, in {sys.executable}.")
    print(f"Versions: {', '.join(f'{name} {version}' for name, version in versions().items())}")
    print(f"Device: {device_name()}\nCache: {cache_dir()}")
    for extra, (package, use) in _EXTRAS.items():
        try:
            state = metadata.version(package)
        except metadata.PackageNotFoundError:
            state = f"not installed: pip install '.[{extra}]'"
        print(f"Extra {extra}, for {use}: {state}")
