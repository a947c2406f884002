"""RTP rows, planted with one fault each. In the rows here, ^ | and ~ stand for bytes 2, 3 and 4."""

import gzip
import json
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recordgate
from recordgate import RecordgateError
from recordgate.formats.rtp import container as reader
from recordgate.formats.rtp import text as text_rows
from recordgate.formats.rtp import wire
from recordgate.protos import example_pb2
from tests.support.cli import refusal, report, run
from tests.support.records import counts, frames, save

CONTROLS = str.maketrans("^|~=", "\2\3\4\5")


def feature(name, kind="id", **more):
    hashed = {} if "num_buckets" in more else {"hash_bucket_size": 10}
    return {"feature_name": name, "feature_type": f"{kind}_feature", **hashed, **more}


def sequence(*features):
    return {"sequence_name": "seq", "sequence_length": 2, "features": list(features)}


USUAL = [feature("user"), feature("price", "raw"), feature("tags", is_multi=True)]
GOOD = "1;r;u^2.5^a|b"
KEYED = "user|u^price|2.5^tags|a"
POSITIONAL = {"selected_cols": "0,2"}
REQUESTS = {"selected_cols": "0"}
LINE = {"rtp_layout": "keyed-line"}
COLUMN = {"rtp_layout": "keyed-column", **POSITIONAL}


def encode(*lines):
    return "".join(f"{line}\n" for line in lines).translate(CONTROLS).encode()


def fg(folder, features=USUAL, name="fg.json", **more):
    return save(folder / name, json.dumps({"features": features, "reserves": ["clk"], **more}))


def validate(folder, data, flags=POSITIONAL, features=USUAL, **more):
    path = save(folder / "rows.txt", data if isinstance(data, bytes) else encode(*data))
    return recordgate.validate(path, fg_config=fg(folder, features), **flags | more)


def found(result):
    """Each finding as "code feature", with a ? after a warning."""
    return [
        " ".join(filter(None, [f.code, f.feature])) + "?" * (f.severity == "warning")
        for f in result.findings
    ]


def table(path, labels, features, **options):
    features = [text and text.translate(CONTROLS) for text in features]
    columns = {"clk": labels, "weight": [0.5] * len(labels), "features": features}
    pq.write_table(pa.table(columns), path, **options)
    return path


