import struct
from dataclasses import replace

import pytest

from recordgate import load_contract
from recordgate.arguments.builders import diff_job, validation_job
from recordgate.arguments.inputs import Inputs
from recordgate.jobs.local import run_local
from tests.support.faulty import CHECKS
from tests.support.records import field, flip, save


def job_for(check, folder):
    contract = load_contract(folder / "control/contract.pbtxt")
    datasets = Inputs().dataset(folder / "control"), Inputs().dataset(folder / "candidate")
    return (
        validation_job(datasets[1], contract)
        if check == "validate"
        else diff_job(datasets, contract, pair=check)
    )


@pytest.mark.parametrize("range_bytes", [700, 4099, 50_000])
@pytest.mark.parametrize("check", CHECKS)
def test_a_shard_split_by_byte_range_gives_the_report_of_a_single_pass(faulty, check, range_bytes):
    job = job_for(check, faulty)
    whole = run_local(job)
    assert len(whole.findings) >= 5
    assert run_local(replace(job, range_bytes=range_bytes)).to_json() == whole.to_json()


def test_large_shards_really_are_split(faulty):
    job = replace(job_for("validate", faulty), range_bytes=20_000)
    scanned = []

    class Watched(type(job)):
        def scan(self, key, shards):
            shards = list(shards)
            scanned.extend(numbered.shard for numbered in shards)
            return super().scan(key, shards)

    run_local(Watched(dataset=job.dataset, contract=job.contract, range_bytes=job.range_bytes))
    spans = [shard.span for shard in scanned if shard.name == "train/a.tfrecord"]
    assert len(spans) >= (faulty / "candidate/train/a.tfrecord").stat().st_size // 20_000 > 5
    assert sum(shard.name == "train/b.tfrecord.gz" for shard in scanned) == 1


@pytest.mark.parametrize("range_bytes", [13, 64, 301])
def test_recordio_splits_too_with_its_magic_in_payloads_and_records_in_parts(tmp_path, range_bytes):
    magic = struct.pack("<I", 0xCED7230A)

    def part(payload, flag):
        return (
            magic
            + struct.pack("<I", flag << 29 | len(payload))
            + payload
            + bytes(-len(payload) % 4)
        )

    def row(values):
        return field(1, field(1, b"values") + field(2, field(2, field(1, values))))

    good, narrow = row(magic + bytes(12)), row(bytes(4))
    parts = part(good[:5], 1) + part(good[5:9], 2) + part(good[9:], 3)
    data = (part(good, 0) + parts + part(narrow, 0) + flip(part(narrow, 0), 0)) * 8
    job = validation_job(Inputs().dataset(save(tmp_path / "a.pbr", data[:-2])), None)
    assert run_local(replace(job, range_bytes=range_bytes)).to_json() == run_local(job).to_json()
