"""Splits a row's features column into fields, in each layout, and makes the row's Example."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from recordgate.formats.rows import RowEncoder, RowProblem
from recordgate.formats.rtp import wire
from recordgate.formats.rtp.config import Field
from recordgate.formats.rtp.settings import KEYED_LINE, POSITIONAL, Settings
from recordgate.formats.rtp.values import UNVERIFIED, Values
from recordgate.report.codes import WARNING
from recordgate.report.words import as_text, plural, quote, shorten

# Most fields take few values, so a file's first short ones are kept with their entries.
_MOST_REMEMBERED = 1 << 16
_LONGEST_REMEMBERED = 64
_MOST_UNKNOWN_KEYS = 100  # In a file. Those after them share a finding.
_UNKNOWN = "EasyRec ignores the key. Use the fg.json that generated the rows."
_NOT_REQUEST = "Send the feature string alone, or check the layout and the selected columns."


class Layout(RowEncoder):
    """A row's content is its labels and then its features column."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._settings = settings
        self._values = Values(settings, self.problems)
        self._room = _MOST_REMEMBERED // (len(settings.fields) + len(settings.labels))
        self._labels: list[tuple[str, dict[bytes, bytes]]] = [(n, {}) for n in settings.labels]

    def _label_entries(self, cells: Sequence[bytes]) -> list[bytes]:
        return [
            known.get(text) or self._keep(known, text, self._values.label(name, [text]))
            for (name, known), text in zip(self._labels, cells, strict=False)
        ]

    def _keep(self, known: dict[bytes, bytes], text: bytes, entry: bytes) -> bytes:
        if len(known) < self._room and len(text) <= _LONGEST_REMEMBERED and not self.problems:
            known[text] = entry
        return entry


class Positional(Layout):
    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        kept = set(settings.fields)
        placed = [(at, field) for at, field in enumerate(settings.positions) if field in kept]
        self._plain: list[tuple[int, Field, dict[bytes, bytes]]] = [
            (at, field, {}) for at, field in placed if not field.sequence
        ]
        self._sequences = [(at, field) for at, field in placed if field.sequence]
        self._names = {field.name.encode() for field in settings.config.fields}
        self._names |= {label.encode() for label in settings.known_labels}

    def encode(self, cells: Sequence[bytes]) -> bytes | None:
        settings, values = self._settings, self._values
        count = len(settings.positions)
        texts = cells[-1].split(settings.field_separator, count)
        if len(texts) != count:
            self.problems.append(RowProblem("wrong-field-count", None, self._miscount(cells)))
            return None
        if settings.is_bare_request and settings.column_separator in texts[0]:
            detail = f"the request starts with columns: {quote(texts[0], 40)}"
            self.problems.append(RowProblem("malformed-row", None, detail, _NOT_REQUEST))
            return None
        entries = self._label_entries(cells)
        between = settings.value_separator
        for at, field, known in self._plain:
            text = texts[at]
            if not text and field.default is not None and values.has_defaults:
                self.defaults[field.name] += 1
            entry = known.get(text)
            if entry is None:
                entry = values.feature(field, text.split(between) if text else ())
                self._keep(known, text, entry)
            entries.append(entry)
        lists = [
            values.sequence(field, texts[at].split(between) if texts[at] else ())[0]
            for at, field in self._sequences
        ]
        return wire.example(entries, lists)

    def _miscount(self, cells: Sequence[bytes]) -> str:
        settings, column = self._settings, cells[-1]
        separator, wanted = settings.field_separator, len(settings.positions)
        found = column.count(separator) + 1
        detail = f"expected {plural(wanted, 'field')}, found {found:,}"
        key, paired, _ = column[:1024].partition(b"\3")
        if paired and key in self._names:
            return f"{detail}; the row looks keyed (see --rtp-layout)"
        if found == len(settings.config.fields):
            return f"{detail}, which is all of fg.json's (see --unfiltered-requests)"
        if found > 1:
            return detail
        if any(separator in cell for cell in cells):
            return f"{detail}; the features column must be last in {settings.flag}"
        return f"{detail}: {quote(column, 30)} (see {settings.flag} and --field-separator)"


