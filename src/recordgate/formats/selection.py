"""Sets of record indexes, which tell `repair` which records go to which file."""

from typing import IO, Any, NamedTuple


class Indexes:
    """A set of record indexes, at one bit a record."""

    def __init__(self) -> None:
        self._bits = bytearray()
        self.stop = 0  # No index is this or more.

    def add(self, index: int) -> None:
        self._reach(index + 1)
        self._bits[index >> 3] |= 1 << (index & 7)

    def add_range(self, start: int, stop: int) -> None:
        self._reach(stop)
        first, last = start >> 3, (stop + 7) >> 3
        ones = ((1 << (stop - start)) - 1) << (start & 7)
        bits = _number(self._bits[first:last]) | ones
        self._bits[first:last] = bits.to_bytes(last - first, "little")

    def remove_all(self, others: "Indexes") -> None:
        bits = _number(self._bits) & ~_number(others._bits)
        self._bits[:], self.stop = bits.to_bytes(len(self._bits), "little"), bits.bit_length()

    def _reach(self, stop: int) -> None:
        if stop > self.stop:
            self.stop = stop
            self._bits += bytes(max(0, ((stop + 7) >> 3) - len(self._bits)))

    def __contains__(self, index: Any) -> bool:
        return bool(index < self.stop and self._bits[index >> 3] >> (index & 7) & 1)

    def __bool__(self) -> bool:
        return self.stop > 0

    def __len__(self) -> int:
        return _number(self._bits).bit_count()


def _number(bits: bytearray) -> int:
    return int.from_bytes(bits, "little")


class Selection(NamedTuple):
    indexes: Indexes
    file: IO[bytes]
