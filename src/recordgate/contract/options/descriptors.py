"""Finds a protobuf type in a FileDescriptorSet."""

from difflib import get_close_matches
from typing import Any

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.report.words import listing, quote

HOW = "protoc --include_imports --descriptor_set_out=FILE writes one"


def find_message(name: str, path: str) -> Any:
    """The Descriptor of this message, from the FileDescriptorSet at `path`."""
    from google.protobuf import descriptor_pb2, descriptor_pool, message

    name = name.strip().lstrip(".")
    try:
        files = descriptor_pb2.FileDescriptorSet.FromString(storage.read_bytes(path)).file
    except message.DecodeError:
        files = descriptor_pb2.FileDescriptorSet().file
    if not files or not all(file.name for file in files):
        raise RecordgateError(f"{path} is not a binary FileDescriptorSet; {HOW}")
    pool, pending = descriptor_pool.DescriptorPool(), {file.name: file for file in files}
    if absent := sorted({name for file in files for name in file.dependency} - pending.keys()):
        raise RecordgateError(f"{path} lacks the imported {listing(absent)}; {HOW}")
    while ready := [f for f in pending.values() if pending.keys().isdisjoint(f.dependency)]:
        for file in ready:
            try:
                pool.Add(pending.pop(file.name))
            except TypeError as error:
                raise RecordgateError(f"{path}: {error}") from error
    try:
        return pool.FindMessageTypeByName(name)
    except KeyError:
        known = [f"{f.package}.{m.name}".lstrip(".") for f in files for m in f.message_type]
        close = [n for n in known if n.lower().endswith(f".{name.lower()}")]
        close = close or get_close_matches(name, known) or known
        raise RecordgateError(
            f"{path} has no message {quote(name, 100)}; it has {listing(close)}"
        ) from None


def is_repeated(field: Any) -> bool:
    """Protobuf 7 has no `label`, and protobuf 4 no `is_repeated`."""
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == 3)
