"""Each way in which a RecordIO file goes wrong, planted and found."""

import gzip
import math
import pickle
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recordgate
from tests.conversion.wire import (
    MAGIC,
    MAGIC_FLOAT,
    frame,
    frames,
    in_parts,
    record,
    strings,
    tensor,
    write,
)
from tests.support import cli
from tests.support import records as tfrecords
from tests.support.media import photo
from tests.support.records import counts, field, flip, places, save, varint

FEATURES, LABEL = "features/values", "label/values"
ROW = record([1, 2, 3], [1])
GOOD = frame(ROW)
PADDED = frame(record([1, 2, 3], [1], uid="ab") + field(4, b"c"))
SPARSE = record(tensor([5], keys=[1], shape=[3]), [1])
PARTS = [("multi-part-record", None, 1)]


def corrupt(at):
    return [("corrupt-data", None, at)]


def cut(at):
    return [("truncated-file", None, at)]


# The bytes, the findings, and how many records can still be read.
FRAMING = {
    "bad_first_magic": (flip(GOOD, 0) + GOOD * 2, corrupt(0), 2),
    "intact": (GOOD * 3, [], 3),
    "csv": (b"1,2.0,3.0\n0,4.0,5.0\n", [("unsupported-format", None, 0)], 0),
    "json_lines": (b'{"features": [1, 2, 3]}\n' * 2, [("unsupported-format", None, 0)], 0),
    "bad_only_magic": (flip(GOOD, 0), corrupt(0), 0),
    "bad_later_magic": (GOOD + flip(GOOD, 3) + GOOD, corrupt(1), 2),
    "bad_last_magic": (GOOD * 2 + flip(GOOD, 1), corrupt(2), 2),
    "stray_bytes_between": (GOOD + b"xyz" + GOOD, corrupt(1), 2),
    "zeros_at_the_end": (GOOD + bytes(64), corrupt(1), 1),
    "one_stray_byte": (GOOD + b"\n", cut(1), 1),
    "three_stray_bytes": (GOOD + bytes(3), cut(1), 1),
    "cut_in_header": (GOOD + GOOD[:6], cut(1), 1),
    "cut_in_payload": (GOOD + GOOD[:-5], cut(1), 1),
    "cut_after_header": (GOOD + GOOD[:8], cut(1), 1),
    "cut_before_the_label": (GOOD + GOOD[: 8 + len(record([1, 2, 3]))], cut(1), 1),
    "cut_in_padding": (GOOD + PADDED[:-1], cut(1), 1),
    "half_written_then_whole": (GOOD + GOOD[:20] + GOOD * 2, corrupt(1), 3),
    "huge_length": (GOOD + MAGIC + struct.pack("<I", (1 << 29) - 1) + ROW, cut(1), 1),
    **{f"flag_{f}": (GOOD + frame(ROW, f) + GOOD, corrupt(1), 2) for f in (4, 5, 6, 7)},
    "middle_with_none_open": (GOOD + frame(ROW, 2) + GOOD, corrupt(1), 2),
    "last_with_none_open": (GOOD + frame(ROW, 3) + GOOD, corrupt(1), 2),
    "whole_while_open": (GOOD + frame(ROW, 1) + GOOD, corrupt(1), 2),
    "first_while_open": (
        GOOD + frame(ROW, 1) + in_parts(ROW[:5], ROW[5:]),
        [*corrupt(1), ("multi-part-record", None, 2)],
        2,
    ),
    "end_while_open": (GOOD + frame(ROW, 1), cut(1), 1),
    "end_after_a_middle": (GOOD + frame(ROW[:5], 1) + frame(ROW[5:], 2), cut(1), 1),
    "ml_io_parts": (GOOD + in_parts(ROW[:5], ROW[5:7], ROW[7:]), PARTS, 2),
    "ml_io_aligned_parts": (GOOD + in_parts(ROW[:8], ROW[8:24], ROW[24:]), PARTS, 2),
    "empty_parts": (GOOD + in_parts(b"", ROW, b""), PARTS, 2),
    "dmlc_parts": (
        GOOD + in_parts(*record([MAGIC_FLOAT, MAGIC_FLOAT, 3], [1]).split(MAGIC)),
        PARTS,
        2,
    ),
    "magic_in_a_value": (GOOD + frame(record([MAGIC_FLOAT, 0, MAGIC_FLOAT], [1])) + GOOD, [], 3),
    "cut_gzip_trailer": (gzip.compress(GOOD * 2)[:-3], cut(2), 2),
}


