"""Today's code accepts whatever a program written for a release says."""

import inspect
import json
import re
from inspect import Parameter
from pathlib import Path

import pytest

import recordgate
from recordgate.report.codes import CODES
from tests.releases.breaks import unnamed
from tests.releases.interface import breaks, describe

RELEASES = {
    path.parent.name: json.loads(path.read_text())
    for path in sorted(Path(__file__).parent.glob("v*/interface.json"))
}
FIRST = RELEASES["v0.1.0"]


@pytest.mark.parametrize(
    ("release", "part"), [(release, part) for release in RELEASES for part in RELEASES[release]]
)
def test_the_released_interface_still_holds(release, part):
    if part in ("recordgate.components", "recordgate.tf"):
        pytest.importorskip("tfx")
    found = unnamed(f"{release} {part}", breaks(RELEASES[release][part], describe(part)))
    assert not found, "\n".join(found)


def test_the_guard_sees_a_name_a_flag_and_a_code_removed(monkeypatch):
    def validate(dataset: str): ...

    monkeypatch.setattr(recordgate, "__all__", set(recordgate.__all__) - {"load_contract"})
    monkeypatch.setattr("recordgate.cli.validate.validate", validate)
    released = describe("codes")
    codes = CODES | {"empty-file": CODES["empty-file"]._replace(severity="error")}
    del codes["split-leak"]
    monkeypatch.setattr("tests.releases.interface.CODES", codes)
    assert "recordgate.load_contract is gone" in breaks(FIRST["recordgate"], describe("recordgate"))
    assert "recordgate validate(--json) is gone" in breaks(FIRST["commands"], describe("commands"))
    assert breaks(released, describe("codes")) == [
        "split-leak is gone",
        "empty-file is not: warning",
    ]


SIGNATURES = {
    "the same": (lambda data, rules=None, **flags: 0, None),
    "an addition": (lambda data, rules=None, more=1, **flags: 0, None),
    "a default": (lambda data=".", rules=None, **flags: 0, None),
    "renamed": (lambda path, rules=None, **flags: 0, "(data) is gone"),
    "moved": (lambda data, more=1, rules=None, **flags: 0, "(rules) is not: position 1"),
    "keyword only": (lambda data, *, rules=None, **flags: 0, "(rules) is not: position 1"),
    "position only": (lambda data, /, rules=None, **flags: 0, "(data) is not: keyword"),
    "no default": (lambda data, rules, **flags: 0, "(rules) is not: optional"),
    "required": (lambda data, rules=None, *, more, **flags: 0, "(more) is new, and required"),
    "a flag lost": (lambda data, rules=None, *, options=None: 0, "(schema) is gone"),
}


@pytest.mark.parametrize(("function", "expected"), SIGNATURES.values(), ids=list(SIGNATURES))
def test_the_guard_tells_a_break_of_a_signature_from_an_addition(monkeypatch, function, expected):
    monkeypatch.setattr(recordgate, "validate", SIGNATURES["the same"][0])
    released = describe("recordgate")
    monkeypatch.setattr(recordgate, "validate", function)
    found = breaks(released, describe("recordgate"))
    assert f"recordgate.validate{expected}" in found if expected else found == []


def test_flags_may_be_spelled_out_as_keywords(monkeypatch):
    signature = inspect.signature(recordgate.validate)
    parameters = {n: p for n, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD}
    for name in re.findall(r"recordgate\.validate\((\w+)\)", " ".join(FIRST["recordgate"])):
        parameters.setdefault(name, Parameter(name, Parameter.KEYWORD_ONLY, default=None))
    spelled_out = signature.replace(parameters=parameters.values())
    monkeypatch.setattr(recordgate.validate, "__signature__", spelled_out, raising=False)
    assert breaks(FIRST["recordgate"], describe("recordgate")) == []
