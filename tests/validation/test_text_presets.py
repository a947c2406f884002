"""The presets chat and tokens, which apply with no contract."""

import pytest

import recordgate
from tests.support import cli
from tests.support.containers import json_lines, parquet
from tests.support.records import failing, save

CALL = {"role": "assistant", "content": None, "tool_calls": [{"function": {"name": "f"}}]}


def turns(*said, keys=("role", "content")):
    return [dict(zip(keys, t.split(":"), strict=True)) if isinstance(t, str) else t for t in said]


def chat(*said):
    return {"messages": turns(*said)}


def share(*said):
    return {"conversations": turns(*said, keys=("from", "value"))}


LAYOUTS = {
    "chat": lambda n: chat("system:", f"user:q{n}", f"assistant:a{n}"),
    "tools": lambda n: chat(
        f"user:q{n}", CALL, "tool:", "tool:2", CALL | {"content": ""}, "tool:3", "assistant:a"
    ),
    "prompts": lambda n: chat(f"user:q{n}"),
    "share": lambda n: share(f"human:q{n}", "function_call:f", "observation:", "gpt:a"),
    "alpaca": lambda n: {"instruction": "Translate.", "input": f"q{n}", "output": "a"},
    "pairs": lambda n: {"prompt": f"q{n}", "chosen": "a", "rejected": "b"},
    "pairs of turns": lambda n: {
        k: turns(f"user:q{n}", f"assistant:{k}") for k in ("chosen", "rejected")
    },
    "pairs after turns": lambda n: (
        share(f"human:q{n}") | {k: {"from": "gpt", "value": k} for k in ("chosen", "rejected")}
    ),
    "causal": lambda n: {
        "input_ids": [n, 5, 0],
        "attention_mask": [1, 1, 0],
        "labels": [-100, 5, -100],
    },
    "translation": lambda n: {
        "input_ids": [n, 5, 6],
        "attention_mask": [1] * 3,
        "labels": [7] * (1 + n % 4),
    },
}
FAULTS = [
    ("chat", chat("user: \n", "assistant:a"), "messages-not-empty"),
    ("chat", chat("user:q", {"role": "assistant", "content": None}), "messages-not-empty"),
    ("tools", chat("user:q", CALL, "tool:1", "assistant:"), "messages-not-empty"),
    ("chat", chat("user:q", "Assistant:a", "assistant:a"), "messages-roles"),
    ("chat", chat("user:q", {"content": "x"}, "assistant:a"), "messages-roles"),
    ("chat", chat("system:s", "user:q"), "messages-answered"),
    ("chat", {"messages": [], "id": 1}, "has-text"),
    ("chat", chat("user:q", "user:r", "assistant:a"), "messages-alternate"),
    ("chat", chat("user:q", "assistant:a", "user:r"), "messages-last-turn"),
    ("share", share("human:q", "gpt:"), "conversations-not-empty"),
    ("share", share("human:q"), "conversations-answered"),
    ("alpaca", {"instruction": "", "input": None}, "instruction-not-empty"),
    ("alpaca", {"output": None}, "has-output"),
    ("pairs", {"rejected": "a"}, "chosen-differs"),
    ("pairs", {"rejected": None}, "chosen-not-empty"),
    ("pairs", {"prompt": ""}, "prompt-not-empty"),
    (
        "pairs of turns",
        {"rejected": turns("user:q7", "assistant:chosen")},
        "chosen-content-differs",
    ),
    ("causal", {"labels": [-100] * 3}, "some-label"),
    ("chat", chat("system:s", "assistant:a"), "messages-asked"),
    ("causal", {"input_ids": [1, 2.5, 0]}, "whole-ids"),
    ("causal", {"attention_mask": [1, 7, 0]}, "mask-values"),
    ("causal", {"labels": [-5, 5, -100]}, "label-values"),
    ("causal", {"labels": [5]}, "labels-length"),
    ("causal", {"attention_mask": [1]}, "mask-length"),
    ("causal", {"labels": [5] * 3}, "label-on-padding"),
]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_sound_records_pass_and_repair_keeps_them(tmp_path, layout):
    for split, numbers in ("train", range(30)), ("test", range(30, 40)):
        json_lines(tmp_path / f"data/{split}.jsonl", map(LAYOUTS[layout], numbers))
    report = recordgate.validate(tmp_path / "data")
    assert report.findings == [] and "preset:" in str(report)
    assert cli.report("repair", tmp_path / "data", tmp_path / "out")["records"] == 40
    assert cli.run("infer", tmp_path / "data", "-o", tmp_path / "c").returncode == 0
    assert recordgate.validate(tmp_path / "data", tmp_path / "c").findings == []


