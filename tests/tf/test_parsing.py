"""The gate and TensorFlow agree on random contracts, specs and records."""

import io
import math
import os
import random
import wave

import numpy as np
import pytest
from google.protobuf import text_format
from PIL import Image

from recordgate import RecordgateError, check_records
from recordgate.contract.expand import expand
from recordgate.contract.schemas import read_schema
from recordgate.contract.text import parse_message
from tests.support import cli
from tests.support.records import KINDLESS, NO_BYTES, NO_FLOATS, NO_INTS, example, save

tf = pytest.importorskip("tensorflow")
schema_utils = pytest.importorskip("tensorflow_transform.tf_metadata.schema_utils")

from recordgate.tf import contract_from, feature_spec, parser  # noqa: E402

SEEDS = range(int(os.environ.get("RECORDGATE_SEEDS", "25")))
VALUES = {"BYTES": ["a", "b", ""], "FLOAT": [0.5, -2.0, math.nan], "INT64": [0, 3, -1]}
EMPTY = {"BYTES": NO_BYTES, "FLOAT": NO_FLOATS, "INT64": NO_INTS}
DTYPES = {"BYTES": tf.string, "FLOAT": tf.float32, "INT64": tf.int64}
PIXELS = np.arange(18, dtype="uint8").reshape(2, 3, 3) * 9


def contract(text):
    return expand(parse_message(text, "c"), "c", None, text)


def image(format, mode="RGB", frames=1):
    first, *rest = (Image.fromarray(PIXELS + 40 * n).convert(mode) for n in range(frames))
    first.save(
        file := io.BytesIO(), format, **({"save_all": True, "append_images": rest} if rest else {})
    )
    return file.getvalue()


