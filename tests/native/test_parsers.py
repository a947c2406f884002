"""A payload is a record exactly if both of TensorFlow's parsers read it, and alike."""

import math
import random
import struct

import pytest
from google.protobuf.message import DecodeError
from hypothesis import given, settings
from hypothesis import strategies as st

import recordgate
from recordgate import _native
from tests.support.records import (
    KINDLESS,
    NO_FLOATS,
    NO_INTS,
    Raw,
    dataset,
    entry,
    example,
    feature,
    field,
)

tf = pytest.importorskip("tensorflow")

TYPES = {"bytes_list": "bytes", "float_list": "float32", "int64_list": "int64", None: ""}
DTYPES = {"bytes": tf.string, "float32": tf.float32, "int64": tf.int64, "": tf.string}


def plain(values):
    return ["NaN" if isinstance(value, float) and math.isnan(value) else value for value in values]


def ours(payload):
    found = _native.decode("example", payload)
    if isinstance(found, tuple):
        return None
    return {
        (name, is_list): [(t, plain(v)) for t, v in lists] for name, is_list, lists, *_ in found
    }


def stored(message):
    kind = message.WhichOneof("kind")
    return TYPES[kind], plain(getattr(message, kind).value) if kind else []


def by_protobuf(payload):
    try:
        message = tf.train.SequenceExample.FromString(payload)
    except DecodeError:
        return None
    lists = message.feature_lists.feature_list
    return {(name, False): [stored(f)] for name, f in message.context.feature.items()} | {
        (name, True): [stored(step) for step in steps.feature] for name, steps in lists.items()
    }


def strict_parser_agrees(payload, expected):
    context = {name: steps[0] for (name, is_list), steps in expected.items() if not is_list}
    lists = {name: steps for (name, is_list), steps in expected.items() if is_list}
    spec = {name: tf.io.VarLenFeature(DTYPES[kind]) for name, (kind, _) in context.items()}
    spec = spec or {"absent": tf.io.VarLenFeature(tf.string)}
    # With no kind, a key is absent to FixedLenFeature, unless it finds an earlier copy.
    unset = tf.io.FixedLenFeature([], tf.string, "unset")
    kindless = {name: unset for name, (kind, _) in context.items() if not kind}
    try:
        if kindless and any(v != "unset" for v in tf.io.parse_example(payload, kindless).values()):
            return False
        if lists:
            kinds = {name: max([""] + [kind for kind, _ in steps]) for name, steps in lists.items()}
            steps_spec = {name: tf.io.VarLenFeature(DTYPES[kind]) for name, kind in kinds.items()}
            parsed, parsed_lists, _ = tf.io.parse_sequence_example([payload], spec, steps_spec)
        else:
            parsed, parsed_lists = tf.io.parse_example([payload], spec), {}
    except (tf.errors.InvalidArgumentError, UnicodeDecodeError):  # Its message quotes the payload.
        return False
    flat = [(parsed[name], values) for name, (_, values) in context.items()]
    flat += [(parsed_lists[n], [v for _, vs in steps for v in vs]) for n, steps in lists.items()]
    return all(plain(tensor.values.numpy().tolist()) == values for tensor, values in flat)


def tensorflows(payload):
    expected = by_protobuf(payload)
    return expected if expected is not None and strict_parser_agrees(payload, expected) else None


def agree(payload):
    found, expected = ours(payload), tensorflows(payload)
    if found is None and expected == {}:
        return True  # Other fields and no features: some other message, which both accept.
    return found == expected


def one(body):
    return example({"a": Raw(body)})


RUN = field(1, struct.pack("<f", 1.5))
CASES = {
    "empty payload": (b"", True),
    "no features": (field(1, b""), True),
    "concatenated": (example({"a": 1}) + example({"b": 2.0}), True),
    "the last of two keys wins": (example({"a": 1}) + example({"a": "x"}), True),
    "unpacked": (example({"a": [1, -2], "b": [1.5, 2.5]}, packed=False), True),
    "kindless and empty": (example({"a": KINDLESS, "b": NO_INTS, "c": NO_FLOATS}), True),
    "value before key": (field(1, field(1, field(2, feature(1)) + field(1, b"a"))), True),
    "unknown field beside features": (example({"a": 1}) + b"\x18\x01", True),
    "unknown field after a list": (one(field(2, RUN) + b"\x20\x01"), True),
    "unknown field after a run": (one(field(2, RUN + b"\x20\x01")), True),
    "an empty second run": (one(field(2, RUN + field(1, b""))), True),
    "a bad entry that a later one replaces": (one(field(2, RUN * 2)) + example({"a": 1}), True),
    "a varint with spare bits": (one(field(3, field(1, b"\xff" * 9 + b"\x7f"))), True),
    "a kind after no kind": (example({"a": KINDLESS}) + example({"a": 1}), True),
    "no kind twice": (example({"a": KINDLESS}) * 2, True),
    "no kind between two kinds": (example({"a": 1}) + one(b"") + example({"a": 2.5}), True),
    "no kind after a string": (example({"a": "x"}) + one(b""), False),
    "no kind after floats": (example({"a": [0.5, 4.0]}) + one(b""), False),
    "no kind after an empty list": (example({"a": NO_INTS}) + one(b""), False),
    "no kind twice after a kind": (example({"a": 3}) + one(b"") * 2, False),
    "no kind after a bad entry": (one(field(2, RUN * 2)) + one(b""), False),
    "no steps after steps": (example({}, {"s": [1]}) + example({}, {"s": []}), True),
    "two packed runs": (one(field(2, RUN * 2)), False),
    "two lists": (one(field(2, RUN) * 2), False),
    "two kinds": (one(field(2, RUN) + feature(1)), False),
    "packed then unpacked": (one(field(3, field(1, b"\x01") + b"\x08\x02")), False),
    "unpacked then packed": (one(field(3, b"\x08\x02" + field(1, b"\x01"))), False),
    "a ragged run of floats": (one(field(2, field(1, b"abcde"))), False),
    "an eleven-byte varint": (one(field(3, field(1, b"\xff" * 10 + b"\x01"))), False),
    "a list of doubles": (one(field(4, field(1, bytes(8)))), False),
    "an entry without a value": (field(1, field(1, field(1, b"a"))), False),
    "a name that is not UTF-8": (field(1, entry("a", feature(1))).replace(b"a", b"\xff"), False),
    "a surrogate in a name": (example({"abc": 1}).replace(b"abc", b"\xed\xa0\x80"), False),
    "a padded tag": (b"\x8a\x00" + example({"a": 1})[1:], False),
    "a group": (example({"a": 1}) + b"\x1b\x1c", False),
    "field zero": (example({"a": 1}) + b"\x00\x00", False),
    "cut": (example({"a": 1})[:-1], False),
    "steps": (example({}, {"s": [[1.0], KINDLESS, NO_FLOATS, [2.0, 3.0]], "t": []}), True),
    "a step in two runs": (example({}, {"s": [Raw(field(2, RUN * 2))]}), False),
}


