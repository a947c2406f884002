"""Records that are not Examples: protobuf messages of another type, or any bytes."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from recordgate import _native, storage
from recordgate.contract.options.descriptors import HOW, find_message, is_repeated
from recordgate.errors import RecordgateError
from recordgate.report import wording
from recordgate.report.tally import Tally


class FieldType(NamedTuple):
    """As in native/message_rows.h."""

    name: str
    number: int
    of: int
    repeated: bool
    implicit: bool
    is_text: bool
    oneof: int
    message: int


class MessageType(NamedTuple):
    name: str
    is_map_entry: bool
    fields: tuple[FieldType, ...]


@dataclass(frozen=True)
class Payload:
    """What each record is. The records are of the first type; with no types, they are opaque."""

    types: tuple[MessageType, ...] = ()

    def converter(
        self, limit: int, tally: Tally, file: str | None, side: str | None
    ) -> Callable[[_native.Batch], _native.Batch]:
        """Turns a shard's batches into rows, and adds to `tally` the fields that have no name."""
        if not self.types:
            return lambda batch: _native.to_opaque_rows(batch, "payload")
        walker = _native.MessageRows(self.types, limit)

        def convert(batch: _native.Batch) -> _native.Batch:
            rows = walker.convert(batch)
            detail = f"{self.types[0].name} has no such field"
            for position, name in walker.unknown:
                wanted = [position] if tally.wants_sample("unknown-field", name) else []
                places = (wording.at(at, file, side, detail) for at in rows.places((), wanted))
                tally.add("unknown-field", name, *places)
            return rows

        return convert


OPAQUE = Payload()


def to_payload(
    message: str | None, descriptors: storage.PathLike | None, opaque: bool = False
) -> Payload | None:
    """For the flags of these names. None stands for Examples."""
    if opaque and (message or descriptors):
        raise RecordgateError("give --opaque, or --message with --descriptors; not both")
    if message is None and descriptors is None:
        return OPAQUE if opaque else None
    if message is None or descriptors is None:
        raise RecordgateError(f"--message and --descriptors go together; {HOW}")
    return Payload(_types(find_message(message, os.fspath(descriptors))))


def _types(root: Any) -> tuple[MessageType, ...]:
    """The message, and every type that it can hold."""
    descriptors, numbers, types = [root], {root.full_name: 0}, []
    for descriptor in descriptors:  # It grows as it is read.
        is_entry, fields = descriptor.GetOptions().map_entry, []
        extensions = descriptor.file.pool.FindAllExtensions(descriptor)
        for field in sorted([*descriptor.fields, *extensions], key=lambda field: field.number):
            if field.type == field.TYPE_GROUP:
                raise RecordgateError(
                    f"{field.full_name} is a group, which is not read; use --opaque"
                )
            held = field.message_type
            if held and numbers.setdefault(held.full_name, len(descriptors)) == len(descriptors):
                descriptors.append(held)
            repeats = is_repeated(field)
            fields.append(
                FieldType(
                    field.full_name if field.is_extension else field.name,
                    field.number,
                    field.type,
                    repeats,
                    is_entry or not (repeats or field.has_presence),
                    field.type == field.TYPE_STRING,
                    field.containing_oneof.index if field.containing_oneof else -1,
                    numbers[held.full_name] if held else 0,
                )
            )
        types.append(MessageType(descriptor.full_name, is_entry, tuple(fields)))
    return tuple(types)
