"""A cached run gives the report of a full one, and reads only what it must."""

import json
import os
import pickle
import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import recordgate
from recordgate.arguments import builders
from recordgate.caching import binding, entries
from recordgate.formats import stream
from recordgate.report.json_format import to_json
from recordgate.validation.shard_check import ShardCheck
from tests.support import buckets, cli
from tests.support.places import DATA, real
from tests.support.records import counts, dataset, flip, frames, save, write

RULES = 'id: "k" group: "g" feature { name: "x" max: 8 }'
EDITS = [
    RULES,
    RULES.replace("8", "7"),
    RULES + " unique_records: true",
    RULES + ' check { name: "c" expr: "x != 3" }',
    RULES + ' budget { codes: "out-of-range" max_count: 3 }',
    'allow_unexpected: true feature { name: "y" optional: true min_records: 1 }',
]


def records(*keys, x=1):
    return [{"k": key, "g": key, "x": x} for key in keys]


@pytest.fixture
def data(tmp_path):
    shards = {"train/a.tfrecord": records(1, 2), "val/a.tfrecord.gz": records(3, 4)}
    return dataset(tmp_path / "data", shards, RULES)


@pytest.fixture
def cached(tmp_path, capsys):
    """Runs with the cache, holds the result against a full run's, and counts what was reused."""

    def run(data, command=recordgate.validate, cache=tmp_path / "cache", runner=None, **options):
        own = {name: options.pop(name) for name in ["max_cache_bytes"] if name in options}
        run.result = command(data, cache=cache, runner=runner, **own, **options)
        run.line = capsys.readouterr().err
        text = (lambda s: s.to_json()) if command is recordgate.statistics else whole
        assert text(run.result) == text(command(data, **options))
        return int(count[1]) if (count := re.search(r"Reused (\d+) of", run.line)) else None

    return run


def whole(report):
    return to_json(report, previews=True)


def stored(folder):
    return sorted(folder.rglob("*.entry"))


