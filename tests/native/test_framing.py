import random
import struct

import pytest

from recordgate import _native
from tests.support.records import flip, frame, header

MAGIC = struct.pack("<I", 0xCED7230A)


def recordio_frame(payload, flag=0):
    return MAGIC + struct.pack("<I", flag << 29 | len(payload)) + payload + bytes(-len(payload) % 4)


def scan(kind, chunks):
    framer = _native.Framer(kind, "example", 1 << 20)
    records, damage = [], []
    for batch in [*map(framer.feed, chunks), framer.finish()]:
        records += [(batch.index(i), batch.offset(i), batch.payload(i)) for i in range(len(batch))]
        damage += batch.damage
    return records, damage, framer.frames_seen


@pytest.mark.parametrize("kind", ["tfrecord", "recordio"])
@pytest.mark.parametrize("seed", range(4))
def test_the_result_does_not_depend_on_how_the_stream_is_cut(kind, seed):
    rng = random.Random(seed)
    damaged = 0
    for _ in range(150):
        pieces = []
        for _ in range(rng.randrange(1, 12)):
            payload = rng.randbytes(rng.choice([0, 1, 7, 30, 300]))
            flag = rng.choice([0, 0, 0, 1, 2, 3])
            piece = frame(payload) if kind == "tfrecord" else recordio_frame(payload, flag)
            at = rng.randrange(len(piece))
            pieces.append(
                rng.choice([piece] * 4 + [piece[:at], flip(piece, at), rng.randbytes(at)])
            )
        data = b"".join(pieces)
        whole = scan(kind, [data])
        damaged += bool(whole[1])
        for size in (1, 5, 13, 100):
            chunks = [data[at : at + size] for at in range(0, len(data), size)]
            assert scan(kind, chunks) == whole
    assert damaged > 50


def test_headers_nested_in_bad_frames_are_not_checksummed_over_and_over():
    data = header(1 << 19) * 300_000
    _, damage, _ = scan("tfrecord", [data])
    assert sum(why == "bad-checksum" for why, *_ in damage) < 500
