"""What a diff shows first, and when it suggests another pairing."""

import random

import pytest

import recordgate
from recordgate.report.json_format import to_json
from tests.support.records import dataset

ROWS = [{"key": f"k{n}", "x": n / 7, "y": n * 1.5, "label": n % 2} for n in range(300)]
SHUFFLED = random.Random(0).sample(ROWS, len(ROWS))


def scaled(rows, *names):
    return [row | {name: row[name] * 3.1 + 1 for name in names} for row in rows]


CASES = {
    "shuffled": ([SHUFFLED], None, "--pair content"),
    "shuffled, with an id": ([SHUFFLED], "key", "--pair id"),
    "resharded": ([ROWS[:100], ROWS[100:]], None, "--pair content"),
    "one dropped": ([ROWS[:5] + ROWS[6:]], None, "--pair content"),
    "shuffled and changed": ([scaled(SHUFFLED, "x")], None, "key may be one"),
    "two features changed": ([scaled(ROWS, "x", "y")], None, None),
    "new ids": ([[row | {"key": f"n{row['key']}"} for row in ROWS]], "key", None),
    "labels flipped": ([[row | {"label": 1 - row["label"]} for row in ROWS]], None, None),
    "other records in other shards": ([ROWS[:100], [{"key": "z", "x": -1.0}]], None, None),
}


@pytest.mark.parametrize("case", CASES)
def test_another_pairing_is_suggested_only_if_it_would_help(tmp_path, case):
    shards, id, advice = CASES[case]
    old = dataset(tmp_path / "old", {"0.tfrecord": ROWS})
    new = dataset(tmp_path / "new", {f"{n}.tfrecord": rows for n, rows in enumerate(shards)})
    notes = [n for n in recordgate.diff(old, new, pair="position", id=id).notes if "reordered" in n]
    assert [advice in note for note in notes] == [True] if advice else not notes


@pytest.mark.parametrize("pair", ["id", "position"])
@pytest.mark.parametrize("encode", [list, lambda values: bytes(map(int, values))])
def test_the_worst_pairs_are_pictured(tmp_path, pair, encode):
    def shards(error):
        rows = [{"id": n, "grid": encode([error(n)] + [0.0] * 63)} for n in range(60)]
        return {"0.tfrecord": rows[:30], "1.tfrecord": rows[30:]}

    raw = 'feature { name: "grid" encoding: RAW dtype: "uint8" }'
    contract = f'id: "id" {"" if encode is list else raw}'
    old = dataset(tmp_path / "old", shards(lambda n: 0.0), contract)
    new = dataset(tmp_path / "new", shards(lambda n: {25: 90.0, 47: 200.0}.get(n, 1.0)))
    report = recordgate.diff(old, new, pair=pair)
    page = report.to_html()
    figures = [part.partition("</figure>")[0] for part in page.split("<figure")[1:]]
    assert len(figures) == 2 and "id 47" in figures[0] and "id 25" in figures[1]
    assert [sample.id for sample in report.findings[0].samples] == list("0123456789")
    assert recordgate.Report.from_json(to_json(report, previews=True)).to_html() == page