GOOD_ROWS = {
    "A": (POSITIONAL, GOOD),
    "request": (REQUESTS, "u^2.5^a"),
    "B": (LINE, f"clk|1^{KEYED}"),
    "B-request": (LINE | REQUESTS, KEYED),
    "C": (COLUMN, f"1;r;{KEYED}"),
    "C-request": (COLUMN | REQUESTS, KEYED),
}
ROWS = {
    "A empty fields": ("0;;^^", []),
    "A short": ("1;r;u^2.5", ["wrong-field-count"]),
    "A long": ("1;r;u^v^2.5^a", ["wrong-field-count"]),
    "A separator in a value": ("1;r;u^2.5^a;b", ["wrong-column-count"]),
    "A lost column": ("1;u^2.5^a", ["wrong-column-count"]),
    "A empty label": (";r;u^2.5^a", ["missing-feature clk"]),
    "A float label": ("1.0;r;u^2.5^a", ["wrong-kind clk"]),
    "A label past int32": ("2147483648;r;u^2.5^a", ["wrong-kind clk"]),
    "A word": ("1;r;u^cheap^a", ["wrong-kind price"]),
    "A decimal comma": ("1;r;u^2,5^a", ["wrong-kind price"]),
    "A underscore": ("1;r;u^1_000^a", ["wrong-kind price"]),
    "A nan": ("1;r;u^nan^a", ["non-finite price"]),
    "A overflow": ("1;r;u^1e999^a", ["non-finite price"]),
    "A two ids": ("1;r;u|v^2.5^a", ["wrong-length user"]),
    "A id and a separator": ("1;r;u|^2.5^a", ["wrong-length user"]),
    "A two faults": ("1;r;u|v^x^a", ["wrong-kind price", "wrong-length user"]),
    "A reordered": ("1;r;tags_1^2.5^user_1", ["not-allowed tags?", "not-allowed user?"]),
    "A prefixes": ("1;r;user_1^2.5^tags_1", []),
    "A spaces": ("1;r; u^ 2.5 ^tags_1 ", ["not-allowed tags?", "not-allowed user?"]),
    "A carriage return": (f"{GOOD}\r{GOOD}", ["malformed-row"]),
    "request empty id": ("^2.5^", []),
    "request empty number": ("u^^a", ["missing-feature price"]),
    "request training row": (GOOD, ["malformed-row"]),
    "B defaults": ("clk|0^^", []),
    "B repeated key": ("clk|1^tags|a^tags|b", []),
    "B repeated id": ("clk|1^user|u^user|v", ["wrong-length user"]),
    "B no label": (KEYED, ["missing-feature clk"]),
    "B two labels": ("clk|1^clk|0", ["wrong-length clk"]),
    "B empty value": ("clk|1^user|", ["malformed-row"]),
    "B two faults that cancel": ("clk|1^user|^tags|a|b", ["malformed-row"]),
    "B unknown key": ("clk|1^usr|u", ["unexpected-feature usr"]),
    "B word": ("clk|1^price|cheap", ["wrong-kind price"]),
    "B positional row": (GOOD, ["malformed-row"]),
    "B keyed column": ("clk|1^tags|a~b", ["malformed-row"]),
    "B-request training row": (f"clk|1^{KEYED}", ["unexpected-feature clk"]),
    "C several values": ("1;r;tags|a~b", []),
    "C empty value": ("1;r;user|^price|1", ["malformed-row?"]),
    "C repeated key": ("1;r;tags|a^tags|b", ["malformed-row tags?"]),
    "C unknown key": ("1;r;usr|u^price|1", ["unexpected-feature usr?"]),
    "C two ids": ("1;r;user|u~v", ["wrong-length user?"]),
    "C word": ("1;r;price|cheap", ["wrong-kind price"]),
    "C bad label": (f"yes;r;{KEYED}", ["wrong-kind clk"]),
    "C positional row": (GOOD, ["malformed-row"]),
    "C-request training row": (f"clk|1^{KEYED}", ["unexpected-feature clk"]),
}


@pytest.mark.parametrize("case", ROWS)
def test_a_fault_is_reported_once_at_its_line(tmp_path, case):
    (flags, good), (row, expected) = GOOD_ROWS[case.split()[0]], ROWS[case]
    result = validate(tmp_path, [good, "", row, good], flags)
    assert found(result) == expected
    for finding in result.findings:
        [sample] = finding.samples
        assert (finding.count, sample.record, sample.offset) == (1, 2, len(good) + 2)


