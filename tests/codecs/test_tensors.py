"""RAW and TENSOR_PROTO values against what TensorFlow writes and parses."""

import math
import random

import numpy as np
import pytest

from recordgate.codecs import Undecodable, decode
from recordgate.contract.model import DTYPES
from recordgate.protos.tensor_pb2 import Tensor

tf = pytest.importorskip("tensorflow")
LIMIT = 1 << 16


def parse(value, dtype=None):
    return decode(value, "TENSOR_PROTO", dtype, LIMIT)


def sample(dtype, shape):
    numbers = np.arange(math.prod(shape)).reshape(shape) * 7 % 5
    if dtype == "string":
        return tf.constant(np.vectorize(lambda n: b"a\0" * 40 * n, "O")(numbers), tf.string)
    if dtype.startswith("complex"):
        numbers = numbers * (1 - 2j)
    elif dtype.startswith(("int", "float", "bfloat")):
        numbers = numbers - 2
    return tf.constant(np.asarray(numbers).astype(tf.as_dtype(dtype).as_numpy_dtype))


def assert_same(ours, tensor):
    if tensor.dtype == tf.bfloat16:
        tensor = tf.cast(tensor, tf.float32)
    expected = np.asarray(tensor.numpy(), tensor.dtype.as_numpy_dtype)
    assert (ours.dtype, ours.shape) == (expected.dtype, expected.shape)
    np.testing.assert_array_equal(ours, expected)


def tensor(dtype, shape, **fields):
    dims = Tensor.Shape(dim=[Tensor.Shape.Dim(size=size) for size in shape])
    number = tf.as_dtype(dtype).as_datatype_enum
    return Tensor(dtype=number, tensor_shape=dims, **fields).SerializeToString()


def listed(dtype, values, shape):
    """As tf.make_tensor_proto writes fewer values than the shape holds: in the typed field."""
    return tf.make_tensor_proto(values.numpy(), dtype, shape).SerializeToString()


@pytest.mark.parametrize("dtype", DTYPES)
def test_serialized_tensors_round_trip(dtype):
    for shape in [(), (1,), (2, 3), (2, 0, 3)]:
        original = sample(dtype, shape)
        value = tf.io.serialize_tensor(original).numpy()
        assert_same(parse(value), original)
        assert_same(parse(value, dtype), original)


@pytest.mark.parametrize("dtype", DTYPES)
def test_listed_values_fill_the_shape_as_in_tensorflow(dtype):
    values = [listed(dtype, sample(dtype, (count,)), (2, 3)) for count in (1, 4)]
    for value in [*values, tensor(dtype, (2, 3))]:
        assert_same(parse(value), tf.io.parse_tensor(value, dtype))


def test_packed_strings():
    value = tensor("string", [3], tensor_content=b"\x01\x00\x82\x01a" + b"b" * 130)
    assert_same(parse(value), tf.io.parse_tensor(value, tf.string))


@pytest.mark.parametrize("dtype", DTYPES)
def test_damaged_tensors_are_read_only_as_tensorflow_reads_them(dtype):
    rng = random.Random(dtype)
    whole = tf.io.serialize_tensor(sample(dtype, (2, 3))).numpy()
    originals = [whole, listed(dtype, sample(dtype, (4,)), (2, 3))]
    accepted = 0
    for _ in range(200):
        value = bytearray(rng.choice(originals))
        at = rng.randrange(len(value))
        value[at : rng.choice([at, at + 1, at + 1, None])] = rng.randbytes(rng.randint(0, 1))
        try:
            ours = parse(bytes(value), dtype)
        except Undecodable:
            continue
        accepted += 1
        assert_same(ours, tf.io.parse_tensor(bytes(value), dtype))
    assert 0 < accepted < 200


REFUSED = {
    "empty": (b"", "not a serialized tensor"),
    "not_protobuf": (b"\xff\xff", "not a serialized tensor"),
    "other_dtype": (tensor("int32", [1], int_val=[1]), "expected a tensor of float32, found int32"),
    "short": (tensor("float32", [3], tensor_content=bytes(8)), "holds 2 elements.* needs 3"),
    "unknown_size": (tensor("float32", [-1]), "unknown shape"),
    "huge_and_packed": (tensor("float32", [1 << 50], tensor_content=bytes(4)), "holds 1 elements"),
    "huge_and_listed": (tensor("float32", [1 << 50], float_val=[1, 2]), "--max-pixels"),
    "overflowing": (tensor("float32", [0, 1 << 62, 1 << 62]), "impossible shape"),
    "deep": (tensor("float32", [1] * 33), "33 dimensions"),
}


@pytest.mark.parametrize(("value", "reason"), REFUSED.values(), ids=list(REFUSED))
def test_a_refusal_gives_its_reason(value, reason):
    with pytest.raises(Undecodable, match=reason):
        parse(value, "float32")


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if dtype != "string"])
def test_raw_elements(dtype):
    original = sample(dtype, (6,))
    assert_same(decode(original.numpy().tobytes(), "RAW", dtype, LIMIT), original)


def test_raw_bytes_must_be_whole_elements():
    with pytest.raises(Undecodable, match="7 bytes are not a whole number of float32 elements"):
        decode(bytes(7), "RAW", "float32", LIMIT)
