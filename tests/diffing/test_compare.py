import io
import json
import struct

import imagecodecs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import recordgate
from tests.support.records import KINDLESS, NO_FLOATS, NO_INTS, counts, dataset, example, write

NAN, INF = float("nan"), float("inf")
NANOS = 1_700_000_000_000_000_000


def compare(tmp_path, before, after, contract="", **flags):
    control = dataset(tmp_path / "control", {"a.tfrecord": before}, contract)
    return recordgate.diff(control, dataset(tmp_path / "candidate", {"a.tfrecord": after}), **flags)


def png(pixels, level=6):
    return imagecodecs.png_encode(np.ascontiguousarray(pixels), level=level)


def jpeg(pixels, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "jpeg", **options)
    return file.getvalue()


def with_pixel(pixels, value):
    changed = pixels.copy()
    changed[2, 3] = value
    return changed


def tolerance(rules):
    return f'tolerance {{ features: "*a*" {rules} }}'


GREY = np.arange(100, dtype=np.uint8).reshape(10, 10)
DEEP = np.full((10, 10, 3), 0x1234, np.uint16)
HUNDRED = [float(n) for n in range(100)]
RAW = "".join(f'{f} {{ name: "a" encoding: RAW dtype: "%s" }}' for f in ("feature", "feature_list"))
VALUES, SHAPE, KIND = "values-differ", "shape-differs", "kind-differs"

# The control's value, the candidate's, the contract, and the code expected.
CASES = {
    "0.1 and 0.4": (0.1, 0.4, "", VALUES),
    "within rtol": (1000.0, 1000.005, "", None),
    "within atol": (0.0, 5e-9, "", None),
    "NaN on both sides": ([NAN, 1.0], [-NAN, 1.0], "", None),
    "NaN on one side": (1.0, NAN, tolerance("atol: inf"), VALUES),
    "equal infinities": ([INF, 1.0], [INF, 1.000001], "", None),
    "opposite infinities": (INF, -INF, "", VALUES),
    "signed zero": (0.0, -0.0, tolerance("atol: 0 rtol: 0"), None),
    "one nanosecond": (NANOS, NANOS + 1, "", VALUES),
    "rtol is not for integers": (NANOS, NANOS + 1, tolerance("rtol: 0.5"), VALUES),
    "integers within atol": (NANOS, NANOS + 2, tolerance("atol: 2"), None),
    "integers past atol": (NANOS, NANOS + 3, tolerance("atol: 2.9"), VALUES),
    "integers at both ends": (-(2**63), 2**63 - 1, tolerance("atol: 1e18"), VALUES),
    "an unset field inherits": (1000.0, 1000.005, tolerance("atol: 0"), None),
    "the first match wins": (1.0, 2.0, tolerance("atol: 0") + tolerance("ignore: true"), VALUES),
    "ignored": (1.0, "text", tolerance("ignore: true"), None),
    "one percent": (HUNDRED, [9.0, *HUNDRED[1:]], tolerance("max_differing_fraction: 0.01"), None),
    "two percent": (
        HUNDRED,
        [9.0, 9.0, *HUNDRED[2:]],
        tolerance("max_differing_fraction: 0.01"),
        VALUES,
    ),
    "29 percent": (
        HUNDRED,
        [-1.0] * 29 + HUNDRED[29:],
        tolerance("max_differing_fraction: 0.29"),
        None,
    ),
    "empty lists": (NO_FLOATS, NO_FLOATS, tolerance("max_differing_fraction: 0.01"), None),
    "empty and kindless": (NO_FLOATS, KINDLESS, "", KIND),
    "empty of two kinds": (NO_FLOATS, NO_INTS, "", KIND),
    "int and float": (1, 1.0, "", KIND),
    "longer": ([1], [1, 1], tolerance("max_differing_fraction: 1"), SHAPE),
    "text": (["a", "b"], ["a", "b\n"], "", VALUES),
    "text cut elsewhere": (["ab", "c"], ["a", "bc"], "", VALUES),
    "PNG encoded again": (png(GREY), png(GREY, 0), "", None),
    "JPEG encoded again": (jpeg(GREY), jpeg(GREY, optimize=True), "", None),
    "one pixel": (png(GREY), png(with_pixel(GREY, 24)), "", VALUES),
    "a darker pixel within atol": (
        png(GREY),
        png(with_pixel(GREY, 22)),
        tolerance("atol: 1"),
        None,
    ),
    "no wrap-around": (
        png(with_pixel(GREY, 0)),
        png(with_pixel(GREY, 255)),
        tolerance("atol: 1"),
        VALUES,
    ),
    "the low byte of 16 bits": (png(DEEP), png(with_pixel(DEEP, 0x1235)), "", VALUES),
    "another bit depth": (png(GREY), png(GREY.astype(np.uint16)), "", KIND),
    "another size": (png(GREY), png(GREY.reshape(5, 20)), "", SHAPE),
    "PNG against JPEG": (png(GREY), jpeg(GREY, quality=95), tolerance("atol: 9"), None),
    "a cut image": (png(GREY), png(GREY)[:-9], "", "undecodable"),
    "pixels of all values count": (
        [png(GREY), png(GREY)],
        [png(GREY), png(with_pixel(GREY, 0))],
        tolerance("max_differing_fraction: 0.005"),
        None,
    ),
    "raw floats": (
        struct.pack("<2f", 1, NAN),
        struct.pack("<2f", 1.000001, NAN),
        RAW % (("float32",) * 2),
        None,
    ),
    "raw halves": (struct.pack("<e", 1), struct.pack("<e", 1.01), RAW % (("float16",) * 2), VALUES),
    "raw unsigned": (bytes(8), b"\xff" * 8, RAW % (("uint64",) * 2) + tolerance("atol: 1"), VALUES),
    "raw lengths": (bytes(8), bytes(4), RAW % (("int32",) * 2), SHAPE),
}