BUCKETS = feature("x", "raw", bucketize_boundaries="10,20")
VECTOR = feature("x", "raw", value_dimension=2)
WEIGHTED = feature("x", "lookup", needWeighting=True)
PAIRED = sequence(feature("a"), feature("b", "raw"))
FIELDS = {
    "last bucket": (BUCKETS, "2", []),
    "whole double as a bucket": (BUCKETS, "2.0", []),
    "fraction as a bucket": (BUCKETS, "1.5", ["wrong-kind x?"]),
    "bucket too high": (BUCKETS, "3", ["out-of-range x"]),
    "bucket too low": (BUCKETS, "-1", ["out-of-range x"]),
    "bucket past int64": (BUCKETS, "1e30", ["wrong-kind x"]),
    "nan as a bucket": (BUCKETS, "nan", ["wrong-kind x"]),
    "two buckets": (BUCKETS, "0|1", ["wrong-length x"]),
    "several buckets": (BUCKETS | {"is_multi": True}, "0|1", []),
    "boundaries leave a double": (feature("x", "raw", boundaries=[1, 2]), "7.5", []),
    "numbered id": (feature("x", num_buckets=5), "5", ["out-of-range x"]),
    "word as a numbered id": (feature("x", num_buckets=5), "a", ["wrong-kind x"]),
    "a width with a point": (feature("x", "raw", value_dimension=2.0), "1|2", []),
    "value_type is not read": (feature("x", value_type="Integer"), "a", []),
    "vector": (VECTOR, "1|2", []),
    "short vector": (VECTOR, "1", ["wrong-length x"]),
    "hole in a vector": (VECTOR, "1|", ["wrong-kind x"]),
    "weights": (WEIGHTED, "a=1|b=0.5", []),
    "no weight": (WEIGHTED, "a=1|b", ["wrong-kind x"]),
    "two weights": (WEIGHTED, "a=1=2", ["wrong-kind x"]),
    "word as a weight": (WEIGHTED, "a=b", ["wrong-kind x"]),
    "nan as a weight": (WEIGHTED, "a=nan", ["non-finite x/weights"]),
    "kv_separator": (feature("x", is_multi=True, kv_separator=":"), "a:1|b", ["wrong-kind x"]),
    "lookup of a number": (feature("x", "match", needDiscrete=False), "a", ["wrong-kind x"]),
    "combo": (feature("x", "combo"), "a|b", []),
    "divided overlap": (feature("x", "overlap", method="diff_word_divided"), "a|b", []),
    "other overlap": (feature("x", "overlap", method="is_equal"), "a|b", ["wrong-length x"]),
    "sequences": (PAIRED, "a|b^1|2", []),
    "empty sequences": (PAIRED, "^", []),
    "unequal sequences": (PAIRED, "a|b^1", ["length-mismatch seq_a,seq_b"]),
    "one empty sequence": (PAIRED, "^1", ["length-mismatch seq_a,seq_b"]),
    "word in a sequence": (PAIRED, "a|b^1|c", ["wrong-kind seq_b"]),
    "long sequence": (sequence(feature("a")), "a|b|c", ["wrong-length seq_a?"]),
    "unknown type": (feature("x", "novel"), "a|b", ["not-checked x?"]),
    "no size": ({"feature_name": "x", "feature_type": "id_feature"}, "a", ["not-checked x?"]),
    "huge hash": (feature("x", hash_bucket_size=10**8), "a", ["not-checked x?"]),
}


@pytest.mark.parametrize(("entry", "text", "expected"), FIELDS.values(), ids=list(FIELDS))
def test_a_field_is_held_to_its_entry(tmp_path, entry, text, expected):
    assert found(validate(tmp_path, [f"1;r;{text}"], features=[entry])) == expected


def test_what_is_unverified_in_a_keyed_column_only_warns(tmp_path):
    result = validate(tmp_path, ["1;r;x|a^seq_a|a~b^seq__b|1"], COLUMN, [WEIGHTED, PAIRED])
    assert found(result) == ["length-mismatch seq_a,seq_b?", "wrong-kind x?"]


def test_a_short_and_a_long_row_do_not_cancel(tmp_path):
    [finding] = validate(tmp_path, ["1;r;u^2.5", "1;r;u^2.5^a^b", GOOD]).findings
    details = [sample.detail for sample in finding.samples]
    assert details == ["line 1: expected 3 fields, found 2", "line 2: expected 3 fields, found 4"]


def test_a_repeated_fault_is_counted_exactly(tmp_path):
    result = validate(tmp_path, ["x;r;u^y^a", GOOD] * 5000)
    assert counts(result) == {("wrong-kind", "clk"): 5000, ("wrong-kind", "price"): 5000}
    assert result.records == 10000


def test_a_key_that_no_row_has_is_reported(tmp_path):
    result = validate(tmp_path, ["clk|1^user|u", "clk|0^price|1"], LINE)
    assert (found(result), result.findings[0].count) == (["missing-feature tags?"], 2)


def test_unknown_keys_share_a_finding_after_the_first_hundred(tmp_path):
    result = validate(tmp_path, [f"clk|1^{KEYED}^k{n}|v" for n in range(150)], LINE)
    assert (len(result.findings), counts(result)["unexpected-feature", None]) == (101, 50)


def test_side_files_are_no_rows(tmp_path):
    save(tmp_path / "data/a.txt", encode(f"{GOOD};x", GOOD, GOOD, GOOD))
    save(tmp_path / "data/b", encode(f"{GOOD};x"))
    save(tmp_path / "data/_SUCCESS", "")
    result = recordgate.validate(tmp_path / "data", fg_config=fg(tmp_path / "data"), **POSITIONAL)
    [finding] = result.findings
    assert [(s.file, s.record) for s in finding.samples] == [("a.txt", 0), ("b", 0)]
    assert (result.files, result.files_passed_over) == (2, 2)


