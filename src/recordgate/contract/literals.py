"""Keeps two things that protobuf would lose from a contract: long integers, and empty lists.

Before parsing, `max: 9007199254740993` becomes `exact_max: "9007199254740993"`, and `allowed: []`
becomes `emptied: "allowed"`. Writing undoes both. Neither step moves a line.
"""

import math
import re
from decimal import Decimal, InvalidOperation

from recordgate.protos.contract_pb2 import Feature

LISTS = ("allowed", "shape", "not_in_split", "required_with", "id")  # Those that can be emptied.

_COMMENT_OR_STRING = r"""#[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_GAP = r"(?:\s|#[^\n]*\n)*"
_WRITTEN = re.compile(
    rf"{_COMMENT_OR_STRING}"
    rf"|\b(?P<side>min|max)(?P<colon>{_GAP}:{_GAP})(?P<number>[\w.+-]+)"
    rf"|\b(?P<list>{'|'.join(LISTS)}){_GAP}:{_GAP}\[{_GAP}\]"
)
_HELD = re.compile(
    rf'{_COMMENT_OR_STRING}|exact_(?P<side>min|max): "(?P<number>-?\d+)"'
    r'|emptied: (?P<lists>"\w+"|\[[\w", ]+\])'
)
_FIRST_ROUNDED = 1 << 52  # From here, a double may be on the wrong side of an integer.
_PAST_ANY_INTEGER = 1 << 65


def for_parsing(text: str) -> str:
    def respell(found: re.Match[str]) -> str:
        if found["list"]:
            return f'emptied: "{found["list"]}"' + "\n" * found[0].count("\n")
        if found["side"] and (bound := _long_bound(found["number"], found["side"])):
            return f'exact_{found["side"]}{found["colon"]}"{bound}"'
        return found[0]

    return _WRITTEN.sub(respell, text)


def _long_bound(literal: str, side: str) -> int | None:
    try:
        number = Decimal(literal.rstrip("fF"))
        # A double is written as its shortest digits, which stand for it and are not its value.
        if literal == repr(float(number)) or not number.is_finite():
            return None
    except (InvalidOperation, ValueError):
        return None
    if not _FIRST_ROUNDED <= number.copy_abs() < _PAST_ANY_INTEGER:
        return None
    return math.ceil(number) if side == "min" else math.floor(number)


def for_people(text: str) -> str:
    def respell(found: re.Match[str]) -> str:
        if found["lists"]:
            return " ".join(f"{name}: []" for name in re.findall(r"\w+", found["lists"]))
        return f"{found['side']}: {found['number']}" if found["side"] else found[0]

    return _HELD.sub(respell, text)


def set_bound(message: Feature, side: str, bound: float) -> None:
    """Sets "min" or "max" with every digit."""
    if isinstance(bound, int) and abs(bound) >= _FIRST_ROUNDED:
        setattr(message, f"exact_{side}", str(bound))
        message.ClearField(side)
    else:
        setattr(message, side, bound)
