"""diff, infer, show and repair on RecordIO."""

import gzip
import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import recordgate
from tests.conversion.wire import frame, frames, record, strings, tensor, unframe, write
from tests.support import records as tfrecords
from tests.support.cli import refusal, run
from tests.support.records import counts, flip, places, save

FEATURES, LABEL = "features/values", "label/values"
MODES = ["position", "id", "content"]
UNPAIRED = {("only-in-control", None): 1, ("only-in-candidate", None): 1}
WIDE = 2**40


def diff(folder, control, candidate, pair, **flags):
    """Compares two lists of Values. Each record's uid is its index."""
    paths = [
        write(folder / side, [record(value, uid=str(n)) for n, value in enumerate(values)])
        for side, values in (("a.pbr", control), ("b.pbr", candidate))
    ]
    return recordgate.diff(*paths, pair=pair, id="uid" if pair == "id" else None, **flags)


def f64(*values, **form):
    return tensor(values, "float64", **form)


EQUAL = {
    "sparse_twin": (tensor([0, 7, 0]), tensor([7], keys=[1], shape=[3])),
    "int32_twin": (tensor([0, -7], "int32"), tensor([-7], "int32", keys=[1], shape=[2])),
    "float64_twin": (f64(0.1, 0), f64(0.1, keys=[0], shape=[2])),
    "all_zero_twin": (tensor([0, 0]), tensor([], shape=[2])),
    "negative_zero_twin": (tensor([-0.0, 1]), tensor([1], keys=[1], shape=[2])),
    "nan_twin": (tensor([0, math.nan]), tensor([math.nan], keys=[1], shape=[2])),
    "stored_zero": (tensor([0, 7], keys=[0, 1], shape=[3]), tensor([7], keys=[1], shape=[3])),
    "key_order": (tensor([1, 2], keys=[0, 2], shape=[3]), tensor([2, 1], keys=[2, 0], shape=[3])),
    "matrix_twin": (
        tensor([0, 1, 0, 2, 0, 0], shape=[2, 3]),
        tensor([2, 1], keys=[3, 1], shape=[2, 3]),
    ),
    "shape_spelled_out": (tensor([1, 2]), tensor([1, 2], shape=[2])),
    "packing": (tensor([1, 2]), tensor([1, 2], packed=False)),
    "float32_as_float64": (tensor([0.5, 3]), f64(0.5, 3)),
    "wide": (
        tensor([1, 2], keys=[5, WIDE - 1], shape=[WIDE]),
        tensor([2, 0, 1], keys=[WIDE - 1, 9, 5], shape=[WIDE]),
    ),
}


@pytest.mark.parametrize("pair", MODES)
@pytest.mark.parametrize(("a", "b"), EQUAL.values(), ids=list(EQUAL))
def test_equal_logical_values_do_not_differ(tmp_path, a, b, pair):
    for control, candidate in ((a, b), (b, a)):
        report = diff(tmp_path, [control], [candidate], pair)
        assert (report.findings, report.records) == ([], 1)


