"""Writes records in each container, with that container's own library."""

import bz2
import gzip
import inspect
import io
import json
import lzma
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq
import zstandard

from recordgate.datasets.discovery import Dataset
from recordgate.protos import example_pb2
from recordgate.show.lookup import find, runs
from tests.support.records import example, save

WRITES_CHECKSUMS = "write_page_checksum" in inspect.signature(pq.ParquetWriter).parameters


def array_record(path, records, options="group_size:1"):
    from array_record.python.array_record_module import ArrayRecordWriter  # It is an extra.

    writer = ArrayRecordWriter(str(save(path, b"")), options)
    for record in records:
        writer.write(example(record) if isinstance(record, dict) else record)
    writer.close()
    return path


def parquet(path, records, **options):
    table = pa.Table.from_pylist(records) if isinstance(records, list) else records
    pq.write_table(table, save(path, b""), **options)
    return path


def arrow(path, records, rows_a_batch=7, **options):
    table = pa.Table.from_pylist(records) if isinstance(records, list) else records
    start = pa.ipc.new_file if path.suffix == ".feather" else pa.ipc.new_stream
    options = pa.ipc.IpcWriteOptions(**options)
    with start(str(save(path, b"")), table.schema, options=options) as writer:
        writer.write_table(table, rows_a_batch)
    return path


PACKERS = {".gz": gzip.compress, ".xz": lzma.compress, ".bz2": bz2.compress}
PACKERS[".zst"] = zstandard.ZstdCompressor(write_checksum=True).compress


def json_lines(path, records):
    """A record is a dict, or the bytes of its line."""
    lines = (r if isinstance(r, bytes) else json.dumps(r).encode() for r in records)
    return save(path, PACKERS.get(path.suffix, bytes)(b"".join(line + b"\n" for line in lines)))


def tar(path, files, mode=None):
    """`files` are names with their contents."""
    data = io.BytesIO()
    mode = mode or ("w:gz" if path.name.endswith("gz") else "w")
    with tarfile.open(fileobj=data, mode=mode, format=tarfile.GNU_FORMAT) as archive:
        for name, content in files:
            info = tarfile.TarInfo(name)
            content = content if isinstance(content, bytes) else str(content).encode()
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return save(path, data.getvalue())


def webdataset(path, records):
    files = [(f"{r['__key__']}.{k}", v) for r in records for k, v in r.items() if k != "__key__"]
    return tar(path, files)


def rows(numbers):
    """Records that every container can hold."""
    return [{"__key__": f"k{n:04}", "cls": n % 10, "txt": f"text {n}"} for n in numbers]


WRITERS = {
    "a.array_record": array_record,
    "a.parquet": lambda path, records: parquet(path, records, row_group_size=7),
    "a.arrow": arrow,
    "a.feather": arrow,
    "a.jsonl": json_lines,
    "a.tar": webdataset,
    "a.tar.gz": webdataset,
}


def values(dataset):
    """Each record as a dict of lists, or else as why it is none."""
    found = []
    for record in find(dataset if isinstance(dataset, Dataset) else Dataset(str(dataset)), ()):
        if (view := record.view) is None:
            found.append(record.at.detail)
            continue
        names = enumerate(feature[0] for feature in view.features())
        found.append({name: [v for run in runs(view.values(n)) for v in run] for n, name in names})
    return found


def example_descriptors(path):
    """A descriptor set with a type to read Examples by, as any other message."""
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    files = FileDescriptorSet()
    example_pb2.DESCRIPTOR.CopyToProto(files.file.add())
    return {
        "message": example_pb2.Example.DESCRIPTOR.full_name,
        "descriptors": save(path, files.SerializeToString()),
    }
