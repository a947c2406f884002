"""fg.json: the fields of a row, in order."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from recordgate import storage
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_FEATURES
from recordgate.report.words import quote

_LARGEST_SETTING = 1 << 53  # A contract's bounds are doubles.
_LARGEST_UNPARTITIONED = 10_000_000
_LONGEST_SEQUENCE_NAME = 256  # The name of each of its features repeats it.
_DISCRETE = ("id_feature", "lookup_feature", "match_feature", "combo_feature", "overlap_feature")
_DIVIDED = ("common_word_divided", "diff_word_divided")
_REFUSED = "so EasyRec's converter refuses this fg.json"


@dataclass(frozen=True)
class Field:
    name: str
    kind: str = "BYTES"  # As a contract spells it.
    width: int | None = 1  # How many values it holds, or each step does. None for any number.
    buckets: int | None = None
    weight_separator: bytes | None = None
    default: str | None = None  # What EasyRec reads in place of an empty field.
    prefixed: bool = False  # Whether a generator starts its values with the field's name.
    sequence: str | None = None
    most_steps: int | None = None

    @property
    def weights(self) -> str:
        return f"{self.name}/weights"

    @property
    def keys(self) -> tuple[str, ...]:
        """The features that it becomes."""
        return (self.name, self.weights) if self.weight_separator else (self.name,)


@dataclass(frozen=True)
class Config:
    path: str
    fields: tuple[Field, ...]
    labels: tuple[str, ...] = ()
    reserves: tuple[str, ...] = ()
    doubts: tuple[tuple[str | None, str], ...] = ()  # Faults that still let rows be read.


def load_config(path: str) -> Config:
    path = path.removeprefix("!")
    return parse_config(storage.read_text(path), path)


def parse_config(text: str, path: str) -> Config:
    document = _document(text, path)
    entries = document.get("features") if isinstance(document, dict) else None
    if not isinstance(entries, list):
        raise RecordgateError(f'{path} has no "features" list, so it is not an fg.json')
    parser = _Parser(path)
    fields = [f for n, entry in enumerate(entries) for f in parser.entry(entry, f"features[{n}]")]
    if not fields:
        raise RecordgateError(f"{path} names no features")
    if len(fields) > MAX_FEATURES:
        raise RecordgateError(f"{path} has more than {MAX_FEATURES:,} features, the limit")
    for name, count in Counter(key for field in fields for key in field.keys).items():
        if count > 1:
            raise RecordgateError(f"{path}: {count:,} features are named {quote(name)}")
    labels, reserves = (parser.names(document, key) for key in ("label_fields", "reserves"))
    return Config(path, tuple(fields), labels, reserves, tuple(parser.doubts))


def _document(text: str, path: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        if "data_config" in text:
            raise RecordgateError(
                f"{path} looks like a pipeline config; give the file that its fg_json_path names"
            ) from error
        raise RecordgateError(f"{path}:{error.lineno}: not JSON: {error.msg}") from error
    except RecursionError as error:
        raise RecordgateError(f"{path}: nested too deeply") from error
    except ValueError as error:
        raise RecordgateError(f"{path}: a number is too long") from error


def is_number(text: bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return b"_" not in text  # Only Python reads 1_000.


class _Parser:
    def __init__(self, path: str) -> None:
        self._path = path
        self._where = ""
        self.doubts: list[tuple[str | None, str]] = []

    def entry(self, entry: Any, where: str, sequence: str | None = None) -> list[Field]:
        self._where = f"{where}: "
        if not isinstance(entry, dict):
            raise RecordgateError(f"{self._path}: {where} is not an object")
        if "feature_name" in entry:
            name = self._text(entry, "feature_name")
            return [self._field(entry, f"{sequence}_{name}" if sequence else name)]
        if sequence:
            raise RecordgateError(f"{self._path}: {where} has no feature_name")
        if "sequence_name" in entry:
            return self._sequence(entry, where)
        self.doubts.append((None, f"{where} has no feature_name, so EasyRec gives it no field"))
        return []

    def names(self, document: dict[str, Any], key: str) -> tuple[str, ...]:
        self._where = ""
        names = document.get(key) or []
        if not isinstance(names, list):
            raise self._wrong(key, "a list of names", names)
        return tuple(self._text({key: name}, key) for name in names)

    def _sequence(self, entry: dict[str, Any], where: str) -> list[Field]:
        name, most = self._text(entry, "sequence_name"), self._count(entry, "sequence_length")
        if len(name) > _LONGEST_SEQUENCE_NAME:
            raise self._wrong("sequence_name", f"at most {_LONGEST_SEQUENCE_NAME} characters", name)
        members = entry.get("features")
        if not isinstance(members, list):
            raise self._wrong("features", "a list", members)
        return [
            Field(f.name, f.kind, f.width or 1, f.buckets, sequence=name, most_steps=most)
            for n, member in enumerate(members)
            for f in self.entry(member, f"{where}.features[{n}]", name)
        ]

    def _field(self, entry: dict[str, Any], name: str) -> Field:
        self._where = f"feature {quote(name)}: "
        kind = self._text(entry, "feature_type")
        looked_up = kind in ("lookup_feature", "match_feature")
        if kind == "raw_feature" or (looked_up and not self._flag(entry, "needDiscrete", True)):
            return self._raw(entry, name)
        if kind not in _DISCRETE:
            self.doubts.append((name, f"feature_type {quote(kind)} is unknown; read as strings"))
            return Field(name, width=None)
        many, separator = True, None
        if kind == "id_feature":
            many = self._flag(entry, "is_multi")
            if many and entry.get("kv_separator"):
                separator = self._text(entry, "kv_separator").encode()
        elif kind == "overlap_feature":
            many = entry.get("method") in _DIVIDED
        elif looked_up and self._flag(entry, "needWeighting"):
            separator = b"\x05"
        field = Field(name, width=None if many else 1, weight_separator=separator)
        if buckets := self._buckets(entry, name):
            default = None if separator else self._default(entry, "0")
            return replace(field, kind="INT64", buckets=buckets, default=default)
        return replace(field, prefixed=entry.get("need_prefix") not in (False, "false"))

    def _raw(self, entry: dict[str, Any], name: str) -> Field:
        if "bucketize_boundaries" in entry:
            buckets = self._text(entry, "bucketize_boundaries").count(",") + 2
            if self._flag(entry, "is_multi"):
                return Field(name, "INT64", None, buckets)
            return Field(name, "INT64", 1, buckets, default="0")
        width = self._count(entry, "value_dimension") or 1
        return Field(name, "FLOAT", width, default=self._default(entry) if width == 1 else None)

    def _buckets(self, entry: dict[str, Any], name: str) -> int | None:
        """`num_buckets`, unless a setting that EasyRec prefers makes the values strings."""
        if "hash_bucket_size" in entry:
            size = self._count(entry, "hash_bucket_size") or 0
            if size > _LARGEST_UNPARTITIONED and "max_partitions" not in entry:
                cause = f"hash_bucket_size is above {_LARGEST_UNPARTITIONED:,}"
                self.doubts.append((name, f"{cause} with no max_partitions, {_REFUSED}"))
        elif "vocab_file" not in entry:
            if "vocab_list" in entry:
                self.doubts.append((name, f"it has a vocab_list, {_REFUSED}"))
            elif "num_buckets" in entry:
                return self._count(entry, "num_buckets")
            else:
                cause = "it has no hash_bucket_size, vocab_file or num_buckets"
                self.doubts.append((name, f"{cause}, {_REFUSED}"))
        return None

    def _default(self, entry: dict[str, Any], otherwise: str = "0.0") -> str:
        value = entry.get("default_value", "")
        if not isinstance(value, str | int | float) or not is_number(
            str(value or 0).encode(errors="replace")
        ):
            raise self._wrong("default_value", "a number", value)
        return str(value or otherwise)

    def _text(self, entry: dict[str, Any], key: str) -> str:
        value = entry.get(key)
        if not isinstance(value, str) or not value or not is_unicode(value):
            raise self._wrong(key, "text", value)
        return value

    def _flag(self, entry: dict[str, Any], key: str, otherwise: bool = False) -> bool:
        value = entry.get(key, otherwise)
        if value not in (True, False, "true"):  # EasyRec would take the string "false" for true.
            raise self._wrong(key, "true or false, without quotes", value)
        return bool(value)

    def _count(self, entry: dict[str, Any], key: str) -> int | None:
        value = entry.get(key)
        if value is None:
            return None
        if isinstance(value, str) and value.isdecimal() and len(value) < 20:
            value = int(value)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if type(value) is not int or not 1 <= value <= _LARGEST_SETTING:
            raise self._wrong(key, "a whole number from 1 to 2**53", value)
        return value

    def _wrong(self, key: str, wanted: str, value: Any) -> RecordgateError:
        shapes = {dict: "an object", list: "a list", type(None): "absent"}
        found = shapes.get(type(value)) or quote(str(value))
        return RecordgateError(f"{self._path}: {self._where}{key} must be {wanted}, but is {found}")


def is_unicode(text: str) -> bool:
    """JSON and command lines can both spell half of a surrogate pair."""
    return not any("\ud800" <= character <= "\udfff" for character in text)
