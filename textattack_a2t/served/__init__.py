"""Models as people serve them, each made into a TextAttack wrapper."""
