"""Expands a contract message over the generator's options, and back."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from recordgate.contract.model import Contract, Rule
from recordgate.contract.options import OptionError, Options
from recordgate.contract.rules import Mistake, to_rule, to_tolerance
from recordgate.contract.text import FieldPath, line_of
from recordgate.errors import RecordgateError
from recordgate.limits import MAX_FEATURES, MAX_LISTED, TOO_MANY_FEATURES, TOO_MANY_LISTED
from recordgate.protos import contract_pb2 as pb

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_Bindings = Mapping[str, str] | None  # None outside a block, where braces are plain text.


def expand(
    message: pb.Contract, path: str, options: Options | None = None, source: str = ""
) -> Contract:
    """`source` is the text that `message` was parsed from, so that mistakes can give its lines."""
    return _Expansion(path, source, options).run(message)


def _fill(template: str, bindings: _Bindings) -> str:
    if bindings is None:
        return template
    try:
        return _PLACEHOLDER.sub(lambda match: bindings[match[1]], template)
    except KeyError as error:
        raise Mistake(f'"{template}" uses {{{error.args[0]}}}, which no for_each names') from None


class _Expansion:
    def __init__(self, path: str, source: str, options: Options | None) -> None:
        self.path, self.source, self.options = path, source, options
        self.rules: dict[str, dict[str, Rule]] = {"feature": {}, "feature_list": {}}
        self.same_length: dict[tuple[str, ...], FieldPath] = {}
        self.shapes: dict[str, FieldPath] = {}
        self.size = self.listed_items = 0

    @contextmanager
    def at(self, *where: tuple[str, int]) -> Iterator[None]:
        try:
            yield
        except (Mistake, OptionError) as mistake:
            line = line_of(self.source, where)
            raise RecordgateError(f"{self.path}{f':{line}' if line else ''}: {mistake}") from None

    def run(self, message: pb.Contract) -> Contract:
        self.add(message, (), [None], 1)
        for index, block in enumerate(message.block):
            self.add_block(block, ("block", index))
        for field in ("id", "group"):
            with self.at((field, -1)):
                for name in getattr(message, field):
                    self.require(name, field)
        for name, where in self.shapes.items():
            with self.at(*where):
                self.check_shape_feature(name, message.allow_unexpected)
        for names, where in self.same_length.items():
            with self.at(*where):
                for name in names:
                    if name not in self.rules["feature_list"]:
                        self.listed(name, "same_length", message.allow_unexpected)
        tolerances = []
        for index, tolerance in enumerate(message.tolerance):
            with self.at(("tolerance", index)):
                tolerances.append(to_tolerance(tolerance))
        return Contract(
            name=self.path.replace("\\", "/").rpartition("/")[2],
            features=self.rules["feature"],
            feature_lists=self.rules["feature_list"],
            same_length=tuple(self.same_length),
            id=tuple(dict.fromkeys(message.id)),
            group=tuple(dict.fromkeys(message.group)),
            required_splits=tuple(dict.fromkeys(message.required_split)),
            allow_unexpected=message.allow_unexpected,
            tolerances=tuple(tolerances),
            not_checked=tuple((item.feature or None, item.rule) for item in message.not_checked),
        )

    def add_block(self, block: pb.Block, where: tuple[str, int]) -> None:
        with self.at(where):
            if self.options is None and (block.when or block.for_each):
                raise Mistake("this block needs the generator's options; give them with --options")
        loops = {}
        enabled = True
        if self.options is not None:
            with self.at(where, ("when", -1)):
                enabled = all([self.options.flag(option) for option in block.when])  # noqa: C419
            for index, loop in enumerate(block.for_each):
                with self.at(where, ("for_each", index)):
                    if not re.fullmatch(r"\w+", loop.name) or not loop.option or loop.name in loops:
                        raise Mistake("for_each needs an option, and a one-word name of its own")
                    loops[loop.name] = self.options.items(loop.option)
        # A block that these options turn off is still checked for mistakes.
        _Expansion(self.path, self.source, None).add(block, (where,), [{n: n for n in loops}], 1)
        times = math.prod(map(len, loops.values())) if enabled else 0
        if times:
            self.grow(block, (where,), times)
            if block.feature or block.feature_list or block.same_length:
                product = itertools.product(*loops.values())
                bindings = [dict(zip(loops, map(str, items), strict=True)) for items in product]
                self.add(block, (where,), [*bindings], 0)

    def grow(self, scope: pb.Contract | pb.Block, where: FieldPath, times: int) -> None:
        self.size += times * (len(scope.feature) + len(scope.feature_list) + len(scope.same_length))
        rules = (*scope.feature, *scope.feature_list)
        self.listed_items += times * sum(len(r.allowed) + len(r.not_in_split) for r in rules)
        with self.at(*where):
            if self.size > MAX_FEATURES:
                raise Mistake(TOO_MANY_FEATURES)
            if self.listed_items > MAX_LISTED:
                raise Mistake(TOO_MANY_LISTED)

    def add(
        self, scope: pb.Contract | pb.Block, where: FieldPath, bindings: list[_Bindings], times: int
    ) -> None:
        self.grow(scope, where, times)
        for field, rules in self.rules.items():
            for index, message in enumerate(getattr(scope, field)):
                here = (*where, (field, index))
                with self.at(*here):
                    template = to_rule(message)
                    for binding in bindings:
                        self.add_rule(rules, template, binding, here)
        for index, same in enumerate(scope.same_length):
            here = (*where, ("same_length", index))
            with self.at(*here):
                if len(set(same.feature)) < 2:
                    raise Mistake("same_length needs two features or more")
                for binding in bindings:
                    self.same_length[tuple(_fill(name, binding) for name in same.feature)] = here

    def add_rule(
        self, rules: dict[str, Rule], rule: Rule, bindings: _Bindings, where: FieldPath
    ) -> None:
        if bindings is not None:
            shape_from = rule.shape_from and _fill(rule.shape_from, bindings)
            rule = replace(rule, name=_fill(rule.name, bindings), shape_from=shape_from)
        if rules.setdefault(rule.name, rule) != rule:
            raise Mistake(f'feature "{rule.name}" is listed twice with different rules')
        if rule.shape_from is not None:
            self.shapes.setdefault(rule.shape_from, where)

    def require(self, name: str, field: str) -> None:
        features = self.rules["feature"]
        if name not in features and name in self.rules["feature_list"]:
            raise Mistake(f'{field} "{name}" is a feature list; it must be a feature')
        rule = features.setdefault(name, Rule(name))
        if rule.not_in_split:
            raise Mistake(f'{field} "{name}" is required in every split, so takes no not_in_split')
        features[name] = replace(rule, optional=False)

    def listed(self, name: str, field: str, allow_unexpected: bool) -> Rule:
        """The rule of a feature that another rule leans on, which must be in the records."""
        if name not in self.rules["feature"] and not allow_unexpected:
            raise Mistake(f'{field} names "{name}", which the contract does not list as a feature')
        return self.rules["feature"].setdefault(name, Rule(name))

    def check_shape_feature(self, name: str, allow_unexpected: bool) -> None:
        rule = self.listed(name, "shape_from", allow_unexpected)
        if rule.kind not in (None, "INT64"):
            raise Mistake(f'shape_from names "{name}", which is {rule.kind} and must be INT64')
        self.rules["feature"][name] = replace(rule, kind="INT64")


def to_message(contract: Contract) -> pb.Contract:
    """The contract with no blocks, which expands to itself."""
    message = pb.Contract(
        id=contract.id,
        group=contract.group,
        required_split=contract.required_splits,
        feature=map(_feature_message, contract.features.values()),
        feature_list=map(_feature_message, contract.feature_lists.values()),
        same_length=(pb.SameLength(feature=names) for names in contract.same_length),
        tolerance=(
            pb.Tolerance(**{k: v for k, v in asdict(tolerance).items() if v or k.endswith("tol")})
            for tolerance in contract.tolerances
        ),
        not_checked=(pb.NotChecked(feature=name, rule=rule) for name, rule in contract.not_checked),
    )
    if contract.allow_unexpected:
        message.allow_unexpected = True
    return message


def _feature_message(rule: Rule) -> pb.Feature:
    unset = asdict(Rule(""))
    fields: dict[str, Any] = {
        name: sorted(value) if isinstance(value, frozenset) else value
        for name, value in asdict(rule).items()
        if name == "name" or value != unset[name]
    }
    if rule.min_length == rule.max_length:
        fields.pop("min_length", None)
        fields["length"] = fields.pop("max_length")
    return pb.Feature(**fields)
