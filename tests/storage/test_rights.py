"""What a user needs to read a bucket, and which objects in it are no files."""

import os

import pytest
from werkzeug import Response

import recordgate
from recordgate import storage
from recordgate.errors import Denied
from tests.support.buckets import S3, Gcs, serving
from tests.support.records import frames

GOOD = frames([{"a": 1}, {"a": 2}, {"a": 3}])
DENIAL = "<Error><Code>AccessDenied</Code><Message>Access Denied</Message></Error>"


@pytest.fixture(scope="module", params=[S3, Gcs], ids=["s3", "gs"])
def started(request):
    with serving(request.param) as server:
        server.put("team/data/a.tfrecord", GOOD)
        server.put("team/strict/a.tfrecord", GOOD)
        server.put("team/strict/contract.pbtxt", b'feature { name: "a" max: 0 }')
        yield server


@pytest.fixture
def server(started):
    yield started
    started.hook = None


def allow(server, policy):
    """`policy` is given the key of a request or the prefix that it lists, and the request."""

    def hook(request):
        key = request.path.partition("/datasets/")[2].removeprefix("o/")
        key = request.args.get("prefix", "") if server.is_listing(request) else key
        return None if policy(key, request) else Response(DENIAL, 403)

    server.hook = hook


@pytest.mark.parametrize("path", ["", "/", "/*.tfrecord", "/a.tfrecord"])
@pytest.mark.parametrize("denies_absent_keys", [False, True])
def test_rights_to_the_prefix_suffice(server, path, denies_absent_keys):
    def policy(key, request):
        is_absent = not server.is_listing(request) and key != "team/data/a.tfrecord"
        return key.startswith("team/data/") and not (denies_absent_keys and is_absent)

    allow(server, policy)
    report = recordgate.validate(f"{server.root}/team/data{path}")
    assert (report.records, report.passed) == (3, True)


@pytest.mark.parametrize("name", ["a.tfrecord", "contract.pbtxt"])
@pytest.mark.parametrize("may_list", [False, True])
def test_a_denied_file_is_never_taken_for_an_absent_one(server, name, may_list):
    allow(server, lambda key, asked: name not in key or (may_list and server.is_listing(asked)))
    with pytest.raises(Denied, match=name):
        recordgate.validate(f"{server.root}/team/strict")


@pytest.mark.parametrize("call", [storage.stat, storage.list_files, storage.read_bytes])
def test_only_a_denial_is_denied(server, call):
    for status in 401, 403, 400:
        server.hook = lambda _, status=status: Response(status=status)
        with pytest.raises(recordgate.RecordgateError) as caught:
            call(f"{server.root}/team/data/a.tfrecord")
        assert isinstance(caught.value, Denied) == (status != 400)


@pytest.mark.parametrize(
    ("call", "system_call"), [(storage.stat, "stat"), (storage.list_files, "scandir")]
)
def test_a_local_denial_is_denied_too(tmp_path, monkeypatch, call, system_call):
    def deny(*_, **__):  # Root is denied nothing.
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(Denied, match="Permission denied"):
        patch.setattr(os, system_call, deny)
        call(str(tmp_path))


def test_no_credentials_open_a_public_bucket_and_a_denial_says_so(server, tmp_path, monkeypatch):
    if isinstance(server, S3):
        server.client.put_bucket_acl(Bucket="datasets", ACL="public-read")
        server.client.put_object_acl(
            Bucket="datasets", Key="team/data/a.tfrecord", ACL="public-read"
        )
        allow(server, lambda *_: False)
        with pytest.raises(Denied) as caught:
            recordgate.validate(f"{server.root}/team/data")
        assert "credentials" not in str(caught.value)
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        if name not in ("AWS_ENDPOINT_URL", "AWS_EC2_METADATA_DISABLED"):
            monkeypatch.delenv(name)
    for name in "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "BOTO_CONFIG":
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    allow(server, lambda _, request: "Authorization" not in request.headers)
    assert recordgate.validate(f"{server.root}/team/data").records == 3
    allow(server, lambda *_: False)
    with pytest.raises(Denied, match="there were no credentials"):
        recordgate.validate(f"{server.root}/team/data")


@pytest.mark.parametrize("path", ["", "/train.tfrecord", "/*", "/train.tfrecord*"])
def test_a_folders_marker_is_no_shard(server, path):
    for folder in "marked", "marked/train.tfrecord":
        server.put(folder, b"")
        server.put(f"{folder}_$folder$", b"")
    server.put("marked/train.tfrecord/part-00000", GOOD)
    report = recordgate.validate(f"{server.root}/marked{path}")
    assert (report.records, report.files, report.findings) == (3, 1, [])


def test_an_empty_object_with_nothing_under_it_is_a_file(server):
    server.put("empty/part-0", b"")
    server.put("empty/part-01", GOOD)
    assert storage.file_size(f"{server.root}/empty/part-0") == 0
    assert dict(storage.list_files(f"{server.root}/empty")).keys() == {"part-0", "part-01"}