@pytest.mark.parametrize(("data", "expected", "read"), FRAMING.values(), ids=list(FRAMING))
def test_framing(tmp_path, data, expected, read):
    report = recordgate.validate(save(tmp_path / "train.pbr", data))
    assert (places(report), report.records) == (expected, read)
    assert {finding.count for finding in report.findings} <= {1}
    assert report.passed == (expected in ([], PARTS))


@pytest.mark.parametrize("format", [None, "recordio"])
@pytest.mark.parametrize(
    ("data", "name"),
    [
        ("label,a,b\n1,2.0,3.0\n", "text, such as CSV"),
        ("größe,a\r\n" * 9, "text, such as CSV"),
        ("label,a,b\n".encode("utf-16"), "text in UTF-16"),
        ('\ufeff{"città": [1, 2]}\n', "JSON"),
        ("[\n  [1, 2]\n]", "JSON"),
        (photo(0, 8, 8, "jpeg"), "a JPEG image"),
        (photo(0, 8, 8, "png"), "a PNG image"),
        (pickle.dumps([1.0] * 9, protocol=4), "a pickle"),
    ],
    ids=lambda value: "",
)
def test_another_kind_of_file_is_called_what_it_is(tmp_path, data, name, format):
    [finding] = recordgate.validate(save(tmp_path / "train.pbr", data), format=format).findings
    assert f"looks like {name}" in finding.samples[0].detail and "repair" not in finding.hint


@pytest.mark.parametrize("name", ["train.pbr", "train"])
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (GOOD.lstrip(), "newline, was stripped"),
        ((GOOD * 3).lstrip(), "newline, was stripped"),
        ((GOOD * 3).replace(b"\n", b"\r\n"), "CRLF"),
        (GOOD.decode(errors="replace").encode(), "decoded as text"),
        (GOOD.decode("latin-1").encode(), "Latin-1"),
    ],
    ids=lambda value: "",
)
def test_a_file_that_was_handled_as_text(tmp_path, name, data, cause):
    findings = recordgate.validate(save(tmp_path / name, data)).findings
    [finding] = (finding for finding in findings if finding.code == "corrupt-data")
    assert cause in finding.samples[0].detail and "repair" not in finding.hint


@pytest.mark.parametrize(
    ("data", "said"),
    [(gzip.compress(GOOD), "gzip"), (tfrecords.frames([{"a": 1}]), "SageMaker would refuse")],
    ids=["gzip", "tfrecord"],
)
def test_another_container_under_the_name_is_read_and_noted(tmp_path, data, said):
    report = recordgate.validate(save(tmp_path / "train.pbr", data))
    assert report.records == 1
    assert any(said in note for note in report.notes)


def test_a_tfrecord_shard_among_recordio_shards(tmp_path):
    write(tmp_path / "a.pbr", [ROW])
    tfrecords.write(tmp_path / "b.pbr", [{FEATURES: [1.0, 2.0, 3.0], LABEL: 1.0}])
    assert counts(recordgate.validate(tmp_path)) == {("mixed-formats", None): 1}


def bad(values, **form):
    return record(tensor(values, **form), [1])


