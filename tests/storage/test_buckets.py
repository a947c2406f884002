"""What holds on both S3 and Cloud Storage, against servers on loopback."""

import gzip
import json
import os
import random
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit

import pytest
from werkzeug import Response

import recordgate
from recordgate import storage
from recordgate.storage import gcs, objects, read_ahead, s3
from tests.support import cli
from tests.support.buckets import S3, Gcs, serving
from tests.support.containers import WRITERS, rows
from tests.support.faulty import CHECKS, run_check
from tests.support.records import frames, save

GOOD = frames([{"a": 1}] * 3)


@pytest.fixture(scope="module", params=[S3, Gcs], ids=["s3", "gs"])
def started(request, faulty):
    with serving(request.param) as server:
        server.put_folder(faulty, "run")
        server.put("run/candidate2/a.tfrecord", b"junk")
        if request.param is S3:  # As consoles make. The emulator cannot hold one.
            server.put("run/candidate/train/", b"")
        yield server


@pytest.fixture
def server(started, monkeypatch):
    monkeypatch.setattr(objects, "_PAUSES", (0, 0))
    monkeypatch.setattr(read_ahead, "_START", 0)  # So that no test reads what another left.
    yield started
    started.hook = None
    assert started.stray.seen == []


@pytest.mark.parametrize(
    ("check", "runner"), [*((check, None) for check in CHECKS), ("id", "DirectRunner")]
)
def test_the_report_is_the_local_one(server, faulty, monkeypatch, check, runner):
    monkeypatch.setattr(recordgate.arguments.builders, "RANGE_BYTES", 250_000)
    flags = [f"--temp_location={server.root}/temp", "--no_auth"] if runner else []
    report = run_check(check, f"{server.root}/run", runner=runner, beam_args=flags)
    assert report.to_json() == run_check(check, faulty).to_json()
    assert server.names("temp") == []


@pytest.mark.parametrize("name", WRITERS)
def test_other_containers(server, tmp_path, name):
    path = WRITERS[name](tmp_path / name, rows([*range(30), 4]))
    contract = save(tmp_path / "c", 'id: "__key__" allow_unexpected: true')
    server.put(name, path.read_bytes())
    report = recordgate.validate(f"{server.root}/{name}", contract)
    assert report == recordgate.validate(path, contract) and not report.passed


@pytest.mark.parametrize("path", ["candidate/", "candidate/*/a.*", "candidate/val/a.tfrecord"])
def test_folders_globs_and_files(server, faulty, path):
    assert recordgate.validate(f"{server.root}/run/{path}") == recordgate.validate(faulty / path)


@pytest.mark.parametrize(
    ("glob", "records"),
    [("**/*.tfrecord", 15), ("**", 15), ("s*", 6), ("*/", 14), ("sub/**/c.*", 4), ("x[1] é+%", 8)],
)
def test_a_glob_matches_what_it_does_locally(server, tmp_path, glob, records):
    for n, name in enumerate(["a", "sub/b", "sub/deep/c", "x[1] é+%/d"]):
        save(tmp_path / f"{name}.tfrecord", frames([{"a": 1}] * 2**n))
    server.put_folder(tmp_path, "globs")
    report = recordgate.validate(f"{server.root}/globs/{glob}")
    assert report == recordgate.validate(f"{tmp_path}/{glob}")
    assert report.records == records


def test_a_glob_lists_only_its_prefix_and_still_meets_dataset_info(server):
    info = {"name": "toy", "splits": [{"name": "train", "shardLengths": ["2"]}]}
    server.put("tfds/dataset_info.json", json.dumps(info).encode())
    server.put("tfds/toy-train.tfrecord-00000-of-00001", frames([{"a": 1}]))
    server.seen.clear()
    report = recordgate.validate(f"{server.root}/tfds/toy-*")
    assert [finding.code for finding in report.findings] == ["count-mismatch"]
    prefixes = {parse_qs(urlsplit(seen).query).get("prefix", [""])[0] for seen in server.seen}
    assert "tfds/toy-" in prefixes and "tfds/" not in prefixes


