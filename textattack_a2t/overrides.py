"""Other people's objects: telling whether a subclass has changed a method, and changing one for a while."""

from collections.abc import Iterator
from contextlib import contextmanager

_HARMLESS = ("extra_repr_keys", "check_compatibility", "clear_cache")


def behaves_as(instance: object, base: type, *methods: str) -> bool:
    """Tell whether an object still has these methods of `base`, by default all, so that the engine may stand in."""
    if not isinstance(instance, base):
        return False
    subclasses = [cls for cls in type(instance).__mro__ if cls not in base.__mro__]
    defined = {name for owner in (instance, *subclasses) for name in vars(owner)}
    overridden = {name for name in defined if callable(getattr(base, name, None))}
    if methods:
        return not overridden & set(methods)
    return all(name in _HARMLESS or (name.startswith("__") and name != "__call__") for name in overridden)


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Give an object's attribute another value for the block. It is for what TextAttack takes no argument for."""
    own = vars(owner)
    had_it = name in own
    before = own.get(name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        if had_it:
            setattr(owner, name, before)
        else:
            delattr(owner, name)