VALUES, SHAPE = "values-differ", "shape-differs"
DIFFERENT = {
    "value_moved": (tensor([7], keys=[0], shape=[3]), tensor([7], keys=[1], shape=[3]), VALUES),
    "unstored_zero": (tensor([0, 7, 1]), tensor([7], keys=[1], shape=[3]), VALUES),
    "became_all_zero": (tensor([7], keys=[1], shape=[3]), tensor([], shape=[3]), VALUES),
    "keys_swapped": (
        tensor([1, 2], keys=[0, 2], shape=[3]),
        tensor([1, 2], keys=[2, 0], shape=[3]),
        VALUES,
    ),
    "nan_for_zero": (tensor([], shape=[1]), tensor([math.nan]), VALUES),
    "last_bit_of_float64": (f64(1.0), f64(1 + 2**-52), VALUES),
    "past_float32": (f64(1e300), f64(2e300), VALUES),
    "below_float32": (f64(1e-300), f64(shape=[1]), VALUES),
    "rounded_to_float32": (f64(0.1), tensor([0.1]), VALUES),
    "int32": (tensor([2**31 - 1], "int32"), tensor([2**31 - 2], "int32"), VALUES),
    "bytes": (strings(b"a"), strings(b"b"), VALUES),
    "keys_past_32_bits": (
        tensor([1], keys=[5], shape=[WIDE]),
        tensor([1], keys=[5 + 2**32], shape=[WIDE]),
        VALUES,
    ),
    "width": (tensor([7], keys=[1], shape=[3]), tensor([7], keys=[1], shape=[4]), SHAPE),
    "all_zero_width": (tensor([], shape=[3]), tensor([], shape=[WIDE]), SHAPE),
    "transposed": (tensor([1] * 6, shape=[2, 3]), tensor([1] * 6, shape=[3, 2]), SHAPE),
    "flattened": (tensor([1] * 6, shape=[2, 3]), tensor([1] * 6), SHAPE),
    "kind": (tensor([1]), tensor([1], "int32"), "kind-differs"),
}


@pytest.mark.parametrize("pair", MODES)
@pytest.mark.parametrize(("a", "b", "code"), DIFFERENT.values(), ids=list(DIFFERENT))
def test_different_logical_values_differ(tmp_path, a, b, code, pair):
    exact = {} if pair == "content" else {"rtol": 0, "atol": 0}
    for control, candidate in ((a, b), (b, a)):
        report = diff(tmp_path, [control], [candidate], pair, **exact)
        assert counts(report) == (UNPAIRED if pair == "content" else {(code, FEATURES): 1})


@pytest.mark.parametrize("pair", MODES)
def test_a_bad_tensor_fails_a_diff_even_against_itself(tmp_path, pair):
    values = [tensor([1, 2]), tensor([1, 2], keys=[1, 1], shape=[2])]
    assert counts(diff(tmp_path, values, values, pair)) == {("bad-tensor", FEATURES): 2}


@settings(max_examples=100)
@given(data=st.data(), dtype=st.sampled_from(["float32", "float64", "int32"]))
def test_a_diff_counts_what_numpy_counts(tmp_path_factory, data, dtype):
    row = st.lists(st.sampled_from([0, 0, 1, -3]), min_size=6, max_size=6)
    a, b = np.array(data.draw(row)), np.array(data.draw(row))

    def in_any_form(values):
        if data.draw(st.booleans()):
            return tensor(values, dtype, shape=[2, 3])
        keys = [k for k in data.draw(st.permutations(range(6))) if values[k] or k == 2]
        return tensor(values[keys], dtype, keys=keys, shape=[2, 3])

    pair = data.draw(st.sampled_from(["position", "id"]))
    report = diff(tmp_path_factory.mktemp("diff"), [in_any_form(a)], [in_any_form(b)], pair)
    changes = [f.change for f in report.findings]
    found = [(c.elements, c.differing_elements, c.max_abs_error) for c in changes]
    assert found == ([(6, (a != b).sum(), abs(a - b).max())] if (a != b).any() else [])


@pytest.mark.parametrize("pair", ["position", "content"])
def test_recordio_equals_examples_of_the_same_values(tmp_path, pair):
    control = write(tmp_path / "a.pbr", [record(tensor([7], keys=[1], shape=[2]), [1])])
    same = tfrecords.write(tmp_path / "same", [{FEATURES: [0.0, 7.0], LABEL: 1.0}])
    other = tfrecords.write(tmp_path / "other", [{FEATURES: [7.0, 0.0], LABEL: 1.0}])
    assert recordgate.diff(control, same, pair=pair).findings == []
    assert not recordgate.diff(control, other, pair=pair).passed


