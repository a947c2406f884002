"""Many strings, end to end. Arrow compares and matches them where they lie."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recordgate.expressions.patterns import match_whole


@dataclass(eq=False)
class Strings:
    data: NDArray[np.uint8]
    ends: NDArray[np.int64]  # A 0, and then where each string ends.

    @staticmethod
    def of(items: Sequence[bytes]) -> Strings:
        return Strings(np.frombuffer(b"".join(items), np.uint8), np.cumsum([0, *map(len, items)]))

    def item(self, position: int, most: int | None = None) -> bytes:
        return self.data[self.ends[position] : self.ends[position + 1]][:most].tobytes()

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.ends)

    @cached_property
    def encoded(self) -> tuple[NDArray[np.int64], Any]:
        """Each string's position among the distinct ones, and those as an Arrow array."""
        import pyarrow as pa
        import pyarrow.compute as pc  # In pyarrow 10, an array's own methods import pandas.

        found = pc.dictionary_encode(self._arrow(pa.large_binary()))
        return _to_numpy(found.indices, "int64"), found.dictionary

    def start_with(self, pairs: Sequence[bytes]) -> NDArray[np.bool_]:
        """Whether each starts with one of these pairs of bytes."""
        found, is_long = np.zeros(1 << 16, bool), self.sizes > 1
        found[[int.from_bytes(pair, "big") for pair in pairs]] = True
        starts = self.ends[:-1][is_long]
        is_long[is_long] = found[self.data[starts].astype(np.uint16) << 8 | self.data[starts + 1]]
        return is_long

    def matches(self, pattern: bytes) -> NDArray[np.bool_]:
        import pyarrow as pa

        # Arrow does not check that they are UTF-8, and RE2 matches no byte that is not.
        return _to_numpy(match_whole(self._arrow(pa.large_string()), pattern), "uint8").view(bool)

    def _arrow(self, type: Any) -> Any:
        import pyarrow as pa

        buffers = [None, pa.py_buffer(self.ends), pa.py_buffer(self.data)]
        return pa.Array.from_buffers(type, len(self.ends) - 1, buffers)


def numbered(groups: Sequence[Strings], *, in_order: bool = False) -> list[NDArray[np.int64]]:
    """A number for each string of each group: equal for equal strings, and if asked, in order."""
    distinct = list(dict.fromkeys(groups))
    if sum(len(group.sizes) for group in distinct) <= 16:  # Arrow takes long to import.
        items = [list(map(group.item, range(len(group.sizes)))) for group in groups]
        names = sorted({item for own in items for item in own})
        return [np.array(list(map(names.index, own)), np.int64) for own in items]
    import pyarrow as pa
    import pyarrow.compute as pc

    # Short strings, such as roles, are numbered once for all the checks that compare them.
    is_short = all(len(group.data) <= 16 * len(group.ends) for group in distinct)
    arrays = [g.encoded[1] if is_short else g._arrow(pa.large_binary()) for g in distinct]
    joined = pa.concat_arrays(arrays)
    found = (
        pc.rank(joined, tiebreaker="dense") if in_order else pc.dictionary_encode(joined).indices
    )
    parts = np.split(_to_numpy(found, "int64"), np.cumsum([*map(len, arrays)])[:-1])
    if is_short:
        parts = [part[group.encoded[0]] for part, group in zip(parts, distinct, strict=True)]
    return [parts[distinct.index(group)] for group in groups]


def _to_numpy(array: Any, dtype: str) -> NDArray[Any]:
    """Arrow's own way imports pandas, which takes longer than most checks."""
    import pyarrow.compute as pc

    cast = pc.cast(array, dtype)
    return np.frombuffer(cast.buffers()[1] or b"", dtype)[cast.offset :][: len(cast)]
