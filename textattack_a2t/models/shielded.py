"""A model behind the shield that `harden` wrote for it."""

import hashlib
from pathlib import Path

from textattack_a2t.assets.python_files import python_module
from textattack_a2t.errors import A2TError, brief
from textattack_a2t.models.function import model_in_front_of
from textattack_a2t.models.model import Model
from textattack_a2t.shield.building import CODE_FILE, own_code
from textattack_a2t.shield.standalone import DATA_FILE, Shield

_BATCH = 2**16  # The model behind makes its own batches.


class ShieldFolder:
    """A shield as it is served from its folder.

    Args:
        folder: The shield's folder, or the output folder of `harden` that holds it.
        trust_remote_code: Run the folder's shield.py even if it is not the one that this package writes.
    """

    def __init__(self, folder: str | Path, *, trust_remote_code: bool = False) -> None:
        self.path = Path(folder).expanduser()
        if (self.path / "shield" / DATA_FILE).is_file():
            self.path /= "shield"
        try:
            code = (self.path / CODE_FILE).read_bytes().replace(b"\r\n", b"\n")  # Git on Windows changes line ends.
            self.digest = hashlib.sha256(code + (self.path / DATA_FILE).read_bytes()).hexdigest()
            self.shield: Shield = self._class_in(code, trust_remote_code).load(self.path)
        except A2TError:
            raise
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise A2TError(
                f"Cannot read the shield in {folder}: {brief(error)}. Give --shield the folder `shield` that "
                "`textattack harden` wrote."
            ) from error

    def threshold_for(self, evaded: tuple[int, ...] | None) -> float | None:
        """Return the shield's own threshold if it was calibrated for these harmful classes, and else None."""
        return self.shield.threshold if sorted(evaded or ()) == self.shield.data["harmful_classes"] else None

    def in_front_of(self, model: Model) -> Model:
        """Return the model behind this shield. Its gradients, if it has any, still rank the words."""
        classes = self.shield.data["classes"]
        if model.classes.size not in (None, classes) or model.victim.multi_label != self.shield.data["multi_label"]:
            raise A2TError(
                f"The shield in {self.path} was made for a model with other classes than {model.name}. Make one for "
                "this model with `textattack harden --no-training`."
            )
        return model_in_front_of(
            model,
            lambda predict: self.shield.protect(predict, _BATCH),
            name=f"{model.name} behind its shield",
            digest=self.digest,
        )

    def _class_in(self, code: bytes, trust_remote_code: bool) -> type[Shield]:
        """Return the `Shield` class of the folder's own code, so that what is measured is what is served."""
        if code == own_code().replace(b"\r\n", b"\n"):
            return Shield
        if not trust_remote_code:
            raise A2TError(
                f"{self.path / CODE_FILE} is not the file that this version writes, and measuring it means running it. "
                "If you trust it, add --trust-remote-code."
            )
        return python_module(str(self.path / CODE_FILE)).Shield
