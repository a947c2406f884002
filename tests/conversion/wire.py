"""Builds and reads RecordIO, independently of the product's own writers."""

import gzip
import math
import struct

import numpy as np

from recordgate import _native
from tests.support.records import field, payloads, save, varint

MAGIC = bytes.fromhex("0a23d7ce")
MAGIC_FLOAT = -1804698880.0
_MEMBERS = {"float32": 2, "float64": 3, "int32": 7}


def tensor(values, dtype="float32", *, keys=(), shape=(), packed=True):
    """A Value's bytes."""
    if dtype == "int32":
        items, tag = [varint(int(value)) for value in values], b"\x08"
    else:
        code, tag = ("<f", b"\x0d") if dtype == "float32" else ("<d", b"\x09")
        items = [struct.pack(code, value) for value in values]
    parts = [
        (1, tag, items),
        (2, b"\x10", [*map(varint, keys)]),
        (3, b"\x18", [*map(varint, shape)]),
    ]
    body = b"".join(
        field(number, b"".join(run)) if packed else b"".join(tag + item for item in run)
        for number, tag, run in parts
        if run
    )
    return field(_MEMBERS[dtype], body)


def strings(*values):
    return field(9, b"".join(field(1, value) for value in values) + field(2, b"text/plain"))


def record(features=None, label=None, uid=None):
    """A Record. Each map is a list of floats, a Value's bytes, or a dict of those by key."""
    payload = b""
    for number, given in ((1, features), (2, label)):
        entries = {} if given is None else given if isinstance(given, dict) else {"values": given}
        for key, value in entries.items():
            value = value if isinstance(value, bytes) else tensor(value)
            payload += field(number, field(1, key.encode()) + field(2, value))
    return payload + (b"" if uid is None else field(3, uid.encode()))


def frame(payload, flag=0):
    return MAGIC + struct.pack("<I", flag << 29 | len(payload)) + payload + bytes(-len(payload) % 4)


def frames(records):
    return b"".join(map(frame, records))


def in_parts(*parts):
    flags = [1, *[2] * (len(parts) - 2), 3]
    return b"".join(map(frame, parts, flags))


def write(path, records):
    return save(path, frames(records))


def unframe(path):
    """The payloads of an intact file of whole records, plain or gzip."""
    data = path.read_bytes()
    data = gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data
    found, at = [], 0
    while at < len(data):
        (length,) = struct.unpack_from("<I", data, at + 4)
        found.append(data[at + 8 : at + 8 + length])
        assert data.startswith(frame(found[-1]), at)
        at += len(frame(found[-1]))
    return found


def stored(path):
    """Each record of a RecordIO file, as {name: (dtype, values, shape, keys)}."""
    decoded = (_native.decode("sagemaker", payload) for payload in unframe(path))
    return [{name: (*lists[0], shape, keys) for name, _, lists, shape, keys in r} for r in decoded]


def examples(path):
    """Each Example of a TFRecord file, as {name: values}."""
    decoded = (_native.decode("example", payload) for payload in payloads(path))
    return [{name: lists[0][1] for name, _, lists, _, _ in features} for features in decoded]


def expand(values, shape, keys):
    if keys is None:
        return np.reshape(values, shape or -1).tolist()
    flat = np.zeros(math.prod(shape))
    flat[keys] = values
    return flat.reshape(shape).tolist()


def logical(path, name="features/values"):
    """One feature of a RecordIO file, dense, as nested lists."""
    return [expand(*row[name][1:]) for row in stored(path)]


def logical_examples(path, name="features"):
    return [
        expand(row[name], row.get(f"{name}/shape"), row.get(f"{name}/indices"))
        for row in examples(path)
    ]
