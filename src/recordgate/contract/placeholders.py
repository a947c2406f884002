"""Puts options and the items of loops in the place of a block's `{path}`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from recordgate.contract.options import values
from recordgate.contract.options.respelled import Respelled
from recordgate.contract.rules import Mistake, require
from recordgate.contract.scopes import PATH, Scope
from recordgate.expressions.parsing import pieces
from recordgate.report.words import quote

_PLACEHOLDER = re.compile(rf"\{{({PATH})(?::0(\d\d?)d?)?\}}")
_BRACES = re.compile(r"""\{([^{}'"`]*)\}""")
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_FORMS = "a placeholder is {path} or {path:02d}; for a sum, add a for_each over [n + 1]"


def unfilled(scope: Scope, text: str, cause: str = "only a block has placeholders") -> str:
    """The text as it is, unless its braces look like a placeholder."""
    for braces in _BRACES.finditer(text):
        if any(map(scope.knows, re.findall(PATH, braces[1]))):
            raise Mistake(f"{quote(braces[0])} is not filled in: {cause}")
    return text


def in_name(scope: Scope, template: str) -> list[str]:
    """A feature's name in each turn."""
    columns, parts = [], _PLACEHOLDER.split(template)
    for text, path, width in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        columns.append([unfilled(scope, text, _FORMS)] * scope.count)
        with _about(template, path):
            is_known = scope.knows(path) or scope.is_path(path)
            require(is_known or scope.guarded, "no for_each or option has that name")
            scope.possible(path)
            column = scope.column(path) if scope.count else []
            columns.append(scope.each([_padded(scope, path, x, width) for x in column]))
    columns.append([unfilled(scope, parts[-1], _FORMS)] * scope.count)
    names = list(map("".join, zip(*columns, strict=True)))
    if template and "" in names:
        raise Mistake(f'"{template}" is empty in {scope.given.name}{scope.place(names.index(""))}')
    return names


def in_check(scope: Scope, turn: int | None, template: str, is_expression: bool) -> str:
    """Leaves other braces, which may be a set or part of a pattern. None tries an example."""

    def fill(quoted: str | None, match: re.Match[str]) -> str:
        path, width = match.groups()
        if not scope.knows(path):
            return match[0]
        if turn is None:
            usable = (x for x in scope.possible(path) if isinstance(x, str | int) and x != "")
            value = next((x for x in usable if not isinstance(x, bool)), 0)
        else:
            roots, parts = scope.roots(path, scope.items)
            value = values.at(roots[turn % len(roots)], parts)
        with _about(template, path):
            if quoted == "":
                return _bare(scope, match, value)
            text = _written(scope, path, value, width)
            return text if quoted is None else _escaped(text, quoted)

    filled = []
    for piece, is_quoted in pieces(template) if is_expression else [(template, False)]:
        unfilled(scope, _PLACEHOLDER.sub("", piece), _FORMS)
        quoted = piece if is_quoted else "" if is_expression else None
        filled.append(_PLACEHOLDER.sub(partial(fill, quoted), piece))
    return "".join(filled)


def outside_block(scope: Scope, text: str, is_expression: bool) -> str:
    return unfilled(scope, text) if is_expression else text


def _padded(scope: Scope, path: str, value: Any, width: str | None) -> str:
    if width and type(value) is not int:
        raise scope.wrong(path, value, "an integer")
    return f"{value:0{width}d}" if width else scope.text(path, value)


def _written(scope: Scope, path: str, value: Any, width: str | None) -> str:
    """A check can hold a float too, which a name cannot."""
    is_float = isinstance(value, float) and not width
    return repr(value) if is_float else _padded(scope, path, value, width)


def _escaped(text: str, quoted: str) -> str:
    """As part of `quoted`, which is a string or a name in backticks."""
    mark = quoted[-1]
    if mark == "`":
        return text.replace("`", "``")
    if "r" not in quoted[: quoted.index(mark)].lower():
        return text.replace("\\", "\\\\").replace(mark, f"\\{mark}")
    require(mark not in text and text[-1:] != "\\", f"r'' cannot hold {quote(text)}; drop the r")
    return text


def _bare(scope: Scope, match: re.Match[str], value: Any) -> str:
    """Outside quotes, text can only be a word: a loop's own item, or part of a longer name."""
    path, width = match.groups()
    if isinstance(value, Respelled) and isinstance(value.value, float):  # Such as 0.50.
        value = scope.plain(path, value)
    text = _written(scope, path, value, width)
    if re.fullmatch(_NUMBER, text):
        return f"({text})" if text[0] in "+-" else text
    beside = match.string[: match.start()][-1:] + match.string[match.end() :][:1]
    is_word = path in scope.items or re.search(r"\w", beside)
    cause = f"it is {quote(text)}; put it in quotes for text, or in backticks for a feature"
    require(is_word and re.fullmatch(r"\w*", text), cause)
    return text


@contextmanager
def _about(template: str, path: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise Mistake(f'"{template}" uses {{{path}}}: {mistake}') from None