@pytest.mark.parametrize("write", [json_lines, parquet])
@pytest.mark.parametrize(("layout", "change", "check"), FAULTS, ids=range(len(FAULTS)))
def test_each_fault_is_named(tmp_path, write, layout, change, check):
    records = [LAYOUTS[layout](n) | {"id": n} | (change if n == 7 else {}) for n in range(30)]
    path = write(tmp_path / ("a.parquet" if write is parquet else "a.jsonl"), records)
    report = recordgate.validate(path)
    assert failing(report) == {("check-failed", check): [7]}
    assert report.passed == check.endswith(("alternate", "last-turn", "padding"))


@pytest.mark.parametrize(
    "layout", [name for name in LAYOUTS if name not in ("causal", "translation")]
)
def test_a_prompt_in_two_splits_fails_whatever_its_answer(tmp_path, layout):
    for split, numbers in ("train", range(30)), ("test", [*range(30, 40), 7]):
        records = [LAYOUTS[layout](n) | {"source": split} for n in numbers]
        json_lines(tmp_path / f"{split}.jsonl", records)
    [finding] = recordgate.validate(tmp_path).findings
    assert (finding.code, finding.severity, finding.count) == ("leaked-record", "error", 1)


def test_one_question_about_other_images_is_no_leak(tmp_path):
    for split in "train", "test":
        asked = (share("human:What is it?\n<image>", f"gpt:{split} {n}") for n in range(9))
        json_lines(tmp_path / f"{split}.jsonl", asked)
    assert recordgate.validate(tmp_path).findings == []


def test_greetings_and_typed_parts_are_sound(tmp_path):
    parts = chat({"role": "user", "content": [{"type": "text", "text": "x"}]}, "assistant:a")
    for split, more in ("train", [parts]), ("test", []):
        said = [chat("user:Hi", "assistant:a", f"user:{split}{n}", "assistant:b") for n in range(9)]
        json_lines(tmp_path / f"{split}.jsonl", [*said, *more])
    assert recordgate.validate(tmp_path).findings == []


def test_outputs_that_are_all_null_fail(tmp_path):
    path = json_lines(tmp_path / "a.jsonl", [{"instruction": "q", "output": None}])
    assert failing(recordgate.validate(path)) == {("check-failed", "has-output"): [0]}


def test_what_is_usual_comes_from_the_whole_dataset(tmp_path):
    """The first shard alone would be a set of prompts."""
    data = json_lines(tmp_path / "data/a.jsonl", map(LAYOUTS["prompts"], range(2))).parent
    json_lines(data / "b.jsonl", map(LAYOUTS["chat"], range(2, 60)))
    for contract in None, "preset:chat":
        assert failing(recordgate.validate(data, contract)) == {
            ("check-failed", "messages-answered"): [0, 1]
        }
        assert recordgate.validate(data / "a.jsonl", contract).findings == []
    assert cli.report("repair", data, tmp_path / "out")["records"] == 58


def test_filled_puts_a_lists_nulls_back(tmp_path):
    path = parquet(
        tmp_path / "a.parquet", [{"x": x} for x in ([None, 2, None], [0, 2, 0], [2, None, None])]
    )
    check = 'allow_unexpected: true check { name: "c" expr: "filled(x) == [0, 2, 0]" }'
    assert failing(recordgate.validate(path, save(tmp_path / "c", check))) == {
        ("check-failed", "c"): [2]
    }
