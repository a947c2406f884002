"""Data passes the schema that TensorFlow Data Validation infers from it, as SchemaGen does."""

import random

import pytest

import recordgate
from tests.support.records import KINDLESS, NO_BYTES, NO_FLOATS, NO_INTS, counts, dataset, example

tfdv = pytest.importorskip("tensorflow_data_validation")
# TFDV's statistics take the variance of infinities, and the mean of nothing.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NAN, INF = float("nan"), float("inf")
# An empty list, and the values to draw from.
POOLS = [
    (NO_INTS, [0, 1]),
    # TFDV sees only the low 32 bits in a feature list, so none of these ends as a boolean does.
    (NO_INTS, [7 - 2**63, -1, 2**53 + 3, 2**63 - 1]),
    (NO_FLOATS, [0.0, 1.0]),
    (NO_FLOATS, [0.0, 1.0, NAN]),
    (NO_FLOATS, [0.1, NAN, -INF]),
    (NO_BYTES, ["dry", "wet", "", "é\n"]),
    (NO_BYTES, ["true", "false"]),
    (NO_BYTES, ["1", "0", "yes", "True"]),
    (NO_BYTES, ["1", "25", "0.5"]),
    (NO_BYTES, ["a", "b" * 1024, "c" * 1025, "é" * 600]),
    (NO_BYTES, ["a", b"\xff" * 2000]),
    (NO_BYTES, ["a", b"\xff"]),
]


def column(rng, stepwise):
    """Draws a feature's habits, and returns what draws its value in one record, or None."""
    empty, pool = rng.choice(POOLS)
    lengths = rng.choice([[1], [1], [3], [1, 2], [0, 1], [0], [1, None], [2, 0, None], [None]])
    steps = rng.choice([[1], [2], [3], [1, 2], [0, 2], [0]])
    presence = rng.choice([1, 1, 0.6])

    def values():
        length = rng.choice(lengths)
        return KINDLESS if length is None else rng.choices(pool, k=length) or empty

    def draw():
        if rng.random() > presence:
            return None
        return [values() for _ in range(rng.choice(steps))] if stepwise else values()

    return draw


def infer_schema(records, path, *, sequences):
    from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder
    from tfx_bsl.coders.sequence_example_coder import SequenceExamplesToRecordBatchDecoder

    decoder = ExamplesToRecordBatchDecoder()
    if sequences:
        decoder = SequenceExamplesToRecordBatchDecoder("##SEQUENCE##")
    statistics = generate_statistics_in_memory(decoder.DecodeBatch(records))
    tfdv.write_schema_text(tfdv.infer_schema(statistics), str(path))
    return path


@pytest.mark.parametrize("sequences", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_random_data_passes_the_schema_inferred_from_it(tmp_path, seed, sequences):
    rng = random.Random(seed)
    features = {f"f{n}": column(rng, False) for n in range(80)}
    lists = {f"s{n}": column(rng, True) for n in range(80)}

    def drawn(columns):
        return {name: value for name, draw in columns.items() if (value := draw()) is not None}

    records = [example(drawn(features), drawn(lists) if sequences else None) for _ in range(6)]
    schema = infer_schema(records, tmp_path / "schema.pbtxt", sequences=sequences)
    report = recordgate.validate(dataset(tmp_path / "data", {"a.tfrecord": records}), schema=schema)
    assert report.passed, [f for f in report.findings if f.severity == "error"]
    assert report.records == len(records)


def test_an_inferred_shape_holds_both_the_steps_and_their_length(tmp_path):
    def check(*steps):
        data = dataset(tmp_path / "data", {"a.tfrecord": [example({}, {"path": list(steps)})]})
        return counts(recordgate.validate(data, schema=schema))

    point = [0.5, 1.5, 2.5]
    records = [example({}, {"path": [point, point]})]
    schema = infer_schema(records, tmp_path / "schema.pbtxt", sequences=True)
    assert check(point, point) == {}
    assert check(point) == check(point * 2) == {("wrong-length", "path"): 1}
    assert check(point, point[1:]) == check(point, KINDLESS) == {("wrong-length", "path"): 1}
