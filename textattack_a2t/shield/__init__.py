"""A defence in front of any model: building one, and the stand-alone file that applies it."""