class Keyed(Layout):
    """A keyed line follows EasyRec's open parser. A keyed column's is closed, so its problems of
    form are warnings, and the rest of the row is still read."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._is_line = settings.layout == KEYED_LINE
        self._keys = {field.name.encode(): field.name for field in settings.config.fields}
        if self._is_line:
            self._keys |= {label.encode(): label for label in settings.labels}
        else:
            for field in settings.config.fields:
                if field.sequence:  # EasyRec joins a sequence's names in two ways.
                    other = f"{field.sequence}_{field.name.removeprefix(field.sequence)}"
                    self._keys.setdefault(other.encode(), field.name)
        self._label_keys = {label.encode() for label in settings.known_labels}
        self._reserves = {name.encode() for name in settings.config.reserves}
        self._plain: list[tuple[Field, dict[bytes, bytes]]] = [
            (field, {}) for field in settings.fields if not field.sequence
        ]
        self._sequences = [field for field in settings.fields if field.sequence]
        members = defaultdict(list)
        for field in self._sequences:
            members[field.sequence].append(field.name)
        self._members = {sequence: ",".join(names) for sequence, names in members.items()}
        self._unseen = {field.name for field in settings.fields}
        self._unknown: set[bytes] = set()

    def encode(self, cells: Sequence[bytes]) -> bytes | None:
        row = self._pairs(cells[-1])
        if row is None:
            return None
        if self._unseen:
            self._unseen.difference_update(row)
        if self._is_line:
            entries = [self._values.label(name, row.get(name, ())) for name, _ in self._labels]
        else:
            entries = self._label_entries(cells)
        for field, known in self._plain:
            texts = row.get(field.name, ())
            text = b"\3".join(texts)
            if not text and field.default is not None:
                self.defaults[field.name] += 1
            entry = known.get(text)
            if entry is None:
                entry = self._values.feature(field, self._split(field, texts))
                self._keep(known, text, entry)
            entries.append(entry)
        return wire.example(entries, self._lists(row) if self._sequences else ())

    def file_problems(self) -> Iterator[RowProblem]:
        hint = "EasyRec reads its default in every row. Use the fg.json that generated the rows."
        for name in sorted(self._unseen):
            yield RowProblem(
                "missing-feature", name, "no row of the file has the key", hint, WARNING
            )

    def _pairs(self, column: bytes) -> dict[str, list[bytes]] | None:
        row: dict[str, list[bytes]] = {}
        unknown: dict[bytes, None] = {}
        broken = None
        for pair in column.split(b"\2"):
            key, _, value = pair.partition(b"\3")
            if not (key and value) or b"\3" in value:
                broken = broken or pair
            elif (name := self._keys.get(key)) is None:
                unknown[key] = None
            elif name not in row:
                row[name] = [value]
            else:
                row[name].append(value)
                if not self._is_line and len(row[name]) == 2:
                    self._doubt("malformed-row", name, "the key is repeated")
        if cause := self._other_layout(column, row, unknown):
            self.problems[:] = [RowProblem("malformed-row", None, cause, _NOT_REQUEST)]
            return None
        if broken:
            detail = f"expected a key, \\x03 and a value, found {quote(broken)}"
            if self._is_line:
                self.problems.append(RowProblem("malformed-row", None, detail))
                return None
            self._doubt("malformed-row", None, detail)
        for key in unknown:
            self._report_unknown(key)
        return row

    def _other_layout(
        self, column: bytes, row: dict[str, list[bytes]], unknown: dict[bytes, None]
    ) -> str | None:
        if not row:
            return f"no key of fg.json has a value in {quote(column, 40)}"
        if self._is_line and b"\4" in column:
            return "a value holds \\x04, as in a keyed column"
        for key in unknown:
            if self._settings.column_separator in key and column.startswith(key):
                return f"the row starts with columns, not with a key: {quote(key, 40)}"
        return None

    def _report_unknown(self, key: bytes) -> None:
        if self._settings.serving and key in self._label_keys:
            detail = "a serving request holds a label, so it may be a training row"
            self.problems.append(
                RowProblem("unexpected-feature", key.decode(), detail, _NOT_REQUEST)
            )
            return
        if key in self._reserves:
            return
        head = key[:256]
        if len(self._unknown) < _MOST_UNKNOWN_KEYS:
            self._unknown.add(head)
        name = shorten(as_text(head), 200) if head in self._unknown else None
        detail = f"fg.json has no feature {quote(key)}"
        if self._is_line:
            hint = f"{_UNKNOWN} Name a label with --label-fields."
            self.problems.append(RowProblem("unexpected-feature", name, detail, hint))
        else:
            self._doubt("unexpected-feature", name, detail)

    def _split(self, field: Field, texts: Sequence[bytes]) -> Sequence[bytes]:
        if not texts:
            return texts
        if not self._is_line:
            return b"\4".join(texts).split(b"\4")
        # EasyRec joins a repeated key's values with commas, so numbers may come joined.
        many_numbers = field.kind != "BYTES" and (field.width != 1 or field.sequence)
        return b",".join(texts).split(b",") if many_numbers else texts

    def _lists(self, row: dict[str, list[bytes]]) -> list[bytes]:
        entries = []
        firsts: dict[str | None, tuple[str, int]] = {}
        for field in self._sequences:
            entry, steps = self._values.sequence(field, self._split(field, row.get(field.name, ())))
            entries.append(entry)
            first, wanted = firsts.setdefault(field.sequence, (field.name, steps))
            if steps != wanted and not self._is_line:
                detail = f"{first} has {plural(wanted, 'value')} and {field.name} has {steps:,}"
                self._doubt("length-mismatch", self._members[field.sequence], detail)
        return entries

    def _doubt(self, code: str, feature: str | None, detail: str) -> None:
        self.problems.append(RowProblem(code, feature, detail, UNVERIFIED, WARNING))


def layout_for(settings: Settings) -> Layout:
    return Positional(settings) if settings.layout == POSITIONAL else Keyed(settings)