ODD = f"{GOOD};x"
PLACINGS = {
    "at the start": [[ODD] * 40 + [GOOD] * 41],
    "at the start of every file": [[ODD] * 12 + [GOOD] * 13] * 3,
    "in the first file": [[ODD] * 20, [GOOD] * 21],
    "in most files": [[ODD]] * 40 + [[GOOD] * 41],
    "in the largest file": [[ODD + "x" * 9999] * 3, [GOOD] * 2, [GOOD] * 2],
}


@pytest.mark.parametrize("files", PLACINGS.values(), ids=list(PLACINGS))
def test_most_rows_set_the_number_of_columns_wherever_the_odd_ones_are(tmp_path, files):
    table(save(tmp_path / "data/0", ""), [1], ["u^1^a"])
    for number, lines in enumerate(files, 1):
        save(tmp_path / f"data/{number}", encode(*lines))
    result = recordgate.validate(tmp_path / "data", fg_config=fg(tmp_path), **POSITIONAL)
    odd = sum(line != GOOD for lines in files for line in lines)
    assert counts(result) == {("wrong-column-count", None): odd}
    assert "expected 3 columns, as in most rows, found 4" in str(result)


def test_the_survey_of_a_large_dataset_ends_once_most_rows_are_clear(tmp_path, monkeypatch):
    for number in range(100):
        save(tmp_path / f"data/{number:02}", encode(*[ODD if number < 3 else GOOD] * 5))
    monkeypatch.setattr(reader, "_ENOUGH_BYTES", 100)
    surveyed, count = [], text_rows.count_columns
    monkeypatch.setattr(text_rows, "count_columns", lambda *a: surveyed.append(a) or count(*a))
    result = recordgate.validate(tmp_path / "data", fg_config=fg(tmp_path), **POSITIONAL)
    assert counts(result) == {("wrong-column-count", None): 15} and len(surveyed) < 40


GAPS = {
    "positional": (POSITIONAL, GOOD, "1;r;^^a"),
    "keyed lines": (LINE, f"clk|1^{KEYED}", "clk|1^tags|a"),
    "a keyed column": (COLUMN, f"1;r;{KEYED}", "1;r;tags|a"),
}


@pytest.mark.parametrize(("flags", "full", "gap"), GAPS.values(), ids=list(GAPS))
def test_values_that_took_their_default_are_counted_over_all_files(tmp_path, flags, full, gap):
    assert "default" not in str(validate(tmp_path, [full], flags))
    for name in "ab":
        save(tmp_path / "data" / name, encode(*[full, gap] * 600))
    result = recordgate.validate(tmp_path / "data", fg_config=fg(tmp_path), **flags)
    assert result.passed
    assert "These fields were empty and took their default: price in 1,200 rows." in result.notes


def test_every_finding_gives_its_line_and_a_table_has_none(tmp_path):
    rules = 'id: "user" feature { name: "user" } check { name: "c" expr: "price < 3" }'
    contract, listed = save(tmp_path / "c.pbtxt", rules), tmp_path / "failures"
    lines = [GOOD, "", "1;r;v^nan^a", "1;r;w^7^a", GOOD, "x;r;y^1^a"]
    result = validate(tmp_path, lines, contract=contract, failures=listed)
    starts = {f.code: f.samples[0].detail[:8] for f in result.findings if f.severity == "error"}
    assert starts["non-finite"] == "line 3: " and starts["duplicate-id"] == "line 5: "
    details = [(s.record, s.detail) for f in result.findings for s in f.samples]
    details += [
        (f["record"], f["detail"]) for f in map(json.loads, listed.read_text().splitlines())
    ]
    assert {"check-failed", "wrong-kind"} <= starts.keys()
    assert all(d.startswith(f"line {n + 1}: ") and d.count("line ") == 1 for n, d in details)
    path = table(tmp_path / "t.parquet", [1], ["u^nan^a"])
    [finding] = recordgate.validate(path, fg_config=fg(tmp_path), **POSITIONAL).findings
    assert (finding.samples[0].offset, finding.samples[0].detail) == (None, "value 0 is NaN")


