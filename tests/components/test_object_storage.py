"""The components on examples in an S3 server on this machine."""

import time

import pytest

from recordgate import storage
from tests.support.records import COMPRESS, frames, payloads, save

pytest.importorskip("tfx")
import boto3
from moto.server import ThreadedMotoServer

from tests.components.running import artifact, diff, filter_examples, gate, opened, rows, validate


@pytest.fixture
def put(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "dummy")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", url)
    client = boto3.client("s3", endpoint_url=url)

    def upload(bucket, ids):
        client.create_bucket(Bucket=bucket)
        body = COMPRESS["gzip"](frames(rows(ids)))
        client.put_object(Bucket=bucket, Key="span/Split-train/a.gz", Body=body)
        return artifact(f"s3://{bucket}/span")

    yield upload
    server.stop()


def test_spans_in_two_buckets_pass_until_one_is_overwritten(tmp_path, put):
    channel = [put("monday", [1]), put("tuesday", [2, 3])]
    report = validate(tmp_path, *channel)
    assert (opened(report).splits, opened(report).findings) == ({"train": 3}, [])
    control = gate(channel, validation=[report])
    assert diff(tmp_path, resolved=control, candidate=channel).blessed == 1

    itself = diff(tmp_path, control=[artifact("s3://monday/span/")], candidate=channel[:1])
    assert "the candidate's own folder" in str(opened(itself))
    put("monday", [1, 4, 5])
    overwritten = diff(tmp_path, resolved=control, candidate=channel)
    assert "s3://monday/span was overwritten" in str(opened(overwritten))


def test_the_filter_writes_to_a_pipeline_root_in_a_bucket(tmp_path, put):
    root, contract = "s3://sunday/root", 'feature { name: "id" max: 2 } feature { name: "x" }'
    _, report = filter_examples(tmp_path, [put("sunday", [1, 2, 3])], contract, root=root)
    assert report.blessed == 1
    for folder, count in ("kept", 2), ("report/rejected", 1):
        stored = storage.read_bytes(f"{root}/{folder}/Split-train/a.gz")
        assert len(payloads(save(tmp_path / "a.gz", stored))) == count


@pytest.mark.parametrize(("days_later", "blessed"), [(1, 1), (-1, 0)])
def test_a_control_with_no_digest_is_judged_by_its_dates(tmp_path, put, days_later, blessed):
    control, candidate = put("monday", [1]), artifact("s3://monday/span")
    control.mlmd_artifact.create_time_since_epoch = int(time.time() + days_later * 86400) * 1000
    report = diff(tmp_path, {"gate_id": "RecordGate"}, resolved=[control], candidate=[candidate])
    assert report.blessed == blessed