def test_the_command_reads_its_contract_and_writes_its_report_there(server, faulty):
    contract, out = f"{server.root}/run/control/contract.pbtxt", f"{server.root}/out/r.json"
    result = cli.run("validate", faulty / "candidate", "--contract", contract, "--json", out)
    assert result.returncode == 1
    assert server.names("out") == ["out/r.json"]
    assert json.loads(storage.read_text(out)) == json.loads(run_check("validate", faulty).to_json())


def test_a_write_that_fails_leaves_nothing(server):
    with pytest.raises(KeyboardInterrupt), storage.write_whole(f"{server.root}/half/a") as file:
        file.write(b"a")
        raise KeyboardInterrupt
    assert server.names("half") == []


def test_a_bucket_is_read_without_importing_beam(server):
    call = f"recordgate.validate('{server.root}/run/control')"
    code = f"import recordgate, sys; {call}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "recordgate.storage.remote" in modules and "apache_beam" not in modules


@pytest.mark.parametrize("spoil", ["denied", "empty", "cut", "whole"])
def test_a_failed_read_could_not_run(server, spoil):
    def hook(request):
        if not server.is_download(request):
            return None
        first = request.headers["Range"].startswith("bytes=0-")
        if spoil == "whole" and not first:  # As from a server that knows no ranges.
            del request.environ["HTTP_RANGE"]
            return None
        if spoil in ("cut", "whole"):
            return server.cut(request, 0.5 if first else 0)
        return Response(status=403 if spoil == "denied" else 206)

    server.hook = hook
    with pytest.raises(recordgate.RecordgateError, match=f"cannot read {server.root}"):
        recordgate.validate(f"{server.root}/run/control", jobs=1)


def test_reads_resume_after_dropped_connections(server, faulty):
    downloads = []

    def hook(request):
        if server.is_download(request):
            downloads.append(request)
            return server.cut(request, 0.5) if len(downloads) <= 2 else None
        return None

    server.hook = hook
    shard = "control/train/a.tfrecord"
    assert recordgate.validate(f"{server.root}/run/{shard}") == recordgate.validate(faulty / shard)
    assert len(downloads) > 2


def test_a_file_reads_and_seeks_as_a_local_one(server, tmp_path):
    rng = random.Random(0)
    path = save(tmp_path / "a", rng.randbytes(250_000))
    server.put("seeks/a", path.read_bytes())
    with storage.open_file(f"{server.root}/seeks/a") as remote, path.open("rb") as local:
        for _ in range(12):
            place = rng.choice([(rng.randrange(260_000), 0), (5, 1), (-rng.randrange(9000), 2)])
            size = rng.choice([0, 12, 150_000, -1])
            assert remote.seek(*place) == local.seek(*place)
            assert remote.read(size) == local.read(size)


@pytest.mark.parametrize("heeds_conditions", [True, False])
def test_one_read_never_has_two_versions(server, heeds_conditions):
    server.put("versions/a.tfrecord", b"a" * 250_000)
    if not heeds_conditions:
        server.hook = lambda request: request.environ.pop("HTTP_IF_MATCH", None) and None
    with storage.open_file(f"{server.root}/versions/a.tfrecord") as file:
        assert file.read(1) == b"a"
        server.put("versions/a.tfrecord", b"b" * 250_000)
        file.seek(200_000)
        with pytest.raises(OSError, match="changed while it was being read"):
            file.read(1)


@pytest.mark.parametrize("key", ["a.tfrecord", "c.tfrecord"], ids=["replaced", "added"])
def test_an_object_that_changes_mid_run_could_not_run(server, key):
    folder = f"changing-{key[0]}"
    for name in "ab":
        server.put(f"{folder}/{name}.tfrecord", GOOD)

    def hook(request):
        if server.is_download(request) and "b.tfrecord" in request.path:
            server.hook = None
            server.put(f"{folder}/{key}", frames([{"a": 2}] * 3))

    server.hook = hook
    with pytest.raises(recordgate.RecordgateError, match=key):
        recordgate.validate(f"{server.root}/{folder}", jobs=1)


def test_an_object_with_a_content_encoding_is_read_as_stored(server):
    stored = gzip.compress(GOOD)
    server.put("encoded/a.tfrecord.gz", stored, encoding="gzip")
    assert storage.read_bytes(f"{server.root}/encoded/a.tfrecord.gz") == stored
    report = recordgate.validate(f"{server.root}/encoded")
    assert (report.records, report.findings) == (3, [])


