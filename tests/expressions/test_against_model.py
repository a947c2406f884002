"""The evaluator agrees with a plain model, over random expressions and ragged records."""

import json
import math
import random

import pytest

import recordgate
from recordgate import _native
from recordgate.formats.shard import File, Reading, Shard
from recordgate.show.condition import Condition
from recordgate.validation.rules import Rules
from recordgate.validation.shard_check import ShardCheck
from tests.expressions.model import EMPTY, F32, SKIPPED, TRUE, Model
from tests.support.records import NO_BYTES, NO_FLOATS, NO_INTS, example, save

VALUES = {
    "int": [0, 0, 1, 1, 2, 3, -1, -2, 7, 2**24 + 1, 2**53 + 1, 2**62, 2**63 - 1, -(2**63)],
    "float": [0.0, 0.1, 0.1, 0.5, 1.0, 2.0, -1.5, 3.0, 2.0**24, 2.0**53, math.nan, math.inf],
    "text": [b"", b"a", b"a", b"ab", b"b", b"b\n", b"\xff"],
}
NAMES = {"int": ["i", "j", "n", "steps"], "float": ["x", "y", "z"], "text": ["s", "t", "u"]}
SINGLES = {"n", "z", "u"}
CONTRACT = 'feature_list { name: "steps" optional: true }\n' + "".join(
    f'feature {{ name: "{name}" optional: true {"length: 1" * (name in SINGLES)} }}\n'
    for name in "ijnxyzstu"
)


class Writer:
    def __init__(self, rng):
        self.rng, self.pick = rng, rng.choice

    def literal(self, kind):
        value = self.pick([v for v in VALUES[kind] if v == v and v != b"\xff"])
        return repr(value.decode()) if kind == "text" else repr(value).replace("inf", "1e999")

    def literals(self, kind):
        return list({self.literal(kind): None for _ in range(self.rng.randint(1, 4))})

    def any(self, depth, kinds=tuple(NAMES)):
        return self.of(self.pick(kinds), depth)

    def of(self, kind, depth):
        if depth <= 0 or self.rng.random() < 0.15:
            return self.pick(NAMES[kind])
        return self.pick(self.forms(kind, depth - 1))()

    def operand(self, kind, depth):
        return f"({self.literal(kind)})" if self.rng.random() < 0.4 else self.of(kind, depth)

    def position(self, depth):
        return (
            f"{self.of('int', depth)} + 0"
            if self.rng.random() < 0.2
            else self.pick(["0", "1", "2", "-1", "-2", "9"])
        )

    def forms(self, kind, d):
        pick, number = self.pick, ("int", "float")

        def bound():
            return pick(["", self.position(d)])

        def lookup():
            keys = pick(list(NAMES))
            table = ", ".join(f"{key}: {self.literal(kind)}" for key in self.literals(keys))
            return f"{{{table}}}[{self.any(d, ['text'] if keys == 'text' else number)}]"

        forms = [
            lambda: f"{self.of(kind, d)}[{self.position(d)}]",
            lambda: f"{self.of(kind, d)}[{bound()}:{bound()}:{pick(['', '', 2, -1, -2, 'n'])}]",
            lookup,
        ]
        if kind == "text":
            return forms
        other = number if kind == "float" else ["int"]
        symbols = ["+", "-", "*", "//", "%", *["/"] * (kind == "float")]
        forms += [
            lambda: f"({self.of(kind, d)} {pick(symbols)} {self.operand(pick(other), d)})",
            lambda: f"({self.operand(pick(other), d)} {pick(symbols)} {self.of(kind, d)})",
            lambda: f"{pick(['sum', 'min', 'max', 'diff', 'abs'])}({self.of(kind, d)})",
            lambda: f"(-{self.of(kind, d)})",
        ]
        if kind == "float":
            return [*forms, lambda: f"mean({self.any(d, number)})"]
        return [
            *forms,
            lambda: f"({self.of('int', d)} ** {pick([0, 2, 3, 63, -1])})",
            lambda: f"{pick(['len', 'distinct'])}({self.any(d)})",
            lambda: f"size({self.of('text', d)})",
            lambda: self.condition(d),
        ]

    def condition(self, depth):
        pick, d = self.pick, depth - 1
        kinds = pick([["int"], ["float"], ["int", "float"], ["text"]])

        def link():
            return f"{pick(['==', '!=', '<', '<=', '>', '>='])} {self.operand(pick(kinds), d)}"

        def listed():
            return f"[{', '.join(self.literals(pick(kinds)))}]"

        forms = [
            lambda: f"({self.any(d, kinds)} {link()})",
            lambda: f"({self.any(d, kinds)} {link()})",
            lambda: f"({self.any(d, kinds)} {link()} {link()})",
            lambda: f"({self.any(d, kinds)} {pick(['in', 'not in', '=='])} {listed()})",
            lambda: f"finite({self.any(d, ['int', 'float'])})",
            lambda: f"matches({self.of('text', d)}, {pick(['a', 'a*b?', '[ab]+', 'a|b'])!r})",
            lambda: f"present({self.any(0)})",
        ]
        if d > 0:
            forms += [
                lambda: f"({self.condition(d)} {pick(['and', 'or'])} {self.condition(d)})",
                lambda: f"({self.condition(d)} or {self.condition(d)} or {self.any(d)})",
                lambda: f"{pick(['all', 'any', 'not '])}({self.condition(d)})".join("()"),
            ]
        return pick(forms)()


