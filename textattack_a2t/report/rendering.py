"""The old home of `escaped`."""

from textattack_a2t.report.markdown import escaped

__all__ = ["escaped"]
