import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import apache_beam as beam
import pytest
from apache_beam.metrics import MetricsFilter
from apache_beam.options.pipeline_options import PipelineOptions

import recordgate
from recordgate.arguments import builders
from recordgate.arguments.inputs import Inputs
from recordgate.beam import ValidateRecords
from tests.support import cli
from tests.support.faulty import CHECKS, run_check
from tests.support.records import counts, dataset, frames, save

PROCESSES = ["--direct_running_mode=multi_processing", "--direct_num_workers=2"]


@pytest.fixture(autouse=True)
def small_ranges(monkeypatch):
    monkeypatch.setattr(builders, "RANGE_BYTES", 40_000)


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client, LocalCluster

    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **settings) as started,
        Client(started, set_as_default=False) as client,
    ):
        yield client


def on_dask(client):
    address = f"--dask_client_address={client.scheduler.address}"
    return {"runner": "DaskRunner", "beam_args": [address, "--dask_npartitions=4"]}


@pytest.mark.parametrize("runner", ["direct", "processes", "dask"])
@pytest.mark.parametrize("check", CHECKS)
def test_every_runner_gives_the_local_report(faulty, request, check, runner):
    flags = {
        "direct": lambda: {"runner": "DirectRunner"},
        "processes": lambda: {"runner": "FnApiRunner", "beam_args": PROCESSES},
        "dask": lambda: on_dask(request.getfixturevalue("cluster")),
    }[runner]()
    local, remote = run_check(check, faulty), run_check(check, faulty, **flags)
    assert not local.passed
    assert remote.to_json() == local.to_json()
    assert remote.to_html() == local.to_html()


def test_killing_a_dask_worker_mid_run_changes_nothing(faulty, cluster):
    def progress(dask_worker):
        return dask_worker.state.executed_count, os.getpid()

    before = cluster.run(progress)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_check, "id", faulty, **on_dask(cluster))
        busy = []
        while not busy:
            assert not running.done()
            busy = [
                pid for at, (done, pid) in cluster.run(progress).items() if done > before[at][0] + 8
            ]
        os.kill(busy[0], signal.SIGKILL)
        assert not running.done()
        assert running.result().to_json() == run_check("id", faulty).to_json()
    while len(pids := [pid for _, pid in cluster.run(progress).values()]) < 2:
        time.sleep(0.2)
    assert busy[0] not in pids


def test_the_command_takes_beams_flags_and_says_plainly_why_it_could_not_run(faulty, tmp_path):
    args = "diff", faulty / "control", faulty / "candidate"
    shared = [f"--temp_location={tmp_path}"]
    assert cli.report(*args, "--runner", "DirectRunner", beam_args=shared) == cli.report(*args)
    assert os.listdir(tmp_path) == []
    message = cli.refusal("validate", tmp_path / "absent", "--runner", "DirectRunner")
    assert message == f"recordgate: no file or folder matches {tmp_path}/absent\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"runner": "NoSuchRunner"}, "NoSuchRunner"),
        ({"runner": "DirectRunner", "jobs": 2}, "--jobs"),
        ({"beam_args": ["--runner=DaskRunner"]}, "before the `--`"),
    ],
)
def test_flags_that_cannot_work_are_refused(faulty, flags, message):
    with pytest.raises(recordgate.RecordgateError, match=message):
        run_check("validate", faulty, **flags)


def test_an_empty_dataset_fails_on_beam_too(tmp_path):
    assert counts(recordgate.validate(tmp_path, runner="DirectRunner")) == {
        ("empty-dataset", None): 1
    }


def test_a_hot_key_is_shuffled_as_a_few_rows(tmp_path):
    shard = save(tmp_path / "a.tfrecord", frames([{"k": 1, "run": 1}]) * 300_000)
    contract = recordgate.load_contract(save(tmp_path / "contract.pbtxt", 'id: "k" group: "run"'))
    job = builders.validation_job(Inputs().dataset(shard), contract)
    [scan] = (send for send in job.plan() if getattr(send, "stage", "") == "scan")
    sent = [
        out.value for out in job.scan(scan.key, [scan.value]) if getattr(out, "stage", "") == "join"
    ]
    assert 0 < sum(map(len, sent)) < 5000
    assert counts(recordgate.validate(shard, runner="DirectRunner"))["duplicate-id", "k"] == 299_999


def test_counters_give_records_bytes_and_findings(tmp_path):
    data = dataset(
        tmp_path, {"a.tfrecord": [{"a": 1}, {"b": 1}, {"b": 1}]}, 'feature { name: "a" }'
    )
    pipeline = beam.Pipeline(options=PipelineOptions(["--runner=FnApiRunner"]))
    _ = pipeline | ValidateRecords(dataset=data)
    result = pipeline.run()
    totals = dict.fromkeys(("records", "bytes", "findings"), 0)
    for counter in result.metrics().query(MetricsFilter().with_namespace("recordgate"))["counters"]:
        totals[counter.key.metric.name] += counter.committed
    assert totals == {"records": 3, "bytes": (data / "a.tfrecord").stat().st_size, "findings": 4}


def test_the_json_is_the_same_text_on_beam(faulty):
    result = cli.run("validate", faulty / "candidate", "--json", "-", "--runner", "DirectRunner")
    assert result.stdout == run_check("validate", faulty).to_json()
    assert json.loads(result.stdout)["verdict"] == "FAIL"
