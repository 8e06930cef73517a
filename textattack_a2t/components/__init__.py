"""Names under which TextAttack's checkpoints hold our objects."""