@pytest.mark.parametrize("path", ["datasets/run/absent", "no-such-bucket/data"])
def test_what_is_not_there_could_not_run(server, path):
    url = server.root.replace("datasets", path)
    with pytest.raises(recordgate.RecordgateError, match=url):
        recordgate.validate(url)


def in_pages(server, pages):
    """Lists paged/ as these pages: each is the shards' names, or the Response to give."""
    shards = {"a": GOOD, "b": GOOD[:-1]}
    for name, data in shards.items():
        server.put(f"paged/{name}.tfrecord", data)

    def hook(request):
        if not server.is_listing(request) or request.args["prefix"] != "paged/":
            return None
        at = int(request.args.get("continuation-token") or request.args.get("pageToken") or 0)
        if isinstance(pages[at], Response):
            return pages[at]
        token = str(at + 1) if at + 1 < len(pages) else ""
        keys = [f"paged/{name}.tfrecord" for name in pages[at]]
        if isinstance(server, Gcs):
            items = [i for i in server.answer(request).json["items"] if i["name"] in keys]
            page = {"items": items, "nextPageToken": token}
            return Response(json.dumps({name: part for name, part in page.items() if part}))
        heads = {key: server.client.head_object(Bucket="datasets", Key=key) for key in keys}
        return s3_page(heads, token, truncated=bool(token))

    server.hook = hook


def s3_page(heads, token, truncated):
    parts = [
        f"<KeyCount>{len(heads)}</KeyCount><IsTruncated>{str(truncated).lower()}</IsTruncated>",
        f"<NextContinuationToken>{token}</NextContinuationToken>" if token else "",
        *(
            f"<Contents><Key>{key}</Key><Size>{head['ContentLength']}</Size>"
            f"<ETag>{head['ETag']}</ETag></Contents>"
            for key, head in heads.items()
        ),
    ]
    return Response(f"<ListBucketResult>{''.join(parts)}</ListBucketResult>")


@pytest.mark.parametrize("pages", [["a", "", "b"], ["", "", "ab", ""]])
def test_a_listing_goes_on_past_empty_pages(server, pages):
    in_pages(server, pages)
    report = recordgate.validate(f"{server.root}/paged")
    assert [finding.code for finding in report.findings] == ["truncated-file"]


@pytest.mark.parametrize("path", ["paged", "paged/*"])
@pytest.mark.parametrize("fault", ["403", "404", "web page", "cut"])
def test_a_listing_that_fails_midway_could_not_run(server, path, fault):
    texts = {"web page": "<html>Sign in</html>", "cut": "<ListBucketResult><Conte"}
    in_pages(server, ["a", Response(texts[fault]) if fault in texts else Response(status=fault)])
    with pytest.raises(recordgate.RecordgateError, match=f"cannot list {server.root}/paged:"):
        recordgate.validate(f"{server.root}/{path}")


@pytest.mark.parametrize("started", [S3], ids=["s3"], indirect=True)
@pytest.mark.parametrize("token", ["", "1"], ids=["no token", "the same token"])
def test_a_listing_that_cannot_go_on_could_not_run(server, token):
    in_pages(server, ["a", s3_page({}, token, truncated=True)])
    with pytest.raises(recordgate.RecordgateError, match="broke off the listing"):
        recordgate.validate(f"{server.root}/paged")


def test_threads_and_calls_share_one_client(server, monkeypatch):
    for n in range(20):
        server.put(f"many/{n}.tfrecord", frames([{"a": n}] * n))
    kind = s3.S3 if isinstance(server, S3) else gcs.Gcs
    made, make = [], kind.__init__
    monkeypatch.setattr(kind, "__init__", lambda *args: made.append(make(*args)))
    monkeypatch.setitem(os.environ, "AWS_SDK_UA_APP_ID", "new settings, so a new client")
    for _ in range(2):
        report = recordgate.validate(f"{server.root}/many", jobs=8)
        assert (report.records, report.passed) == (190, True)
    assert len(made) == 1
