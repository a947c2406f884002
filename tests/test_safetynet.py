import itertools
import shutil

import pytest

import recordgate
from recordgate.contract.load import SAFETYNET
from recordgate.protos.example_pb2 import Example
from recordgate.safetynet import (
    DatasetGeneratorOptions,
    diff_tfrecords,
    get_expected_keys,
    validate_dataset,
)
from tests.support.records import dataset, payloads, write

ALWAYS = {"key", "run_id", "po2_ts", "hero_velocity", "hero_yaw_rate", "baselink_t0_from_smooth"}


def image(*stems):
    return {f"{stem}/{part}" for stem in stems for part in ("encoded", "format", "shape")}


def inputs(*names):
    return {f"frame_{n}/{name}" for n in range(2) for name in names}


BROUGHT = {
    "use_camera_views": image(*inputs("left", "right")),
    "use_lidar_features": inputs("lidar_intensity", "lidar_min_z", "lidar_max_z", "lidar_density"),
    "use_radar": inputs("radar_rcs", "radar_doppler"),
    "use_motion_correction": inputs("translation_offset", "rotation_offset"),
    "use_zrn": image("frame_0/zrn"),
    "use_lidar_point_features": {f"lidar_points/{part}" for part in ("x", "y", "z", "intensity")},
}


def test_each_option_brings_its_keys():
    frames = {"input_spec": {"num_frames": 2}, "output_spec": {"num_frames": 1}}
    base = ALWAYS | image(*inputs("past_po2"), "frame_0/po2") | {"frame_0/vx_po2", "frame_0/vy_po2"}
    for chosen in itertools.chain(*(itertools.combinations(BROUGHT, n) for n in (0, 1, 6))):
        options = DatasetGeneratorOptions(
            safetynet_pipeline_options={**frames, "camera_name": ["left", "right"]},
            **dict.fromkeys(chosen, True),
        )
        assert get_expected_keys(options) == base.union(*(BROUGHT[name] for name in chosen))
    assert get_expected_keys(DatasetGeneratorOptions()) == ALWAYS


def test_validate_dataset_prints_its_findings(demo, capsys):
    assert validate_dataset(demo / "control") is True
    assert validate_dataset(demo / "candidate") is False
    assert "missing-feature hero_yaw_rate" in capsys.readouterr().out
    with pytest.raises(recordgate.RecordgateError, match=r"dataset_generator\.pbtxt"):
        validate_dataset(demo / "control/train")


@pytest.mark.parametrize(("changed", "passes"), [(40, True), (41, False)])
def test_one_percent_of_intensities_may_differ(demo, tmp_path, capsys, changed, passes):
    shard = shutil.copytree(demo / "control", tmp_path / "copy") / "val/records.00000.gz"
    records = payloads(shard)
    record = Example.FromString(records[3])
    record.features.feature["frame_1/lidar_intensity"].float_list.value[:changed] = [9.0] * changed
    write(shard, [*records[:3], record.SerializeToString(), *records[4:]], "gzip")
    assert diff_tfrecords(demo / "control", tmp_path / "copy") is passes
    assert ("record 3" in capsys.readouterr().out) is not passes


def test_a_diff_without_lidar_does_not_warn_of_the_idle_tolerance(tmp_path):
    options = DatasetGeneratorOptions()
    sides = [dataset(tmp_path / side, {"records.0": [{"key": b"a"}]}) for side in ("old", "new")]
    assert not recordgate.diff(*sides, SAFETYNET, options=options).findings
