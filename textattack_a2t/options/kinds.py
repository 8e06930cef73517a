"""The names of the kinds of edit."""

EVASIONS = ("typo", "look-alike", "leet", "split", "invisible")
KINDS = ("synonym", *EVASIONS, "pad")
