"""Commands whose input is past a stated limit. Tests check the refusals, and benchmarks time them.

Each case writes its files in a folder, and returns the arguments of the command.
"""

import gzip
import io
import json
import resource
import struct
import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PIL import Image

from tests.support import parquet
from tests.support.records import entry, example, field, frame, header, save, varint, write

MEMORY_CAP = 512 << 20  # Of address space.


class Case(NamedTuple):
    limit: str
    prepare: Callable
    status: int
    message: str


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))


def _mebibytes(count, byte):
    """A gzip stream of that many MiB, as a member for each."""
    return gzip.compress(byte * (1 << 20)) * count


def _record(folder):
    data = gzip.compress(header(1025 << 20)) + _mebibytes(1025, b"\0")
    return "validate", save(folder / "a.gz", data + gzip.compress(bytes(4) + frame({"a": 1})))


def _rtp(data, folder):
    config = '{"features": [{"feature_name": "a", "feature_type": "raw_feature"}]}'
    flags = "--fg-config", save(folder / "fg.json", config), "--selected-cols", "0"
    return "validate", save(folder / "a", data), *flags


def _row(folder):
    return *_rtp(_mebibytes(600, b"1"), folder), "--max-record-bytes", 10**7


def _parquet(command, damage, folder):
    return command(damage(parquet.table_bytes(["1"])), folder)


def _shard(data, folder):
    return "validate", save(folder / "a", data)


def _flag(flag, name, text, folder):
    return "keys", flag, save(folder / name, text)


def _blocks(folder):
    loops = "".join(f'for_each {{ name: "{name}" option: "n" }} ' for name in "abc")
    contract = save(folder / "c.pbtxt", f'block {{ {loops} feature {{ name: "{{a}}{{b}}" }} }}')
    return "keys", "--contract", contract, "--options", save(folder / "o.json", '{"n": 1000000}')


def _listed(folder):
    text = "".join(f'feature {{ name: "{n}" kind: FLOAT length: 1 }}\n' for n in range(1_000_000))
    return _flag("--contract", "c.pbtxt", text, folder)


def _shard_as_contract(folder):
    with open(folder / "c.pbtxt", "wb") as file:
        file.truncate(1 << 32)
    return "keys", "--contract", folder / "c.pbtxt"


def _encoded(value, encoding, folder):
    contract = save(folder / "c.pbtxt", f'feature {{ name: "a" encoding: {encoding} }}')
    return "validate", write(folder / "a", [{"a": value}]), "--contract", contract


def _image(form, folder):
    """A small image whose header says 60,000 x 60,000."""
    file = io.BytesIO()
    Image.new("RGB", (17, 17)).save(file, form)
    layout = {"png": ">II", "jpeg": ">HH", "gif": "<HH", "bmp": "<ii"}[form]
    data = file.getvalue().replace(struct.pack(layout, 17, 17), struct.pack(layout, 60000, 60000))
    if form == "png":
        data = data[:29] + struct.pack(">I", zlib.crc32(data[12:29])) + data[33:]
    return _encoded(data, "IMAGE", folder)


def _tensor(folder):
    """One float, which stands for each of 10**12 elements."""
    shape = field(2, b"\x08" + varint(10**12))
    return _encoded(b"\x08\x01" + field(2, shape) + field(5, bytes(4)), "TENSOR_PROTO", folder)


def _scans(folder):
    file = io.BytesIO()
    Image.new("L", (4096, 4096)).save(file, "jpeg", progressive=True)
    data = file.getvalue()[:-2]
    return _encoded(data + data[data.rindex(b"\xff\xda") :] * 3000 + b"\xff\xd9", "IMAGE", folder)


def _convert(data, folder):
    return "convert", save(folder / "in", data), folder / "out", "--to", "recordio"


def _shared_domain(folder):
    values = " ".join(f'value: "{n}"' for n in range(5000))
    features = "".join(f'feature {{ name: "{n}" domain: "d" }}\n' for n in range(3000))
    return _flag(
        "--schema", "s.pbtxt", f'string_domain {{ name: "d" {values} }} {features}', folder
    )


def _allowed_in_block(folder):
    feature = f'feature {{ name: "{{a}}" allowed: {list(map(str, range(5000)))} }}'
    contract = save(
        folder / "c.pbtxt", f'block {{ for_each {{ name: "a" option: "n" }} {feature} }}'
    )
    return "keys", "--contract", contract, "--options", save(folder / "o.json", '{"n": 50000}')


def _ragged_schema(folder):
    node = {"translation": {"languages": list(map(str, range(5000)))}}
    for _ in range(100):
        node = {"sequence": {"feature": node, "length": "-1"}}
    text = json.dumps({"featuresDict": {"features": {"a": node}}})
    return _flag("--schema", "features.json", text, folder)


