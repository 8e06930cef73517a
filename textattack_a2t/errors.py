"""The one exception that users are meant to see."""


class A2TError(ValueError):
    """Bad input or a missing asset. The message names the cause and the fix."""


def brief(error: BaseException) -> str:
    """A library's error as part of one of our lines."""
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(".") if lines else type(error).__name__
