"""The RTP fixtures give what their SOURCES.tsv says."""

import json
import re

import pytest

import recordgate
from tests.support.cli import refusal, run
from tests.support.places import real, sources
from tests.support.records import counts, save

TRAINING = {
    "positional.txt": {"selected_cols": "0,3"},
    "keyed_lines.txt": {"rtp_layout": "keyed-line"},
    "keyed_table.txt": {"rtp_layout": "keyed-column", "selected_cols": "0,3"},
}
SERVING = {
    "serving_positional.txt": {"selected_cols": "0"},
    "serving_keyed.txt": {"rtp_layout": "keyed-column", "selected_cols": "0"},
}
CONFIGS = ["fg.json", "fg_bucketize.json", "fg_test_extensions.json", "fg_test_extensions.config"]
SEQUENCES = ["opt_content_long_seq_svid", "opt_content_long_seq_source_type"]


def config(name="fg.json"):
    return real("rtp/easyrec") / name


def rows(name):
    return real("rtp/synthetic") / name


def shown(name, fg="fg.json", **flags):
    words = [word for key, value in flags.items() for word in (f"--{key.replace('_', '-')}", value)]
    result = run("show", rows(name), "--fg-config", config(fg), "--json", "--limit", 99, *words)
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_every_fixture_has_a_test():
    real("rtp")
    tested = {*TRAINING, *SERVING, *CONFIGS, "positional_sequence.txt", "rows.jsonl", "LICENSE"}
    assert {row["path"].split("/")[1] for row in sources("rtp")} == tested


@pytest.mark.parametrize("name", [*TRAINING, *SERVING])
def test_rows_are_valid_and_equal_their_values(name):
    flags = (TRAINING | SERVING)[name]
    expected = []
    for row in map(json.loads, rows("rows.jsonl").read_text().splitlines()):
        if not row["price"] and name == "serving_positional.txt":
            continue
        row |= {"clk": [row["clk"]] * (name in TRAINING), "price": [float(*row["price"] or [0])]}
        expected.append({key: values for key, values in row.items() if values})
    found = [{k: f["values"] for k, f in r["features"].items()} for r in shown(name, **flags)]
    assert found == expected
    assert sum(row["price"][0] for row in found) == 14695
    report = recordgate.validate(rows(name), fg_config=config(), **flags)
    assert (report.findings, report.records) == ([], 34 if "serving_pos" in name else 36)


@pytest.mark.parametrize(("name", "more"), [("fg.json", []), (CONFIGS[2], SEQUENCES)])
def test_keys_are_the_fields(name, more):
    first = json.loads(rows("rows.jsonl").read_text().splitlines()[0])
    keys = run("keys", "--fg-config", config(name)).stdout.split()
    assert keys == sorted([*first.keys() - {"clk"}, *more])
    assert len(keys) == 18 + len(more)


def test_raw_prices_do_not_fit_the_buckets():
    values = map(json.loads, rows("rows.jsonl").read_text().splitlines())
    past = sum(int(price) > 6 for row in values for price in row["price"])
    fg = config("fg_bucketize.json")
    report = recordgate.validate(rows("positional.txt"), fg_config=fg, selected_cols="0,3")
    assert counts(report) == {("out-of-range", "price"): past}


def test_sequences_read_with_the_pipeline_configs_settings():
    text = config(CONFIGS[3]).read_text()
    said = dict(re.findall(r"""(\w+): ["'](.*)["']""", text))
    fg = said["fg_json_path"].rpartition("/")[2]
    flags = {key: said[key] for key in ("selected_cols", "label_fields", "rtp_separator")}
    flags["field_separator"] = said["separator"]
    report = recordgate.validate(rows("positional_sequence.txt"), fg_config=config(fg), **flags)
    assert (report.findings, report.records) == ([], 36)
    for record in shown("positional_sequence.txt", fg, **flags):
        first, second = (len(record["feature_lists"][name]) for name in SEQUENCES)
        assert 1 <= first == second <= 5
        assert 1 <= len(record["features"]["user_tag_cate"]["values"]) <= 3
    assert "fg_json_path" in refusal("keys", "--fg-config", config(CONFIGS[3]))


@pytest.mark.parametrize("name", [*TRAINING, *SERVING])
@pytest.mark.parametrize("other", [*TRAINING, *SERVING])
def test_rows_read_as_another_kind_never_pass_cleanly(name, other):
    report = recordgate.validate(rows(name), fg_config=config(), **(TRAINING | SERVING)[other])
    assert report.passed == (name == other)


@pytest.mark.parametrize("training", TRAINING)
def test_a_planted_skew_between_training_and_serving_is_found(tmp_path, training):
    flags = {"rtp_layout": "positional", **TRAINING[training], "fg_config": config()}
    flags |= {"candidate_selected_cols": "0", "candidate_rtp_layout": "keyed-column"}
    clean = recordgate.diff(rows(training), rows("serving_keyed.txt"), **flags)
    assert (clean.findings, clean.records) == ([], 36)
    lines = rows("serving_keyed.txt").read_bytes().splitlines(keepends=True)
    lines[1] = lines[1].replace(b"price\x0327\x02", b"price\x032700\x02")
    skewed = save(tmp_path / "requests.txt", b"".join(reversed(lines)))
    report = recordgate.diff(rows(training), skewed, id=["user_id", "adgroup_id"], **flags)
    assert counts(report) == {("values-differ", "price"): 1}
    [sample] = report.findings[0].samples
    assert (sample.record, sample.control.record, sample.detail) == (
        34,
        1,
        "line 35: 27.0 became 2700.0",
    )