def _sequence_name(folder):
    members = [{"feature_name": f"{n}", "feature_type": "id_feature"} for n in range(1000)]
    sequence = {"sequence_name": "s" * 10**6, "features": members}
    return _flag("--fg-config", "fg.json", json.dumps({"features": [sequence]}), folder)


def _names(folder, count):
    """One record with that many features and an id."""
    entries = b"".join(entry(f"{n}", b"") for n in range(count))
    return write(folder / "wide", [example({"id": "i" * 100}) + field(1, entries)])


def _findings(folder):
    contract = save(folder / "c.pbtxt", 'id: "id"')
    return "validate", _names(folder, 200_000), "--contract", contract


def _differences(pair, folder):
    control = write(folder / "narrow", [{"id": "i" * 100}])
    return "diff", control, _names(folder, 200_000), "--id", "id", "--pair", pair


_RECORDIO = struct.pack("<II", 0xCED7230A, (1 << 29) - 1) + bytes(100)
_DEEP, _FINDINGS = "nested too deeply", "more than 100,000 distinct findings"


def _line(folder):
    return ["validate", save(folder / "a.jsonl.gz", _mebibytes(1024, b"{"))]


def _manifest(name, text, folder):
    save(folder / "data" / name, text)
    return ["validate", save(folder / "data/a.tar", bytes(1024)).parent]


_ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
_SHARDS = '{"splits": {"train": {"filenames": "{0..99999999999}.tar"}}}'

CASES = {
    "line": Case("A line of JSON", _line, 1, "past the limit of 134,217,728"),
    **{
        name: Case("A manifest", partial(_manifest, file, text), 1, "the limit")
        for name, file, text in (
            ("card aliases", "README.md", f"---\na0: &a0 [1]\n{_ALIASES}configs: *a12\n---\n"),
            ("card nesting", "README.md", f"---\nconfigs: {'[' * 200}{']' * 200}\n---\n"),
            ("timm shards", "_info.json", _SHARDS),
        )
    },
    "record": Case("A record", _record, 1, "past the limit of 1,073,741,824 (see --max-record"),
    "RTP row": Case("A record", _row, 1, "--max-record-bytes"),
    **{
        name: Case("A length field without its bytes", partial(_shard, data), 1, "truncated-file")
        for name, data in (("TFRecord length", header(1 << 30)), ("RecordIO length", _RECORDIO))
    },
    "npy header": Case(
        "A length field without its bytes",
        partial(_convert, b"\x93NUMPY\x02\x00\xf0\xff\xff\xff{"),
        1,
        "is not that of a numpy array",
    ),
    **{
        f"Parquet {damage.__name__}, {name}": Case(
            "A length field in Parquet", partial(_parquet, command, damage), 1, "corrupt-data"
        )
        for name, command in (("RTP", _rtp), ("convert", _convert))
        for damage in parquet.FIELDS
    },
    "groups": Case("Nesting", partial(_shard, frame(b"\x1b" * 10**6)), 1, "unparsable-record"),
    **{
        name: Case("Nesting", partial(_flag, flag, name, level * 100_000), 2, _DEEP)
        for flag, name, level in (
            ("--options", "options.json", "["),
            ("--options", "options.yaml", "["),
            ("--options", "options.pbtxt", "a {"),
            ("--schema", "features.json", '{"a":'),
            ("--schema", "schema.pbtxt", "feature { struct_domain {"),
            ("--fg-config", "fg.json", "["),
        )
    },
    "blocks": Case("Features in a contract", _blocks, 2, "limit of 100,000 features"),
    "listed": Case("Features in a contract", _listed, 2, "limit of 100,000 features"),
    "ragged": Case("Features in a contract", _ragged_schema, 2, "limit of 100,000 features"),
    "domain": Case("Listed values", _shared_domain, 2, "more than 5,000,000 values"),
    "allowed": Case("Listed values", _allowed_in_block, 2, "more than 5,000,000 values"),
    "file": Case("A contract file", _shard_as_contract, 2, "limit of 67,108,864 bytes"),
    **{
        form: Case("Pixels", partial(_image, form), 1, "past the --max-pixels limit")
        for form in ("png", "jpeg", "gif", "bmp")
    },
    "tensor": Case("Pixels", _tensor, 1, "--max-pixels"),
    "scans": Case("Scans in a JPEG", _scans, 1, "more than 500 scans"),
    "findings": Case("Distinct findings", _findings, 2, _FINDINGS),
    **{
        f"diff by {pair}": Case("Distinct findings", partial(_differences, pair), 2, _FINDINGS)
        for pair in ("id", "position")
    },
    "sequence name": Case("Feature names", _sequence_name, 2, "at most 256 characters"),
    "names": Case(
        "Feature names",
        lambda folder: ("validate", _names(folder, 1_000_001)),
        2,
        "more than 1,000,000 distinct feature names",
    ),
}
