"""Everything that changes TextAttack. At import, these modules need only the standard library."""
