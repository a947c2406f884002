"""The Python fuzzers still fit the code that they call. CI does not run them for longer."""

import subprocess
import sys

import pytest

from tests.support.places import ROOT

# In a process of its own, as a fuzzer limits the most memory that its process has ever held.
TAKE_SEEDS = """
import contextlib, importlib, sys, types
sys.modules["atheris"] = types.SimpleNamespace(instrument_imports=lambda **_: contextlib.suppress())
fuzzer = importlib.import_module(f"fuzz.{sys.argv[1]}")
print(len([fuzzer.one_input(seed) for seed in fuzzer.seeds()]))
"""


@pytest.mark.parametrize("name", ["dgl_files", "expression", "rle", "rtp"])
def test_a_fuzzer_takes_its_seeds(name):
    command = [sys.executable, "-c", TAKE_SEEDS, name]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert int(result.stdout) > 0