UNPARSABLE, TENSOR = ("unparsable-record", None), ("bad-tensor", FEATURES)
MXNET_IMAGE = struct.pack("<IfQQ", 0, 1.0, 7, 0) + b"\xff\xd8\xff\xe0\x00\x10JFIF"
# The first record, the second, its finding, and some of the finding's words.
RECORDS = {
    "mxnet_image": (ROW, MXNET_IMAGE, UNPARSABLE, "not a SageMaker Record"),
    "text": (ROW, b"1,2,3", UNPARSABLE, "not a SageMaker Record"),
    "empty": (ROW, b"", UNPARSABLE, "empty"),
    "only_a_uid": (ROW, record(uid="a"), UNPARSABLE, ""),
    "cut_message": (ROW, ROW[:-2], UNPARSABLE, ""),
    "part_of_a_float": (ROW, record(field(2, field(1, bytes(11))), [1]), UNPARSABLE, ""),
    "no_member": (ROW, record(b"", [1]), TENSOR, "no member"),
    "no_member_in_label": (ROW, record([1, 2, 3], b""), ("bad-tensor", LABEL), "no member"),
    "two_members": (ROW, record(tensor([1], "int32") + tensor([1, 2, 3]), [1]), TENSOR, "more"),
    "more_keys": (SPARSE, bad([1], keys=[0, 1], shape=[3]), TENSOR, "2 keys and 1 value"),
    "fewer_keys": (SPARSE, bad([1, 2], keys=[0], shape=[3]), TENSOR, "1 key and 2 values"),
    "keys_alone": (SPARSE, bad([], keys=[0], shape=[3]), TENSOR, "1 key and 0 values"),
    "keys_without_shape": (SPARSE, bad([1], keys=[0]), TENSOR, "no shape"),
    "key_at_width": (SPARSE, bad([1], keys=[3], shape=[3]), TENSOR, "3 is not below 3"),
    "unsorted_key_past_width": (SPARSE, bad([1, 2], keys=[9, 0], shape=[3]), TENSOR, "9 is not"),
    "largest_key": (SPARSE, bad([1], keys=[2**64 - 1], shape=[3]), TENSOR, "18446744073709551615"),
    "key_past_matrix": (
        SPARSE,
        bad([1], keys=[6], shape=[2, 3]),
        TENSOR,
        "6, the size of the shape [2, 3]",
    ),
    "repeated_key": (SPARSE, bad([1, 2], keys=[1, 1], shape=[3]), TENSOR, "repeated"),
    "repeated_key_apart": (SPARSE, bad([1, 2, 3], keys=[1, 2, 1], shape=[3]), TENSOR, "key 1 is"),
    "shape_overflows": (SPARSE, bad([], shape=[2**32, 2**32]), TENSOR, "4294967296]"),
    "too_few_for_shape": (ROW, bad([1, 2], shape=[3]), TENSOR, "2 values, and its shape [3]"),
    "too_many_for_shape": (ROW, bad([1] * 7, shape=[2, 3]), TENSOR, "[2, 3] needs 6"),
    "label_dropped": (ROW, record([1, 2, 3]), ("missing-feature", LABEL), ""),
    "label_added": (record([1, 2, 3]), ROW, ("unexpected-feature", LABEL), ""),
    "features_dropped": (ROW, record(label=[1]), ("missing-feature", FEATURES), ""),
    "key_added": (
        ROW,
        record({"values": [1, 2, 3], "w": [1]}, [1]),
        ("unexpected-feature", "features/w"),
        "",
    ),
    "narrower": (ROW, bad([1, 2]), ("wrong-length", FEATURES), "expected 3 values, found 2"),
    "no_values": (ROW, bad([]), ("wrong-length", FEATURES), "found 0"),
    "wider_sparse": (SPARSE, bad([5], keys=[1], shape=[4]), ("wrong-length", FEATURES), "found 4"),
    "wider_label": (ROW, record([1, 2, 3], [1, 0]), ("wrong-length", LABEL), ""),
    "transposed_matrix": (
        bad([1] * 6, shape=[2, 3]),
        bad([1] * 6, shape=[3, 2]),
        ("wrong-shape", FEATURES),
        "[3, 2]",
    ),
    "flattened_matrix": (bad([1] * 6, shape=[2, 3]), bad([1] * 6), ("wrong-shape", FEATURES), ""),
    "vector_to_matrix": (ROW, bad([1, 2, 3], shape=[3, 1]), ("wrong-shape", FEATURES), ""),
    "to_int32": (ROW, bad([1, 2, 3], dtype="int32"), ("wrong-kind", FEATURES), ""),
    "to_float64": (ROW, bad([1, 2, 3], dtype="float64"), ("wrong-kind", FEATURES), "float64"),
    "to_bytes": (ROW, record(strings(b"a", b"b", b"c"), [1]), ("wrong-kind", FEATURES), ""),
    "label_type": (ROW, record([1, 2, 3], tensor([1], "int32")), ("wrong-kind", LABEL), ""),
    "dense_to_sparse": (ROW, SPARSE, ("wrong-kind", FEATURES), "sparse"),
    "sparse_to_dense": (SPARSE, ROW, ("wrong-kind", FEATURES), "dense"),
    "dense_to_all_zero": (ROW, bad([], shape=[3]), ("wrong-kind", FEATURES), "sparse"),
}


