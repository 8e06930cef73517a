"""TextAttack's checkpoints are pickles, which name this module."""

from textattack_a2t.bridge.loggers import CSVLogger, JsonlLogger

__all__ = ["CSVLogger", "JsonlLogger"]