@pytest.mark.parametrize("seed", range(12))
def test_after_any_change_the_report_is_a_full_runs(seed, tmp_path, cached):
    rng, data, known = random.Random(seed), tmp_path / "data", set()

    def content():  # Always of one size.
        keys = [rng.randrange(60) for _ in range(6)]
        made = frames({"k": k, "g": k // 2, "x": rng.randrange(10)} for k in keys)
        return flip(made, rng.randrange(len(made))) if rng.random() < 0.2 else made

    def new_name():
        return data / rng.choice(["train", "val"]) / f"{rng.randrange(10**6)}.tfrecord"

    save(new_name(), content())
    save(data / "contract.pbtxt", contract := RULES)
    for step in range(25):
        shards = sorted(data.rglob("*.tfrecord"))
        shard, what = rng.choice(shards), rng.randrange(8)
        before, touched = shard.stat(), shard
        if what < 2:
            touched = save(new_name(), content())
        elif what == 2 and len(shards) > 1:
            shard.unlink()
        elif what == 3:
            os.renames(shard, touched := new_name())
        elif what == 4:
            save(shard, content() + content())
        elif what in (5, 6):  # In place, or as another file; with the old time.
            save(shard if what == 5 else tmp_path / "new", content()).replace(shard)
            os.utime(shard, ns=(before.st_atime_ns, before.st_mtime_ns))
        else:
            save(data / "contract.pbtxt", contract := rng.choice(EDITS))
            touched = None
        known = {entry for entry in known if entry[0] != touched}
        now = {(path, contract) for path in data.rglob("*.tfrecord")}
        assert cached(data) == len(now & known), step
        known |= now
        if step % 5 == 0:
            cached(data, recordgate.statistics)


def test_a_reused_shard_is_not_opened(data, cached, tmp_path, monkeypatch):
    assert cached(data) == 0
    opened, original = [], stream.OpenFile.__init__
    monkeypatch.setattr(stream.OpenFile, "__init__", lambda *a: opened.append(a[1]) or original(*a))
    assert recordgate.validate(data, cache=tmp_path / "cache").records == 4
    assert opened == [str(data / "train/a.tfrecord")]  # For the format.


def test_duplicates_and_leaks_reach_into_reused_shards(data, cached):
    cached(data)
    write(data / "train/b.tfrecord", records(1, 4))
    assert cached(data) == 2
    expected = {("duplicate-id", "k"): 1, ("split-leak", "k"): 1, ("split-leak", "g"): 1}
    assert counts(cached.result) == expected


def test_pictures_and_damage_are_kept(faulty, demo, cached):
    for data in faulty / "candidate", demo / "candidate":
        for command in recordgate.validate, recordgate.statistics:
            assert cached(data, command) == 0
            assert cached(data, command) == len([*data.glob("*/*")])


@pytest.mark.parametrize("ending", ["parquet", "tar", "array_record*", "pbr", "tfrecord*"])
def test_every_container_is_reused(ending, cached):
    real("")
    for path in sorted(DATA.rglob(f"*.{ending}"))[:4] or pytest.skip("no such file"):
        assert [cached(path), cached(path)] == [0, 1], path


@pytest.mark.parametrize(
    "options",
    [
        {"keys_only": True},
        {"max_pixels": 5},
        {"max_record_bytes": 5},
        {"opaque": True},
        {"split": ["all=*"]},
        {"command": recordgate.statistics},
    ],
    ids=lambda options: next(iter(options)),
)
def test_an_option_has_entries_of_its_own(options, data, cached):
    runs = [cached(data), cached(data, **options), cached(data, **options), cached(data)]
    assert runs == [0, 0, 2, 2]


def test_rows_are_bound_to_their_configuration(tmp_path, cached):
    rows = save(tmp_path / "rows.txt", "1;x\n0;y\n")
    for kind, reused in ("id", 0), ("id", 1), ("raw", 0):
        text = f'{{"features": [{{"feature_name": "a", "feature_type": "{kind}_feature"}}]}}'
        options = {"fg_config": save(tmp_path / "fg.json", text), "selected_cols": "0,1"}
        assert cached(rows, label_fields="clk", **options) == reused
        assert cached.result.passed == (kind == "id")


def test_the_contracts_name_and_sizes_are_applied_to_reused_shards(data, cached, tmp_path):
    cached(data)
    renamed = save(tmp_path / "other.pbtxt", RULES + " size { min_records: 9 }")
    assert cached(data, contract=renamed) == 2
    assert (cached.result.contract, cached.result.passed) == ("other.pbtxt", False)


def test_another_program_reuses_nothing(data, cached, monkeypatch):
    cached(data)
    monkeypatch.setattr(binding, "program", lambda: "another")
    assert cached(data) == 0


def test_python_checks_bypass_the_cache(data, cached, tmp_path, monkeypatch):
    check = "import os\ndef check_x(record): return record['x'] < int(os.environ['MOST'])"
    path = save(tmp_path / "c.py", check)
    for most, passes in ("5", True), ("0", False):
        monkeypatch.setenv("MOST", most)
        assert (cached(data, checks=path), cached.result.passed) == (None, passes)
    assert cached(data, checks=lambda record: True) is None
    assert "not used with Python checks" in cached.line


def test_a_cache_is_closed_to_other_users(data, cached, tmp_path, monkeypatch):
    (folder := tmp_path / "cache/recordgate-cache").mkdir(parents=True)
    folder.chmod(0o777)
    cached(data)
    assert [path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())] == [0, 0, 0]
    monkeypatch.setattr(os, "geteuid", lambda: folder.stat().st_uid + 1)
    assert cached(data) is None and "belongs to another user" in cached.line


def test_failures_bypass_the_cache(data, cached, tmp_path):
    write(data / "train/a.tfrecord", records(1, 2, x=9))
    cached(data)
    assert cached(data, failures=tmp_path / "lines") is None
    assert len((tmp_path / "lines").read_text().splitlines()) == 2


def test_a_damaged_entry_is_a_miss(data, cached, tmp_path):
    cached(data)
    entry, other = stored(tmp_path / "cache")
    good = entry.read_bytes()
    cuts = (good[:size] for size in (0, 3, 64, 66, len(good) - 1))
    flips = (flip(good, at) for at in range(0, len(good), 37))
    for bad in *cuts, *flips, good + b"\0", other.read_bytes():
        entry.write_bytes(bad)
        assert cached(data) == 1
    assert cached(data) == 2


def test_an_entry_cannot_call_anything(data, cached, tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    cached(data)
    entry = stored(tmp_path / "cache")[0]
    bound = entry.read_bytes()[:64].decode()
    with entry.open("wb") as file:
        writer = entries.Writer(file, bound)
        writer.add(Call())
        writer.finish()
    assert pickle.dumps(Call(), protocol=5) in entry.read_bytes()
    assert cached(data) == 1
    assert not (tmp_path / "made").exists()


def test_a_shard_that_changes_as_it_is_read_is_not_kept(data, tmp_path, monkeypatch):
    finish = ShardCheck.finish

    def rewriting(self):
        write(data / "train/a.tfrecord", records(1, 2, x=9))
        return finish(self)

    monkeypatch.setattr(ShardCheck, "finish", rewriting)
    with pytest.raises(recordgate.RecordgateError, match="changed while"):
        recordgate.validate(data / "train", data / "contract.pbtxt", cache=tmp_path / "cache")
    assert stored(tmp_path / "cache") == []


def test_the_size_is_bounded_and_only_entries_are_deleted(tmp_path, cached):
    days = [
        dataset(tmp_path / day, {"a.tfrecord": records(1), "b.tfrecord": records(2)})
        for day in "xyz"
    ]
    own = [save(tmp_path / "cache" / name, "") for name in ("mine", "recordgate-cache/mine")]
    left = save(tmp_path / "cache/recordgate-cache/.recordgate-0.partial", "")
    os.utime(left, (0, 0))
    order = [days[n] for n in (0, 1, 0, 2, 0, 1)]
    assert [cached(day, max_cache_bytes=4 * 4096) for day in order] == [0, 0, 2, 0, 2, 0]
    assert len(stored(tmp_path / "cache")) == 4
    assert [path.exists() for path in (*own, left)] == [True, True, False]
    cached(days[0], max_cache_bytes=4096)
    assert "too small" in cached.line
    assert len(stored(tmp_path / "cache")) == 1


def test_runs_share_a_cache_at_once(faulty, tmp_path):
    def run(limit):
        flags = "--cache", tmp_path, "--max-cache-bytes", limit, "--json", "-"
        return json.loads(cli.spawn("validate", faulty / "candidate", *flags).stdout)

    with ThreadPoolExecutor(4) as pool:
        reports = list(pool.map(run, [10**9, 20_000] * 3))
    assert reports == [cli.report("validate", faulty / "candidate")] * 6


def test_a_cache_that_cannot_be_written_is_told_of(data, cached, tmp_path):
    assert cached(data, cache=save(tmp_path / "file", "") / "cache") == 0
    assert "Not all was kept for the next run: cannot write" in cached.line


def test_misplaced_caches(data):
    for location in data, data / "*", data / "**":
        assert "inside the dataset" in cli.refusal("validate", location, "--cache", data / "c")
    assert "takes a folder" in cli.refusal("stats", data, "--cache", data / "contract.pbtxt")
    result = cli.run("validate", data / "*/*.tfrecord", "--cache", data / "c")
    assert result.stderr.startswith("Reused 0 of 1 shard from the cache.\n")


def test_another_process_reuses_them(data, tmp_path):
    save(data / "contract.pbtxt", RULES + ' feature { name: "s" allowed: ["a", "b", "c", "d"] }')
    for seed, reused in ("1", 0), ("2", 2):
        flags = "--cache", tmp_path / "cache", "--stats", tmp_path / f"{seed}.json"
        result = cli.run("validate", data, *flags, env=os.environ | {"PYTHONHASHSEED": seed})
        assert f"Reused {reused} of 2 shards" in result.stderr
    assert (tmp_path / "1.json").read_text() == (tmp_path / "2.json").read_text()


def test_beam_shares_entries_with_threads(faulty, cached):
    data = faulty / "candidate"
    assert [cached(data, runner="DirectRunner"), cached(data)] == [0, 3]
    assert [cached(data, recordgate.statistics, runner="DirectRunner") for _ in "ab"] == [0, 3]


def test_the_parts_of_a_split_shard_are_reused(faulty, cached, monkeypatch):
    monkeypatch.setattr(builders, "RANGE_BYTES", 20_000)
    assert [cached(faulty / "candidate", runner="DirectRunner") for _ in "ab"] == [0, 3]


@pytest.mark.parametrize("kind", [buckets.S3, buckets.Gcs])
def test_in_a_bucket(kind, cached):
    with buckets.serving(kind) as bucket:
        data, cache = f"{bucket.root}/data", f"{bucket.root}/cache"
        bucket.put("data/contract.pbtxt", RULES.encode())
        for name, key in ("a", 1), ("b", 2):
            bucket.put(f"data/{name}.tfrecord", frames(records(key)))
        assert [cached(data, cache=cache) for _ in "ab"] == [0, 2]
        bucket.put("data/b.tfrecord", frames(records(1)))
        assert cached(data, cache=cache, runner="DirectRunner") == 1
        assert counts(cached.result)["duplicate-id", "k"] == 1
        assert [cached(data, cache=cache, max_cache_bytes=4096) for _ in "ab"] == [2, 1]


def test_json_lines_are_reused_with_their_presets_votes(tmp_path, cached):
    for name in "ab":
        save(tmp_path / f"data/{name}.jsonl", '{"input_ids": [1, 2], "labels": [3]}\n')
    assert [cached(tmp_path / "data") for _ in "ab"] == [0, 2] and cached.result.passed


def test_every_setting_changes_the_digest():
    rule = recordgate.contract.model.Rule("x", max=1)
    others = [replace(rule, max=1.0), replace(rule, min=1, max=None), replace(rule, name="y")]
    assert len({binding.digest(each) for each in (rule, *others)}) == 4
    with pytest.raises(TypeError):
        binding.digest(object())
