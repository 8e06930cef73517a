"""Runs TextAttack's attacks on the engine: turns an `Attack` into a plan, and the outcomes into records and results."""
