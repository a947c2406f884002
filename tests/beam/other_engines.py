"""Spark and Beam's portable runner give the local results. `make test-engines` runs this file."""

import sys

import pytest

import recordgate
from recordgate.arguments import builders
from tests.support.faulty import CHECKS, run_check


@pytest.fixture(autouse=True)
def small_ranges(monkeypatch):
    monkeypatch.setattr(builders, "RANGE_BYTES", 40_000)


@pytest.fixture(scope="module")
def spark():
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
        with builder.getOrCreate():
            yield {"runner": "beam_pyspark_runner.pyspark_runner.PySparkRunner"}


@pytest.fixture(scope="module")
def portable():
    from apache_beam.runners.portability.local_job_service import LocalJobServicer

    service = LocalJobServicer()
    flags = [f"--job_endpoint=localhost:{service.start_grpc_server(0)}"]
    yield {"runner": "PortableRunner", "beam_args": [*flags, "--environment_type=LOOPBACK"]}
    service.stop()


@pytest.fixture(params=["spark", "portable"])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("check", CHECKS)
def test_the_report_is_the_local_one(faulty, engine, check):
    assert run_check(check, faulty, **engine) == run_check(check, faulty)


def test_statistics_are_the_local_ones_with_a_cache_too(faulty, engine, tmp_path, capsys):
    data = faulty / "candidate"
    for reused in 0, 3:
        found = recordgate.statistics(data, cache=tmp_path, **engine)
        assert found.to_json() == recordgate.statistics(data).to_json()
        assert f"Reused {reused} of 3 shards" in capsys.readouterr().err


def test_a_workers_error_is_the_commands(engine, tmp_path):
    with pytest.raises(recordgate.RecordgateError, match=r"^no file or folder matches \S+absent$"):
        recordgate.statistics(tmp_path / "absent", **engine)
