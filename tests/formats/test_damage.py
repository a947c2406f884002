import gzip
import random
import zlib

import pytest

import recordgate
from recordgate.formats import stream
from tests.support.records import (
    COMPRESS,
    counts,
    example,
    flip,
    frame,
    frames,
    header,
    payloads,
    places,
    save,
    write,
)

RECORDS = [example({"n": n, "text": "abcdefgh"}) for n in range(4)]
DATA = frames(RECORDS)
SIZE = len(frame(RECORDS[0]))
GZIP = COMPRESS["gzip"](DATA)
CORRUPT, CUT = "corrupt-data", "truncated-file"

# The bytes; each finding's code and first record; and how many records are still read.
CASES = {
    "intact": (DATA, [], 4),
    "gzip": (GZIP, [], 4),
    "zlib": (zlib.compress(DATA), [], 4),
    "gzip members": (
        b"".join(gzip.compress(DATA[i : i + 9]) for i in range(0, len(DATA), 9)),
        [],
        4,
    ),
    "an empty last member": (GZIP + gzip.compress(b""), [], 4),
    "an empty first member": (gzip.compress(b"") + GZIP, [(CORRUPT, 0)], 4),
    "bad length": (flip(DATA, SIZE), [(CORRUPT, 1)], 3),
    "bad length checksum": (flip(DATA, SIZE + 9), [(CORRUPT, 1)], 3),
    "bad payload": (flip(DATA, SIZE + 14), [(CORRUPT, 1)], 3),
    "bad first header": (flip(DATA, 0), [(CORRUPT, 0)], 3),
    "bad last checksum": (flip(DATA, -1), [(CORRUPT, 3)], 3),
    "cut payload": (DATA[:-7], [(CUT, 3)], 3),
    "cut header": (DATA + DATA[:5], [(CUT, 4)], 4),
    "half-written record": (DATA[: SIZE + 20] + DATA[2 * SIZE :], [(CORRUPT, 1)], 3),
    "half-written long record": (frame(bytes(5000))[:30] + DATA, [(CORRUPT, 0)], 4),
    "zeros between records": (DATA[:SIZE] + bytes(100) + DATA[SIZE:], [(CORRUPT, 1)], 4),
    "bad payload then cut": (
        flip(DATA, 2 * SIZE + 14)[: 3 * SIZE + 5],
        [(CORRUPT, 2), (CUT, 3)],
        2,
    ),
    "a huge length": (DATA + header(1 << 62) + b"x", [(CUT, 4)], 4),
    "a huge length then records": (header(1 << 35) + DATA, [(CORRUPT, 0)], 4),
    "cut gzip trailer": (GZIP[:-1], [(CUT, 4)], 4),
    "no gzip trailer": (GZIP[:-8], [(CUT, 4)], 4),
    "cut gzip header": (GZIP[:5], [(CUT, 0)], 0),
    "cut second member": (GZIP + GZIP[:2], [(CUT, 4)], 4),
    "cut zlib trailer": (zlib.compress(DATA)[:-2], [(CUT, 4)], 4),
    "bad gzip checksum": (flip(GZIP, -6), [(CORRUPT, 4)], 4),
    "bad gzip size": (flip(GZIP, -2), [(CORRUPT, 4)], 4),
    "bad zlib checksum": (flip(zlib.compress(DATA), -1), [(CORRUPT, 4)], 4),
    "reserved gzip flag": (flip(GZIP, 3, 0x80), [(CORRUPT, 0)], 0),
    "bytes after gzip": (GZIP + bytes(30), [(CORRUPT, 4)], 4),
    "a second zlib stream": (zlib.compress(DATA) * 2, [(CORRUPT, 4)], 4),
    "damage inside gzip": (gzip.compress(flip(DATA, SIZE + 14)), [(CORRUPT, 1)], 3),
    "cut inside gzip": (gzip.compress(DATA[:-7]), [(CUT, 3)], 3),
}


