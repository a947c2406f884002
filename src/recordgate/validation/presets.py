"""Which preset fits a dataset, by the names of its features."""

from collections.abc import Callable, Container, Iterator

_TELLTALES = {
    "preset:detection": ("image/encoded", "image/object/bbox/xmin"),
    "preset:rlds": ("steps/is_first", "steps/is_last"),
}


def telltales_among(has_met: Callable[[str], bool]) -> Iterator[str]:
    return (name for names in _TELLTALES.values() for name in names if has_met(name))


def fitting_preset(names: Container[str]) -> str | None:
    fitting = (preset for preset, own in _TELLTALES.items() if all(n in names for n in own))
    return next(fitting, None)
