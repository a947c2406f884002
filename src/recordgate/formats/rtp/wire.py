"""Serializes Examples one feature at a time, so that the bytes of a common value can be reused."""

import struct
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

_SMALL = [bytes([number]) for number in range(0x80)]
NO_KIND = b""


def _varint(number: int) -> bytes:
    if 0 <= number < 0x80:
        return _SMALL[number]
    number &= (1 << 64) - 1
    digits = bytearray()
    while number > 0x7F:
        digits.append(number & 0x7F | 0x80)
        number >>= 7
    digits.append(number)
    return bytes(digits)


def _field(tag: bytes, body: bytes) -> bytes:
    size = len(body)
    return tag + (_SMALL[size] if size < 0x80 else _varint(size)) + body


def feature(kind: str, values: Sequence[Any]) -> bytes:
    if kind == "BYTES":
        return _field(b"\n", b"".join([_field(b"\n", value) for value in values]))
    if kind == "FLOAT":
        return _field(b"\x22", _field(b"\n", struct.pack(f"<{len(values)}d", *values)))
    return _field(b"\x1a", _field(b"\n", b"".join(map(_varint, values))))


def feature_list(steps: Iterable[bytes]) -> bytes:
    return b"".join([_field(b"\n", step) for step in steps])


def entry(name: str, value: bytes) -> bytes:
    """One entry of a map of features, or of feature lists."""
    return _field(b"\n", _field(b"\n", name.encode()) + _field(b"\x12", value))


@lru_cache(1 << 14)
def before_string(name: str, size: int) -> bytes:
    """The entry of a feature with one string of this size is these bytes and then the string."""
    whole = entry(name, feature("BYTES", [bytes(size)]))
    return whole[: len(whole) - size]


def example(features: Iterable[bytes], lists: Sequence[bytes]) -> bytes:
    """An Example of these entries, or with `lists` a SequenceExample."""
    payload = _field(b"\n", b"".join(features))
    return payload + _field(b"\x12", b"".join(lists)) if lists else payload
