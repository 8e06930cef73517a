"""TextAttack's checkpoints are pickles, which name this module."""

from textattack_a2t.bridge.span_text import restore

__all__ = ["restore"]
