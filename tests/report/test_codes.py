"""Every finding code is raised by a small input, through the commands."""

import json
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image

from recordgate import statistics
from recordgate.drifting.comparing import compare
from recordgate.report.codes import CODES
from tests.conversion import wire
from tests.graphs import test_faults as graph_faults
from tests.graphs.verifying import run, verify
from tests.graphs.writing import Dataset
from tests.support.containers import example_descriptors, tar
from tests.support.records import dataset, flip, frames, save
from tests.video import datasets as videos

X = {"x": 1}
FG_JSON = '{"features": [{"feature_name": "a", "feature_type": "raw_feature"}]}'


def shards(files, contract=None):
    return lambda folder: run("validate", dataset(folder, files, contract))


def rule(text, **record):
    return shards({"a.tfrecord": [record]}, f'feature {{ name: "x" {text} }}')


def raw(**files):
    def check(folder):
        for name, data in files.items():
            save(folder / f"{name}.tfrecord", data)
        return run("validate", folder)

    return check


def tables(*columns):
    def check(folder):
        for number, table in enumerate(columns):
            pq.write_table(pa.table(table), folder / f"{number}.parquet")
        return run("validate", folder)

    return check


def diff(control, candidate, *flags):
    """Each side is one shard's records, or shards by name."""

    def check(folder):
        sides = [s if isinstance(s, dict) else {"a.tfrecord": s} for s in (control, candidate)]
        return run("diff", *map(dataset, (folder / "a", folder / "b"), sides), *flags)

    return check


def drift(*days):
    def check(folder):
        sides = (dataset(folder / str(n), {"a.tfrecord": day}) for n, day in enumerate(days))
        return run("drift", *sides)

    return check


def repeated_span(folder):
    """Only a caller that knows the spans, as a component does, makes it an error."""
    span = statistics(dataset(folder, {"a.tfrecord": [{"x": n} for n in range(20)]}))
    return json.loads(compare([span], span, None, are_spans=True).to_json())


def recordio(data):
    return lambda folder: run("validate", save(folder / "a.pbr", data))


def rows(text):
    def check(folder):
        flags = "--fg-config", save(folder / "fg.json", FG_JSON), "--selected-cols", "0,1"
        return run("validate", save(folder / "rows.txt", text), *flags)

    return check


def graph(fault):
    """With the fault of that name in the graphs' own tests."""
    plant, _ = (graph_faults.SEEN_ALONE | graph_faults.SEEN_BY_COMPARING)[fault]
    return lambda folder: verify(graph_faults.planted(folder, plant))


def video(objects=((1,), (1,)), change=lambda folder: None):
    def check(folder):
        change(videos.write_palette(folder, objects))
        return videos.validate(folder, "--frames", 2)

    return check


FRAME, MASK = "JPEGImages/v/00001.jpg", "Annotations/v/00001.png"
ROW = wire.record([1, 2, 3])


def messages(payload):
    def check(folder):
        flags = (f"--{name}={value}" for name, value in example_descriptors(folder / "d").items())
        return run("validate", save(folder / "a", frames([payload])), *flags)

    return check


