"""Fuzzes the parser of checks, and evaluates whatever it accepts on a few odd records.

Any exception but the refusal of the contract is a crash.
"""

import atheris

from fuzz.running import run

with atheris.instrument_imports(include=["recordgate.contract", "recordgate.expressions"]):
    import recordgate.validation.outcomes  # noqa: F401
    from recordgate import _native
    from recordgate.contract.expand import expand, to_message
    from recordgate.contract.text import parse_message, to_text
    from recordgate.errors import RecordgateError
    from recordgate.formats.framed import TFRECORD
    from recordgate.formats.shard import File, Reading, Shard
    from recordgate.protos import contract_pb2 as pb
    from recordgate.synthetic import serialize
    from recordgate.validation.rules import Rules
    from recordgate.validation.shard_check import ShardCheck

RECORDS = [
    {"i": [1, 2, -(2**63)], "x": [0.5, float("nan"), 2.0], "s": b"GIF89a", "n": 3, "r": bytes(8)},
    {"i": [2**63 - 1], "x": [1], "s": b"\xff\xd8\xff", "n": 0, "r": b""},
    {"i": b"a", "x": [], "s": b"", "n": -1, "r": b"abc"},
    {"n": 1},
]
BATCH = [(serialize(record), index, 0) for index, record in enumerate(RECORDS)]
FEATURES = [
    *(pb.Feature(name=name, optional=True) for name in "ixs"),
    pb.Feature(name="n", kind="INT64", length=1),
    pb.Feature(name="r", encoding="RAW", dtype="uint64", optional=True),
]


def one_input(data: bytes) -> None:
    expr, has_where, where = data.decode(errors="replace").partition(";")
    each = ["*"] if "it" in expr else []
    check = pb.Check(name="c", expr=expr, where=where if has_where else None, each=each)
    try:
        contract = expand(pb.Contract(feature=FEATURES, check=[check], allow_unexpected=True), "")
    except RecordgateError:
        return
    assert parse_message(to_text(to_message(contract)), "").check[0] == check
    shard = Shard(File("a", "", 0, None), Reading(container=TFRECORD))
    shard_check = ShardCheck(Rules(contract, shard.reading), shard, 1000)
    list(shard_check.add(_native.Batch("example", BATCH)))
    assert all(s.detail for finding in shard_check.finish().findings() for s in finding.samples)


def seeds() -> list[bytes]:
    return [
        b"0 <= `i`[1::2] * n ** 2 // 3 % -7 < 1e9 and not any(x[:-1] / 0x10 != +.5)",
        b"{1: 'cat', 2: \"dog\"}[i] == s or ['a', b'\\xff'][n] in ('a', r'\\d');present(`a``b`)",
        b"matches(it, '[a-z]+') or size(it) > len(it);kind(it) == 'BYTES'",
        b"decodes(s) or height(s) + width(s) + channels(s) + orientation(s) + spread(s) > 0",
        b"format(s) not in {'jpeg', 'png'} and distinct(r) >= sum(r) - min(i) + max(x)",
        b"all(finite(abs(diff(x)))) == True and mean(-i) != [1, 2.5, False] and i[i][n:n:n]",
    ]


if __name__ == "__main__":
    run(one_input, seeds)
