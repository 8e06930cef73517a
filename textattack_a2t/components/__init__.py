"""TextAttack classes over the engine."""