@pytest.mark.parametrize("pair", ["position", "id"])
@pytest.mark.parametrize("as_list", [False, True])
@pytest.mark.parametrize(("before", "after", "contract", "code"), CASES.values(), ids=list(CASES))
def test_how_values_compare(tmp_path, before, after, contract, code, as_list, pair):
    def record(value, packed):
        if as_list:
            return example({"k": 1}, {"a": [value]}, packed)
        return example({"k": 1, "a": value} if packed else {"a": value, "k": 1}, None, packed)

    report = compare(
        tmp_path, [record(before, True)], [record(after, False)], contract, id="k", pair=pair
    )
    found = counts(report)
    found.pop(("not-checked", "*a*"), None)  # Where an earlier tolerance wins.
    assert found == ({(code, "a"): 1} if code else {})
    assert json.loads(report.to_json())["records"] == 1


FLOATS = st.floats(width=32)


@given(
    FLOATS, st.floats(0.999, 1.001), st.sampled_from([1e-5, 1e-4, 0]), st.sampled_from([1e-8, 0, 1])
)
def test_floats_match_as_numpy_says(tmp_path_factory, value, factor, rtol, atol):
    with np.errstate(all="ignore"):
        before = np.array([value], np.float32)
        after = before * np.float32(factor)
        close = np.allclose(after, before, rtol, atol, equal_nan=True)
    folder = tmp_path_factory.mktemp("floats")
    sides = [write(folder / name, [{"a": x.tolist()}]) for name, x in (("a", before), ("b", after))]
    assert recordgate.diff(*sides, rtol=rtol, atol=atol, jobs=1).passed == close


def test_flags_change_floats_but_not_integers(tmp_path):
    report = compare(
        tmp_path, [{"f": 1.0, "i": 1, "x/y/z": 1}], [{"f": 2.0, "i": 2}], atol=5, ignore="x*"
    )
    assert counts(report) == {(VALUES, "i"): 1}
    with pytest.raises(recordgate.RecordgateError, match="rtol"):
        compare(tmp_path, [], [], rtol=NAN)


def test_features_and_steps_come_and_go(tmp_path):
    before = example({"old_name": 1, "moved": 1}, {"s": [1, 2], "t": [[1], [2, 3]]})
    after = example({"oldname": 1}, {"s": [1], "t": [[1, 2], [3]], "moved": [1]})
    report = compare(tmp_path, [before], [after])
    assert set(counts(report)) == {
        *(("feature-removed", name) for name in ("old_name", "moved")),
        *(("feature-added", name) for name in ("oldname", "moved")),
        *((SHAPE, name) for name in "st"),
    }
    assert 'Was "old_name" renamed to "oldname"?' in str(report)


def test_serialized_tensors_compare_by_their_elements(tmp_path):
    tf = pytest.importorskip("tensorflow")
    pairs = [([[1.0, 2.0]], [[1.0, 2.000001]]), ([[1.0, 2.0]], [[1.0], [2.0]]), ([1], [1.0])]
    pairs += [(["a", "b"], ["a", "c"]), ([1 + 1j], [1 + 2j]), ([True], [False])]
    pairs += [([1.0], tf.constant([1.0], tf.bfloat16))]
    sides = [[{"a": tf.io.serialize_tensor(pair[i]).numpy()} for pair in pairs] for i in (0, 1)]
    report = compare(tmp_path, *sides, 'feature { name: "a" encoding: TENSOR_PROTO }')
    found = {f.code: [s.record for s in f.samples] for f in report.findings}
    assert found == {SHAPE: [1], KIND: [2, 6], VALUES: [3, 4, 5]}


@pytest.mark.parametrize("pair", ["position", "id"])
def test_the_size_of_a_change(tmp_path, pair):
    before = [{"k": k, "a": [1.0, 2.0, 100.0, 4.0], "p": png(GREY)} for k in range(3)]
    after = [dict(record) for record in before]
    after[0]["a"] = [3.0, 2.0, 100.0, 4.0]
    after[2] |= {"a": [1.0, 2.5, 90.0, 4.0], "p": png(with_pixel(GREY, 0))}
    report = compare(tmp_path, before, after, id="k", pair=pair)
    floats, image = json.loads(report.to_json())["findings"]
    worst = floats["change"].pop("worst")
    assert (floats["count"], floats["change"]) == (
        2,
        {
            "elements": 8,
            "differing_elements": 3,
            "share": 0.375,
            "max_abs_error": 10,
            "max_rel_error": 2,
        },
    )
    assert (worst["side"], worst["record"], worst["id"], worst["control"]["record"]) == (
        "candidate",
        2,
        "2",
        2,
    )
    assert worst["detail"] == "2 of 4 elements differ; at element 2, 100.0 became 90.0"
    assert image["change"]["worst"]["detail"].endswith("at element [2, 3, 0], 23 became 0")
    assert report.findings[1].change.pictured[0][1].preview is not None
