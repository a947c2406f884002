"""How to read one dataset's rows: fg.json and the flags, checked against each other."""

import re
from dataclasses import dataclass

from recordgate.errors import RecordgateError
from recordgate.formats.rtp import Listed
from recordgate.formats.rtp.config import Config, Field, is_unicode
from recordgate.report.words import listing, plural, printable, quote

POSITIONAL, KEYED_LINE, KEYED_COLUMN = LAYOUTS = ("positional", "keyed-line", "keyed-column")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|([0-7]{1,3}))")


@dataclass(frozen=True, kw_only=True)
class Settings:
    config: Config
    layout: str
    labels: tuple[str, ...]  # Those that a row holds.
    known_labels: tuple[str, ...]  # Those that a training row would hold.
    # The labels' columns, any others that must be there, and the features column, for which -1
    # is the last. There are none if nothing says where the labels are.
    columns: tuple[int | str, ...]
    serving: bool
    fields: tuple[Field, ...]  # Those that are kept.
    positions: tuple[Field, ...]  # Those of a positional row, in order.
    column_separator: bytes
    field_separator: bytes
    value_separator: bytes
    flag: str  # What gives the columns.

    @property
    def is_bare_request(self) -> bool:
        """Whether a line of text is the feature string alone, which has no columns."""
        return self.columns == (0,)

    def require_columns(self) -> None:
        if self.columns:
            return
        training = (
            "the label keys with --label-fields"
            if self.layout == KEYED_LINE
            else f"{self.flag} with the label columns and then the features column, such as 0,3"
        )
        raise RecordgateError(f"give {training}; for serving requests, give {self.flag} 0")


def settle(
    config: Config,
    *,
    layout: str | None = None,
    selected_cols: Listed | None = None,
    label_fields: Listed | None = None,
    effective_fields: Listed | None = None,
    unfiltered_requests: bool = False,
    rtp_separator: str | None = None,
    field_separator: str | None = None,
    value_separator: str | None = None,
    flag: str = "--selected-cols",
) -> Settings:
    layout = POSITIONAL if layout is None else layout
    if layout not in LAYOUTS:
        raise RecordgateError(f"the RTP layouts are {', '.join(LAYOUTS)}, not {quote(layout)}")
    named = config.labels if label_fields is None else _items("--label-fields", label_fields)
    reserved = _reserved_label(config)
    if selected_cols is None:
        labels = named or (reserved if layout == KEYED_LINE else ())
        columns: tuple[int | str, ...] = (*range(len(labels)), -1) if labels else ()
    else:
        columns = _columns(flag, selected_cols)
        labels, columns = _labels(flag, layout, columns, named, reserved)
    _check_labels(labels, config)
    serving = len(columns) == 1
    fields = config.fields if effective_fields is None else _effective(effective_fields, config)
    separators = (
        _separator("--rtp-separator", rtp_separator, b";"),
        _separator("--field-separator", field_separator if layout == POSITIONAL else None, b"\2"),
        _separator("--value-separator", value_separator if layout == POSITIONAL else None, b"\3"),
    )
    if len(set(separators)) < len(separators):
        raise RecordgateError("the separators of columns, fields and values must all differ")
    return Settings(
        config=config,
        layout=layout,
        labels=labels,
        known_labels=labels or named or reserved,
        columns=columns[-1:] if layout == KEYED_LINE else columns,
        serving=serving,
        fields=fields,
        positions=fields if serving and not unfiltered_requests else config.fields,
        column_separator=separators[0],
        field_separator=separators[1],
        value_separator=separators[2],
        flag=flag,
    )


def _items(flag: str, given: Listed) -> tuple[str, ...]:
    parts = str(given).split(",") if isinstance(given, str | int) else map(str, given)
    items = tuple(part.strip() for part in parts)
    if not (items and all(items) and all(map(is_unicode, items))):
        raise RecordgateError(f"{flag} takes a list with commas between, not {quote(str(given))}")
    if len(set(items)) < len(items):
        raise RecordgateError(f"{flag} lists an item twice: {quote(','.join(items))}")
    return items


def _columns(flag: str, given: Listed) -> tuple[int | str, ...]:
    items = _items(flag, given)
    numbers = [item for item in items if re.fullmatch(r"-?[0-9]{1,9}", item)]
    if not numbers:
        return items
    indexes = tuple(map(int, numbers))
    if len(set(indexes)) < len(items) or min(indexes) < 0:
        raise RecordgateError(
            f"{flag} takes either indexes from 0 or names, each once, not {quote(','.join(items))}"
        )
    return indexes


def _reserved_label(config: Config) -> tuple[str, ...]:
    """A label reaches the generator's output as a reserved column, so a lone one is the label."""
    others = set(config.reserves) - {key for field in config.fields for key in field.keys}
    return tuple(others) if len(others) == 1 else ()


def _labels(
    flag: str,
    layout: str,
    columns: tuple[int | str, ...],
    named: tuple[str, ...],
    reserved: tuple[str, ...],
) -> tuple[tuple[str, ...], tuple[int | str, ...]]:
    """The labels' names, and the columns with the labels' in that order."""
    *before, last = columns
    by_name = isinstance(last, str)
    if layout == KEYED_LINE and not by_name and columns != (0,):
        raise RecordgateError(
            f"keyed lines have no columns: name their labels with --label-fields in place of "
            f"{flag}, or give {flag} 0 for serving requests"
        )
    if not before:
        return (), columns
    if not named:
        if by_name:
            return tuple(map(str, before)), columns
        if len(before) == 1:
            return reserved or ("label",), columns
        return tuple(f"label_{n}" for n in range(len(before))), columns
    if len(before) < len(named) or (len(before) > len(named) and not by_name):
        raise RecordgateError(
            f"{flag} has {plural(len(before), 'label column')}, for "
            f"{plural(len(named), 'label')}: {printable(listing(named))}"
        )
    if set(named) <= set(before):
        return named, (*named, *(column for column in before if column not in named), last)
    return named, columns


def _check_labels(labels: tuple[str, ...], config: Config) -> None:
    taken = {key for field in config.fields for key in field.keys}
    for label in labels:
        if label in taken:
            raise RecordgateError(
                f"{quote(label)} is the name of a label and of another label or feature; "
                "name the labels with --label-fields"
            )
        taken.add(label)


def _effective(given: Listed, config: Config) -> tuple[Field, ...]:
    by_name = {field.name: field for field in config.fields}
    names = _items("--effective-fields", given)
    for name in names:
        if name not in by_name:
            raise RecordgateError(
                f"--effective-fields names {quote(name)}, which {config.path} lacks; "
                f"it has {printable(listing(list(by_name)))}"
            )
    return tuple(by_name[name] for name in names)


def _separator(flag: str, given: str | None, otherwise: bytes) -> bytes:
    if given is None:
        return otherwise
    text = "\t" if given == r"\t" else given
    if escape := _ESCAPE.fullmatch(text):
        text = chr(int(escape[3], 8) if escape[3] else int(escape[1] or escape[2], 16))
    if len(text) != 1 or not text.isascii() or text in "\r\n":
        raise RecordgateError(
            rf"{flag} takes one ASCII character, or an escape such as \x02 or \t, "
            f"not {quote(given)}"
        )
    return text.encode()
