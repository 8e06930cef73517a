"""The only place that knows both TextAttack and the engine: an `Attack` goes down as a plan, and results come back."""
