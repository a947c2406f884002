"""A download runs a few blocks ahead of its reader, and no further."""

import io
import threading

import pytest

from recordgate.storage.read_ahead import AFTER_BYTES, ReadAhead

MB = 1 << 20


class Download(io.RawIOBase):
    def __init__(self, fails_at=None):
        self.sent, self.fails_at = 0, fails_at
        self.ahead, self.ended = threading.Event(), threading.Event()

    def readinto(self, buffer):
        if self.sent == self.fails_at:
            raise OSError("dropped")
        self.sent += len(buffer)
        if self.sent >= AFTER_BYTES + 6 * MB:
            self.ahead.set()
        return len(buffer)

    def close(self):
        self.ended.set()


def test_it_fetches_a_few_blocks_more_and_stops_when_it_is_closed():
    download = Download()
    with ReadAhead(lambda _: download, 100 * MB) as file:
        file.read(AFTER_BYTES)
        assert download.sent == AFTER_BYTES
        file.read(1)
        assert download.ahead.wait(60)
    assert download.ended.wait(60)
    assert download.sent <= AFTER_BYTES + 7 * MB


def test_an_error_comes_in_its_place_and_is_never_taken_for_the_end():
    file = ReadAhead(lambda _: Download(fails_at=4 * MB), 100 * MB)
    assert [len(file.read(MB)) for _ in range(4)] == [MB] * 4
    for _ in range(2):
        with pytest.raises(OSError, match="dropped"):
            file.read(MB)