@pytest.mark.parametrize(("first", "second", "found", "said"), RECORDS.values(), ids=list(RECORDS))
def test_a_bad_record_is_found_at_its_place(tmp_path, first, second, found, said):
    report = recordgate.validate(write(tmp_path / "train.pbr", [first, second, first]))
    assert (counts(report), report.passed) == ({found: 1}, False)
    [sample] = report.findings[0].samples
    assert (sample.file, sample.record, sample.offset) == ("train.pbr", 1, len(frame(first)))
    assert said in sample.detail


VALID = {
    "unpacked": [ROW, bad([1, 2, 3], packed=False)],
    "unpacked_sparse": [SPARSE, bad([1, 2], keys=[2, 0], shape=[3], packed=False)],
    "two_packed_runs": [ROW, record(field(2, field(1, bytes(4)) + field(1, bytes(8))), [1])],
    "unknown_fields": [ROW, ROW + field(15, b"new") + varint(16 << 3) + varint(7)],
    "shape_spelled_out": [ROW, bad([1, 2, 3], shape=[3])],
    "last_key": [SPARSE, bad([1], keys=[2], shape=[3])],
    "unsorted_keys": [bad([1, 2, 3], keys=[5, 0, 3], shape=[2, 3])],
    "uid_in_some": [ROW, ROW + field(3, b"id") + field(4, b"{}") + field(5, b"{}"), ROW],
    "uid_in_the_first": [ROW + field(3, b"id"), ROW],
    "label_first": [ROW, record(label=[1]) + record([1, 2, 3])],
    "bytes": [record(strings(b"\xff\x00")), record(strings(b""))],
    "negative_int32": [bad([-1, -(2**31), 2**31 - 1], dtype="int32")],
}


@pytest.mark.parametrize("records", VALID.values(), ids=list(VALID))
def test_what_the_format_allows_passes(tmp_path, records):
    report = recordgate.validate(write(tmp_path / "train.pbr", records))
    assert (report.findings, report.records) == ([], len(records))


def test_a_bad_first_record_is_not_the_model(tmp_path):
    path = write(tmp_path / "train.pbr", [bad([1], keys=[0]), bad([1]), ROW, ROW])
    assert places(recordgate.validate(path)) == [(*TENSOR, 0), ("wrong-length", FEATURES, 1)]


def test_every_shard_must_be_like_most_records(tmp_path):
    save(tmp_path / "part-0", b"")
    write(tmp_path / "part-1", [ROW])
    write(tmp_path / "part-2", [bad([1, 2])] * 4)
    expected = {("wrong-length", FEATURES): 1, ("empty-file", None): 1}
    assert counts(recordgate.validate(tmp_path)) == expected


def contract(tmp_path, features="", label=""):
    text = f'feature {{ name: "{FEATURES}" {features} }} feature {{ name: "{LABEL}" {label} }}'
    return save(tmp_path / "rules.pbtxt", text)


