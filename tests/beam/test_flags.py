"""Beam's flags: they reach storage on every worker, last one call, and are never dropped unseen."""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
import traceback
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions

import recordgate
from recordgate import storage
from recordgate.arguments import builders
from recordgate.arguments.inputs import Inputs
from recordgate.beam import DeriveExpectedKeys, DiffRecords, ReadRecords, ValidateRecords
from recordgate.beam.stages import run_stages
from recordgate.beam.workers import using_storage
from recordgate.cli import main
from recordgate.storage import remote
from tests.graphs.verifying import arguments
from tests.graphs.writing import Dataset
from tests.support.buckets import S3, Gcs, serving
from tests.support.faulty import run_check
from tests.support.places import ROOT
from tests.video.datasets import write_palette

DATA = "s3://datasets/run"
SECRET = "hunter2hunter2"
DATAFLOW = ["--project=some-project", "--region=us-central1", "--sdk_location=container"]


@pytest.fixture(scope="module")
def started(faulty):
    """S3, which only a flag leads to: the default endpoint is the server for strays."""
    with serving(S3) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", server.stray.url)
        patch.setenv("AWS_MAX_ATTEMPTS", "1")
        server.put_folder(faulty, "run")
        server.flags = [f"--s3_endpoint_url={server.url}", "--temp_location=s3://datasets/temp"]
        yield server


@pytest.fixture(autouse=True)
def s3(started):
    started.stray.seen.clear()
    FileSystems.set_options(None)
    yield started
    FileSystems.set_options(None)


def shell(script, cwd):
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    options = {"cwd": cwd, "env": os.environ | {"PATH": path}, "capture_output": True, "text": True}
    return subprocess.run(["bash", "-euc", script], **options)


def in_the_docs(text):
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/beam.md").read_text(), re.S)
    [block] = [block for block in blocks if text in block]
    return block.strip()


def test_the_s3_command_in_the_docs(s3, faulty, tmp_path):
    s3.put_folder(faulty / "candidate", "data")
    script = in_the_docs("s3://").replace("//bucket", "//datasets").replace("URL", s3.url)
    assert shell(script, tmp_path).returncode == 1
    body = s3.client.get_object(Bucket="datasets", Key="reports/data.json")["Body"]
    assert body.read().decode() == run_check("validate", faulty).to_json()
    assert s3.stray.seen == []


def test_worker_processes_get_the_flags(s3, faulty):
    flags = [*s3.flags, "--direct_running_mode=multi_processing"]
    assert run_check("id", DATA, runner="FnApiRunner", beam_args=flags) == run_check("id", faulty)
    assert s3.stray.seen == s3.names("temp") == []


def test_a_dask_worker_gets_each_jobs_flags_and_keeps_none(s3, faulty):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        dask = [f"--dask_client_address={cluster.scheduler_address}", "--dask_npartitions=2"]
        report = run_check("validate", DATA, runner="DaskRunner", beam_args=[*dask, *s3.flags])
        assert (report, s3.stray.seen) == (run_check("validate", faulty), [])
        with pytest.raises(recordgate.RecordgateError, match="403"):
            recordgate.validate(
                DATA, recordgate.Contract("empty"), runner="DaskRunner", beam_args=dask
            )


def save_json(report, path):
    storage.write_text(path, report.to_json())
    return []


def test_a_users_pipeline_gives_its_options_to_the_transforms(s3, faulty):
    control, candidate = f"{DATA}/control", f"{DATA}/candidate"
    # Made before there is a pipeline, though they read the contract beside the data.
    validate, diff = (
        ValidateRecords(dataset=candidate),
        DiffRecords(None, control=control, candidate=candidate),
    )
    flags = [*s3.flags, "--runner=FnApiRunner", "--direct_running_mode=multi_processing"]
    with beam.Pipeline(options=PipelineOptions(flags)) as p:
        contract = recordgate.load_contract(f"{control}/contract.pbtxt")
        job = builders.validation_job(Inputs().dataset(candidate), contract, on_beam=True)
        FileSystems.set_options(PipelineOptions([]))  # As making a second pipeline does.
        _ = p | DeriveExpectedKeys(f"{control}/contract.pbtxt")
        reports = {
            "validate": (p | validate).report,
            "id": p | diff,
            "stages": run_stages(p, job),
            "read": (p | ReadRecords(control) | "Read" >> ValidateRecords()).report,
        }
        for name, report in reports.items():
            _ = report | f"Save {name}" >> using_storage(p, save_json, f"s3://datasets/own/{name}")
    saved = {
        name: s3.client.get_object(Bucket="datasets", Key=f"own/{name}")["Body"].read().decode()
        for name in reports
    }
    assert saved["validate"] == saved["stages"] == run_check("validate", faulty).to_json()
    assert saved["id"] == run_check("id", faulty).to_json()
    assert json.loads(saved["read"])["records"] == 360
    assert s3.stray.seen == []


