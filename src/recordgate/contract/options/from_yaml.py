"""Reads YAML options, and keeps the spelling of each value that YAML does not take as written."""

import gc
import re
from collections.abc import Sequence
from typing import Any

import yaml
from yaml.composer import Composer

from recordgate.contract.options.respelled import Respelled
from recordgate.errors import RecordgateError

_TAG = "tag:yaml.org,2002:"


class _Loader(Composer, yaml.CSafeLoader):
    """LibYAML parses, for speed. Python composes, since deep nesting would crash LibYAML."""

    def __init__(self, source: str) -> None:
        yaml.CSafeLoader.__init__(self, source)
        Composer.__init__(self)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """This sees a mapping before `<<` adds to it, so a merged key may be given again."""
        node = super().compose_mapping_node(anchor)
        seen = set()
        for index, (key, value) in enumerate(node.value):
            if not isinstance(key, yaml.ScalarNode):
                continue
            if key.value in seen:
                problem = f'the key "{key.value}" is given twice'
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
            if key.tag != f"{_TAG}merge":  # The key `on` is "on", and not true.
                node.value[index] = yaml.ScalarNode(f"{_TAG}str", key.value), value
        return node

    def construct_spelled(self, node: yaml.ScalarNode) -> Any:
        value = yaml.SafeLoader.yaml_constructors[node.tag](self, node)
        return value if str(value).lower() == node.value else Respelled(value, node.value)


for _name in ("int", "float", "bool", "timestamp"):
    _Loader.add_constructor(f"{_TAG}{_name}", _Loader.construct_spelled)
_Loader.add_implicit_resolver(
    "!power", re.compile(r"[-+]?[0-9]+(\.[0-9]*)?[eE][-+]?[0-9]+$"), "+-0123456789"
)
_Loader.add_constructor("!power", lambda _, node: Respelled(float(node.value), node.value, True))


def parse_yaml(source: str, path: str) -> Any:
    was_collecting = gc.isenabled()
    gc.disable()  # Searching the growing tree for garbage would take most of the time.
    try:
        return yaml.load(source, _Loader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).splitlines()[0]
        if "nesting" in cause:  # Newer versions of LibYAML have a limit of their own.
            raise RecursionError from error
        line = f":{mark.line + 1}" if mark else ""
        raise RecordgateError(f"{path}{line}: not YAML: {cause}") from error
    except (KeyError, AttributeError, IndexError, TypeError) as error:  # As from `!!bool maybe`.
        raise RecordgateError(f"{path}: not YAML: a value does not fit its tag") from error
    finally:
        if was_collecting:
            gc.enable()


def line_of(source: str, steps: Sequence[str | int]) -> int | None:
    """The line that these keys and indexes lead to, in YAML or in JSON."""
    try:
        node: Any = yaml.compose(source.replace("\t", " "), yaml.SafeLoader)
    except yaml.YAMLError:
        return None
    line = None
    for step in steps:
        if isinstance(node, yaml.MappingNode):
            found = [(key, value) for key, value in node.value if key.value == step]
        else:
            found = [(item, item) for at, item in enumerate(node.value) if at == step]
        if not found:  # It was merged in with `<<`.
            break
        line, node = found[0][0].start_mark.line + 1, found[0][1]
    return line