@pytest.mark.parametrize("value", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("form", [{}, {"keys": [7, 2], "shape": [9]}], ids=["dense", "sparse"])
def test_non_finite_is_a_warning_until_a_contract_forbids_it(tmp_path, value, dtype, form):
    rows = [record(tensor([1, x], dtype, **form), tensor([x], dtype)) for x in (1, value)]
    path = write(tmp_path / "train.pbr", rows)
    expected = [("non-finite", FEATURES, 1), ("non-finite", LABEL, 1)]
    free = recordgate.validate(path)
    assert (places(free), free.passed) == (expected, True)
    strict = recordgate.validate(path, contract(tmp_path, "finite: true", "finite: true"))
    assert (places(strict), strict.passed) == (expected, False)
    assert strict.findings[0].samples[0].detail.startswith("value 2 " if form else "value 1 ")


def test_all_zero_sparse_rows_are_only_a_note(tmp_path):
    report = recordgate.validate(write(tmp_path / "a.pbr", [bad([], shape=[3]), SPARSE] * 2))
    assert report.findings == []
    assert any(note.startswith("2 records with an all-zero") for note in report.notes)


def test_only_a_contract_reveals_transposed_input(tmp_path):
    path = write(tmp_path / "train.pbr", [ROW, ROW])
    assert recordgate.validate(path).passed
    report = recordgate.validate(path, contract(tmp_path, "length: 2"))
    assert counts(report) == {("wrong-length", FEATURES): 2}


RULES = {
    "width_of_a_sparse_row": ("length: 3", SPARSE, None),
    "unstored_zeros_are_below_min": ("min: 1", SPARSE, "out-of-range"),
    "unstored_zeros_are_above_max": ("max: -1", bad([-5], keys=[0], shape=[2]), "out-of-range"),
    "a_full_sparse_row_has_no_zeros": ("min: 1", bad([5, 6], keys=[1, 0], shape=[2]), None),
    "unstored_zeros_are_not_allowed": (
        'kind: INT64 allowed: ["5"]',
        bad([5], dtype="int32", keys=[0], shape=[2]),
        "not-allowed",
    ),
    "float64_is_not_rounded": ("max: 1", bad([1 + 2**-50], dtype="float64"), "out-of-range"),
    "float64_is_not_infinite": ("finite: true", bad([1e300], dtype="float64"), None),
    "int32_keeps_its_sign": ("min: 0", bad([-1], dtype="int32"), "out-of-range"),
    "kind": ("kind: INT64", ROW, "wrong-kind"),
}


@pytest.mark.parametrize(("rule", "row", "code"), RULES.values(), ids=list(RULES))
def test_a_contract_sees_logical_values(tmp_path, rule, row, code):
    report = recordgate.validate(write(tmp_path / "a.pbr", [row]), contract(tmp_path, rule))
    assert counts(report) == ({(code, FEATURES): 1} if code else {})


def test_a_contract_does_not_excuse_a_change_of_storage(tmp_path):
    report = recordgate.validate(write(tmp_path / "a.pbr", [ROW, SPARSE]), contract(tmp_path))
    assert places(report) == [("wrong-kind", FEATURES, 1)]


def test_damage_far_into_a_large_file_has_one_report_on_every_runner(tmp_path):
    wide = frame(record([0.5] * 3001, [1]))
    save(tmp_path / "part-0", wide * 100 + flip(wide, 2) + wide * 100 + GOOD)
    save(tmp_path / "part-1.gz", gzip.compress(wide * 100 + wide[:-9]))
    local = cli.report("validate", tmp_path, "--jobs", 1)
    errors = [finding for finding in local["findings"] if finding["code"] != "mixed-compression"]
    found = [(f["code"], f["samples"][0]["offset"] / len(wide)) for f in errors]
    assert found == [("corrupt-data", 100), ("truncated-file", 100), ("wrong-length", 201)]
    assert cli.report("validate", tmp_path, "--jobs", 4) == local
    assert cli.report("validate", tmp_path, "--runner", "DirectRunner") == local


@settings(max_examples=150)
@given(
    values=st.lists(st.sampled_from([MAGIC_FLOAT, 0.0, 1.5]), min_size=1, max_size=8),
    data=st.data(),
)
def test_any_division_into_parts_gives_the_whole_record(tmp_path_factory, values, data):
    folder, payload = tmp_path_factory.mktemp("parts"), record(values, [1])
    if MAGIC_FLOAT in values and data.draw(st.booleans()):
        parts = payload.split(MAGIC)
    else:
        cuts = sorted(data.draw(st.lists(st.integers(0, len(payload)), min_size=1, max_size=4)))
        parts = [payload[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
    whole, split = save(folder / "a", frames([payload])), save(folder / "b", in_parts(*parts))
    report = recordgate.diff(whole, split, rtol=0, atol=0)
    assert (counts(report), report.records) == ({("multi-part-record", None): 1}, 1)
