"""The acceptance model of a2t-fluent, as `scripts.fit_acceptance` fitted it."""

import json
from importlib.resources import files
from typing import Any

# Its weights and threshold, and the names of the two models that they were fitted for.
FITTED: dict[str, Any] = json.loads((files("textattack_a2t.assets") / "acceptance.json").read_bytes())