def exit_status(*args):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr("signal.signal", lambda *_: None)
        main([str(arg) for arg in args])
    return stop.value.code


@pytest.mark.parametrize("kind", ["graph", "video"])
def test_checks_of_local_files_reach_their_reports_with_the_flags(s3, tmp_path, kind):
    if kind == "graph":
        command = arguments(Dataset().write(tmp_path))
    else:
        write_palette(tmp_path, [(1,)] * 8)
        command = ["video", "validate", tmp_path]
    out = "--json", f"s3://datasets/{kind}.json"
    assert exit_status(*command, *out, "--runner=DirectRunner", "--", *s3.flags) == 0
    assert (s3.names(kind), s3.stray.seen) == ([f"{kind}.json"], [])


@pytest.mark.parametrize("runner", [None, "DirectRunner"])
def test_flags_last_for_one_call(s3, runner):
    assert recordgate.validate(f"{DATA}/control", runner=runner, beam_args=s3.flags).records == 360
    s3.seen.clear()
    with pytest.raises(recordgate.RecordgateError, match="403"):
        recordgate.load_contract(f"{DATA}/control/contract.pbtxt")
    with pytest.raises(recordgate.RecordgateError, match="403"):
        recordgate.validate(f"{DATA}/control")
    assert s3.stray.seen and not s3.seen


def test_calls_that_overlap_keep_their_own_flags(s3, faulty):
    def call_another(_):
        s3.hook = None
        recordgate.validate(faulty / "control")

    s3.hook = call_another
    assert recordgate.validate(f"{DATA}/control", beam_args=s3.flags, jobs=2).records == 360
    assert s3.stray.seen == []


@pytest.mark.parametrize(
    ("flags", "runner"),
    [
        (["--s3_endpoint_url=http://me:SECRET@HOST /"], None),
        (["--s3_endpoint_url=http://me:SECRET@HOST /"], "DirectRunner"),
        (["--s3_access_key_id=a", "--s3_secret_access_key=b", "--s3_session_token=SECRET\r"], None),
        (["--s3_secret_acess_key", "SECRET"], None),
        (["--vault_password=SECRET"], "DirectRunner"),
    ],
)
def test_no_message_has_a_secret(s3, caplog, flags, runner):
    host = s3.stray.url.removeprefix("http://")
    flags = [flag.replace("SECRET", SECRET).replace("HOST", host) for flag in flags]
    with pytest.raises(recordgate.RecordgateError) as raised:
        recordgate.validate(DATA, recordgate.Contract("empty"), runner=runner, beam_args=flags)
    assert SECRET not in "".join(traceback.format_exception(raised.value)) + caplog.text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--s3-endpoint-url=x"], "did you mean --s3_endpoint_url"),
        (["--s3_endpoint", "x"], "did you mean --s3_endpoint_url"),
        (["s3_endpoint_url=x"], "did you mean --s3_endpoint_url"),
        (["--dryrun=True"], "did you mean --dry_run"),
        (["--dask_client_adress=x"], "did you mean --dask_client_address"),
        (["--direct_num_workers=two"], "--direct_num_workers: invalid int"),
        (["--temp_location"], "--temp_location: expected one"),
        ("--no_auth", "not one string"),
    ],
)
def test_a_mistyped_flag_is_refused(faulty, flags, message):
    with pytest.raises(recordgate.RecordgateError, match=message):
        run_check("validate", faulty, beam_args=flags)


