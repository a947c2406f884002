import pytest

from recordgate import RecordgateError, load_contract
from recordgate.contract import literals
from recordgate.limits import MAX_FEATURES
from tests.support import cli
from tests.support.oversized import CASES, cap_memory


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit_the_refusal_is_clear_under_a_memory_cap(tmp_path, monkeypatch, name):
    # numpy reserves address space for a thread on each core.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    case = CASES[name]
    result = cli.run(*case.prepare(tmp_path), preexec_fn=cap_memory)
    assert case.message in (result.stderr if case.status == 2 else result.stdout), result.stderr
    assert result.returncode == case.status
    assert result.stderr.count("\n") == (case.status == 2)


def test_too_many_features_are_refused_before_the_whole_text_is_rewritten(tmp_path, monkeypatch):
    monkeypatch.setattr(literals, "for_parsing", lambda text: pytest.fail("the slow step ran"))
    (path := tmp_path / "contract.pbtxt").write_text('feature { name: "a" }\n' * (MAX_FEATURES + 1))
    with pytest.raises(RecordgateError, match="limit of 100,000 features"):
        load_contract(path)
