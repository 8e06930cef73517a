"""TextAttack's checkpoints are pickles, which name this module."""

from textattack_a2t.bridge.results import *  # noqa: F403
