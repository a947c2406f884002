"""`repair` of RTP rows."""

import datetime
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support import cli
from tests.support.oversized import cap_memory
from tests.support.records import flip, save

FIELDS = [
    {"feature_name": "user", "feature_type": "id_feature", "hash_bucket_size": 9},
    {"feature_name": "price", "feature_type": "raw_feature"},
]
GOOD = b"1;req;ann\x0212.50\n"


@pytest.fixture
def flags(tmp_path):
    config = save(tmp_path / "config", json.dumps({"label_fields": ["clk"], "features": FIELDS}))
    return "--fg-config", config, "--selected-cols", "0,2"


@pytest.fixture
def repair(tmp_path, flags):
    def run(*more, **options):
        return cli.run(
            "repair",
            tmp_path / "data",
            tmp_path / "out",
            "--max-dropped-fraction=1",
            *flags,
            *more,
            **options,
        )

    return run


def reasons(path):
    return {r["record"]: [f["code"] for f in r["findings"]] for r in json.loads(path.read_text())}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_lines_keep_their_bytes(tmp_path, repair, pack):
    kept = [b"\xef\xbb\xbf1;r\xff;ann\x0212.50\r\n", b"0;r; bob\x021e1\n", b"0;r;cy\x02"]
    bad = [b"1;ann\x021\n", b"1.5;r;ann\x021\r\n", b"1;r;ann\x02nan\n", b"1;r;ann\n"]
    save(tmp_path / "data/train/a", pack(b"".join([kept[0], *bad, b"\n", *kept[1:]])))
    clean = save(tmp_path / "data/val/a", pack(GOOD + b"\n" + GOOD))
    result = repair()
    assert result.returncode == 0, result.stderr
    assert "The split train lost 4 of 7 records" in result.stdout
    unpack, out = bytes if pack is bytes else gzip.decompress, tmp_path / "out"
    assert unpack((out / "train/a").read_bytes()) == b"".join(kept)
    assert unpack((out / ".rejected/train/a").read_bytes()) == b"".join(bad)
    assert reasons(out / ".rejected/train/a.json") == {
        1: ["wrong-column-count"],
        2: ["wrong-kind"],
        3: ["non-finite"],
        4: ["wrong-field-count"],
    }
    assert (out / "val/a").read_bytes() == clean.read_bytes()
    again = cli.report("validate", out, "--fg-config", out / "fg.json", "--selected-cols", "0,2")
    assert (again["verdict"], again["records"]) == ("PASS", 5)


def test_a_bad_row_does_not_use_up_its_id_and_a_budget_with_no_limit_keeps_one(
    tmp_path, repair, flags
):
    rows = [b"x;r;ann\x021\n", b"1;r;ann\x022\n", b"1;r;ann\x023\n", b"1;r;bob\n"]
    save(tmp_path / "data/a.txt", b"".join(rows))
    save(tmp_path / "base", 'budget { codes: "wrong-field-count" }')
    rules = save(tmp_path / "rules", 'include: "base" id: "user"')
    assert repair("--contract", rules, "--runner", "DirectRunner").returncode == 0
    out = tmp_path / "out"
    assert (out / "a.txt").read_bytes() == rows[1] + rows[3]
    assert reasons(out / ".rejected/a.txt.json") == {0: ["wrong-kind"], 2: ["duplicate-id"]}
    assert cli.run("validate", out, *flags, "--contract", out / "contract.pbtxt").returncode == 0


def table(count, bad=()):
    columns = {
        "clk": pa.array([n % 2 for n in range(count)], pa.uint32()),
        "a": [{"b": [n, None], "c": str(n)} for n in range(count)],
        "features": [f"u{n}\x02{'nan' if n in bad else n}" for n in range(count)],
        "a.b": pa.array([f"k{n % 3}" for n in range(count)]).dictionary_encode(),
        "at": pa.array([datetime.datetime(2020, 1, 1)] * count, pa.timestamp("ns")),
    }
    return pa.table(columns, metadata={"owner": "ads"})


def parquet(rows, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink, version="2.6", row_group_size=4, **options)
    return sink.getvalue().to_pybytes()


@pytest.mark.parametrize("int96", [False, True])
def test_a_table_keeps_its_columns_schema_and_compression(tmp_path, repair, int96):
    bad = [1, 4, 5, 6, 7, 13]
    stored = parquet(table(14, bad), compression="zstd", use_deprecated_int96_timestamps=int96)
    source = pq.ParquetFile(save(tmp_path / "data/a.parquet", stored))
    clean = save(tmp_path / "data/b.parquet", parquet(table(3)))
    result = repair()
    assert result.returncode == 0, result.stderr
    rows = source.read().to_pylist()
    good = [n for n in range(14) if n not in bad]
    for name, numbers in ("a.parquet", good), (".rejected/a.parquet", bad):
        copy = pq.ParquetFile(tmp_path / "out" / name)
        assert copy.read().to_pylist() == [rows[n] for n in numbers]
        assert copy.schema.equals(source.schema) and copy.num_row_groups == 3
        assert copy.schema_arrow.equals(source.schema_arrow, check_metadata=True)
        assert copy.metadata.row_group(0).column(0).compression == "ZSTD"
    assert (tmp_path / "out/b.parquet").read_bytes() == clean.read_bytes()