def random_record(rng):
    record, usual = {}, rng.randint(0, 4)
    for kind, names in NAMES.items():
        values = VALUES[kind][: rng.choice([6, 99])]
        for name in (name for name in names if rng.random() < 0.85):
            length = 1 if name in SINGLES else usual if rng.random() < 0.8 else rng.randint(0, 5)
            record[name] = rng.choices(values, k=length)
    return record


def serialize(record):
    empty = {"ijn": NO_INTS, "xyz": NO_FLOATS, "stu": NO_BYTES}
    plain = {
        name: values or next(none for names, none in empty.items() if name in names)
        for name, values in record.items()
        if name != "steps"
    }
    steps = record.get("steps")
    return example(plain, None if steps is None else {"steps": [steps[:2] or NO_INTS, *steps[2:]]})


def verdict(record, expr):
    stored = {k: [F32(v) if isinstance(v, float) else v for v in vs] for k, vs in record.items()}
    return Model(stored, SINGLES).verdict(expr)


def fails_in_model(record, expr, where):
    return verdict(record, where) >= EMPTY and verdict(record, expr) < SKIPPED


@pytest.mark.parametrize("seed", range(12))
def test_the_records_that_fail_are_those_of_the_model(tmp_path, seed):
    rng = random.Random(seed)
    writer, records = Writer(rng), [random_record(rng) for _ in range(40)]
    checks = {
        f"c{n}": (writer.condition(rng.randint(1, 4)), rng.choice(["1", "1", writer.condition(2)]))
        for n in range(60)
    }
    text = CONTRACT + "".join(
        f'check {{ name: "{name}" expr: {json.dumps(expr)} where: {json.dumps(where)} }}\n'
        for name, (expr, where) in checks.items()
    )
    contract = recordgate.load_contract(save(tmp_path / "contract.pbtxt", text))
    check = ShardCheck(
        Rules(contract, Reading()), Shard(File("a", "", 0, None), Reading()), 1, explain=True
    )
    failing = {name: [] for name in checks}
    cut = rng.randrange(40)
    for part in range(cut), range(cut, 40):
        list(check.add(_native.Batch("example", [(serialize(records[i]), i, 0) for i in part])))
        for index, faults in sorted(check.rejected.items()):
            for _, name in faults:
                failing[name].append(index)
    for name, (expr, where) in checks.items():
        expected = [i for i, record in enumerate(records) if fails_in_model(record, expr, where)]
        differing = [records[i] for i in set(expected) ^ set(failing[name])]
        assert failing[name] == expected, (expr, where, differing[:1])
    findings = check.finish().findings()
    assert findings and all(sample.detail for f in findings for sample in f.samples)


@pytest.mark.parametrize("seed", range(6))
def test_the_records_that_where_matches_are_those_of_the_model(tmp_path, seed):
    rng = random.Random(seed)
    writer, records = Writer(rng), [random_record(rng) for _ in range(40)]
    for record in records[::3]:  # These break `length: 1`.
        kind = rng.choice(list(NAMES))
        record[NAMES[kind][2]] = rng.choices(VALUES[kind], k=rng.choice([0, 2]))
    contract = recordgate.load_contract(save(tmp_path / "contract.pbtxt", CONTRACT))
    batch = _native.Batch("example", [(serialize(r), i, 0) for i, r in enumerate(records)])
    for expr in (writer.condition(rng.randint(1, 4)) for _ in range(60)):
        scan = _native.Scan()
        gatherer = _native.ColumnGatherer(scan, lambda *_: True)
        scan.feed(batch, [gatherer])
        expected = [i for i, record in enumerate(records) if verdict(record, expr) == TRUE]
        assert Condition(expr, contract, 1).choose(gatherer).indexes == expected, expr