@pytest.mark.parametrize(("payload", "good"), CASES.values(), ids=list(CASES))
def test_odd_payloads(payload, good):
    assert (ours(payload) is not None) == good
    assert ours(payload) == tensorflows(payload)


def test_other_fields_and_no_features_are_some_other_message():
    assert tensorflows(b"\x18\x01") == {}
    assert ours(b"\x18\x01") is None


LISTS = [
    st.lists(st.binary(max_size=200), min_size=1, max_size=4),
    st.lists(st.floats(width=32), min_size=1, max_size=40),
    st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=20),
]
NAMES = st.text(st.characters(codec="utf-8"), min_size=1, max_size=8)
FEATURES = st.dictionaries(
    NAMES, st.one_of(*LISTS, st.sampled_from([KINDLESS, NO_INTS])), max_size=5
)
STEPS = st.dictionaries(NAMES, st.one_of(*(st.lists(v, max_size=3) for v in LISTS)), max_size=2)


@settings(max_examples=150)
@given(FEATURES, FEATURES, st.none() | STEPS, st.booleans())
def test_generated_records(first, second, lists, packed):
    payload = example(first, lists, packed) + example(second)
    hidden = [name for name in first if first[name] != KINDLESS and second.get(name) == KINDLESS]
    assert (ours(payload) is None) == bool(hidden)
    assert ours(payload) == tensorflows(payload)


def mutate(payload, rng):
    data = bytearray(payload)
    for _ in range(rng.choice([1, 1, 2, 3])):
        at = rng.randrange(len(data))
        byte = rng.choice([rng.randrange(256), data[at] ^ 1 << rng.randrange(8), 0, 8, 10, 18, 26])
        data[at : at + rng.choice([1, 1, 1, 0, 2])] = rng.choice([[byte]] * 5 + [[]])
    return bytes(data)


@pytest.mark.parametrize("packed", [True, False])
def test_mutated_examples(packed):
    rng = random.Random(1)
    base = example(
        {"b": [b"xy", b""], "f": [1.0, 2.5], "i": [1, 300, -1], "k": KINDLESS}, None, packed
    )
    mutants = [mutate(base, rng) for _ in range(4000)]
    # A changed first byte makes feature lists of the features, which is the next test's subject.
    assert [m.hex() for m in mutants if m[:1] != b"\x12" and not agree(m)] == []
    assert 200 < sum(ours(mutant) is not None for mutant in mutants) < 3000


def test_mutated_sequence_examples_never_pass_unless_tensorflow_reads_them():
    rng = random.Random(2)
    base = example({"c": 1}, {"s": [[1.0, 2.0], [3.0]], "t": [[b"x"], KINDLESS]})
    accepted = [m for m in (mutate(base, rng) for _ in range(4000)) if ours(m) is not None]
    # Steps of two kinds parse, and validation reports them as wrong-kind.
    one_kind = [
        m for m in accepted if all(len({k for k, _ in s} - {""}) < 2 for s in ours(m).values())
    ]
    assert len(one_kind) > 200
    assert [m.hex() for m in one_kind if ours(m) != tensorflows(m)] == []


def test_a_fixed_length_step_with_no_kind_stops_tensorflow_even_in_an_optional_list(tmp_path):
    payload = example({}, {"s": [[0.5], KINDLESS]})
    spec = {"s": tf.io.FixedLenSequenceFeature([1], tf.float32, allow_missing=True)}
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.io.parse_sequence_example([payload], None, spec)
    contract = 'feature_list { name: "s" length: 1 optional: true }'
    [finding] = recordgate.validate(dataset(tmp_path, {"a.tfrecord": [payload]}, contract)).findings
    assert (finding.code, finding.samples[0].detail[:7]) == ("wrong-length", "step 1:")