MISREAD = {
    "column out of range": ([GOOD], {"selected_cols": "0,3"}, "needs 4 columns, found 3"),
    "features not last": ([GOOD], {"selected_cols": "2,0"}, "must be last"),
    "another column separator": ([GOOD.replace(";", "\t")], POSITIONAL, 'no ";"'),
    "another field separator": ([GOOD.replace("^", ",")], POSITIONAL, "--field-separator"),
    "keyed": (["1;r;user|u^price|1"], POSITIONAL, "looks keyed"),
    "columns before keys": ([f"1;r;{KEYED}"], LINE, "starts with columns"),
    "utf-16": (encode(GOOD).decode().encode("utf-16"), POSITIONAL, "UTF-16"),
    "unfiltered": (["u^1^a"], REQUESTS | {"effective_fields": "user"}, "--unfiltered-requests"),
}


@pytest.mark.parametrize(("data", "flags", "cause"), MISREAD.values(), ids=list(MISREAD))
def test_a_misread_file_fails_with_the_cause(tmp_path, data, flags, cause):
    [finding] = validate(tmp_path, data, flags).findings
    assert finding.severity == "error"
    assert cause in finding.samples[0].detail


CLEAN = encode(GOOD, "0;r;v^^c")
SAVED = {
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "bom": b"\xef\xbb\xbf" + CLEAN,
    "no last newline": CLEAN[:-1],
    "blank lines": b"\n" + CLEAN.replace(b"\n", b"\n \t\r\n\n"),
    "gzip": gzip.compress(CLEAN[:5]) + gzip.compress(CLEAN[5:]),
    "the default written out": encode(GOOD, "0;r;v^0^c"),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=list(SAVED))
@pytest.mark.parametrize("pair", ["position", "content"])
def test_a_file_saved_another_way_holds_the_same_rows(tmp_path, data, pair):
    sides = save(tmp_path / "a", CLEAN), save(tmp_path / "b", data)
    result = recordgate.diff(*sides, pair=pair, fg_config=f"!{fg(tmp_path)}", **POSITIONAL)
    assert (result.findings, result.records) == ([], 2)


def test_separators_can_be_changed(tmp_path):
    flags = {"rtp_separator": r"\t", "field_separator": ",", "value_separator": r"\x1d"}
    result = validate(tmp_path, ["1\tr\tu\x1dv,2.5,a;b"], **flags)
    assert found(result) == ["wrong-length user"]


@pytest.mark.parametrize("cut", [4, 20])
def test_a_cut_gzip_file_is_truncated(tmp_path, cut):
    data = gzip.compress(encode(*(f"1;r;u{n}^{n}^a" for n in range(500))))
    assert found(validate(tmp_path, data[:-cut])) == ["truncated-file"]


def test_a_line_past_the_limit_is_reported_and_not_held(tmp_path):
    data = gzip.compress(encode(GOOD, "x" * (64 << 20), "1;r;u"), 1)
    tracemalloc.start()
    result = validate(tmp_path, data, max_record_bytes=100)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    places = [(f.code, f.samples[0].record) for f in result.findings]
    assert places == [("corrupt-data", 1), ("wrong-field-count", 2)]
    assert peak < 16 << 20


def test_rows_that_cross_chunks_keep_their_places(tmp_path):
    long = f"1;r;{'u' * 700_000}^1^a"
    [finding] = validate(tmp_path, [long] * 4 + ["1;r;u^nan^a"]).findings
    assert (finding.samples[0].record, finding.samples[0].offset) == (4, 4 * (len(long) + 1))


def test_only_effective_fields_are_kept(tmp_path):
    flags = {"fg_config": fg(tmp_path), "effective_fields": "tags,user", **POSITIONAL}
    training = save(tmp_path / "training", encode("1;r;u^not a number^a|b"))
    for request, unfiltered in ("a|b^u", False), ("u^9^a|b", True):
        serving = save(tmp_path / "serving", encode(request))
        result = recordgate.diff(
            training, serving, candidate_selected_cols=0, unfiltered_requests=unfiltered, **flags
        )
        assert (result.findings, result.records) == ([], 1)


