"""Threads may import anything lazily, at the same time."""

import sys
import threading
from importlib import import_module
from types import SimpleNamespace

import numpy as np
import pytest
from imagecodecs import jpeg_encode

from recordgate.jobs.local import for_each
from tests.support import cli
from tests.support.records import dataset, save

# As in numpy, a package and its module need each other. The package gives another thread the time
# to start on the module.
PACKAGE = """
from events import in_module, in_package
in_package.set()
in_module.wait(0.3)
BASE = 1
from .module import VALUE
"""
MODULE = """
from events import in_module
in_module.set()
from library import BASE
VALUE = BASE + 1
"""


@pytest.fixture
def events(tmp_path, monkeypatch):
    events = SimpleNamespace(in_package=threading.Event(), in_module=threading.Event())
    monkeypatch.setitem(sys.modules, "events", events)
    monkeypatch.syspath_prepend(tmp_path)
    yield events
    for name in [name for name in sys.modules if name.partition(".")[0] == "library"]:
        del sys.modules[name]


@pytest.mark.parametrize("load", [import_module, lambda name: __import__(name, fromlist=["VALUE"])])
def test_no_thread_sees_a_package_that_is_half_imported(tmp_path, events, load):
    save(tmp_path / "library/__init__.py", PACKAGE)
    save(tmp_path / "library/module.py", MODULE)

    def work(name):
        assert name == "library" or events.in_package.wait(60)
        yield load(name).VALUE

    values = []
    for_each(["library", "library.module"], work, values.append, jobs=2)
    assert values == [2, 2]


def test_a_users_module_may_run_threads_that_import_while_it_is_imported(tmp_path, events):
    job = """
import threading
from importlib import import_module
from recordgate.jobs.local import for_each
found = []
for_each("ab", lambda name: iter([import_module(f"library.{name}")]), found.append, jobs=2)
own = threading.Thread(target=lambda: found.append(import_module("library.c")))
own.start()
own.join()
"""
    for name in "__init__", "a", "b", "c":
        save(tmp_path / f"library/{name}.py", "")
    save(tmp_path / "library/job.py", job)
    assert len(import_module("library.job").found) == 3


def test_a_new_process_on_two_threads_always_gives_its_verdict(tmp_path):
    row = {"photo": jpeg_encode(np.zeros((48, 48, 3), np.uint8)), "depth": bytes(8), "n": 2}
    data = dataset(tmp_path, {"train/a.tfrecord": [row] * 30, "test/a.tfrecord": [row] * 10})
    contract = """
        feature { name: "n" max: 1 }
        feature { name: "photo" encoding: IMAGE }
        feature { name: "depth" encoding: RAW dtype: "float32" shape_from: "n" }"""
    save(data / "contract.pbtxt", contract)
    results = [cli.spawn("validate", data, "--jobs", 2) for _ in range(10)]
    assert [(result.returncode, result.stderr) for result in results] == [(1, "")] * 10
