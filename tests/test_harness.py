"""The machinery around the tests: what `make check` leaves out, and which skips CI allows."""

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
