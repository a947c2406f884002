"""What a new rule, a new container and a cache of shards' results can rely on."""

import json
import sys
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

import recordgate
from recordgate.contract.model import Contract, Rule
from recordgate.contract.rules import Mistake, check_rule
from recordgate.jobs.local import run_local
from recordgate.records import containers
from recordgate.records.containers.rows import RowContainer, RowEncoder, RowProblem, split_lines
from recordgate.records.planning import to_shards
from recordgate.report.tally import Tally
from recordgate.setups import diff_job, to_dataset, validation_job
from tests.support.records import counts, dataset, example, save


def odd_values(setting, column):
    for record in column.records_of(np.flatnonzero(column.values % setting)):
        yield record, f"not a multiple of {setting}"


@pytest.fixture
def multiple_of(monkeypatch):
    module = SimpleNamespace(CODE="not-allowed", breaches=odd_values, refusal=lambda *_: None)
    monkeypatch.setitem(sys.modules, "recordgate.contract.value_rules.multiple_of", module)
    return lambda n, **fields: Rule("x", value_rules=(("multiple_of", n),), **fields)


@pytest.mark.parametrize(
    ("fields", "values", "bad"),
    [
        ({"kind": "INT64", "dtype": "uint64"}, [-1, -5], [1]),  # 2**64 - 1 is a multiple of 5.
        ({"kind": "INT64", "allowed": frozenset({"5", "10"})}, [7, 15, 5], [0, 1]),
    ],
)
def test_a_rule_in_python_beside_other_fields(tmp_path, multiple_of, fields, values, bad):
    data = dataset(tmp_path, {"records.0": [{"x": x} for x in values]})
    [finding] = recordgate.validate(data, Contract("", {"x": multiple_of(5, **fields)})).findings
    assert (finding.count, [sample.record for sample in finding.samples]) == (len(bad), bad)


def test_a_rule_in_python_is_refused_on_an_encoded_feature(multiple_of):
    with pytest.raises(Mistake, match="multiple_of does not apply to an encoded feature"):
        check_rule(multiple_of(5, kind="BYTES", encoding="RAW", dtype="int32"), is_list=False)


def test_a_rule_in_python_names_its_records(tmp_path, multiple_of):
    records = [{"k": n, "x": x} for n, x in enumerate([[2, 4], [2, 3, 5], [0], [7]], 10)]
    rules = {"k": Rule("k"), "x": multiple_of(2)}
    data = dataset(tmp_path, {"records.0": records})
    [finding] = recordgate.validate(data, Contract("", rules, id=("k",))).findings
    assert (finding.code, finding.feature, finding.count) == ("not-allowed", "x", 2)
    assert [(s.record, s.id) for s in finding.samples] == [(1, "11"), (3, "13")]


class Objects(RowEncoder):
    def encode(self, content):
        try:
            return example(json.loads(content))
        except ValueError:
            self.problems.append(RowProblem("malformed-row", None, "not JSON"))


@dataclass(frozen=True)
class JsonLines(RowContainer):
    name = "JSON Lines"

    def is_shard(self, name):
        return name.endswith(".jsonl")

    def recognizes(self, contents):
        return contents.start.startswith(b"{")

    def rows(self, shard, contents):
        return split_lines(contents.chunks(), shard.reading.max_record_bytes)

    def encoder(self):
        return Objects()


@pytest.fixture
def json_lines(monkeypatch):
    registered = [*containers._registered(), JsonLines()]
    monkeypatch.setattr(containers, "_registered", lambda: registered)


@pytest.mark.parametrize("other", [None, "part-0.jsonl", "train-00000-of-00001.jsonl"])
def test_a_file_with_a_bad_first_row_is_read_as_its_name_says(tmp_path, json_lines, other):
    save(tmp_path / "extra.jsonl", 'oops\n{"k": 1}\n')
    if other:
        save(tmp_path / other, '{"k": 2}\n')
    report = recordgate.validate(tmp_path)
    assert counts(report)["malformed-row", None] == 1
    assert report.records == (2 if other else 1)


def test_a_registered_container_is_found_checked_and_diffed(tmp_path, json_lines):
    save(tmp_path / "lines/train.jsonl", '{"k": 1, "x": 5}\n{"k": 2, "x": 6}\n{"k"\n')
    shards = {"train.tfrecord": [{"k": 2, "x": 7}, {"k": 1, "x": 5}]}
    contract = save(tmp_path / "c", 'id: "k" feature { name: "x" max: 5 }')
    report = recordgate.validate(tmp_path / "lines", contract)
    assert counts(report) == {("malformed-row", None): 1, ("out-of-range", "x"): 1}
    assert report.splits == {"train": 2}
    report = recordgate.diff(dataset(tmp_path / "records", shards), tmp_path / "lines", contract)
    assert counts(report) == {("malformed-row", None): 1, ("values-differ", "x"): 1}


def test_a_shards_result_does_not_depend_on_the_other_shards(tmp_path):
    contract = 'id: "k" group: "g" feature { name: "k" max: 5 } feature { name: "g" }'
    dataset(tmp_path, {"val/records.0": [{"k": k, "g": 1} for k in (1, 1, 9)]}, contract)
    data = to_dataset(tmp_path)
    job = validation_job(data, recordgate.load_contract(tmp_path / "contract.pbtxt"))

    def result():
        shard = to_shards(data, data.discover())[-1]
        outputs = list(job.start_check(shard).run())
        tally = Tally().merge(output for output in outputs if isinstance(output, Tally))
        return shard, tally.report(), [output for output in outputs if isinstance(output, bytes)]

    alone = result()
    dataset(tmp_path, {f"{split}/records.0": [{"k": 2, "g": 2}] for split in ("dev", "train")})
    assert result() == alone and alone[1].findings and alone[2]


def by_split(job, code, feature):
    tallies = []

    class Watched(type(job)):
        def finish(self, tally):
            tallies.append(tally)
            return super().finish(tally)

    job = replace(job)
    object.__setattr__(job, "__class__", Watched)
    run_local(job)
    return tallies[0].by_split(code, feature)


SPLITS = {
    "train/records.0": [{"k": 1, "x": 9}, {"k": 2, "x": 9}, {"k": 3, "x": 0}],
    "val/records.0": [{"k": 4, "x": 9}, {"k": 5, "x": 0}, {"k": 5, "x": 0}],
}


def test_validation_counts_by_split(tmp_path):
    dataset(tmp_path, SPLITS, 'id: "k" feature { name: "x" max: 5 }')
    job = validation_job(
        to_dataset(tmp_path), recordgate.load_contract(tmp_path / "contract.pbtxt")
    )
    assert by_split(job, "out-of-range", "x") == {"train": 2, "val": 1}
    assert by_split(job, "duplicate-id", "k") == {"val": 1}


@pytest.mark.parametrize("pair", ["id", "position"])
def test_a_diff_counts_by_split(tmp_path, pair):
    zeros = {name: [record | {"x": 0} for record in records] for name, records in SPLITS.items()}
    sides = dataset(tmp_path / "a", zeros), dataset(tmp_path / "b", SPLITS)
    job = diff_job(tuple(map(to_dataset, sides)), None, pair=pair, id="k")
    assert by_split(job, "values-differ", "x") == {"train": 2, "val": 1}