# fmt: off
CASES = {
    "corrupt-data": raw(a=flip(frames([X, X]), 14)),
    "truncated-file": raw(a=frames([X, X])[:-1]),
    "unparsable-record": raw(a=frames([b"text"])),
    "empty-dataset": shards({}),
    "empty-record": shards({"a.tfrecord": [{"k": 1}, {}]}),
    "empty-split": shards({"train/a.tfrecord": [{}]}, 'required_split: "val"'),
    "unknown-field": messages(b"\x0a\x00\x48\x01"),
    "scattered-sample": lambda folder: run(
        "validate", tar(folder / "a.tar", [("a.x", 1), ("b.x", 1), ("a.y", 1)])),
    "missing-shard": shards({"a.tfrecord-00000-of-00002": [X]}),
    "mixed-formats": raw(a=frames([X]), b=wire.frame(ROW)),
    "mixed-compression": shards({"train/a.tfrecord": [X], "train/b.tfrecord.gz": [X]}),
    "mixed-schemas": tables({"x": [1]}, {"x": ["a"]}),
    "unread-file": shards({"a.tfrecord": [X], "b.bin": [X]}),
    "empty-file": shards({"a.tfrecord": [X], "b.tfrecord": []}),
    "not-checked": shards({"a.tfrecord": [X]}, 'group: "x"'),
    "missing-feature": rule(""),
    "unexpected-feature": rule("", x=1, y=1),
    "check-failed": shards({"a.tfrecord": [X]},
                           'feature { name: "x" } check { name: "c" expr: "x < 0" }'),
    "low-presence": rule("optional: true min_presence: 0.5"),
    "wrong-count": shards({"a.tfrecord": [{}]}, "size { min_records: 2 }"),
    "duplicate-record": shards({"a.tfrecord": [{}, {}]}, "unique_records: true"),
    "leaked-record": shards({"train/a.tfrecord": [{}], "val/a.tfrecord": [{}]},
                            "unique_records: true"),
    "conflicting-labels": shards({"a.tfrecord": [{"x": 1, "y": 0}, {"x": 1, "y": 1}]},
                                 'allow_unexpected: true label: "y" distinct { of: "x" }'),
    "unseen-label": shards({"train.tfrecord": [{"x": 1}], "val.tfrecord": [{"x": 2}]},
                           'allow_unexpected: true label: "x"'),
    "unshuffled": shards({"train.tfrecord": [{"x": n // 100} for n in range(200)]},
                         'allow_unexpected: true label: "x"'),
    "drifted": drift([X] * 50, [{"x": 2}] * 50),
    "presence-changed": drift([X] * 100, [X, {}] * 50),
    "size-changed": drift([X] * 3, [X]),
    "crept": drift([X] * 50, [{"x": 2}] * 50, [{"x": 2}] * 20 + [X] * 6),
    "repeated-span": repeated_span,
    "wrong-kind": rule("kind: FLOAT", x=1),
    "wrong-length": rule("length: 2", x=1),
    "non-finite": rule("finite: true", x=float("nan")),
    "out-of-range": rule("max: 0", x=1),
    "not-allowed": rule('allowed: "a"', x="b"),
    "length-mismatch": shards(
        {"a.tfrecord": [{"x": 1, "y": [1, 2]}]},
        'feature { name: "x" } feature { name: "y" } same_length { feature: ["x", "y"] }'),
    "undecodable": rule("encoding: IMAGE", x="text"),
    "wrong-shape": rule('encoding: RAW dtype: "int32" shape: 2', x=struct.pack("<i", 1)),
    "duplicate-id": shards({"a.tfrecord": [X, X]}, 'id: "x"'),
    "split-leak": shards({"train/a.tfrecord": [X], "val/a.tfrecord": [X]}, 'id: "x"'),
    "only-in-control": diff([X, {"x": 2}], [X]),
    "only-in-candidate": diff([X], [X, {"x": 2}]),
    "split-changed": diff({"train/a.tfrecord": [X]}, {"val/a.tfrecord": [X]}, "--id", "x"),
    "feature-removed": diff([{"x": 1, "y": 1}], [X]),
    "feature-added": diff([X], [{"x": 1, "y": 1}]),
    "kind-differs": diff([X], [{"x": "1"}]),
    "shape-differs": diff([X], [{"x": [1, 1]}]),
    "values-differ": diff([X], [{"x": 2}]),
    "bad-tensor": recordio(wire.frame(wire.record(wire.tensor([1], keys=[5], shape=[3])))),
    "multi-part-record": recordio(wire.in_parts(ROW[:5], ROW[5:])),
    "wrong-column-count": rows("1;2\n1;2\n1;2;3\n"),
    "wrong-field-count": rows("1;2\n1;2\x023\n"),
    "malformed-row": rows("1;2\n1;2\r3\n"),
    "missing-file": graph("no original ids"),
    "unsupported-format": graph("GraphBolt"),
    "bad-metadata": graph("num_nodes"),
    "wrong-dtype": graph("int32 _ID"),
    "missing-format": lambda folder: verify(Dataset().write(folder), "--formats", "csr"),
    "bad-graph": graph("index too large"),
    "count-mismatch": graph("a row short"),
    "wrong-partition": graph("another's id"),
    "not-owned-once": graph("owned twice"),
    "feature-mismatch": graph("one bit"),
    "edge-mismatch": graph("edge"),
    "bad-assignment": graph("a line short"),
    "too-few-frames": video([(1,)]),
    "no-visible-object": video([(), ()]),
    "empty-first-frame": video([(), (1,), (1,)]),
    "missing-frame": video(change=lambda root: (root / FRAME).unlink()),
    "missing-mask": video(change=lambda root: (root / MASK).unlink()),
    "bad-frame-name": video(change=lambda root: (root / FRAME).rename(root / "JPEGImages/v/a.jpg")),
    "size-mismatch": video(change=lambda root: Image.new("RGB", (5, 5)).save(root / FRAME)),
    "not-palette": video(change=lambda root: Image.new("RGB", (20, 12), "red").save(root / MASK)),
    "void-label": video([(1, 255), (1,)]),
    "object-id-gap": video([(1, 3), (1,)]),
}
# fmt: on


@pytest.mark.parametrize("code", CODES)
def test_the_code_is_raised_with_its_severity_and_advice(tmp_path, code):
    assert code in CASES, "add an input that raises it to CASES"
    found = {(f["code"], f["severity"]): f for f in CASES[code](tmp_path)["findings"]}
    assert found[code, CODES[code].severity]["hint"]
