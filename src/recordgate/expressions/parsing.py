"""Parses a check's expression into a tree. Nothing in it is ever run as Python.

Python's parser sees only operators and placeholders. So any name can stand in backticks, no name
is normalised, and every version of Python accepts the same expressions.
"""

from __future__ import annotations

import ast
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from recordgate.errors import RecordgateError
from recordgate.limits import (
    MAX_EXPRESSION_CHARACTERS,
    MAX_EXPRESSION_DEPTH,
    MAX_EXPRESSION_OPERATORS,
    MAX_PAIRED_LIST,
)
from recordgate.report.words import quote

LIST_FUNCTIONS = ("len", "sum", "min", "max", "mean", "all", "any", "diff", "distinct")
FEATURE_FUNCTIONS = ("present", "kind", "lengths", "filled")
VALUE_FUNCTIONS = ("abs", "finite", "size", "matches")
OF_GREY = ("brightness", "sharpness")
OF_PIXELS = ("decodes", "spread", *OF_GREY)
IMAGE_FUNCTIONS = ("height", "width", "channels", "format", "orientation", *OF_PIXELS)
FUNCTIONS = (*LIST_FUNCTIONS, *FEATURE_FUNCTIONS, *VALUE_FUNCTIONS, *IMAGE_FUNCTIONS)

Literal = int | float | bytes