def test_no_command_expands_a_row_of_width_2_to_the_40(tmp_path):
    """One such row would take 4 TiB, so a command that expands it cannot end."""
    a, b = (
        write(tmp_path / name, [record(tensor([x], keys=[WIDE - 1], shape=[WIDE]), [1])] * 50)
        for name, x in (("a.pbr", 1), ("b.pbr", 2))
    )
    [finding] = (report := recordgate.diff(a, b)).findings
    assert (finding.change.elements, finding.change.differing_elements) == (50 * WIDE, 50)
    assert f"element {WIDE - 1}," in finding.samples[0].detail
    assert "values-differ" in report.to_html()
    assert f"[{WIDE}]  {WIDE - 1}: 1.0" in run("show", a).stdout
    assert run("infer", a, "-o", tmp_path / "rules.pbtxt").returncode == 0
    assert recordgate.load_contract(tmp_path / "rules.pbtxt").features[FEATURES].max_length == WIDE
    assert recordgate.validate(a, tmp_path / "rules.pbtxt").findings == []
    assert run("repair", a, tmp_path / "out").returncode == 0
    assert (tmp_path / "out" / "a.pbr").read_bytes() == a.read_bytes()


def test_an_inferred_contract_passes_its_data_and_fails_other_data(tmp_path):
    label = tensor([1], "int32")
    rows = [record(f64(2, keys=[1], shape=[30]), label), record(f64(shape=[30]), label)]
    path, rules = write(tmp_path / "a.pbr", rows), tmp_path / "rules.pbtxt"
    assert run("infer", path, "-o", rules).returncode == 0
    assert recordgate.validate(path, rules).findings == []
    other = [record(f64(math.nan, keys=[1], shape=[30]), label), record(f64(shape=[31]), [1])]
    assert places(recordgate.validate(write(tmp_path / "b.pbr", other), rules)) == [
        ("non-finite", FEATURES, 0),
        ("wrong-kind", LABEL, 1),
        ("wrong-length", FEATURES, 1),
    ]


def test_infer_fails_on_a_bad_tensor(tmp_path):
    result = run("infer", write(tmp_path / "a.pbr", [record([1]), record(tensor([1], keys=[0]))]))
    assert result.returncode == 1
    assert "bad-tensor" in result.stderr


def test_show_gives_the_type_shape_and_keys(tmp_path):
    matrix = f64(0.1 + 2**-50, 2, keys=[5, 1], shape=[2, 3])
    rows = [record(matrix, strings(b"cat"), uid="r0"), record(f64(shape=[2, 3])), record(b"")]
    path = write(tmp_path / "a.pbr", rows)
    lines = [" ".join(line.split()) for line in run("show", path).stdout.splitlines()]
    assert f"{FEATURES} sparse float64[2, 3] 1: 2.0, 5: {0.1 + 2**-50}" in lines
    assert f'{LABEL} bytes[1] "cat"' in lines
    assert f"{FEATURES} sparse float64[2, 3] (all zero)" in lines
    assert lines[-1].endswith("the Value has no member set")
    assert json.loads(run("show", path, "--id", "uid=r0", "--json").stdout)["record"] == 0


def test_repair_keeps_exactly_the_good_records(tmp_path):
    good = [record([n, math.nan if n == 2 else 0], [1]) for n in range(4)]
    narrow, unset = record([1], [1]), record(b"", [1])
    data = frames([good[0], narrow, good[1]]) + flip(frame(good[0]), 0)
    data += frames([good[2], unset, good[3]]) + frame(good[0])[:-3]
    assert (
        run(
            "repair", save(tmp_path / "a.pbr", data), tmp_path / "out", "--max-dropped-fraction=1"
        ).returncode
        == 0
    )
    assert unframe(tmp_path / "out" / "a.pbr") == good
    assert unframe(tmp_path / "out" / ".rejected" / "a.pbr") == [narrow, unset]


def test_repair_trusts_nothing_in_a_gzip_stream_whose_checksum_is_wrong(tmp_path):
    source = save(tmp_path / "a.pbr.gz", flip(gzip.compress(frames([record([1])] * 3)), -6))
    assert "no checksums" in refusal("repair", source, tmp_path / "out")
    assert not (tmp_path / "out").exists()
