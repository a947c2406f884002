"""Checks, budgets and pictures give one report on threads and on Beam."""

import recordgate
from tests.support.media import photo
from tests.support.records import dataset

CONTRACT = """
include: "preset:detection"
feature { name: "n" optional: true min_presence: 0.99 }
check { name: "thirds" each: "n" expr: "it % 3 != 0" }
budget { codes: "check-failed" features: "thirds*" max_fraction: 0.5 }
size { split: "val" min_records: 99 }
unique_records: true
"""


def test_threads_and_beam_write_the_same_report(tmp_path):
    def record(n):
        stated = {"image/height": 8 + (n % 9 == 0)}
        return {"image/encoded": photo(n % 50), **stated, **({"n": n % 50} if n % 20 else {})}

    def check_sevens(record):
        return "n" not in record or record["n"] % 7 != 0

    shards = {f"train/{n}.tfrecord": list(map(record, range(n, 90, 3))) for n in range(3)}
    data = dataset(tmp_path, shards | {"val/a.tfrecord": [record(1)]}, CONTRACT)
    local = recordgate.validate(data, checks=check_sevens, jobs=2)
    on_beam = recordgate.validate(data, checks=check_sevens, runner="DirectRunner")
    assert (on_beam.to_json(), on_beam.to_html()) == (local.to_json(), local.to_html())
    assert len(local.findings) == 8 and "The record's image" in local.to_html()