_TOKEN = re.compile(
    r"""(?P<quoted>`(?:[^`]|``)*`)
    |(?P<string>(?i:rb?|br?)?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"))
    |(?P<number>\.?[0-9](?:[eE][+-]|[\w.])*)
    |(?P<name>\w+)
    |(?P<operator>\*\*|//|[<>=!]=|[-+*/%<>()\[\]{},:])
    |(?P<other>\S)""",
    re.VERBOSE | re.DOTALL,
)
_DOTTED_TOKEN = re.compile(_TOKEN.pattern.replace(r">\w+", r">\w+(?:\.\w+)*"), _TOKEN.flags)
# An escape that Python knows. It keeps any other backslash, with a warning that we can do without.
_ESCAPE = r"""(\\(?:[\\'"abfnrtvx{}]|[0-3]|[4-7](?![0-7]{{2}})))|\\"""
_KEYWORDS = ("and", "or", "not", "in", "True", "False")
_REFUSED = {
    **dict.fromkeys(("if", "else"), "there is no `if`; use `or`, or the check's `where`"),
    **dict.fromkeys(("for", "lambda"), "there are no loops; operators work on every value"),
    **dict.fromkeys(("is", "None"), "there is no `is` or `None`; use `==`, or present(x)"),
    **dict.fromkeys("&|^~!", "write `and`, `or`, `not` and `**` for &, |, ! and ^"),
    **dict.fromkeys("'\"`", "a quote is not closed"),
    "=": "write == to compare",
    ".": "there are no attributes; put a name that has a dot in backticks",
}
_SYMBOLS: dict[type, str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_TOO_DEEP = f"it is nested more than {MAX_EXPRESSION_DEPTH} deep, the limit"
_parsing = threading.Lock()  # In Python 3.11, two threads cannot safely build trees at once.


class BadExpression(RecordgateError):
    """Says why an expression is refused."""


@dataclass(frozen=True, eq=False)
class Node:
    """One operation, with its operands and the text that it was written as.

    `op` is one of FUNCTIONS, or:

    literal, list   `value` is a Literal or a tuple of them. A slice's missing bound is None.
    feature         `value` is its name, or None for the `it` of a check with `each`.
    arithmetic      `value` is the symbol. `negate`, `not`, `and` and `or` have none.
    compare         `value` has the symbols of a chain, such as ("<=", "<").
    in, lookup      `value` is the list; or the keys and what each gives.
    index, slice    The operands are the list, and the position or the three bounds.
    items, among    Only over options: `[a, b]` as the whole expression, and `a in b` of a name.
    """

    op: str
    operands: tuple[Node, ...] = ()
    value: Any = None
    text: str = ""

    def walk(self) -> Iterator[Node]:
        yield self
        for operand in self.operands:
            yield from operand.walk()

    def features(self) -> dict[str | None, bool]:
        """Each feature named, and whether its values are read. `len` and `present` read none."""
        nodes = list(self.walk())
        counted = {n.operands[-1] for n in nodes if n.op in ("len", "present", "filled")}
        named = [node for node in nodes if node.op == "feature"]
        read = {node.value for node in named if node not in counted}
        return {node.value: node.value in read for node in named}


def in_backticks(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """The text in order, and whether each piece is in quotes or backticks."""
    end = 0
    for match in _TOKEN.finditer(text):
        if match.lastgroup in ("quoted", "string"):
            yield from ((text[end : match.start()], False), (match[0], True))
            end = match.end()
    yield text[end:], False


def spelled(name: str) -> str:
    """A feature's name as an expression writes it."""
    is_bare = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) and name not in (*_KEYWORDS, *_REFUSED)
    return name if is_bare else in_backticks(name)


@lru_cache(maxsize=1 << 15)
def parse(text: str, has_it: bool = False, *, of_options: bool = False) -> Node:
    """Raises BadExpression. With `has_it`, a bare `it` is the feature that `each` matched.

    `of_options` if its names are the dotted paths of options, and not features.
    """
    if len(text) > MAX_EXPRESSION_CHARACTERS:
        raise BadExpression(f"it has more than {MAX_EXPRESSION_CHARACTERS:,} characters, the limit")
    with _parsing:
        return _Parser(text, has_it, of_options).run()


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int


def _tokens(text: str, of_options: bool) -> Iterator[_Token]:
    operators, previous = 0, ""
    for match in (_DOTTED_TOKEN if of_options else _TOKEN).finditer(text):
        kind, word = str(match.lastgroup), match[0]
        if kind == "other" or word in _REFUSED:
            cause = _REFUSED.get(word, f"{quote(word)} cannot stand outside quotes or backticks")
            if of_options and word == ".":
                cause = "an index comes after the whole path, as in cameras.height[0]"
            raise BadExpression(cause)
        kind = "operator" if word in _KEYWORDS else kind
        in_a_list = word in (",", ":") or (word == "-" and previous in (",", ":"))
        operators += kind == "operator" and not in_a_list and word not in ")]}"
        if operators > MAX_EXPRESSION_OPERATORS:
            raise BadExpression(
                f"it has more than {MAX_EXPRESSION_OPERATORS:,} operators, the limit"
            )
        previous = word
        yield _Token(kind, word, *match.span())


def _literal(token: _Token) -> Literal:
    text = token.text
    if token.kind == "string":
        prefix = text[: text.index(text[-1])].lower()
        if "r" not in prefix:
            escape = _ESCAPE.format("" if "b" in prefix else "uUN")
            text = re.sub(escape, lambda found: found[1] or "\\\\", text)
            text = text.replace("\n", "\\n").replace("\r", "\\r")
    elif not re.fullmatch(r"0[xX][0-9a-fA-F_]+|[0-9_.]+([eE][+-]?[0-9_]+)?", text):
        raise BadExpression(f"{quote(text)} is not a number; if it is a name, put it in backticks")
    try:
        constant = ast.parse(text, mode="eval").body
        if not isinstance(constant, ast.Constant):
            raise ValueError(text)
        value: Any = constant.value
        literal: Literal = value.encode() if isinstance(value, str) else value
    except (SyntaxError, ValueError):
        raise BadExpression(f"{quote(token.text)} is not a valid {token.kind}") from None
    return literal


class _Parser:
    def __init__(self, text: str, has_it: bool, of_options: bool) -> None:
        self.text, self.has_it, self.of_options = text, has_it, of_options
        self.tokens: dict[int, _Token] = {}  # By where each starts in what Python is given.
        self.ends: dict[int, int] = {}
        words, at = [], 0
        for token in _tokens(text, of_options):
            words.append(token.text if token.kind == "operator" else "x")
            self.tokens[at] = token
            at += len(words[-1]) + 1
            self.ends[at - 1] = token.end
        self.for_python = " ".join(words)

    def run(self) -> Node:
        if not self.tokens:
            raise BadExpression("it is empty")
        try:
            tree = ast.parse(self.for_python, mode="eval")
        except SyntaxError as error:
            raise BadExpression(self.syntax_cause(error)) from None
        except (RecursionError, MemoryError):
            raise BadExpression(_TOO_DEEP) from None
        return self.node(tree.body, 1)

    def syntax_cause(self, error: SyntaxError) -> str:
        if "too many nested" in error.msg:
            return _TOO_DEEP
        if "never closed" in error.msg or "unmatched" in error.msg or "not match" in error.msg:
            return "its brackets do not match"
        token = self.tokens.get((error.offset or 0) - 1)
        if token is None:
            return "it ends too early"
        return f"it is not valid from {quote(self.text[token.start :], 40)}"

    def source(self, tree: ast.expr) -> str:
        return self.text[self.tokens[tree.col_offset].start : self.ends[tree.end_col_offset or 0]]

    def node(self, tree: ast.expr, depth: int) -> Node:
        if depth > MAX_EXPRESSION_DEPTH:
            raise BadExpression(_TOO_DEEP)

        def make(op: str, *operands: ast.expr | None, value: Any = None) -> Node:
            nodes = (Node("literal") if o is None else self.node(o, depth + 1) for o in operands)
            return Node(op, tuple(nodes), value, self.source(tree))

        if (literal := self.literal(tree)) is not None:
            return make("literal", value=literal)
        match tree:
            case ast.Name():
                return make("feature", value=self.name(tree))
            case ast.List() | ast.Tuple() if self.of_options and depth == 1:
                return make("items", *tree.elts)
            case ast.List() | ast.Tuple() if len(tree.elts) <= MAX_PAIRED_LIST and depth > 1:
                return make("list", value=self.literals(tree.elts))
            case ast.List() if depth > 1:
                raise BadExpression(
                    f"a list of more than {MAX_PAIRED_LIST} items can only follow `in`, "
                    "or be indexed"
                )
            case ast.UnaryOp(op=ast.Not() | ast.USub()):
                return make("not" if isinstance(tree.op, ast.Not) else "negate", tree.operand)
            case ast.BoolOp():
                return make("and" if isinstance(tree.op, ast.And) else "or", *tree.values)
            case ast.BinOp():
                return make("arithmetic", tree.left, tree.right, value=_SYMBOLS[type(tree.op)])
            case ast.Compare(ops=[ast.In() | ast.NotIn() as op], comparators=[among]):
                if isinstance(among, ast.List | ast.Tuple | ast.Set):
                    found = make("in", tree.left, value=self.literals(among.elts))
                elif (
                    self.of_options and isinstance(among, ast.Name) and self.literal(among) is None
                ):
                    found = make("among", tree.left, among)
                else:
                    raise BadExpression("`in` takes a list in brackets; or write any(x == y)")
                return found if isinstance(op, ast.In) else Node("not", (found,), None, found.text)
            case ast.Compare() if all(type(op) in _SYMBOLS for op in tree.ops):
                symbols = tuple(_SYMBOLS[type(op)] for op in tree.ops)
                return make("compare", tree.left, *tree.comparators, value=symbols)
            case ast.Subscript(slice=ast.Slice() as bounds):
                return make("slice", tree.value, bounds.lower, bounds.upper, bounds.step)
            case ast.Subscript(slice=ast.Tuple()):
                raise BadExpression("a list has one dimension; for a column, write x[6::7]")
            case ast.Subscript(value=ast.Dict() | ast.List() | ast.Tuple() as table):
                return make("lookup", tree.slice, value=self.table(table))
            case ast.Subscript():
                return make("index", tree.value, tree.slice)
            case ast.Call(func=ast.Name(), keywords=[]):
                return self.checked_call(make(self.function(tree.func), *tree.args))
        raise BadExpression(f"{quote(self.source(tree))} is not something that a check can say")

    def name(self, tree: ast.expr) -> str | None:
        token = self.tokens[tree.col_offset]
        if token.kind == "quoted":
            return token.text[1:-1].replace("``", "`")
        return None if self.has_it and token.text == "it" else token.text

    def function(self, tree: ast.expr) -> str:
        name = self.source(tree)
        if name not in FUNCTIONS:
            raise BadExpression(
                f"{quote(name)} is not one of the functions: {', '.join(FUNCTIONS)}"
            )
        if self.of_options and name in ("kind", "lengths", "filled", *IMAGE_FUNCTIONS):
            raise BadExpression(f"{name} is about a record's features, and not about options")
        return name

    def checked_call(self, call: Node) -> Node:
        given = [operand.op for operand in call.operands]
        if call.op == "matches":
            if given[1:] != ["literal"] or not isinstance(call.operands[1].value, bytes):
                raise BadExpression("matches takes a value, and a regular expression in quotes")
            return Node("matches", call.operands[:1], call.operands[1].value, call.text)
        if len(given) != 1:
            raise BadExpression(f"{call.op} takes one argument, not {len(given)}")
        if call.op in FEATURE_FUNCTIONS and given != ["feature"]:
            raise BadExpression(f"{call.op} takes the name of a feature")
        if call.op == "filled":
            if (name := call.operands[0].value) is None:
                raise BadExpression("filled takes the name of a feature, and not `it`")
            nulls = Node("feature", (), f"{name}/__null__", call.operands[0].text)
            return Node("filled", (*call.operands, nulls), None, call.text)
        if call.op == "len" and given == ["literal"]:
            raise BadExpression("len takes a list; a feature's name goes in backticks, not quotes")
        return call

    def literal(self, tree: ast.expr | None) -> Literal | None:
        """None if it is something else."""
        sign = None
        if isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.USub | ast.UAdd):
            sign, tree = -1 if isinstance(tree.op, ast.USub) else 1, tree.operand
        if isinstance(tree, ast.Constant):
            return (sign or 1) * int(tree.value is True)
        if not isinstance(tree, ast.Name):
            return None
        token = self.tokens[tree.col_offset]
        if token.kind == "string" and sign is None:
            return _literal(token)
        if token.kind != "number":
            return None
        number = (sign or 1) * _literal(token)
        if isinstance(number, int) and not -(1 << 63) <= number < 1 << 64:
            raise BadExpression(f"{quote(token.text)} does not fit in 64 bits")
        return number

    def literals(self, trees: list[Any]) -> tuple[Literal, ...]:
        items = [self.literal(tree) for tree in trees]
        known = tuple(item for item in items if item is not None)
        if len(known) < len(items) or len({isinstance(item, bytes) for item in known}) > 1:
            raise BadExpression("a list or table holds only numbers, or only quoted text")
        return known

    def table(self, tree: ast.Dict | ast.List | ast.Tuple) -> tuple[tuple[Literal, ...], ...]:
        if isinstance(tree, ast.Dict):
            keys, values = self.literals(tree.keys), self.literals(tree.values)
        else:
            values = self.literals(tree.elts) * 2
            keys = tuple(range(-len(tree.elts), len(tree.elts)))
        if not keys or len(set(keys)) < len(keys):
            raise BadExpression("a table needs one key or more, and each only once")
        return keys, values