@pytest.mark.parametrize("chunk", [stream.CHUNK, 16])
@pytest.mark.parametrize(("data", "expected", "records"), CASES.values(), ids=list(CASES))
def test_damage_is_reported_at_its_record(tmp_path, monkeypatch, data, expected, records, chunk):
    monkeypatch.setattr(stream, "CHUNK", chunk)
    report = recordgate.validate(save(tmp_path / "shard", data))
    assert [(code, record) for code, _, record in places(report)] == expected
    assert set(counts(report).values()) <= {1}
    assert report.records == records


def test_records_after_damage_keep_their_numbers_and_offsets(tmp_path):
    data = flip(flip(DATA, 14), SIZE + 2) + frame(b"not an example")
    report = recordgate.validate(save(tmp_path / "shard", data))
    found = [(s.record, s.offset) for finding in report.findings for s in finding.samples]
    assert found == [(0, 0), (1, SIZE), (4, 4 * SIZE)]


def test_a_broken_stream_keeps_what_came_before_and_says_how_much_is_unread(tmp_path):
    rng = random.Random(0)
    deflater = zlib.compressobj(wbits=31)
    good = deflater.compress(frames({"x": rng.randbytes(1000)} for _ in range(3000)))
    good += deflater.flush(zlib.Z_FULL_FLUSH)
    report = recordgate.validate(save(tmp_path / "shard", good + b"\x07" + bytes(5000)))
    assert (report.records, places(report)) == (3000, [(CORRUPT, None, 3000)])
    assert "5,001 compressed bytes were left unread" in report.findings[0].samples[0].detail


def test_many_members_across_many_reads(tmp_path):
    rng = random.Random(0)
    members = (gzip.compress(frame({"x": rng.randbytes(rng.randrange(900))})) for _ in range(9000))
    report = recordgate.validate(save(tmp_path / "shard", b"".join(members)))
    assert (report.records, report.findings) == (9000, [])


@pytest.mark.parametrize("length", [0x8B1F, 0x088B1F, 0x9C78, 0x0178])
def test_a_length_that_looks_like_a_compression_header(tmp_path, length):
    candidates = (example({"a": bytes(size)}) for size in range(length - 30, length))
    payload = next(payload for payload in candidates if len(payload) == length)
    report = recordgate.validate(write(tmp_path / "shard.gz", [payload]))
    assert (report.records, report.findings) == (1, [])


def test_a_record_past_the_limit_names_the_flag_and_reading_goes_on(tmp_path):
    shard = write(tmp_path / "shard", [{"a": 1}, {"a": bytes(5000)}, {"a": 1}])
    report = recordgate.validate(shard, max_record_bytes=1000)
    assert (report.records, places(report)) == (2, [(CORRUPT, None, 1)])
    assert "--max-record-bytes" in report.findings[0].samples[0].detail


@pytest.mark.parametrize(
    ("data", "looks_like"), [(b"a,b,c\n1,2,3\n4,5,6\n", "text"), (b"BZh9" + bytes(40), "bzip2")]
)
def test_another_kind_of_file_is_named(tmp_path, data, looks_like):
    [finding] = recordgate.validate(save(tmp_path / "shard", data)).findings
    assert f"looks like {looks_like}" in finding.samples[0].detail


def as_zlib_reads(data, compression):
    return {"none": bytes, "gzip": gzip.decompress, "zlib": zlib.decompress}[compression](data)


@pytest.mark.parametrize("compression", COMPRESS)
def test_every_flipped_byte_fails_or_leaves_the_records_unchanged(tmp_path, compression):
    data = COMPRESS[compression](DATA)
    for at in range(len(data)):
        for mask in (*(1 << bit for bit in range(8)), 0xFF):
            flipped = flip(data, at, mask)
            if recordgate.validate(save(tmp_path / "shard", flipped), jobs=1).passed:
                assert as_zlib_reads(flipped, compression) == DATA, (at, mask)


@pytest.mark.parametrize("compression", COMPRESS)
def test_every_cut_fails_unless_it_is_between_uncompressed_records(tmp_path, compression):
    data = COMPRESS[compression](DATA)
    passing = []
    for size in range(len(data)):
        shard = save(tmp_path / "shard", data[:size])
        if recordgate.validate(shard, jobs=1).passed:
            passing.append(payloads(shard))
    assert passing == ([RECORDS[:n] for n in (1, 2, 3)] if compression == "none" else [])
