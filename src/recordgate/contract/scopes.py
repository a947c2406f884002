"""The names that a contract's expressions can use: the options, and the items of loops."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from recordgate.contract.options import values
from recordgate.contract.options.respelled import Respelled
from recordgate.contract.options.values import Absent, Options, described, is_list, is_nested
from recordgate.contract.rules import Mistake, require
from recordgate.limits import MAX_FEATURES, TOO_MANY_FEATURES

PATH = r"\w+(?:\.\w+)*"
MAX_TURNS = 10 * MAX_FEATURES  # Of one block's loops, before `where` leaves some out.


@dataclass(frozen=True)
class Scope:
    """`count` turns, each with one item of every loop. A block that is turned off has none.

    `examples` has every item that a loop could give, so that a slip shows even with no turn.
    """

    options: Options | None
    count: int = 1
    items: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    examples: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    guarded: frozenset[str] = frozenset()  # The paths that `present` has asked about.
    positions: Mapping[str, Sequence[int]] = field(default_factory=dict)  # Of `items`, in lists.
    is_float32: bool = False  # Whether a float field is what it holds, and not what was written.

    @property
    def given(self) -> Options:
        if self.options is None:
            raise Mistake("this needs the generator's options; give them with --options")
        return self.options

    def roots(
        self, path: str, loops: Mapping[str, Sequence[Any]]
    ) -> tuple[Sequence[Any], list[str]]:
        """What the path starts from, and its steps from there. An option has one root for all."""
        name, *rest = parts = path.split(".")
        has_fields = any(map(is_nested, self.examples.get(name, ())[:1]))
        if name in loops and (has_fields or not rest or not self._is_option(path)):
            return loops[name], rest
        return [self.given.tree], parts

    def _is_option(self, path: str) -> bool:
        tree = self.options and self.options.tree
        return not isinstance(values.at(tree, path.split(".")), Absent)

    def knows(self, path: str) -> bool:
        """Whether it starts with a loop's name, or is an option."""
        return path.partition(".")[0] in self.items or (path[0].isalpha() and self._is_option(path))

    def is_path(self, text: str) -> bool:
        """Whether this is just a name, even one such as `use-radar` that no expression could be."""
        is_of_loop = text.partition(".")[0] in self.items and re.fullmatch(PATH, text)
        return bool(is_of_loop) or self._is_option(text)

    def column(self, path: str) -> list[Any]:
        """Its value in each turn, or one value that holds in all of them."""
        roots, parts = self.roots(path, self.items)
        return [values.at(root, parts) for root in roots]

    def each(self, column: list[Any]) -> list[Any]:
        return column if len(column) == self.count else column * self.count

    def possible(self, path: str) -> list[Any]:
        """The values that it could have. Refuses a path that leads nowhere."""
        roots, parts = self.roots(path, self.examples)
        found = [values.at(root, parts) for root in roots]
        is_slip = found and all(isinstance(x, Absent) and x.is_slip for x in found)
        if is_slip and not self._is_guarded(path):
            raise Mistake(f'{self.given.name} has no option "{path}"{found[0].advice}')
        return [value for value in found if not isinstance(value, Absent)]

    def _is_guarded(self, path: str) -> bool:
        """A message's type knows its fields, so only a mapping may lack one."""
        is_asked = any(f"{path}.".startswith(f"{asked}.") for asked in self.guarded)
        return is_asked and isinstance(self.given.tree, Mapping)

    def wrong(self, path: str, value: Any, wanted: str) -> Mistake:
        found = described(value)
        if values.is_wrapper(value):
            found += f"; write {path}.value"
        column = self.column(path) if path.partition(".")[0] in self.items else []
        turns = (turn for turn, x in enumerate(column) if type(x) is type(value) and x == value)
        found += next(map(self.place, turns), "")
        return Mistake(f'option "{path}" in {self.given.name} must be {wanted}, not {found}')

    def place(self, turn: int) -> str:
        """The end of a message about this turn."""
        return "".join(f"; {name} is item {at[turn]}" for name, at in self.positions.items())

    def kept(self, are_kept: Iterable[bool]) -> "Scope":
        return self._of_turns([turn for turn, is_kept in enumerate(are_kept) if is_kept])

    def _of_turns(self, turns: list[int]) -> "Scope":
        items, positions = (
            {name: [column[turn] for turn in turns] for name, column in columns.items()}
            for columns in (self.items, self.positions)
        )
        return replace(self, count=len(turns), items=items, positions=positions)

    def looping(self, name: str, path: str, column: list[Any], possible: list[Any]) -> "Scope":
        """With a turn for each item of each value of `column`, which `path` gave."""
        lists = self.each([self._items(path, value) for value in column]) if self.count else []
        require(sum(map(len, lists)) <= MAX_TURNS, TOO_MANY_FEATURES)
        examples = [
            example
            for items in (self._items(path, x) for x in possible if x is not None)
            for example in ([0] if isinstance(items, range) else values.with_blank(items))
        ]
        inner = self._of_turns([turn for turn, items in enumerate(lists) for _ in items])
        return replace(
            inner,
            items={**inner.items, name: [item for items in lists for item in items]},
            positions={**inner.positions, name: [n for items in lists for n in range(len(items))]},
            examples={**self.examples, name: examples},
        )

    def _items(self, path: str, value: Any) -> Sequence[Any]:
        count = self.plain(path, value)
        if isinstance(count, float) and count.is_integer():  # Some exporters write 2 as 2.0.
            count = int(count)
        if isinstance(count, int) and not isinstance(count, bool) and 0 <= count < 1 << 62:
            return range(count)
        if isinstance(value, Mapping):
            return values.entries(value)
        if not is_list(value):
            raise self.wrong(path, value, "a map, a count or a list")
        items: Sequence[Any] = value
        return items

    def plain(self, path: str, value: Any) -> Any:
        """What YAML made of the value, unless people could read it otherwise."""
        if not isinstance(value, Respelled):
            return value
        if value.is_in_doubt or not isinstance(value.value, int | float):
            raise self.wrong(path, value, "in plain decimal, or in quotes")
        return value.value

    def text(self, path: str, value: Any) -> str:
        """The value as part of a name, or as an allowed value."""
        if isinstance(value, Respelled) and value.is_also_text:
            return value.text
        if isinstance(value, bool) or not isinstance(value, str | int):
            advice = " (name one of its fields)" if is_nested(value) else ""
            is_scalar = isinstance(value, Respelled | float | bool | date)
            if is_scalar and isinstance(self.given.tree, Mapping):
                advice = " (quote the item)"
            raise self.wrong(path, value, f"a string or an integer{advice}")
        if re.search("[\ud800-\udfff]", text := str(value)):
            raise self.wrong(path, value, "UTF-8")
        return text
