"""Fuzzes the readers of DGL's graph and tensor files, and of .npy, Parquet and CSV chunks.

Any exception but Damaged is a crash. An input's first byte chooses the reader, and a graph's
4,064 unread header bytes are left out of it.
"""

import tempfile
from contextlib import suppress
from itertools import islice
from pathlib import Path

import atheris
import numpy as np
import pyarrow as pa

from fuzz.running import run

with atheris.instrument_imports(include=["recordgate.graphs", "recordgate.formats.parquet"]):
    import recordgate.formats.parquet.reading  # noqa: F401  Imported on first use otherwise.
    from recordgate.graphs.binary import read_graph, read_tensors
    from recordgate.graphs.chunks import read_chunk
    from recordgate.graphs.expected import cast
    from recordgate.graphs.files import Damaged, File
    from recordgate.graphs.layout import IdMap, Layout, PartFiles
    from recordgate.graphs.partition import PartitionCheck
    from recordgate.graphs.structure import read_ends

from tests.graphs.writing import Dataset, raw_array, tensors, write_chunk

READERS = ("graph", "tensors", "numpy", "parquet", "csv")
SCRATCH = tempfile.TemporaryDirectory()
FILE = File(f"{SCRATCH.name}/input", "input")
ABSENT = dict.fromkeys(("node", "edge"), File(f"{SCRATCH.name}/absent", "absent"))
DATA = Dataset({"item": 2, "user": 4}, {"item:bought_by:user": 4, "user:follows:user": 4})


def id_map(noun: str) -> IdMap:
    ranges = DATA.config[f"{noun}_map"]
    ends = sorted(end for pairs in ranges.values() for _, end in pairs)
    return IdMap(noun, tuple(ranges), (0, *ends))


LAYOUT = Layout(FILE, 2, id_map("node"), id_map("edge"))


def check_partition(files: PartFiles) -> None:
    for _ in PartitionCheck(LAYOUT, 0, files).run(None):
        pass


def one_input(data: bytes) -> None:
    reader, body = READERS[sum(data[:1]) % len(READERS)], data[1:]
    if reader == "graph":
        body = body[:32] + bytes(4064) + body[32:]
    Path(FILE.path).write_bytes(body)
    with suppress(Damaged):
        if reader == "graph":
            check_partition(PartFiles(FILE, ABSENT, ABSENT))
            graph = read_graph(FILE)
            ends = read_ends(graph)
            assert ((ends >= 0) & (ends < graph.nodes)).all()
        elif reader == "tensors":
            files = dict.fromkeys(ABSENT, FILE)
            check_partition(PartFiles(None, files, files))
            for array in read_tensors(FILE).values():
                for _, rows in islice(array.slabs(), 2):
                    assert rows.shape[1:] == array.shape[1:]
        else:
            for slab in islice(read_chunk(FILE, reader, ","), 2):
                assert slab.values.ndim == 2
                if slab.values.size:
                    cast(slab.values, "float32", text=reader == "csv")
    # libFuzzer sees neither pyarrow's allocator nor memory that is reserved and never touched.
    assert pa.default_memory_pool().max_memory() < 64 << 20


def seeds() -> list[bytes]:
    part, found = DATA.parts[0], []
    for formats in (["coo"], ["csr"], ["coo", "csr", "csc"]):
        part.store(*formats)
        found.append(("graph", bytes(part)[:32] + bytes(part)[4096:]))
    for arrays in (*part.files.values(), {}, {"user/half": raw_array(4, 16, [2], b"abcd")}):
        found.append(("tensors", tensors(arrays)))
    for reader, suffix in (("numpy", "npy"), ("parquet", "parquet"), ("csv", "csv")):
        for values in (np.arange(6).reshape(3, 2), np.asfortranarray(np.eye(2) / 3), np.eye(1) > 0):
            path = Path(SCRATCH.name, f"seed.{suffix}")
            write_chunk(path, values)
            found.append((reader, path.read_bytes()))
    return [bytes([READERS.index(reader)]) + body for reader, body in found]


if __name__ == "__main__":
    run(one_input, seeds)
