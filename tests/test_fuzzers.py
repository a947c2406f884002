"""The Python fuzzers still fit the code that they call. CI does not run them for longer."""

import runpy
import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from tests.support.places import ROOT


@pytest.mark.parametrize("name", ["dgl_files", "expression", "rle", "rtp"])
def test_a_fuzzer_takes_its_seeds(name, monkeypatch):
    atheris = SimpleNamespace(instrument_imports=lambda **_: nullcontext())
    monkeypatch.setitem(sys.modules, "atheris", atheris)
    monkeypatch.syspath_prepend(ROOT)
    fuzzer = runpy.run_module(f"fuzz.{name}")
    seeds = fuzzer["seeds"]()
    assert seeds
    for seed in seeds:
        fuzzer["one_input"](seed)
