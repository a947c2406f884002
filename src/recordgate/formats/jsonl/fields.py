"""Adds the fields of a feature that holds JSON to its record, as `json/caption`."""

from contextlib import suppress
from functools import lru_cache

from recordgate import _native
from recordgate.codecs import Undecodable
from recordgate.formats.shard import Shard


@lru_cache
def _empty_objects(names: tuple[str, ...]) -> bytes:
    """A record in which each of these features is the text `{}`."""
    from recordgate.protos.example_pb2 import Example, ExampleFeature

    feature = ExampleFeature(bytes_list={"value": [b"{}"]})
    return Example(features={"feature": dict.fromkeys(names, feature)}).SerializeToString()


class JsonFields:
    """A value that is no JSON object gives no fields. Its rule says whether it is JSON at all."""

    def __init__(self, shard: Shard) -> None:
        self._shard, self._reading = shard, shard.reading

    def _is_json(self, name: str) -> bool:
        return name in self._reading.json_features or self._reading.encoding_of(name) == "JSON"

    def _has_json(self, batch: _native.Batch) -> bool:
        scan = _native.Scan()
        gatherer = _native.ColumnGatherer(scan, lambda name, _: self._is_json(name))
        scan.feed(batch, [gatherer])
        return bool(gatherer.take()[1])

    def __call__(self, batch: _native.Batch) -> _native.Batch:
        if not self._has_json(batch):
            return batch
        held = {at: found for at in range(len(batch)) if (found := self._values(batch, at))}
        if not held:
            return batch
        from recordgate.formats.jsonl.tables import Tables, fields_of  # Imports pyarrow.

        tables, added = Tables(self._shard, of_lines=False), [b""] * len(batch)
        for at, found in held.items():
            loaded = {name: [*map(fields_of, texts)] for name, texts in found.items()}
            fields = {name: own if own[1:] else own[0] for name, own in loaded.items() if all(own)}
            with suppress(Undecodable):
                tables.add(fields, at)
                if self._shard.side:  # A diff compares the fields, and not their spelling.
                    added[at] = _empty_objects(tuple(fields))
        records = {at: payload + added[at] for at, payload in tables.take() if payload}
        # Two messages end to end are one, in which the later value of a feature wins.
        return _native.Batch(
            "row",
            [
                (batch.payload(at) + records.get(at, b""), batch.index(at), batch.offset(at))
                for at in range(len(batch))
            ],
        )

    def _values(self, batch: _native.Batch, position: int) -> dict[str, list[bytes]]:
        view, found = _native.RecordView(batch, position), {}
        for number, (name, is_list, *_) in enumerate([] if view.error else view.features()):
            if not is_list and self._is_json(name):
                cursor = view.values(number)
                if cursor.type == "bytes" and cursor.count:
                    found[name] = cursor.take(cursor.count)
        return found
