"""An object as a file: how far it downloads ahead, and what it holds."""

import io
import random

import pytest

from recordgate.storage.read_ahead import BLOCK, MOST_AHEAD, MOST_HELD, ReadAhead, Starts

MB = 1 << 20


class Object:
    def __init__(self, size, fails_at=None):
        self.size, self.fails_at, self.starts, self.asked = size, fails_at, Starts(), []

    def download(self, start, stop):
        self.asked.append(stop - start)
        if self.fails_at is not None and stop > self.fails_at:
            raise OSError("dropped")
        return bytes(stop - start)

    def open(self, key="a"):
        return io.BufferedReader(ReadAhead(self.download, self.size, self.starts, key))


@pytest.mark.parametrize("step", [5000, MB])
def test_a_reader_in_order_gets_each_byte_once_in_few_requests(step):
    stored = Object(100 * MB)
    with stored.open() as file:
        for _ in range(50 * MB // step):
            file.read(step)
        assert sum(stored.asked) <= 50 * MB + 2 * MOST_AHEAD + BLOCK
        while file.read(step):
            pass
    assert sum(stored.asked) == stored.size and len(stored.asked) < 50


def test_a_look_at_the_start_is_small_and_is_not_downloaded_again():
    stored = Object(3 * MB)
    for _ in range(3):
        with stored.open() as file:
            file.read(BLOCK)
    assert stored.asked == [BLOCK]
    with stored.open() as file:
        assert len(file.read()) == sum(stored.asked) == stored.size


def test_only_the_latest_starts_are_held():
    stored, count = Object(MB), MOST_HELD // MB + 1
    for key in [*range(count), count - 1, 1, 0]:
        with stored.open(key) as file:
            file.read(MB)
    assert stored.asked == [MB] * (count + 1)


def test_any_seeks_and_reads_give_the_objects_bytes():
    rng = random.Random(0)
    data, starts = rng.randbytes(MOST_HELD + 8 * MB + 5), Starts()
    for _ in range(5):
        with io.BufferedReader(ReadAhead(lambda a, b: data[a:b], len(data), starts, "a")) as file:
            for _ in range(100):
                at = file.seek(rng.choice([0, file.tell(), rng.randrange(len(data) + 9)]))
                size = rng.choice([0, 1, 9000, BLOCK, 3 * MB])
                assert file.read(size) == data[at : at + size]


def test_an_error_is_never_taken_for_the_end_and_is_not_kept():
    stored = Object(100 * MB, fails_at=MB)
    with stored.open() as file:
        assert len(file.read(MB)) == MB
        for _ in range(2):
            with pytest.raises(OSError, match="dropped"):
                file.read(MB)
    stored.fails_at = None
    with stored.open() as file:
        assert len(file.read(3 * MB)) == 3 * MB
