"""Our TextAttack classes. Each holds its arguments, and stands for a part of the engine."""
