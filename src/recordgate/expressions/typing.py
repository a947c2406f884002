"""Which operations take text and which take numbers.

A contract is refused if its kinds show a misuse. Where they do not tell, the result is unknown.
"""

from collections.abc import Callable, Sequence

from recordgate.expressions.parsing import IMAGE_FUNCTIONS, BadExpression, Literal, Node
from recordgate.report.words import quote

TEXT, INTEGER, FLOAT = "text", "integer", "float"  # True and false are the integers 1 and 0.
Type = str | None  # None if it is not known.

_OF_NUMBERS = ("arithmetic", "negate", "sum", "min", "max", "mean", "diff", "abs", "finite")
_OF_TEXT = ("size", "matches", *IMAGE_FUNCTIONS)
_AS_ITS_OPERAND = ("negate", "sum", "min", "max", "diff", "abs", "index", "slice", "filled")
_CONDITIONS = ("compare", "in", "among", "and", "or", "not", "finite", "matches", "decodes")
_RESULTS = {
    "kind": (b"", b"BYTES", b"FLOAT", b"INT64"),
    "format": (b"", b"jpeg", b"png", b"gif", b"bmp", b"webp"),
}


def type_of_literals(items: Sequence[Literal | None]) -> Type:
    types = {type(item) for item in items}
    return (
        TEXT if bytes in types else FLOAT if float in types else INTEGER if int in types else None
    )


def misuse(node: Node, types: Sequence[Type]) -> str | None:
    """Why the operation cannot take operands of these types, if it cannot."""
    if node.op in _OF_NUMBERS and TEXT in types:
        return "it needs numbers, and is given text or bytes"
    if node.op in _OF_TEXT and types[0] not in (TEXT, None):
        return "it needs text or bytes, and is given numbers"
    if node.op in ("index", "slice") and {TEXT, FLOAT} & set(types[1:]):
        return "a position must be an integer"
    if node.op in ("in", "lookup"):
        types = [*types, type_of_literals((node.value if node.op == "in" else node.value[0])[:1])]
    if (
        node.op in ("compare", "in", "among", "lookup")
        and TEXT in types
        and {INTEGER, FLOAT} & set(types)
    ):
        return "it compares text with numbers"
    return None


def check_types(node: Node, type_of_feature: Callable[[str | None], Type]) -> Type:
    """The type of the node's result. Raises BadExpression on a misuse."""
    types = [check_types(operand, type_of_feature) for operand in node.operands]
    if cause := misuse(node, types) or _impossible(node):
        raise BadExpression(f"{quote(node.text, 100)} cannot work: {cause}")
    match node.op:
        case "feature":
            return type_of_feature(node.value)
        case "literal":
            return type_of_literals([node.value])
        case "list" | "lookup":
            return type_of_literals(node.value if node.op == "list" else node.value[1])
        case "kind" | "format":
            return TEXT
        case "mean" | "brightness" | "sharpness":
            return FLOAT
        case "arithmetic":
            return FLOAT if FLOAT in types or node.value == "/" else INTEGER
    return types[0] if node.op in _AS_ITS_OPERAND else INTEGER


def _impossible(node: Node) -> str | None:
    """Catches `format(x) != 'JPG'`, which would hold for ever, and a step of 0."""
    if node.op == "slice" and node.operands[3].op == "literal" and node.operands[3].value == 0:
        return "a step cannot be 0"
    if node.op == "index" and node.operands[1].op in _CONDITIONS:
        return "a condition is not a position; to pass over values, write `not condition or ...`"
    if node.op not in ("compare", "in"):
        return None
    literals = [operand.value for operand in node.operands if operand.op == "literal"]
    if node.op == "compare" and len(literals) == len(node.operands):
        has_text = any(isinstance(item, bytes) for item in literals)
        return "a feature's name goes in backticks, not quotes" if has_text else None
    for operand in node.operands:
        for item in node.value if node.op == "in" else literals:
            if item not in _RESULTS.get(operand.op, [item]):
                results = ", ".join(map(quote, _RESULTS[operand.op]))
                return f"{operand.op} gives one of {results}, and never {quote(item)}"
    return None
