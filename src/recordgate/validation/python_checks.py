"""Checks that are Python functions. They come from the command or the call, never a contract."""

import os
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from hashlib import sha256
from typing import Any

from recordgate import _native, storage
from recordgate.errors import RecordgateError
from recordgate.report.words import printable, quote, shorten

Function = Callable[[Mapping[str, Any]], object]
ChecksLike = storage.PathLike | Function | Iterable[storage.PathLike | Function]

_PREFIX = "check_"
_MOST_CHARACTERS = 500  # Of a message.
_loading = threading.RLock()


@dataclass(frozen=True)
class SourceFile:
    """A file's text travels with the job, so that workers need not see the file."""

    path: str
    text: str

    @staticmethod
    def read(path: storage.PathLike) -> "SourceFile":
        return SourceFile(os.fspath(path), storage.read_text(os.fspath(path)))


def to_sources(checks: ChecksLike | SourceFile | None) -> tuple[SourceFile | Function, ...]:
    if checks is None:
        return ()
    several = [checks] if isinstance(checks, str) or not isinstance(checks, Iterable) else checks
    sources: list[SourceFile | Function] = []
    for item in several:
        if isinstance(item, str | os.PathLike):
            sources.append(SourceFile.read(item))
        elif isinstance(item, SourceFile) or callable(item):
            sources.append(item)
        else:
            raise RecordgateError(f"checks takes a path or functions, not {type(item).__name__}")
    return tuple(sources)


def functions_of(sources: Iterable[SourceFile | Function]) -> dict[str, Function]:
    """By the names of their findings."""
    functions: dict[str, Function] = {}
    for source in sources:
        if isinstance(source, SourceFile):
            with _loading:
                named = _load(source)
        else:
            named = {getattr(source, "__name__", type(source).__name__): source}
        for name, function in named.items():
            if functions.setdefault(name.removeprefix(_PREFIX), function) is not function:
                raise RecordgateError(f"two Python checks have the name {quote(name)}")
    return functions


@cache
def _load(source: SourceFile) -> dict[str, Function]:
    digest = sha256(repr(source).encode()).hexdigest()[:16]
    module = types.ModuleType(f"recordgate_checks_{digest}")
    module.__file__ = source.path
    sys.modules[module.__name__] = module  # Dataclasses and pickle look for it there.
    try:
        exec(compile(source.text, source.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise RecordgateError(f"cannot load {source.path}: {_cause(error, source.path)}") from error
    found = {n: f for n, f in vars(module).items() if n.startswith(_PREFIX) and callable(f)}
    if not found:
        raise RecordgateError(f"{source.path} has no function whose name starts with {_PREFIX}")
    return found


def _cause(error: BaseException, path: str | None) -> str:
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == path]
    at = f" at line {lines[-1]}" if lines else ""
    return printable(shorten(f"{type(error).__name__}{at}: {error}", _MOST_CHARACTERS))


def failure(
    name: str, function: Function, record: "Record", place: Callable[[], str]
) -> str | None:
    """The detail of the finding, or None if the record passes."""
    import numpy as np

    try:
        result = function(record)
    except (Exception, SystemExit) as error:
        path = getattr(getattr(function, "__code__", None), "co_filename", None)
        cause = _cause(error, path)
        raise RecordgateError(f"the check {name} raised on {place()}: {cause}") from error
    if isinstance(result, str):
        return shorten(result, _MOST_CHARACTERS) or "it returned an empty message"
    if result is None or isinstance(result, bool | np.bool_):
        return None if result is None or result else "it returned False"
    if isinstance(result, np.ndarray) and result.dtype == bool:
        return None if result.all() else f"it is false at position {result.argmin()}"
    raise RecordgateError(
        f"the check {name} returned {type(result).__name__} for {place()}; "
        "it must return None, True, False, an array of booleans or a message"
    )


class Record(Mapping[str, Any]):
    """Each feature as a read-only numpy array or a list of bytes, made when it is asked for."""

    def __init__(self, parser: str, payload: bytes) -> None:
        # It has its own payload, since a check may keep the record for longer than its batch lasts.
        self._view = _native.RecordView(parser, payload)
        self._made: dict[str, Any] = {}

    @cached_property
    def _names(self) -> set[str]:
        return {name for name, *_ in self._view.features()}

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self._names))

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names  # Mapping's own would read the feature's values.

    def __getitem__(self, name: str) -> Any:
        if name not in self._made:
            if not isinstance(name, str) or (found := self._view.whole(name)) is None:
                raise KeyError(name)
            self._made[name] = found[1] if found[0] == "bytes" else _array(*found)
        made = self._made[name]
        return list(made) if isinstance(made, list) else made  # No check changes the next one's.


def _array(stored: str, numbers: bytes, size: int, sparse_keys: list[int] | None) -> Any:
    import numpy as np

    array = np.frombuffer(numbers, "int64" if stored == "int32" else stored or "float32")
    if sparse_keys is not None:
        array, given = np.zeros(size, array.dtype), array
        array[sparse_keys] = given
        array.flags.writeable = False
    return array
