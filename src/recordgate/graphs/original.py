"""The JSON file of an original graph in DGL's chunked format."""

from dataclasses import dataclass
from typing import Any

from recordgate.errors import RecordgateError
from recordgate.graphs.files import Damaged, File, add, is_count
from recordgate.graphs.layout import IdMap, Layout
from recordgate.report.tally import Tally
from recordgate.report.values import Sample
from recordgate.report.words import quote

_FORMATS = ("numpy", "parquet", "csv")


@dataclass(frozen=True)
class Chunked:
    """An array that is stored as several files, in order."""

    listed_in: File
    files: tuple[File, ...]
    format: str
    delimiters: str = ","  # Each of these separates a CSV file's columns.


@dataclass(frozen=True)
class Original:
    """Only the types that the partitions have too, with the same counts, are here."""

    features: dict[tuple[str, str], dict[str, Chunked]]  # By noun and type, and then by name.
    edges: dict[str, Chunked]


def read_original(file: File, layout: Layout, tally: Tally) -> Original:
    document = file.json()
    if "node_map" in document and "node_type" not in document:
        raise RecordgateError(f"{file.path} describes partitions, and --original takes the graph")
    original = Original({}, {})
    edges = _table(file, document.get("edges"), "edges")
    for ids in layout.maps:
        counts = _counts(file, document, ids.noun)
        key = f"{ids.noun}_data"
        data = _table(file, document.get(key, {}), key)
        if strays := sorted(data.keys() - counts.keys()):
            raise Damaged("bad-metadata", file, f"{key} has the unknown type {quote(strays[0])}")
        for name in _shared_types(file, counts, ids, tally):
            original.features[ids.noun, name] = {
                feature: _chunked(file, spec, f"{name}/{feature}", ",")
                for feature, spec in _table(file, data.get(name, {}), f"{key} of {name}").items()
            }
            if ids.noun == "edge":
                # DGL's pipeline splits edges at spaces, and its array reader at commas.
                original.edges[name] = _chunked(file, edges.get(name), f"the {name} edges", " ,")
    return original


def _table(file: File, value: object, what: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise Damaged("bad-metadata", file, f"{what} must be an object")
    return value


def _counts(file: File, document: dict[str, Any], noun: str) -> dict[str, int]:
    def fault(detail: str) -> Damaged:
        return Damaged("bad-metadata", file, detail)

    names = document.get(f"{noun}_type")
    if (
        not isinstance(names, list)
        or not all(isinstance(name, str) for name in names)
        or len(set(names)) < len(names)
    ):
        raise fault(f"{noun}_type must be a list of different names")
    by_type, by_chunk = f"num_{noun}s_per_type", f"num_{noun}s_per_chunk"
    counts = document.get(by_type)
    if (chunks := document.get(by_chunk)) is not None:
        if not isinstance(chunks, list) or not all(map(_are_counts, chunks)):
            raise fault(f"{by_chunk} must have a list of counts for each type")
        sums = [sum(sizes) for sizes in chunks]
        if counts not in (None, sums):
            raise fault(f"{by_chunk} does not add up to {by_type}")
        counts = sums
    if counts is None or not _are_counts(counts) or len(counts) != len(names):
        raise fault(f"{by_type} or {by_chunk} must count each of {noun}_type")
    return dict(zip(names, counts, strict=True))


def _are_counts(value: object) -> bool:
    return isinstance(value, list) and all(map(is_count, value))


def _shared_types(file: File, counts: dict[str, int], ids: IdMap, tally: Tally) -> list[str]:
    ours = {name: ids.count(type_id) for type_id, name in enumerate(ids.types)}
    shared = []
    for name in {**ours, **counts}:
        if counts.get(name) == ours.get(name):
            shared.append(name)
            continue
        there, here = (f"{n[name]:,}" if name in n else "no such type" for n in (counts, ours))
        detail = f"{name} {ids.noun}s: the original has {there}, and the partitions have {here}"
        hint = "Give --original the graph that these partitions were made from."
        add(tally, "bad-metadata", name, Sample(file.name, detail=detail), hint=hint)
    return shared


def _chunked(file: File, value: object, what: str, delimiters: str) -> Chunked:
    spec = _table(file, value, f"the entry for {what}")
    form = _table(file, spec.get("format"), f"the format of {what}")
    if form.get("name") not in _FORMATS:
        detail = (
            f"the format of {what} is {quote(str(form.get('name')))}, not numpy, parquet or csv"
        )
        raise Damaged("unsupported-format", file, detail)
    if form["name"] == "csv" and "delimiter" in form:
        delimiters = form["delimiter"]
        if not (isinstance(delimiters, str) and len(delimiters) == 1 and _separates(delimiters)):
            raise Damaged("bad-metadata", file, f"the delimiter of {what} must be one character")
    if not isinstance(spec.get("data"), list):
        raise Damaged("bad-metadata", file, f"the data of {what} must be a list of paths")
    return Chunked(file, tuple(map(file.beside, spec["data"])), form["name"], delimiters)


def _separates(character: str) -> bool:
    return character.isascii() and character not in "\0\r\n"
