"""The exit status is 1 only for bad data, whatever goes wrong around the check."""

import os
import subprocess
import sys

import pytest

from tests.support.records import dataset

FULL = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def status(*args, redirect="", python=("-m", "recordgate"), **environment):
    command = ["bash", "-c", f'"$@" {redirect}', "-", sys.executable, *python, *map(str, args)]
    settings = os.environ | {"PYTHONUNBUFFERED": ""} | environment
    return subprocess.run(command, capture_output=True, env=settings).returncode


@pytest.mark.parametrize(
    "redirect", ["2>&-", ">&- 2>&-", pytest.param(">/dev/full 2>/dev/full", marks=FULL)]
)
@pytest.mark.parametrize("args", [["absent"], ["--no-such-flag"]])
def test_a_refusal_that_cannot_be_printed_is_still_one(args, redirect):
    assert status("validate", *args, redirect=redirect) == 2


def test_a_closed_standard_error_leaves_the_verdict(tmp_path):
    assert status("validate", tmp_path, redirect="2>&-") == 1
    dataset(tmp_path, {"a.tfrecord": [{"a": 1}]})
    assert status("validate", tmp_path, redirect="2>&-") == 0


@FULL
@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_text_that_could_not_be_written_is_no_success(flag):
    assert status(flag, redirect=">/dev/full") == 2


def test_a_traceback_keeps_the_status():
    assert status("validate", "absent", RECORDGATE_TRACEBACK="1") == 2


@pytest.mark.parametrize(
    "error",
    ["typer.Abort", "EOFError", "BrokenPipeError(32, '')", "SystemExit(1)", "SystemExit('why')"],
)
def test_an_abort_is_not_bad_data(error):
    code = (
        "import typer, recordgate.cli\n"
        f"def stop(*_, **__): raise {error}\n"
        "recordgate.arguments.inputs.Inputs.to_check = stop\n"
        "recordgate.cli.main()"
    )
    assert status("validate", "data", python=("-c", code)) == 2
