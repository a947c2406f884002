"""The machinery around the tests: what `make check` leaves out, and which skips CI allows."""

import os
import subprocess
import sys

from tests.support.places import ROOT
from tests.support.records import save


def run_pytest(folder, *args):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:hypothesispytest", folder, *args]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


def test_the_fast_loop_skips_whatever_imports_tfx_and_hides_no_other_failure(tmp_path):
    save(tmp_path / "test_module.py", "from recordgate.components import RecordGate")
    tests = """
import pytest
def test_asks(): pytest.importorskip("tfx.v1")
def test_imports(): import tensorflow
def test_imports_a_part(): import tfx.v1
def test_plain(): import tensorflow_metadata
def test_broken(): import tensorflow_misspelt
"""
    save(tmp_path / "test_functions.py", tests)
    output = run_pytest(tmp_path, "-p", "tests.support.without_tfx").stdout
    assert "1 failed, 1 passed, 4 skipped" in output
    assert "test_broken FAILED" in output


def check_skips(*results, data):
    environment = os.environ | {"RECORDGATE_TEST_DATA": str(data)}
    command = [sys.executable, ROOT / "scripts/check-skips", *results]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    names = {line.split()[0] for line in result.stdout.splitlines()[:-1]}
    assert (result.returncode, result.stderr) == (bool(names), "")
    return names


def test_ci_allows_a_skip_only_if_another_step_runs_the_test_or_the_data_is_absent(
    tmp_path, monkeypatch
):
    tests = """
import pytest
from tests.support.places import real, sources
def test_library(): pytest.importorskip("library")
def test_data(): real("a")
@pytest.mark.parametrize("row", sources("a"))
def test_rows(row): pass
"""
    save(tmp_path / "test_some.py", tests)
    save(tmp_path / "test_all.py", "import pytest; pytest.importorskip('library')\ndef test(): 1")
    absent, without, having = tmp_path / "absent", tmp_path / "without.xml", tmp_path / "having.xml"
    monkeypatch.setenv("RECORDGATE_TEST_DATA", str(absent))
    run_pytest(tmp_path, f"--rootdir={tmp_path}", f"--junitxml={without}")
    save(tmp_path / "library.py", "")
    run_pytest(tmp_path, f"--rootdir={tmp_path}", f"--junitxml={having}")

    assert check_skips(without, data=absent) == {"test_all", "test_some::test_library"}
    assert check_skips(without, having, data=absent) == set()
    for_data = {name.partition("[")[0] for name in check_skips(without, having, data=tmp_path)}
    assert for_data == {"test_some::test_data", "test_some::test_rows"}