def with_a_damaged_page(column, bad=()):
    stored = parquet(table(12, bad), use_dictionary=False)
    at = pq.read_metadata(pa.BufferReader(stored)).row_group(1).column(column).data_page_offset
    return stored[:at] + b"\xff" * 8 + stored[at + 8 :]


def test_the_row_groups_before_a_damaged_one_are_kept(tmp_path, repair):
    save(tmp_path / "data/a.parquet", with_a_damaged_page(0))
    assert "lost an unknown share" in repair().stdout
    assert pq.read_table(tmp_path / "out/a.parquet").to_pylist() == table(4).to_pylist()


GAPS = {
    "a cut gzip stream": gzip.compress(GOOD * 9)[:-4],
    "a gzip stream with a bad checksum": flip(gzip.compress(GOOD * 9), -6),
    "UTF-16": (GOOD * 9).decode().encode("utf-16"),
    "a line past the limit": GOOD.strip() * 99,
    "a table with no footer": parquet(table(9))[:-9],
}


@pytest.mark.parametrize("stored", GAPS.values(), ids=list(GAPS))
def test_rows_that_cannot_be_counted_are_past_the_ceiling(tmp_path, repair, stored):
    save(tmp_path / "data/a", GOOD * 99)
    save(tmp_path / "data/b", stored)
    result = repair("--max-dropped-fraction", 0.9, "--max-record-bytes", 500)
    assert result.returncode == 1 and "would lose an unknown share" in result.stdout


def test_lines_that_end_in_carriage_returns_count_one_by_one(tmp_path, repair):
    save(tmp_path / "data/a", GOOD * 10 + GOOD.replace(b"\n", b"\r") * 30)
    assert "would lose 30 of 40 records" in repair("--max-dropped-fraction", 0.5).stdout


def test_lines_that_a_budget_keeps_are_not_lost(tmp_path, repair):
    source = save(tmp_path / "data/a", GOOD + GOOD.replace(b"\n", b"\r") * 30)
    rules = save(tmp_path / "rules", 'budget { codes: "malformed-row" }')
    assert repair("--max-dropped-fraction", 0, "--contract", rules).returncode == 0
    assert (tmp_path / "out/a").read_bytes() == source.read_bytes()


UNWRITABLE = {
    "gzip": (GAPS["a gzip stream with a bad checksum"], "no checksums"),
    "no footer": (GAPS["a table with no footer"], "cannot be copied"),
    "a column that is not checked": (with_a_damaged_page(2, bad=[0]), "cannot be copied"),
}


@pytest.mark.parametrize(("stored", "message"), UNWRITABLE.values(), ids=list(UNWRITABLE))
def test_a_file_whose_rows_cannot_be_trusted_is_refused(tmp_path, flags, stored, message):
    source = save(tmp_path / "a", stored)
    assert message in cli.refusal("repair", source, tmp_path / "out", *flags)
    assert not (tmp_path / "out").exists()


def test_memory_stays_flat_when_no_row_can_be_split(tmp_path, repair, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    save(tmp_path / "data/a", b"x\n" * 200_000)
    result = repair("--jobs", 1, preexec_fn=cap_memory)
    assert "Kept 0 of 200,000" in result.stdout, result.stderr


def test_wide_rows_are_dropped_by_line_through_many_batches(tmp_path):
    fields = [{"feature_name": f"f{n}", "feature_type": "raw_feature"} for n in range(60)]
    config = save(tmp_path / "fg.json", json.dumps({"label_fields": ["clk"], "features": fields}))
    starts = {3: "x;1", 5: "1;nan", 7: "1;1\x021"}
    lines = [starts.get(n % 11, f"1;{n}") + "\x020" * 59 + "\n" for n in range(9000)]
    source = save(tmp_path / "a", "".join(lines))
    assert (
        cli.run(
            "repair", source, tmp_path / "out", "--fg-config", config, "--max-dropped-fraction=1"
        ).returncode
        == 0
    )
    good = [line for n, line in enumerate(lines) if n % 11 not in starts]
    assert (tmp_path / "out/a").read_text() == "".join(good)
    bad = [n for n in range(9000) if n % 11 in starts]
    assert [r["record"] for r in json.loads((tmp_path / "out/.rejected/a.json").read_text())] == bad
