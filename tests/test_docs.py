"""Runs the examples and the commands in the docs, and follows their links."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from recordgate import Contract, load_contract
from tests.support.doc_inputs import write_inputs
from tests.support.places import ROOT
from tests.support.records import save

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
# Their commands need servers or dry runs, which tests/beam, tests/storage and tests/pipelines have.
CLOUD_PAGES = {"beam.md", "tfx.md"}
NEEDS = dict.fromkeys(["tfx.md", "bad-records.md", "training.md"], ("tfx",))
NEEDS["generator.md"] = "tfx", "grpc_tools"
NOT_CODE = {"text", "textproto", "json"}
# Commands that a test cannot run, each with the step of .ci/run that does.
RUN_BY_CI = {
    "make check": "make test",  # Which runs every test of it, beside `make lint`.
    "make demo": "make demo",
    "make test": "make test",
    "pip install .": "make test-wheel",
    "uv venv --seed --python 3.11 && source .venv/bin/activate"
    ' && uv pip install ".[tfx]" tfx==1.16.0': "make test-wheel",
}


def blocks(page):
    """The language and the text of each fenced block, also of one in a list."""
    found = re.findall(r"^ *```(.*)\n((?s:.*?))^ *```", page.read_text(), re.M)
    return [(language, textwrap.dedent(text)) for language, text in found]


def run(command, folder):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def bash(code, folder):
    return run(["bash", "-euo", "pipefail", "-c", code], folder)


def examples(page):
    """The page's blocks in order. Python blocks that follow each other are one program."""
    found = []
    for language, code in blocks(page):
        if found and language == found[-1][0] == "python":
            code = found.pop()[1] + code
        if language in ("bash", "python"):
            found.append((language, code))
    return found


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path):
    for module in NEEDS.get(page.name, ()):
        pytest.importorskip(module)
    shutil.copytree(demo, tmp_path / "demo")
    for language, code in examples(page):
        if language == "bash":
            result = bash(code, tmp_path)
        else:
            result = run([sys.executable, "-c", code], tmp_path)
        # An example may fail a check on purpose, but never be unable to run it.
        refused = (
            re.search(r"^(recordgate|Usage): ", result.stderr, re.M)
            and "recordgate: " not in page.read_text()
        )
        assert result.returncode == 0 and not refused, f"{code}\n{result.stdout}\n{result.stderr}"


def commands(page):
    """Each command of the `console` blocks, with the output shown; and those in the prose."""
    found = []
    for language, text in blocks(page):
        if language != "console":
            continue
        text = text.replace("\\\n", "")
        if text.startswith("$ "):  # Lines without a prompt are output.
            found += [part.partition("\n")[::2] for part in re.split(r"(?m)^\$ ", text)[1:]]
        else:
            found += [(line, "") for line in text.splitlines() if line]
    found += [(line, "") for line in re.findall(r"`(recordgate \w+ demo/.*?)`", page.read_text())]
    return [(re.sub(r" +# .*", "", command), output) for command, output in found]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if commands(page) and page.name not in CLOUD_PAGES],
    ids=lambda page: page.name,
)
def test_the_commands_run_as_printed(page, demo, tmp_path):
    write_inputs(tmp_path, demo)
    for command, output in commands(page):
        if command in RUN_BY_CI:
            assert re.search(rf"step \S+ {RUN_BY_CI[command]}\s", (ROOT / ".ci/run").read_text())
            continue
        # Anything else might install something, or reach a service.
        local = command.startswith("recordgate ") and "://" not in command
        assert local, f"give `{command}` a test, or list it in RUN_BY_CI"
        result = bash(command, tmp_path)
        assert result.returncode == output.startswith("FAIL"), (command, result)
        assert not output or result.stdout == output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_block_escapes_the_tests_by_its_language(page):
    assert {language for language, _ in blocks(page)} <= {"bash", "python", "console", *NOT_CODE}


@pytest.mark.parametrize("name", ["README.md", "contracts.md", "recipes.md", "statistics.md"])
def test_the_contracts_shown_load(name, tmp_path):
    [page] = (page for page in PAGES if page.name == name)
    shown = [text for language, text in blocks(page) if language == "textproto"]
    assert shown
    save(tmp_path / "base.pbtxt", "")
    for text in shown:
        assert load_contract(save(tmp_path / "data/c", text)) != Contract("c")


# The docs' benchmarks, on little data. Their times mean nothing, but each must print its table.
BENCHMARKS = {
    "speed": "-m benchmarks.speed --gigabytes 0.002 --rounds 1 --no-peers --folder {}",
    "slices": "-m benchmarks.slices --gigabytes 0.0001 --rounds 1 --folder {}",
    "tables": "-c 'from benchmarks import tables as t; t.ROUNDS, t.LINES = 1, 99; t.main()' "
    "--gigabytes 0.0001 --folder {}",
    "graph": "-m benchmarks.graph --edges 1000",
    "rtp": "-c 'from benchmarks import rtp; rtp.ROWS = 100; rtp.main()'",
}


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_benchmarks_run(name, tmp_path):
    result = bash(f"python {BENCHMARKS[name].format(shlex.quote(str(tmp_path)))}", ROOT)
    assert (result.returncode, "| --- |" in result.stdout) == (0, True), result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
