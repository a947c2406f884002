"""Turns a message such as `feature` into its rule, and refuses what cannot be enforced."""

import math
import re
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager
from typing import Any

from recordgate.codecs import IMAGE_ENCODINGS
from recordgate.contract.literals import LISTS
from recordgate.contract.model import DTYPES, Drift, FieldPath, Fields, Rule, Size, Tolerance
from recordgate.contract.text import line_of
from recordgate.errors import RecordgateError
from recordgate.protos import contract_pb2 as pb

COUNTS = ("length", "steps")  # Each is short for its `min_` and `max_` at one number.
_ONLY_CHECKED = ("ANY_IMAGE", "ANY_SOUND", "JSON")  # What these decode to varies with the library.
_DTYPES_OF = {
    **dict.fromkeys(IMAGE_ENCODINGS, ("uint8", "uint16")),
    "WAV": ("float32",),
    **dict.fromkeys(_ONLY_CHECKED, ()),
    "RAW": tuple(name for name in DTYPES if name != "string"),
    "TENSOR_PROTO": DTYPES,
    "NPY": tuple(name for name in DTYPES if name != "bfloat16"),
    "WEBP": ("uint8",),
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
    except Mistake as mistake:
        line = line_of(source, where)
        raise RecordgateError(f"{path}{f':{line}' if line else ''}: {mistake}") from None


@contextmanager
def about_feature(name: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise Mistake(f'feature "{name}": {mistake}') from None


def require(condition: object, cause: str) -> None:
    if not condition:
        raise Mistake(cause)


def as_integer(text: str, *, unsigned: bool = False) -> int | None:
    """The int64, or else uint64, that an item of `allowed` spells, if it spells one."""
    least = 0 if unsigned else -(1 << 63)
    if re.fullmatch(r"[+-]?[0-9]{1,20}", text) and least <= int(text) < least + (1 << 64):
        return int(text)
    return None


def to_fields(message: pb.Feature) -> Fields:
    require(message.HasField("name"), "a feature needs a name")
    given: dict[str, Any] = {
        field.name: tuple(value) if isinstance(value, MutableSequence) else value
        for field, value in message.ListFields()
    }
    given.pop("derive", None)
    with about_feature(given.pop("name")):
        for name in given.pop("emptied", ()):
            require(name in LISTS and name in _CONVERSIONS, f"it has no list named {name}")
            given.setdefault(name, ())
        for side in ("min", "max"):
            if (digits := given.pop(f"exact_{side}", None)) is not None:
                require(side not in given, f"{side} is given twice")
                require(re.fullmatch(r"-?[0-9]{1,20}", digits), f"{side} is not a number")
                given[side] = int(digits)
        for count in COUNTS:
            if count in given:
                ends = f"min_{count}", f"max_{count}"
                require(given.keys().isdisjoint(ends), f"give {count}, or its bounds, not both")
                given |= dict.fromkeys(ends, given.pop(count))
    return given | {name: _CONVERSIONS[name](given[name]) for name in given.keys() & _CONVERSIONS}


def to_rule(name: str, fields: Fields) -> Rule:
    implied = "BYTES" if "encoding" in fields else "INT64" if "dtype" in fields else None
    return Rule(name, **{"kind": implied, **fields})


def check_rule(rule: Rule, *, is_list: bool, whole: bool = True) -> None:
    """Unless it is `whole`, a lower layer may yet give a field that another one needs."""
    with about_feature(rule.name):
        _check_counts(rule, is_list)
        if whole:
            _check_encoding(rule)
            _check_values(rule)
            require(rule.optional or not rule.min_presence, "min_presence needs optional: true")


def _check_counts(rule: Rule, is_list: bool) -> None:
    require(min(rule.min_length, rule.max_length or 0) >= 0, "a length cannot be negative")
    if rule.max_length is not None:
        require(rule.min_length <= rule.max_length, "min_length is above max_length")
    counts = rule.min_steps, rule.max_steps or 0, rule.min_records, rule.allow_longer_than or 0
    require(min(counts) >= 0, "a number of steps, records or bytes cannot be negative")
    if rule.max_steps is not None:
        require(rule.min_steps <= rule.max_steps, "min_steps is above max_steps")
    has_steps = rule.min_steps or rule.max_steps is not None
    require(is_list or not has_steps, "only a feature_list has steps")
    require(0 <= rule.min_presence <= 1, "min_presence is from 0 to 1")
    require(all(extent >= -1 for extent in rule.shape), "shape takes sizes, or -1 for any")
    require(rule.name not in rule.required_with, "required_with must name another feature")


def _check_encoding(rule: Rule) -> None:
    if rule.channels is not None:
        require(rule.is_image, "channels needs encoding: IMAGE, JPEG or PNG")
        require(0 <= rule.channels <= 4, "channels is from 1 to 4, or 0 for those stored")
    if rule.encoding is None:
        stored_as_int64 = rule.is_unsigned and rule.kind == "INT64"
        require(
            rule.dtype is None or stored_as_int64,
            'dtype needs an encoding, but for "uint64" on an INT64 feature',
        )
        if rule.shape:
            _check_list_shape(rule)
        return
    require(rule.kind == "BYTES", f"an encoded feature is BYTES, not {rule.kind}")
    if rule.encoding in _ONLY_CHECKED:
        of_elements = rule.dtype, rule.finite, rule.is_bounded, rule.allowed
        cause = f"{rule.encoding} checks only that a value is intact, and takes no rule about it"
        require(not any((*of_elements, rule.shape, rule.shape_from)), cause)
    choices = _DTYPES_OF[rule.encoding]
    if rule.dtype not in choices and (rule.dtype is not None or rule.encoding == "RAW"):
        raise Mistake(f"the dtype of {rule.encoding} must be one of {', '.join(choices)}")


def _check_list_shape(rule: Rule) -> None:
    known = math.prod(extent for extent in rule.shape if extent >= 0)
    require(known < 1 << 63, "shape is too large for any list")
    least = -(-rule.min_length // known) * known if known and -1 in rule.shape else known
    fits = rule.min_length <= least and (rule.max_length is None or least <= rule.max_length)
    require(fits, "no list has both this shape and this length")


def _check_values(rule: Rule) -> None:
    bounds = [bound for bound in (rule.min, rule.max) if bound is not None]
    require(not any(map(math.isnan, bounds)), "min and max cannot be NaN")
    require(bounds == sorted(bounds), "min is above max")
    if rule.finite or bounds:
        text = rule.dtype == "string" or (rule.kind == "BYTES" and not rule.encoding)
        require(not text, "finite, min and max apply to numbers and encoded tensors, not strings")
    if bounds:
        require("complex" not in (rule.dtype or ""), "complex numbers have no min or max")
    require(not (rule.allowed and rule.kind == "FLOAT"), "allowed applies to BYTES and INT64")
    if rule.allowed and rule.encoding:
        is_float = rule.encoding == "WAV" or re.search("float|complex", rule.dtype or "")
        require(not is_float, "allowed applies to integers and strings, and these are floats")
    of_integers = rule.kind == "INT64" or rule.is_image or rule.dtype not in (None, "string")
    if rule.allow_longer_than is not None:
        of_strings = rule.allowed and not of_integers and not rule.encoding
        require(of_strings, "allow_longer_than needs allowed strings")
    if of_integers:
        for item in sorted(rule.allowed):
            # With no dtype, the data says whether it is unsigned.
            signs = (
                (False, True)
                if rule.dtype is None and not rule.encoding
                else (rule.dtype == "uint64",)
            )
            if all(as_integer(item, unsigned=unsigned) is None for unsigned in signs):
                raise Mistake(f'allowed value "{item}" is not an integer of its type')


def to_size(message: pb.Size) -> Size:
    size = Size(**{field.name: value for field, value in message.ListFields()})
    require(size != Size(size.split), "a size needs min_records or max_records, or a ratio")
    require(size.split != "", "for the whole dataset, leave `split` out")
    require(min(message.min_records, message.max_records) >= 0, "a size cannot be negative")
    require(message.min_ratio >= 0 and message.max_ratio >= 0, "a ratio must be 0 or more")
    return size


def to_drift(message: pb.Drift) -> Drift:
    require(message.features, "a drift rule needs features")
    has_distance = message.HasField("max_distance")
    require(0 <= message.max_distance <= 1, "max_distance is from 0 to 1")
    require(not (message.ignore and has_distance), "an ignored feature takes no max_distance")
    return Drift(
        tuple(message.features), message.max_distance if has_distance else None, message.ignore
    )


def to_slice(message: pb.Slice) -> str:
    require(message.by, "a slice needs `by`, the name of a feature")
    return message.by


def to_tolerance(message: pb.Tolerance) -> Tolerance:
    require(message.features, "a tolerance needs features")
    given = {field.name: value for field, value in message.ListFields()}
    require(message.rtol >= 0 and message.atol >= 0, "rtol and atol must be 0 or more")
    require(0 <= message.max_differing_fraction <= 1, "max_differing_fraction is from 0 to 1")
    require(
        not (message.ignore and given.keys() - {"features", "ignore", "optional"}),
        "an ignored feature takes no other tolerance",
    )
    require(math.isfinite(message.scale + message.offset), "scale and offset must be finite")
    if "min_psnr" in given:
        require(0 <= message.min_psnr < math.inf, "min_psnr is in decibels, from 0")
        require(given.keys().isdisjoint(("scale", "offset")), "min_psnr takes no scale or offset")
    if "renamed_from" in given:
        require(len(message.features) == 1, "renamed_from needs one feature: the new name")
        require(message.renamed_from != message.features[0], "renamed_from is the new name itself")
    return Tolerance(**{**given, "features": tuple(message.features)})
