"""Builds small datasets, independently of the product's own writers."""

import gzip
import struct
import zlib

import google_crc32c

COMPRESS = {
    "none": bytes,
    "gzip": lambda data: gzip.compress(data, 1, mtime=0),
    "zlib": zlib.compress,
}


def varint(number):
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


class Raw(bytes):
    """A Feature's own bytes, taken as they are."""


KINDLESS = Raw()
NO_BYTES, NO_FLOATS, NO_INTS = (Raw(field(number, b"")) for number in (1, 2, 3))


def feature(values, packed=True):
    """A Feature of a value or a list of them. The first value's type gives the kind."""
    if isinstance(values, Raw):
        return bytes(values)
    values = values if isinstance(values, list) else [values]
    if isinstance(values[0], str | bytes):
        return field(1, b"".join(field(1, v.encode() if isinstance(v, str) else v) for v in values))
    floats = isinstance(values[0], float)
    items = [struct.pack("<f", value) if floats else varint(value) for value in values]
    tag = b"\x0d" if floats else b"\x08"
    body = field(1, b"".join(items)) if packed else b"".join(tag + item for item in items)
    return field(2 if floats else 3, body)


def entry(name, value):
    return field(1, field(1, name.encode()) + field(2, value))


def example(features, lists=None, packed=True):
    """An Example with keys in the order given, or with `lists` a SequenceExample."""
    payload = field(1, b"".join(entry(name, feature(v, packed)) for name, v in features.items()))
    if lists is not None:
        steps = {n: b"".join(field(1, feature(v, packed)) for v in s) for n, s in lists.items()}
        payload += field(2, b"".join(entry(name, body) for name, body in steps.items()))
    return payload


def _checksum(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def header(length):
    return struct.pack("<Q", length) + _checksum(struct.pack("<Q", length))


def frame(record):
    payload = example(record) if isinstance(record, dict) else record
    return header(len(payload)) + payload + _checksum(payload)


def frames(records):
    return b"".join(map(frame, records))


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def write(path, records, compression="none"):
    """Writes a shard of records, each a dict of features or a payload."""
    return save(path, COMPRESS[compression](frames(records)))


def dataset(folder, shards, contract=None):
    """A folder of shards, given by name, with the text of its contract."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, records in shards.items():
        write(folder / name, records, "gzip" if name.endswith(".gz") else "none")
    if contract is not None:
        save(folder / "contract.pbtxt", contract)
    return folder


def payloads(path):
    """The payloads of an intact shard, plain or gzip."""
    data = path.read_bytes()
    data = gzip.decompress(data) if data[:3] == b"\x1f\x8b\x08" else data
    found, at = [], 0
    while at < len(data):
        (length,) = struct.unpack_from("<Q", data, at)
        found.append(data[at + 12 : at + 12 + length])
        at += length + 16
    return found


def flip(data, at, mask=1):
    changed = bytearray(data)
    changed[at] ^= mask
    return bytes(changed)


def counts(report):
    """A report's findings as {(code, feature): count}."""
    return {(finding.code, finding.feature): finding.count for finding in report.findings}


def places(report):
    """A report's findings as [(code, feature, first sample's record)]."""
    return [(f.code, f.feature, f.samples[0].record) for f in report.findings]


def failing(report):
    """A report's findings as {(code, feature): the samples' records}."""
    return {(f.code, f.feature): [s.record for s in f.samples] for f in report.findings}