DIFFS = {
    "labels are compared": ([GOOD], ["0;r;u^2.5^a|b"], ["values-differ clk"]),
    "doubles are exact": ([GOOD], ["1;r;u^2.5000000001^a|b"], ["values-differ price"]),
    "a lost value": ([GOOD], ["1;r;u^2.5^"], ["feature-removed tags"]),
    "unsplit on both sides": ([GOOD, "1;r;v"], [GOOD, "1;r;v"], ["wrong-field-count"]),
    "a word on both sides": (["1;r;u^x^"], ["1;r;u^x^"], ["wrong-kind price"]),
    "a row against a blank line": (["", GOOD], ["1;r;v^1^", GOOD], None),
}


@pytest.mark.parametrize(("control", "candidate", "expected"), DIFFS.values(), ids=list(DIFFS))
@pytest.mark.parametrize("pair", ["position", "id"])
def test_a_diff_passes_nothing_silently(tmp_path, control, candidate, expected, pair):
    sides = save(tmp_path / "a", encode(*control)), save(tmp_path / "b", encode(*candidate))
    flags = {"pair": pair, "id": "user", "rtol": 0, "atol": 0, **POSITIONAL}
    result = recordgate.diff(*sides, fg_config=fg(tmp_path), **flags)
    assert found(result) == expected if expected else "only-in-candidate" in found(result)


def test_a_candidate_may_have_its_own_config_and_layout(tmp_path):
    sides = save(tmp_path / "a", encode(GOOD)), save(tmp_path / "b", encode("clk|1^user|u"))
    other = {"candidate_fg_config": fg(tmp_path, USUAL[:1], "new.json")}
    other["candidate_rtp_layout"] = "keyed-line"
    result = recordgate.diff(*sides, fg_config=fg(tmp_path), ignore="tags", **POSITIONAL, **other)
    assert found(result) == ["feature-removed price"]


TABLES = {
    "names": ({"selected_cols": "clk,features"}, []),
    "indexes": ({"selected_cols": [0, 2]}, []),
    "first and last": ({"label_fields": "clk"}, []),
    "a column between": ({"selected_cols": "weight,clk,features", "label_fields": "clk"}, []),
    "requests": ({"selected_cols": "features"}, []),
    "a weight as a label": ({"selected_cols": "clk,weight,features"}, ["wrong-kind weight"]),
    "no such column": ({"selected_cols": "click,features"}, ["wrong-column-count"]),
    "out of range": ({"selected_cols": "0,3"}, ["wrong-column-count"]),
    "features not last": ({"selected_cols": "features,clk"}, ["wrong-kind"]),
}


@pytest.mark.parametrize(("flags", "expected"), TABLES.values(), ids=list(TABLES))
def test_parquet_columns_are_selected(tmp_path, flags, expected):
    path = table(tmp_path / "t.parquet", [1, 0], ["u^2.5^a|b", "v^1^"])
    assert found(recordgate.validate(path, fg_config=fg(tmp_path), **flags)) == expected


def test_parquet_faults_name_their_row(tmp_path):
    labels, features = [1] * 3000 + [None, 1], ["u^1^a"] * 3001 + [None]
    path = table(tmp_path / "t.parquet", labels, features, row_group_size=700)
    result = recordgate.validate(path, fg_config=fg(tmp_path), **POSITIONAL)
    places = [(f.code, f.count, f.samples[0].record) for f in result.findings]
    assert places == [("missing-feature", 1, 3000), ("wrong-field-count", 1, 3001)]


def test_damaged_parquet_is_a_finding(tmp_path):
    data = table(tmp_path / "t.parquet", [1], ["u^1^a"]).read_bytes()
    assert found(validate(tmp_path, data[:-9])) == ["truncated-file"]
    assert found(validate(tmp_path, data[:4] + b"\xff" * 30 + data[34:])) == ["corrupt-data"]


def test_no_changed_byte_of_parquet_stops_the_check(tmp_path):
    data = table(tmp_path / "t.parquet", [1], ["u^1^a"], compression="none").read_bytes()
    results = [validate(tmp_path, data[:at] + b"\0" + data[at + 1 :]) for at in range(4, 250)]
    assert {result.records for result in results if result.passed} == {1}
    assert not all(result.passed for result in results)


