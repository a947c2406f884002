"""Text-format protobufs: parsing with errors that give the line, and writing."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from google.protobuf import text_format
from google.protobuf.message import Message

from recordgate.contract import literals
from recordgate.contract.model import FieldPath
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_CHECKS, MAX_FEATURES, TOO_MANY_CHECKS, TOO_MANY_FEATURES
from recordgate.protos.contract_pb2 import Contract
from recordgate.report.words import shorten

M = TypeVar("M", bound=Message)

_FEATURE = re.compile(r"^[ \t]*feature(_list)?[ \t:]*[{<]", re.MULTILINE)
_CHECK = re.compile(r"^[ \t]*check[ \t:]*[{<]", re.MULTILINE)
_TOKEN = re.compile(r"""#[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|[\w.+-]+|\S""")
# Python takes these for printable, and they show as nothing: fillers and variation selectors.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)


def parse_message(text: str, path: str) -> Contract:
    """A contract's text as its message."""
    check_feature_count(text, path)
    if next(islice(_CHECK.finditer(text), MAX_CHECKS, None), None):
        raise RecordgateError(f"{path}: {TOO_MANY_CHECKS}")
    return parse(literals.for_parsing(text), Contract(), path)


def check_feature_count(text: str, path: str) -> None:
    """Refuses a contract or schema that lists too many features. Call it first: parsing is slow."""
    if next(islice(_FEATURE.finditer(text), MAX_FEATURES, None), None):
        raise RecordgateError(f"{path}: {TOO_MANY_FEATURES}")


def parse(text: str, message: M, path: str, *, ignore_unknown: bool = False) -> M:
    pool: Any = message.DESCRIPTOR.file.pool  # It has the types that an Any may hold.
    try:
        text_format.Parse(text, message, descriptor_pool=pool, allow_unknown_field=ignore_unknown)
    except text_format.ParseError as error:
        # The library's message repeats the position and may quote the whole line.
        cause = re.sub(r"^\d+:\d+ : ('.*?': )?", "", str(error), flags=re.DOTALL)
        if re.search(
            r'recordgate.Feature" has no field named "(type|presence|value_count)"', cause
        ):
            cause += " If this is a TFDV schema, pass it as --schema."
        line = error.GetLine() or text.rstrip().count("\n") + 1
        raise RecordgateError(f"{path}:{line}: {shorten(cause, 300)}") from error
    except RecursionError as error:
        raise RecordgateError(f"{path}: nested too deeply") from error
    return message


def line_of(text: str, where: FieldPath) -> int | None:
    """The line on which a field starts, which the protobuf library does not keep.

    A field that is no message has the index -1, and its repeats -2 and so on.
    """
    *parent, (name, index) = where or (("", 0),)
    sought = (*parent, (name, max(index, -1)))
    found = list(islice((at for path, at in _fields(text) if path == sought), max(-index, 1)))
    return text.count("\n", 0, found[-1]) + 1 if found else None


def _fields(text: str) -> Iterator[tuple[FieldPath, int]]:
    path: FieldPath = ()
    seen: Counter[tuple[FieldPath, str]] = Counter()
    name, scalar_next = "", False
    for match in _TOKEN.finditer(text):
        token = match.group()
        if token in "{<":
            path = (*path, (name, seen[path, name]))
            seen[path[:-1], name] += 1
            yield path, match.start()
        elif token in "}>" and path:
            path, name = path[:-1], path[-1][0]
        elif token.isidentifier() and not scalar_next:
            name = token
            yield (*path, (name, -1)), match.start()
        if not token.startswith("#"):
            scalar_next = token == ":"


def to_text(message: Message) -> str:
    """The message with one top-level field a line, the way that contracts are written."""
    lines = []
    for field, value in message.ListFields():
        is_one = isinstance(value, Message | Mapping | str | int | float)
        for item in [value] if is_one else value:
            line = text_format.MessageToString(
                type(message)(**{field.name: item if item is value else [item]}),
                as_one_line=True,
                as_utf8=True,
                use_short_repeated_primitives=isinstance(item, Message),
            )
            lines.append(_visible(_unescape_apostrophes(literals.for_people(line))) + "\n")
    return "".join(lines)


def _unescape_apostrophes(line: str) -> str:
    """Strings are in double quotes, and checks are full of single ones."""
    return re.sub(r"\\.", lambda escape: "'" if escape[0] == "\\'" else escape[0], line)


def _visible(line: str) -> str:
    """Escapes control and invisible characters, as the octal of their bytes."""
    if line.isprintable() and not _BLANK.search(line):
        return line
    return "".join(
        c if c.isprintable() and not _BLANK.match(c) else "".join(f"\\{b:03o}" for b in c.encode())
        for c in line
    )
