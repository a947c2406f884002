"""Expands a contract message over the generator's options, and back."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from typing import Any, TypeVar

from recordgate.contract import derive, formulas
from recordgate.contract.budgets import to_budget
from recordgate.contract.checks import to_check
from recordgate.contract.distinct import distinct_message, to_distinct
from recordgate.contract.layers import merge
from recordgate.contract.literals import set_bound
from recordgate.contract.model import (
    Check,
    Contract,
    Entry,
    FieldPath,
    Fields,
    Layer,
    Rule,
    Size,
    Tolerance,
)
from recordgate.contract.options.values import Options
from recordgate.contract.placeholders import in_check, in_name, outside_block, unfilled
from recordgate.contract.rules import (
    COUNTS,
    Mistake,
    about_feature,
    check_rule,
    located,
    require,
    to_drift,
    to_fields,
    to_rule,
    to_size,
    to_slice,
    to_tolerance,
)
from recordgate.contract.scopes import Scope
from recordgate.limits import (
    MAX_CHECKS,
    MAX_FEATURES,
    MAX_LISTED,
    TOO_MANY_CHECKS,
    TOO_MANY_FEATURES,
    TOO_MANY_LISTED,
)
from recordgate.protos import contract_pb2 as pb

_T = TypeVar("_T")
_UNSET = vars(Rule(""))
# In a layer, None leaves one of these unset.
_SWITCHES = ("allow_unexpected", "unique_records", "disjoint_splits", "defaults")


def expand(
    message: pb.Contract, path: str, options: Options | None = None, source: str = ""
) -> Contract:
    """`source` is the text that `message` was parsed from, so that mistakes can give its lines."""
    return merge([expand_layer(message, path, options, source, whole=True)])


def expand_layer(
    message: pb.Contract, path: str, options: Options | None, source: str, *, whole: bool
) -> Layer:
    """`whole` if no layer will be under it, so that each of its rules must stand alone."""
    return _Expansion(path, source, options, whole).run(message)


def _add_once(rules: dict[str, Entry], name: str, entry: Entry) -> None:
    first = rules.setdefault(name, entry)
    if first.fields != entry.fields:
        if to_rule(name, first.fields) != to_rule(name, entry.fields):
            raise Mistake(f'feature "{name}" is listed twice with different rules')
        rules[name] = Entry({**first.fields, **entry.fields}, first.where)


class _Expansion:
    def __init__(self, path: str, source: str, options: Options | None, whole: bool) -> None:
        self.path, self.source, self.options, self.whole = path, source, options, whole
        self.rules: dict[str, dict[str, Entry]] = {"feature": {}, "feature_list": {}}
        self.same_length: dict[tuple[str, ...], FieldPath] = {}
        self.checks: dict[str, tuple[Check, FieldPath]] = {}
        self.size = self.listed_items = self.check_count = 0

    def at(self, *where: tuple[str, int]) -> AbstractContextManager[None]:
        return located(self.path, self.source, where)

    def run(self, message: pb.Contract) -> Layer:
        self.add(message, (), Scope(self.options))
        for index, block in enumerate(message.block):
            self.add_block(block, ("block", index))
        for name in set(message.emptied) - {"id"}:
            with self.at((name, -1)):
                raise Mistake(f"a contract has no list named {name}")
        stated = {field.name: value for field, value in message.ListFields()}
        return Layer(
            path=self.path,
            source=self.source,
            rules=self.rules,
            same_length=self.same_length,
            id=tuple(message.id) if message.id or message.emptied else None,
            group=tuple(message.group),
            required_splits=tuple(message.required_split),
            optional_splits=tuple(message.optional_split),
            tolerances=self.each(message, "tolerance", to_tolerance),
            not_checked=tuple((item.feature or None, item.rule) for item in message.not_checked),
            checks=self.checks,
            sizes=self.sizes(message),
            budgets=self.each(message, "budget", to_budget),
            drifts=self.each(message, "drift", to_drift),
            slices=self.each(message, "slice", to_slice),
            label=stated.get("label"),
            distincts=self.each(message, "distinct", to_distinct),
            silent_if_unused=tuple(message.silent_if_unused),
            **{name: stated.get(name) for name in _SWITCHES},
        )

    def each(
        self, message: pb.Contract, field: str, convert: Callable[[Any], _T]
    ) -> tuple[_T, ...]:
        rules = []
        for index, item in enumerate(getattr(message, field)):
            with self.at((field, index)):
                rules.append(convert(item))
        return tuple(rules)

    def sizes(self, message: pb.Contract) -> dict[Size, FieldPath]:
        sizes: dict[Size, FieldPath] = {}
        stated: set[tuple[str, str]] = set()
        for index, size in enumerate(message.size):
            with self.at(("size", index)):
                sizes[to_size(size)] = (("size", index),)
                bounds = {(size.split, f.name) for f, _ in size.ListFields() if f.name != "split"}
                if not bounds.isdisjoint(stated):
                    raise Mistake("an earlier size gives this bound already")
                stated |= bounds
        return sizes

    def add_block(self, block: pb.Block, where: tuple[str, int]) -> None:
        with self.at(where):
            if self.options is None and (block.when or block.for_each):
                raise Mistake("this block needs the generator's options; give them with --options")
        scope = Scope(self.options)
        for index, condition in enumerate(block.when):
            with self.at(where, ("when", -1 - index)):
                formulas.refuse_loops(scope, condition, {loop.name for loop in block.for_each})
                scope = formulas.where(scope, condition)
        for index, loop in enumerate(block.for_each):
            with self.at(where, ("for_each", index)):
                is_new = re.fullmatch(r"\w+", loop.name) and loop.name not in scope.items
                cause = "for_each needs an option, and a one-word name of its own"
                require(is_new and loop.option, cause)
                scope = formulas.looping(scope, loop.name, loop.option)
                if loop.HasField("where"):
                    scope = formulas.where(scope, loop.where)
        self.add(block, (where,), scope)

    def grow(self, part: pb.Contract | pb.Block, where: FieldPath, times: int) -> None:
        self.size += times * (len(part.feature) + len(part.feature_list) + len(part.same_length))
        rules = (*part.feature, *part.feature_list)
        lists = (items for r in rules for items in (r.allowed, r.not_in_split, r.required_with))
        self.listed_items += times * sum(map(len, lists))
        self.check_count += times * len(part.check)
        with self.at(*where):
            if self.check_count > MAX_CHECKS:
                raise Mistake(TOO_MANY_CHECKS)
            if self.size > MAX_FEATURES:
                raise Mistake(TOO_MANY_FEATURES)
            if self.listed_items > MAX_LISTED:
                raise Mistake(TOO_MANY_LISTED)

    def add(self, part: pb.Contract | pb.Block, where: FieldPath, scope: Scope) -> None:
        """A scope with no turn adds nothing, and the rules are still checked for mistakes."""
        self.grow(part, where, scope.count)
        fill = partial(in_name, scope) if where else lambda name: [unfilled(scope, name)]
        for field in self.rules:
            for index, message in enumerate(getattr(part, field)):
                self.add_feature(message, (*where, (field, index)), scope, fill)
        for index, same in enumerate(part.same_length):
            here = (*where, ("same_length", index))
            with self.at(*here):
                require(len(set(same.feature)) > 1, "same_length needs two features or more")
                self.same_length |= dict.fromkeys(zip(*map(fill, same.feature), strict=True), here)
        for index, message in enumerate(part.check):
            here = (*where, ("check", index))
            with self.at(*here):
                if not scope.count:
                    to_check(message, partial(in_check, scope, None))
                for turn in range(scope.count):
                    own = partial(in_check, scope, turn)
                    check = to_check(message, own if where else partial(outside_block, scope))
                    if self.checks.setdefault(check.name, (check, here))[0] != check:
                        loop = "; put the block's {name} in it" if scope.items else ""
                        raise Mistake(f'two checks have the name "{check.name}"{loop}')

    def add_feature(
        self, message: pb.Feature, here: FieldPath, scope: Scope, fill: Callable[[str], list[str]]
    ) -> None:
        field, sources = here[-1][0], message.derive.ListFields()
        check = partial(check_rule, is_list=field == "feature_list")
        columns: dict[str, list[Any]] = {}  # The rules that differ by turn.
        with self.at(*here):
            stated = to_fields(message)
            check(to_rule(message.name, stated), whole=self.whole and not sources)
            names = fill(message.name)
            for item in (*message.allowed, *message.not_in_split) if scope.options else ():
                unfilled(scope, item, "`allowed` and `not_in_split` take none; derive `allowed`")
            if message.HasField("shape_from"):
                columns["shape_from"] = fill(message.shape_from)
            if message.required_with:
                others = zip(*map(fill, message.required_with), strict=True)
                columns["required_with"] = list(map(frozenset, others))
        for rule, text in sources:
            with self.at(*here, ("derive", 0), (rule.name, -1)), about_feature(message.name):
                column = derive.derived(scope, rule.name, text, {**stated, **columns})
                columns |= dict.fromkeys(derive.rules_of(rule.name), column)
                self.listed_items += sum(map(len, column)) if rule.name == "allowed" else 0
                require(self.listed_items <= MAX_LISTED, TOO_MANY_LISTED)
        made: dict[tuple[Any, ...], Entry] = {}
        with self.at(*here):
            for name, *own in zip(names, *columns.values(), strict=True):
                if (entry := made.get(key := tuple(own))) is None:
                    entry = made[key] = Entry(
                        {**stated, **dict(zip(columns, own, strict=True))}, here
                    )
                    if sources:
                        with derive.naming_sources(scope, sources, entry.fields):
                            check(to_rule(name, entry.fields), whole=self.whole)
                _add_once(self.rules[field], name, entry)


def as_layer(contract: Contract) -> Layer:
    """A layer that says whatever in the contract is not a default."""

    def entries(rules: Mapping[str, Rule]) -> dict[str, Entry]:
        return {name: Entry(_stated(rule)) for name, rule in rules.items()}

    switches: dict[str, Any] = {name: getattr(contract, name) or None for name in _SWITCHES}
    return Layer(
        path=contract.name,
        rules={
            "feature": entries(contract.features),
            "feature_list": entries(contract.feature_lists),
        },
        same_length=dict.fromkeys(contract.same_length, ()),
        id=contract.id or None,
        group=contract.group,
        required_splits=contract.required_splits,
        optional_splits=contract.optional_splits,
        tolerances=contract.tolerances,
        not_checked=contract.not_checked,
        checks={check.name: (check, ()) for check in contract.checks},
        sizes=dict.fromkeys(contract.sizes, ()),
        budgets=contract.budgets,
        drifts=contract.drifts,
        slices=contract.slices,
        label=contract.label,
        distincts=contract.distincts,
        silent_if_unused=contract.silent_if_unused,
        **switches,
    )


def _stated(rule: Rule) -> Fields:
    fields = {name: value for name, value in vars(rule).items() if value != _UNSET[name]}
    fields.pop("name", None)
    return fields | {f"min_{count}": 0 for count in COUNTS if fields.get(f"max_{count}") == 0}


def to_message(contract: Contract | Layer) -> pb.Contract:
    """The contract or layer with no blocks, which expands to itself."""
    layer = as_layer(contract) if isinstance(contract, Contract) else contract
    features, lists = (
        [_feature_message(name, entry.fields) for name, entry in layer.rules[field].items()]
        for field in ("feature", "feature_list")
    )
    return pb.Contract(
        id=layer.id,
        emptied=["id"] if layer.id == () else [],
        group=layer.group,
        required_split=layer.required_splits,
        optional_split=layer.optional_splits,
        feature=features,
        feature_list=lists,
        same_length=(pb.SameLength(feature=names) for names in layer.same_length),
        tolerance=map(tolerance_message, layer.tolerances),
        not_checked=(pb.NotChecked(feature=name, rule=rule) for name, rule in layer.not_checked),
        check=(
            pb.Check(
                **{field: said for field, said in asdict(check).items() if said or field == "expr"}
            )
            for check, _ in layer.checks.values()
        ),
        size=(pb.Size(**asdict(size)) for size in layer.sizes),
        budget=(pb.Budget(**asdict(budget)) for budget in layer.budgets),
        drift=(
            pb.Drift(**{**asdict(rule), "ignore": rule.ignore or None}) for rule in layer.drifts
        ),
        slice=(pb.Slice(by=name) for name in layer.slices),
        label=layer.label,
        distinct=map(distinct_message, layer.distincts),
        silent_if_unused=layer.silent_if_unused,
        **{name: getattr(layer, name) for name in _SWITCHES},
    )


def tolerance_message(tolerance: Tolerance) -> pb.Tolerance:
    unset = asdict(Tolerance(()))
    return pb.Tolerance(**{k: v for k, v in asdict(tolerance).items() if v != unset[k]})


def _feature_message(name: str, given: Fields) -> pb.Feature:
    fields: dict[str, Any] = {
        key: sorted(v) if isinstance(v, frozenset) else v for key, v in given.items()
    }
    for count in COUNTS:
        if f"min_{count}" in fields and fields[f"min_{count}"] == fields.get(f"max_{count}"):
            del fields[f"min_{count}"]
            fields[count] = fields.pop(f"max_{count}")
    bounds = {side: fields.pop(side) for side in ("min", "max") if side in fields}
    emptied = sorted(key for key, value in fields.items() if value in ([], ()))
    message = pb.Feature(name=name, emptied=emptied, **fields)
    for side, bound in bounds.items():
        set_bound(message, side, bound)
    return message