def sound():
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((2, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(12))
    return file.getvalue()


IMAGES = [image("PNG", mode) for mode in ("RGB", "L", "RGBA", "P", "LA")]
IMAGES += [image("JPEG"), image("JPEG", "L"), image("BMP"), image("GIF"), image("GIF", frames=2)]
TENSORS = [tf.io.serialize_tensor(t).numpy() for t in (np.ones((2, 3), "float32"), 1.0, ["a"])]
RAW = ["bool", "uint8", "bfloat16", "float16", "int32", "uint32", "uint64", "complex64"]
# An encoding's rules, the shapes to try, and values of which some pass.
ENCODED = [
    *(
        (f"encoding: IMAGE {rule}", ["2, 3, 3", "-1, -1, 1", "-1, 2, 3, 3"], IMAGES)
        for rule in ("", "", "channels: 0", "channels: 1", "channels: 3", "channels: 4")
    ),
    *(
        (
            f'encoding: RAW dtype: "{dtype}"',
            ["2, 3", "-1, 2", "-1, -1, 3", "0, -1"],
            [b"\x07" * n for n in (0, 6, 12, 24, 48)],
        )
        for dtype in RAW
    ),
    ("encoding: WAV", ["3, 2", "-1, 2"], [sound()]),
    ("encoding: ANY_IMAGE", [], IMAGES),
    *(
        (f"encoding: TENSOR_PROTO {rule}", ["2, -1", "2, 3"], TENSORS)
        for rule in ("", 'dtype: "float32"', 'dtype: "string"')
    ),
]
STATED = [[2, 3], [2, 3, 3], [2, 2, 3, 3], [3, 2], [6], NO_INTS, KINDLESS]


def random_list(rng, kind, values=None):
    kind = rng.choice(list(VALUES)) if rng.random() < 0.05 else kind
    length = rng.choice([None, 0, 1, 1, 1, 2, 2, 4, 6])
    chosen = rng.choices(values or VALUES[kind], k=length or 0)
    return KINDLESS if length is None else chosen or EMPTY[kind]


def random_rule(rng, name):
    """A feature's text, and what gives its values."""
    kind, values, shapes = rng.choice(list(VALUES)), None, ["2", "2, 3", "-1, 2", "-1, -1", "0"]
    bounds = {"BYTES": ['allowed: ["a", ""]'], "FLOAT": ["min: 0", "finite: false max: 1"]}
    own = rng.choice(
        ["", *bounds.get(kind, ["max: 2.5", 'allowed: ["0", "3"]', 'dtype: "uint64"'])]
    )
    if rng.random() < 0.5:
        kind, (own, shapes, values) = "BYTES", rng.choice(ENCODED)
    lengths = ["", "length: 0", "length: 1", "length: 1", "length: 2", "max_length: 1"]
    parts = [own, rng.choice(lengths)]
    for part, chance in [
        ("optional: true", 0.3),
        ('not_in_split: "test"', 0.15),
        ("no_kind_is_null: true", 0.15),
        (f"shape: [{rng.choice(shapes or [''])}]", 0.4 * bool(shapes)),
        ('shape_from: "dims"', 0.25 * bool(shapes)),
    ]:
        parts += [part] * (rng.random() < chance)
    return f'{{ name: "{name}" kind: {kind} {" ".join(parts)} }}', lambda: random_list(
        rng, kind, values
    )


def random_case(rng):
    """A contract, and for each of two splits the records of some hundreds that have no finding."""
    while True:
        rules = {name: random_rule(rng, name) for name in "ab"[: rng.choice([1, 1, 2])]}
        lists = {name for name in rules if rng.random() < 0.25}
        text = "".join(
            f"feature{'_list' * (n in lists)} {rule}\n" for n, (rule, _) in rules.items()
        )
        dims = rng.choice(["optional: true", "length: 2", "length: 3", ""])
        text += f'feature {{ name: "dims" kind: INT64 {dims} }}'
        try:
            rules_of = contract(text)
            break
        except RecordgateError:
            continue
    records = []
    for _ in range(300):
        held = {name: make for name, (_, make) in rules.items() if rng.random() < 0.8}
        features = {name: make() for name, make in held.items() if name not in lists}
        features |= {"dims": rng.choice(STATED)} if rng.random() < 0.9 else {}
        steps = {n: [held[n]() for _ in range(rng.randrange(3))] for n in lists & held.keys()}
        records.append(example(features, steps if lists else None))
    passed = {}
    for split in "train", "test":
        found = check_records(records, rules_of, split=split)
        passed[split] = [
            record for record, findings in zip(records, found, strict=True) if not findings
        ]
    return text, rules_of, passed


def parse_all(records, parse):
    return list(tf.data.Dataset.from_tensor_slices(tf.constant(records, tf.string)).map(parse))


def test_whatever_passes_parses_and_transform_agrees():
    parsed = 0
    for seed in SEEDS:
        text, rules, passed = random_case(rng := random.Random(seed))
        print(seed, text)
        split = rng.choice([None, None, "train", "test"])
        records = passed[split] if split else [*passed["train"], *passed["test"]]
        for tensors in parse_all(records, parser(rules, split)):
            assert tensors.keys() == {r.name for r in rules.rules if split not in r.not_in_split}
            parsed += 1
        transforms = schema_utils.schema_as_feature_spec(rules.to_schema(split)).feature_spec
        if any(split not in rule.not_in_split for rule in rules.feature_lists.values()):
            lists = {
                name: transforms.pop(name)
                for name in rules.feature_lists.keys() & transforms.keys()
            }
            if records:
                tf.io.parse_sequence_example(records, transforms, lists)
        else:
            assert transforms == feature_spec(rules, split)
            tf.io.parse_example(tf.constant(records, tf.string), transforms)
    assert parsed > 10 * len(SEEDS)


def random_spec(rng):
    kind = rng.choice(list(VALUES))
    dtype, shape, ragged = (
        DTYPES[kind],
        rng.choice([[], [1], [2], [2, 3], [0]]),
        tf.io.RaggedFeature,
    )
    default = np.full(shape, VALUES[kind][0]).tolist()
    partitions = [ragged.UniformRowLength(2), ragged.RowLengths("i"), ragged.RowSplits("j")]
    return kind, rng.choice(
        [
            tf.io.FixedLenFeature(shape, dtype),
            tf.io.FixedLenFeature(shape, dtype, default),
            tf.io.FixedLenSequenceFeature([n or 2 for n in shape], dtype, allow_missing=True),
            tf.io.VarLenFeature(dtype),
            ragged(dtype, partitions=rng.sample(partitions, rng.randrange(3))),
            tf.io.SparseFeature("i", "x", dtype, 2, already_sorted=rng.random() < 0.5),
            tf.io.SparseFeature(["i", "j"], "x", dtype, [4, 4]),
        ]
    )


def test_a_specs_contract_passes_just_what_parse_example_takes():
    verdicts = set()
    for seed in SEEDS:
        kind, spec = random_spec(rng := random.Random(seed))
        kinds = {"x": kind, "i": "INT64", "j": "INT64"}
        rows = [
            {n: random_list(rng, k) for n, k in kinds.items() if rng.random() < 0.8}
            for _ in range(30)
        ]
        found = check_records(map(example, rows), contract_from({"x": spec}))
        for row, findings in zip(rows, found, strict=True):
            try:
                is_taken = bool(tf.io.parse_example([example(row)], {"x": spec}))
            except (tf.errors.InvalidArgumentError, ValueError):
                is_taken = False
            assert is_taken == (not findings), (seed, spec, row)
            verdicts.add(is_taken)
    assert verdicts == {True, False}


def test_the_parser_gives_the_values_in_their_declared_shapes():
    rules = contract("""feature { name: "photo" length: 1 encoding: PNG shape: [2, 3, 3]
            optional: true }
        feature { name: "ids" length: 1 encoding: RAW dtype: "uint32" shape_from: "dims" }
        feature { name: "dims" kind: INT64 length: 2 }
        feature { name: "hash" length: 1 dtype: "uint64" }
        feature { name: "box" kind: FLOAT length: 4 shape: [-1, 2] }
        feature_list { name: "frames" length: 1 encoding: IMAGE shape: [2, 3, 3] }""")
    ids = np.array([[1], [2**32 - 1]], "<u4")
    row = {"ids": ids.tobytes(), "dims": [2, 1], "hash": -1, "box": [1.0, 2.0, 3.0, 4.0]}
    records = [
        example(row | {"photo": IMAGES[0]}, {"frames": IMAGES[:1] * 2}),
        example(row, {"frames": []}),
    ]
    full, bare = (
        {n: t.numpy() for n, t in one.items()} for one in parse_all(records, parser(rules))
    )
    assert {name: values.tolist() for name, values in full.items()} == {
        "photo": PIXELS.tolist(),
        "ids": ids.tolist(),
        "dims": [2, 1],
        "hash": [2**64 - 1],
        "box": [[1, 2], [3, 4]],
        "frames": [PIXELS.tolist()] * 2,
    }
    assert (bare["photo"].shape, bare["frames"].shape) == ((0, 3, 3), (0, 2, 3, 3))


@pytest.mark.parametrize("code", ["missing-feature", "wrong-length"])
def test_a_feature_whose_length_has_a_budget_is_sparse(code):
    features = "".join(f'feature {{ name: "{name}" kind: FLOAT length: 2 }}' for name in "ab")
    spec = feature_spec(
        contract(f'{features} budget {{ codes: "{code}" features: "a" max_count: 1 }}')
    )
    assert spec == {
        "a": tf.io.VarLenFeature(tf.float32),
        "b": tf.io.FixedLenFeature([2], tf.float32),
    }


@pytest.mark.parametrize(
    ("call", "given", "cause"),
    [
        (feature_spec, 'feature { name: "a" }', "no kind for a"),
        (parser, 'id: "key"', "no kind for key"),
        (parser, "allow_unexpected: true", "lists no feature"),
        (feature_spec, 'feature_list { name: "a" kind: FLOAT }', "no feature list.* has a;"),
        (contract_from, {"a": tf.io.FixedLenFeature([], tf.int32)}, '"a": an Example holds only'),
        (contract_from, {"a": tf.io.FixedLenFeature([None], tf.int64)}, "every size"),
        (contract_from, {"a": tf.float32}, "takes no DType"),
    ],
)
def test_what_cannot_be_parsed_is_refused(call, given, cause):
    with pytest.raises(RecordgateError, match=cause):
        call(contract(given) if isinstance(given, str) else given)


def test_the_printed_schema_reads_back_as_its_contract(tmp_path):
    text = f"""optional_split: "test" size {{ min_records: 5 }}
        feature {{ name: "a" kind: INT64 length: 2 min: 0 max: {2**60 + 1} not_in_split: "test" }}
        feature {{ name: "b's" kind: FLOAT min_length: 1 finite: true max: 0.5 }}
        feature {{ name: "c" kind: BYTES allowed: ["x", "é"] optional: true min_presence: 0.5 }}
        feature {{ name: "d" length: 1 encoding: IMAGE optional: true min_records: 3 }}
        feature_list {{ name: "e" kind: FLOAT length: 2 max_steps: 9 no_kind_is_null: true }}"""
    printed = cli.run("contract", "--contract", save(tmp_path / "c.pbtxt", text), "--to", "schema")
    schema = contract(text).to_schema()
    assert text_format.Parse(printed.stdout, type(schema)()) == schema
    assert expand(read_schema(printed.stdout, "c"), "c") == contract(text)


def test_a_split_that_looks_misspelled_is_refused():
    text = 'feature { name: "a" kind: INT64 length: 1 not_in_split: "test" }'
    with pytest.raises(RecordgateError, match='the split "test", and not "tset"'):
        parser(contract(text), "tset")
    assert feature_spec(contract(text + ' optional_split: "tset"'), "tset").keys() == {"a"}