REFUSED = {
    "no columns": ({}, "give --selected-cols with the label columns"),
    "names for text": ({"selected_cols": "clk,features"}, "have no names"),
    "names and indexes": ({"selected_cols": "0,features"}, "either indexes from 0 or names"),
    "negative": ({"selected_cols": "0,-1"}, "indexes from 0"),
    "twice": ({"selected_cols": "2,2"}, "twice"),
    "empty": ({"selected_cols": ""}, "takes a list"),
    "label count": (POSITIONAL | {"label_fields": "a,b"}, "1 label column, for 2 labels"),
    "label named as a feature": (POSITIONAL | {"label_fields": "user"}, '"user" is the name'),
    "layout": ({"rtp_layout": "csv"}, "positional, keyed-line, keyed-column"),
    "columns of a keyed line": (LINE | POSITIONAL, "no columns"),
    "unknown field": (POSITIONAL | {"effective_fields": "usr"}, '"usr"'),
    "long separator": (POSITIONAL | {"rtp_separator": ";;"}, "one ASCII character"),
    "equal separators": (POSITIONAL | {"field_separator": ";"}, "must all differ"),
    "not a diff": (POSITIONAL | {"candidate_selected_cols": 0}, "only for a diff"),
}


@pytest.mark.parametrize(("flags", "cause"), REFUSED.values(), ids=list(REFUSED))
def test_bad_flags_are_refused(tmp_path, flags, cause):
    with pytest.raises(RecordgateError, match=cause):
        validate(tmp_path, [GOOD], flags)


CONFIGS = {
    "not json": ('{\n"features": [,]}', "fg.json:2: not JSON"),
    "too deep": ("[" * 100_000, "nested too deeply"),
    "no list": ("{}", 'no "features" list'),
    "empty": ([], "names no features"),
    "duplicate": ([feature("a"), feature("a")], '2 features are named "a"'),
    "duplicate in a sequence": ([feature("seq_a"), PAIRED], '2 features are named "seq_a"'),
    "no type": ([{"feature_name": "a"}], "feature_type must be text, but is absent"),
    "quoted false": ([feature("a", is_multi="false")], "without quotes"),
    "no width": ([feature("a", "raw", value_dimension=0)], "value_dimension"),
    "word as a default": ([feature("a", "raw", default_value="x")], "must be a number"),
    "half a character": ([feature("\ud800")], "must be text"),
}


@pytest.mark.parametrize(("content", "cause"), CONFIGS.values(), ids=list(CONFIGS))
def test_a_bad_config_is_refused(tmp_path, content, cause):
    path = save(tmp_path / "fg.json", content) if type(content) is str else fg(tmp_path, content)
    with pytest.raises(RecordgateError, match=cause):
        recordgate.validate(tmp_path, fg_config=path, **POSITIONAL)


def test_an_entry_with_no_name_has_no_field(tmp_path):
    result = validate(tmp_path, [GOOD], features=[{"feature_type": "id_feature"}, *USUAL])
    assert found(result) == ["not-checked?"]


@pytest.mark.parametrize(
    ("document", "flags", "labels"),
    [
        ({}, [], []),
        ({}, ["--selected-cols", "0,2"], ["clk"]),
        ({"reserves": []}, ["--selected-cols", "0,2"], ["label"]),
        ({}, ["--selected-cols", "0,1,2"], ["label_0", "label_1"]),
        ({"label_fields": ["buy"]}, [], ["buy"]),
        ({"label_fields": ["buy"]}, ["--label-fields", "a, b"], ["a", "b"]),
        ({"label_fields": ["buy"]}, ["--selected-cols", "0"], []),
    ],
)
def test_keys_name_the_labels(tmp_path, document, flags, labels):
    result = run("keys", "--fg-config", fg(tmp_path, [WEIGHTED], **document), *flags)
    assert result.stdout.split() == [*labels, "x", "x/weights"]


