"""A WAV decodes exactly if tf.audio.decode_wav reads it, and to the same samples."""

import random
import struct

import numpy as np
import pytest

from recordgate.codecs import Undecodable, decode
from tests.support.media import sound

tf = pytest.importorskip("tensorflow")


def chunk(name, size):
    return name + struct.pack("<I", size) + bytes(size)


def variants(rng):
    plain = sound(0, 6, rng.choice([1, 2]), rng.choice([2, 2, 2, 1, 4]))
    extra = chunk(rng.choice([b"JUNK", b"LIST", b"bext", b"fact", b"data"]), rng.randrange(6))
    at = rng.choice([12, 36, len(plain)])
    yield from (plain, plain[:at] + extra + plain[at:], plain[: rng.randrange(len(plain))])
    yield plain[:16] + struct.pack("<I", 18) + plain[20:36] + bytes(2) + plain[36:]
    changed = bytearray(plain)
    changed[rng.randrange(44)] = rng.choice([0, 1, 2, 3, 16, 18, 255])
    yield bytes(changed)


def test_against_tensorflow():
    rng, decoded = random.Random(0), 0
    for value in (value for _ in range(400) for value in variants(rng)):
        try:
            expected = tf.audio.decode_wav(value).audio.numpy()
        except (tf.errors.OpError, UnicodeDecodeError):  # Its message may quote the file.
            with pytest.raises(Undecodable):
                decode(value, "WAV", None, 1)
        else:
            np.testing.assert_array_equal(decode(value, "WAV", None, 1), expected, strict=True)
            decoded += 1
    assert decoded > 300
