"""Telling whether a user's subclass has changed what a class does."""

_HARMLESS = ("extra_repr_keys", "check_compatibility", "clear_cache")


def behaves_as(instance: object, base: type, *methods: str) -> bool:
    """Whether these methods of `base`, by default all, are still the object's, so that the engine may stand in."""
    if not isinstance(instance, base):
        return False
    overrides = [vars(instance), *(vars(cls) for cls in type(instance).__mro__ if cls not in base.__mro__)]
    names = {name for own in overrides for name in own if callable(getattr(base, name, None))}
    if methods:
        return not names & set(methods)
    return all(name in _HARMLESS or (name.startswith("__") and name != "__call__") for name in names)