def test_show_and_infer_read_rows(tmp_path):
    features = [WEIGHTED, feature("price", "raw", default_value=-1)]
    path = save(tmp_path / "rows.txt", encode("1;r;a=1^1", "", "0;r;a=0.1|b=2^"))
    flags = ["--fg-config", fg(tmp_path, features), "--selected-cols", "0,2"]
    record = json.loads(run("show", path, "--record", 2, "--json", *flags).stdout)
    values = {name: feature["values"] for name, feature in record["features"].items()}
    assert values == {"clk": [0], "price": [-1], "x": ["a", "b"], "x/weights": [0.1, 2]}
    contract = save(tmp_path / "c.pbtxt", run("infer", path, *flags).stdout + 'id: "clk"')
    save(path, encode("1;r;a=1^1", "", "1;r;a=1^1"))
    [finding] = report("validate", path, "--contract", contract, *flags)["findings"]
    assert (finding["code"], finding["samples"][0]["record"]) == ("duplicate-id", 2)
    assert "needs --fg-config" in refusal("validate", path, *flags[2:])


def test_beam_gives_the_same_reports(tmp_path):
    save(
        tmp_path / "a/0.txt.gz", gzip.compress(encode(GOOD, "", "1;r;v^x^", "1;r;w", "1;r;y^nan^"))
    )
    table(tmp_path / "a/1.parquet", [1, 0], ["p^1^a", "q^2^"])
    requests = save(tmp_path / "b.txt", encode("user|q^price|3", "", f"{KEYED}~b"))
    flags = {"fg_config": fg(tmp_path), **POSITIONAL}
    serving = {"candidate_selected_cols": "0", "candidate_rtp_layout": "keyed-column"}
    for check, expected in (
        (lambda **on: recordgate.validate(tmp_path / "a", **flags, **on), "non-finite price"),
        (
            lambda **on: recordgate.diff(
                tmp_path / "a", requests, id="user", **flags, **serving, **on
            ),
            "values-differ price",
        ),
    ):
        assert {expected, "wrong-field-count", "wrong-kind price"} <= set(found(check()))
        assert check(runner="DirectRunner").to_json() == check().to_json()


VALUES = {
    ("BYTES", "bytes_list"): st.binary(max_size=200),
    ("FLOAT", "double_list"): st.floats(allow_nan=False),
    ("INT64", "int64_list"): st.integers(-(1 << 63), (1 << 63) - 1),
}


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.data(), st.sampled_from(list(VALUES)), st.text(min_size=1, max_size=80))
def test_protobuf_reads_what_is_written(data, kinds, name):
    values = data.draw(st.lists(VALUES[kinds], min_size=1, max_size=40))
    for value in values if kinds[0] == "BYTES" else ():
        alone = wire.entry(name, wire.feature("BYTES", [value]))
        assert wire.before_string(name, len(value)) + value == alone
    written = wire.feature(kinds[0], values)
    steps = wire.entry(name, wire.feature_list([written] * 2))
    message = example_pb2.SequenceExample.FromString(
        wire.example([wire.entry(name, written)], [steps])
    )
    read = [message.context.feature[name], *message.feature_lists.feature_list[name].feature]
    assert [list(getattr(each, kinds[1]).value) for each in read] == [values] * 3


def test_a_request_is_its_whole_line(tmp_path):
    assert found(validate(tmp_path, ["u^2.5^a;b^x^y"], REQUESTS)) == ["wrong-field-count"]
    assert found(validate(tmp_path, ["u^2;5^a"], REQUESTS)) == ["wrong-kind price"]
    assert found(validate(tmp_path, ["u^2.5^a"] * 3 + ["u^2.5^a;b"], REQUESTS)) == []
    keyed = validate(tmp_path, ["user|a;b^price|oops^tags|a"], COLUMN | REQUESTS)
    assert found(keyed) == ["wrong-kind price"]


def test_a_tfrecord_file_among_rows_is_named_as_one(tmp_path):
    [finding] = validate(tmp_path, frames([{"a": 1}] * 3)).findings
    assert (finding.code, finding.count) == ("malformed-row", 1)
    assert "holds records" in finding.samples[0].detail


def test_a_gzip_file_of_rows_that_is_cut_to_nothing_fails(tmp_path):
    path = save(tmp_path / "rows.gz", b"")
    assert found(recordgate.validate(path, fg_config=fg(tmp_path), **POSITIONAL)) == [
        "truncated-file"
    ]
