"""Summaries in Markdown, as a parser reads them."""

import json
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import recordgate
from recordgate.report.model import Report
from recordgate.report.values import Finding, Sample, Spending
from recordgate.report.words import printable
from tests.support import cli
from tests.support.records import dataset, frames, save

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
OUR_HTML = {
    *("<!-- recordgate report -->", "<!-- recordgate statistics -->"),
    *("<details><summary>First samples, and hints</summary>", "</details>"),
}
MARKUP = [
    *("[a](https://example.com)", "![a](a.png)", "https://example.com", "www.example.com"),
    *("<img src=x>", "</details>", "<!--", "-->", "&lt;", "a@example.com", "[^1]", "[!NOTE]"),
    *("@someone", "#12", "GH-12", "a/b#1", "0123abcd", ":smile:", "$x$", "$`x`$", "$$", "~~a~~"),
    *("|", r"\|", r"\\|", "\\", "`", "``", "```", "`" * 90, " ", "\n", "\r", "\n```\n", "\n# a"),
    *("**a**", "_a_", "\u202e", "\0", "\t"),
]
TEXTS = st.lists(st.sampled_from(MARKUP), min_size=1, max_size=4).map("".join)


def spans(text):
    return [child for token in PARSER.parse(text) for child in token.children or ()]


def prose(text):
    """All that is not code, which is where GitHub looks for mentions, references and the like."""
    tokens = PARSER.parse(text)
    assert {t.content.strip() for t in tokens if t.type == "html_block"} <= OUR_HTML
    blocks = [token.type for token in tokens]
    return blocks, [(s.type, s.content) for s in spans(text) if s.type != "code_inline"]


def rows(text):
    """The text of each table's cells, without the headings."""
    found, tokens = [], PARSER.parse(text)
    for before, token in pairwise(tokens):
        if token.type == "td_open" and before.type == "tr_open":
            found.append([])
        if before.type == "td_open":
            found[-1].append("".join(child.content for child in token.children))
    return found


def report_with(text, findings=1, notes=1):
    samples = (Sample(text, 3, 90, text, text),) * 10
    budget = Spending(None, 0.5, text, 0.75)
    found = [Finding("check-failed", "error", text, 12, samples, text, budget=budget)] * findings
    return Report(found, 16, contract=text, splits={text: 16}, notes=(text,) * notes)


def check_stays_text(text):
    markdown = report_with(text).to_markdown()
    assert prose(markdown) == prose(report_with("plain").to_markdown())
    if len(shown := printable(text)) <= 120:
        assert rows(markdown) == [["error", "check-failed", shown, "12 records", shown]]
        assert spans(markdown)[-1].content == shown
        [block] = (token for token in PARSER.parse(markdown) if token.type == "fence")
        assert block.content.endswith(f"    hint: {shown}\n")


@pytest.mark.parametrize("text", MARKUP)
def test_users_text_stays_text(text):
    check_stays_text(text)


@given(TEXTS)
def test_so_does_any_mixture(text):
    check_stays_text(text)


def test_a_long_run_of_backticks_gets_a_fence_that_github_takes():
    assert f"| ` {'`' * 90} ` |" in report_with("`" * 90).to_markdown()


@pytest.mark.parametrize("letter", ["a", "|", "😀", "\0"])
def test_a_large_report_fits_and_says_what_is_left_out(letter):
    report = report_with(letter * 5000, findings=3000, notes=500)
    report.findings.append(Finding("truncated-file", "error", None, 1, ()))
    report.findings.append(Finding("empty-file", "warning", None, 1, ()))
    markdown = report.to_markdown()
    listed = [row[1] for row in rows(markdown)]
    assert len(markdown.encode()) < 60_000
    assert "FAIL, 3,001 errors, 1 warning" in markdown
    assert listed[-1] == "truncated-file"
    left_out = markdown.splitlines()[-1]
    assert left_out.startswith(f"Left out: {3002 - len(listed):,} findings (")
    assert f"{500 - markdown.count(chr(10) + '- ')} notes" in left_out


def test_a_small_report_leaves_nothing_out():
    assert Report([], 5, files=1).to_markdown() == (
        "<!-- recordgate report -->\n"
        "### recordgate report: PASS, no errors\n\n"
        "`5 records in 1 file`\n"
    )


@pytest.mark.parametrize(
    ("command", "datasets"),
    [("validate", ["damaged"]), ("diff", ["control", "candidate"]), ("drift", ["control"] * 2)],
)
def test_a_command_writes_the_findings_of_its_json(demo, tmp_path, command, datasets):
    path = save(tmp_path / "summary.md", Report([], 5).to_markdown())
    report = cli.report(command, *(demo / name for name in datasets), "--markdown", path)
    assert f": {report['verdict']}, " in path.read_text().splitlines()[1]
    assert [row[:3] for row in rows(path.read_text())] == [
        [f["severity"], f["code"], f["feature"] or ""] for f in report["findings"]
    ]


def statistics_with(folder, text):
    data = dataset(folder, {"records.0": [{text: text}] * 5})
    return recordgate.statistics(data, split={"all": "*"})


@pytest.mark.parametrize("text", MARKUP)
def test_users_text_stays_text_in_statistics(tmp_path, text):
    found, plain = statistics_with(tmp_path / "a", text), statistics_with(tmp_path / "b", "plain")
    found.splits[text] = found.splits.pop("all")
    assert prose(found.to_markdown()) == prose(plain.to_markdown())
    [row] = rows(found.to_markdown())
    assert row[:5] == [printable(text), "BYTES", "100%", "1", "1"]
    assert row[-1].startswith('constant, "') and row[-1].endswith('" 100%')


def test_large_statistics_fit_and_keep_the_flagged(tmp_path):
    records = [{f"{'😀' * 200}{i}": n for i in range(300)} | {"🧊": 1} for n in range(2)]
    data = dataset(tmp_path, {f"Split-{n}/records.0": records for n in range(10)})
    markdown = recordgate.statistics(data).to_markdown()
    assert len(markdown.encode()) < 60_000
    assert [row[0] for row in rows(markdown)].count("🧊") == 8
    left_out = sum(map(int, re.findall(r"Left out: (\d+) features", markdown)))
    assert len(rows(markdown)) + left_out == 8 * 301
    assert "Left out: 2 smaller splits" in markdown


def test_stats_says_that_the_data_is_damaged_and_replaces_only_statistics(tmp_path):
    shard = save(tmp_path / "records.0", frames([{"x": 1}, {"x": 3}, {"x": 9}])[:-2])
    path = tmp_path / "summary.md"
    for _ in range(2):
        result = cli.run("stats", shard, "--markdown", path, "--json", "-")
        assert (result.returncode, json.loads(result.stdout)["version"]) == (1, 2)
    text = path.read_text()
    assert text.startswith("<!-- recordgate statistics -->\n### recordgate statistics: DAMAGED, 2")
    assert "`truncated-file`" in text
    assert rows(text) == [["x", "INT64", "100%", "1", "2", "1", "1", "3", "2", "1", ""]]
    save(path, "# Notes")
    assert "is not statistics" in cli.refusal("stats", shard, "--markdown", path)
