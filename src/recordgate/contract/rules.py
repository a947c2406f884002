"""Turns one `feature` or `tolerance` message into its rule, and refuses what cannot be enforced."""

import math
import re
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager
from typing import Any

from recordgate.contract import value_rules
from recordgate.contract.literals import LISTS
from recordgate.contract.model import DTYPES, FieldPath, Fields, Rule, Tolerance
from recordgate.contract.options import OptionError
from recordgate.contract.text import line_of
from recordgate.errors import RecordgateError
from recordgate.protos import contract_pb2 as pb

COUNTS = ("length", "steps")  # Each is short for its `min_` and `max_` at one number.
_DTYPES_OF = {
    "IMAGE": ("uint8", "uint16"),
    "RAW": tuple(name for name in DTYPES if name != "string"),
    "TENSOR_PROTO": DTYPES,
}
_CONVERSIONS: dict[str, Any] = {
    "kind": pb.Feature.Kind.Name,
    "encoding": pb.Feature.Encoding.Name,
    "dtype": str.lower,
    "shape": tuple,
    **dict.fromkeys(("allowed", "not_in_split", "required_with"), frozenset),
}


class Mistake(Exception):
    """A contract contradicts itself. `located` adds the file and line."""


@contextmanager
def located(path: str, source: str, where: FieldPath) -> Iterator[None]:
    try:
        yield
    except (Mistake, OptionError) as mistake:
        line = line_of(source, where)
        raise RecordgateError(f"{path}{f':{line}' if line else ''}: {mistake}") from None


@contextmanager
def _about(name: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise Mistake(f'feature "{name}": {mistake}') from None


def _require(condition: object, cause: str) -> None:
    if not condition:
        raise Mistake(cause)


def as_integer(text: str, *, unsigned: bool = False) -> int | None:
    """The int64, or else uint64, that an item of `allowed` spells, if it spells one."""
    least = 0 if unsigned else -(1 << 63)
    if re.fullmatch(r"[+-]?[0-9]{1,20}", text) and least <= int(text) < least + (1 << 64):
        return int(text)
    return None


def to_fields(message: pb.Feature) -> Fields:
    _require(message.HasField("name"), "a feature needs a name")
    given: dict[str, Any] = {
        field.name: tuple(value) if isinstance(value, MutableSequence) else value
        for field, value in message.ListFields()
    }
    with _about(given.pop("name")):
        for name in given.pop("emptied", ()):
            _require(name in LISTS and name in _CONVERSIONS, f"it has no list named {name}")
            given.setdefault(name, ())
        for side in ("min", "max"):
            if (digits := given.pop(f"exact_{side}", None)) is not None:
                _require(side not in given, f"{side} is given twice")
                _require(re.fullmatch(r"-?[0-9]{1,20}", digits), f"{side} is not a number")
                given[side] = int(digits)
        for count in COUNTS:
            if count in given:
                ends = f"min_{count}", f"max_{count}"
                _require(given.keys().isdisjoint(ends), f"give {count}, or its bounds, not both")
                given |= dict.fromkeys(ends, given.pop(count))
    return given | {name: _CONVERSIONS[name](given[name]) for name in given.keys() & _CONVERSIONS}


def to_rule(name: str, fields: Fields) -> Rule:
    implied = "BYTES" if "encoding" in fields else "INT64" if "dtype" in fields else None
    named: dict[str, Any] = {"kind": implied}
    named |= {field: value for field, value in fields.items() if field in Rule.__annotations__}
    others = sorted(item for item in fields.items() if item[0] not in named)
    return Rule(name, **named, value_rules=tuple(others))


def check_rule(rule: Rule, *, is_list: bool, whole: bool = True) -> None:
    """Unless it is `whole`, a lower layer may yet give a field that another one needs."""
    with _about(rule.name):
        _check_counts(rule, is_list)
        if whole:
            _check_encoding(rule)
            _check_values(rule)
            for field, setting in rule.value_rules:
                _require(not rule.encoding, f"{field} does not apply to an encoded feature")
                if cause := value_rules.module_for(field).refusal(setting, rule):
                    raise Mistake(cause)


def _check_counts(rule: Rule, is_list: bool) -> None:
    _require(min(rule.min_length, rule.max_length or 0) >= 0, "a length cannot be negative")
    if rule.max_length is not None:
        _require(rule.min_length <= rule.max_length, "min_length is above max_length")
    counts = rule.min_steps, rule.max_steps or 0, rule.min_records, rule.allow_longer_than or 0
    _require(min(counts) >= 0, "a number of steps, records or bytes cannot be negative")
    if rule.max_steps is not None:
        _require(rule.min_steps <= rule.max_steps, "min_steps is above max_steps")
    has_steps = rule.min_steps or rule.max_steps is not None
    _require(is_list or not has_steps, "only a feature_list has steps")
    _require(rule.name not in rule.required_with, "required_with must name another feature")


def _check_encoding(rule: Rule) -> None:
    if rule.channels is not None:
        _require(rule.encoding == "IMAGE", "channels needs encoding: IMAGE")
        _require(0 <= rule.channels <= 4, "channels is from 1 to 4, or 0 for those stored")
    if rule.encoding is None:
        stored_as_int64 = rule.is_unsigned and rule.kind == "INT64"
        _require(
            rule.dtype is None or stored_as_int64,
            'dtype needs an encoding, but for "uint64" on an INT64 feature',
        )
        _require(not rule.shape, "shape needs an encoding; for a plain list, give length")
        return
    _require(rule.kind == "BYTES", f"an encoded feature is BYTES, not {rule.kind}")
    _require(not rule.allowed, "allowed does not apply to an encoded feature")
    _require(all(extent >= -1 for extent in rule.shape), "shape takes sizes, or -1 for any")
    choices = _DTYPES_OF[rule.encoding]
    if rule.dtype not in choices and (rule.dtype is not None or rule.encoding == "RAW"):
        raise Mistake(f"the dtype of {rule.encoding} must be one of {', '.join(choices)}")


def _check_values(rule: Rule) -> None:
    bounds = [bound for bound in (rule.min, rule.max) if bound is not None]
    _require(not any(map(math.isnan, bounds)), "min and max cannot be NaN")
    _require(bounds == sorted(bounds), "min is above max")
    if rule.finite or bounds:
        text = rule.dtype == "string" or (rule.kind == "BYTES" and not rule.encoding)
        _require(not text, "finite, min and max apply to numbers and encoded tensors, not strings")
    if bounds:
        _require("complex" not in (rule.dtype or ""), "complex numbers have no min or max")
    _require(not (rule.allowed and rule.kind == "FLOAT"), "allowed applies to BYTES and INT64")
    if rule.allow_longer_than is not None:
        _require(rule.allowed and rule.kind != "INT64", "allow_longer_than needs allowed strings")
    if rule.kind == "INT64":
        for item in sorted(rule.allowed):
            if as_integer(item, unsigned=rule.is_unsigned) is None:
                raise Mistake(f'allowed value "{item}" is not an integer of its type')


def to_tolerance(message: pb.Tolerance) -> Tolerance:
    _require(message.features, "a tolerance needs features")
    given = {field.name: value for field, value in message.ListFields()}
    _require(message.rtol >= 0 and message.atol >= 0, "rtol and atol must be 0 or more")
    _require(0 <= message.max_differing_fraction <= 1, "max_differing_fraction is from 0 to 1")
    _require(
        not (message.ignore and given.keys() - {"features", "ignore", "optional"}),
        "an ignored feature takes no other tolerance",
    )
    return Tolerance(**{**given, "features": tuple(message.features)})
