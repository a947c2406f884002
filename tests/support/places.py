"""Where tests find real data and the Pythons of other libraries' environments."""

import csv
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
VENVS = Path(os.environ.get("RECORDGATE_VENVS", ROOT / ".venvs"))
DATA = Path(os.environ.get("RECORDGATE_TEST_DATA", ROOT.parent / "shared" / "data"))


def real(path):
    """A real file or folder. Skips the test if the data is absent."""
    if not DATA.is_dir():
        pytest.skip("the real test data is absent")
    return DATA / path


def sources(folder):
    """The rows of a folder's SOURCES.tsv, or none if the data is absent."""
    table = DATA / folder / "SOURCES.tsv"
    if not table.exists():
        return []
    return list(csv.DictReader(table.read_text().splitlines(), delimiter="\t"))


def python_of(name):
    """The Python of the environment that `make .venvs/NAME/.ready` builds."""
    if name == "tfds" and not find_spec("tensorflow"):  # As under `make check`.
        pytest.skip("needs tensorflow")
    if not (VENVS / name / ".ready").exists():
        pytest.skip(f"needs `make .venvs/{name}/.ready`")
    return str(VENVS / name / "bin" / "python")


def case(path):
    """A reduced bug report, from beside the real data. Skips the test if it is absent."""
    if not (DATA.parent / "cases").is_dir():
        pytest.skip("the real test data is absent")
    return DATA.parent / "cases" / path