@pytest.mark.parametrize("flag", ["--s3-endpoint-url=x", "--keys-only"])
def test_a_refused_flag_leaves_no_earlier_report(s3, faulty, tmp_path, flag):
    command = "validate", faulty / "candidate", "--json", tmp_path / "r.json"
    assert exit_status(*command) == 1
    assert exit_status(*command, "--html", "s3://datasets/r.html", "--", flag) == 2
    assert os.listdir(tmp_path) == s3.stray.seen == []


def test_another_unknown_flag_gets_a_warning(faulty, caplog):
    report = run_check("validate", faulty, beam_args=["--my_own_mode", "streaming"])
    assert report == run_check("validate", faulty)
    assert caplog.messages == ["Beam does not know, and may ignore: --my_own_mode"]


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (["--runner", "DirectRunner"], ["--runner=DirectRunner"], 1),
        (["--runner=FnApiRunner"], ["--runner", "direct"], 1),
        (["--runner=DirectRunner"], ["--runner=DataflowRunner"], 2),
        ([], ["--runner=DirectRunner"], 2),
        ([], ["--keys_only"], 2),
    ],
)
def test_only_the_same_runner_may_follow_the_dashes(faulty, capsys, before, after, status):
    assert exit_status("validate", faulty / "candidate/val", *before, "--", *after) == status
    assert ("recordgate: " in capsys.readouterr().err) == (status == 2)


# Were a job submitted after all, it would get no further than this.
ONLY_LOOPBACK = """
import socket
def look_up(host, *args, real=socket.getaddrinfo, **options):
    assert host == "127.0.0.1", host
    return real(host, *args, **options)
socket.getaddrinfo = look_up
"""


@pytest.fixture
def gcs(faulty, monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", socket.getaddrinfo)  # To put it back afterwards.
    exec(ONLY_LOOPBACK, {})
    with serving(Gcs) as server:
        server.put_folder(faulty / "candidate", "data")
        yield server
        assert server.stray.seen == []


def test_the_dataflow_command_in_the_docs_as_a_dry_run(gcs, tmp_path):
    script = in_the_docs("DataflowRunner")
    for mark, value in {"P": "some-project", "R": "us-central1", "B": "datasets"}.items():
        script = re.sub(rf"\b{mark}\b", value, script)
    script = script.replace(" --runner", f" --json {tmp_path}/report.json --runner")
    program = shlex.quote(f"{ONLY_LOOPBACK}import recordgate.cli; recordgate.cli.main()")
    result = shell(f'recordgate() {{ python -c {program} "$@"; }}\n{script} --dry_run=True', ROOT)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    assert result.stderr.endswith("with --dry_run, not run: nothing was checked.\n")
    assert not re.search("PASS|recordgate: |does not know", result.stderr)
    assert os.listdir(tmp_path) == gcs.names("temp") == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dry_run=True"], "with --dry_run, not run: nothing was checked"),
        (["--template_location=gs://datasets/t"], "with --template_location, not run"),
        (["--dry_run=False"], "Beam takes --dry_run=False as true"),
        (["--temp_location="], "needs a --temp_location"),
    ],
)
def test_from_python_a_job_that_is_not_run_raises(gcs, monkeypatch, flags, message):
    monkeypatch.setattr("time.sleep", lambda _: None)  # Beam waits for credentials to appear.
    monkeypatch.setattr("socket.setdefaulttimeout", lambda _: None)
    flags = [*DATAFLOW, "--no_auth", "--temp_location=gs://datasets/temp", *flags]
    with pytest.raises(recordgate.RecordgateError, match=message):
        recordgate.validate("gs://datasets/data", runner="DataflowRunner", beam_args=flags)


def test_google_credentials_follow_the_flags(monkeypatch):
    import google.auth
    from google.oauth2.credentials import Credentials

    from recordgate.storage.gcs import _credentials

    def credentials(*flags):
        return _credentials(remote.flags_of(PipelineOptions(list(flags))))

    assert credentials() is None
    with pytest.raises(google.auth.exceptions.DefaultCredentialsError):
        credentials("--impersonate_service_account=a")
    own = Credentials("token")
    monkeypatch.setattr(google.auth, "default", lambda scopes: (own, None))
    assert (credentials(), credentials("--no_auth")) == (own, None)
    assert credentials("--impersonate_service_account=a,b").service_account_email == "b"
