"""Fuzzes the parsers of fg.json and of RTP rows.

An input is a byte that picks the flags, an fg.json, a zero byte and a file of rows. If its fg.json
is refused, the rows are read under a good one.
Any exception but RecordgateError is a crash, and so is a row that vanishes without a finding.
"""

import gzip
import json
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import atheris

from fuzz.running import run

with atheris.instrument_imports(include=["recordgate.formats.rtp"]):
    from recordgate.formats.rtp.config import parse_config
    from recordgate.formats.rtp.container import RtpRows
    from recordgate.formats.rtp.settings import settle

from recordgate.errors import RecordgateError
from recordgate.formats.reader import Reader
from recordgate.formats.shard import File, Reading, Shard
from recordgate.validation.rules import Rules
from recordgate.validation.shard_check import ShardCheck

FLAGS: list[dict[str, Any]] = [
    {"selected_cols": "0,2"},
    {"layout": "keyed-line"},
    {"layout": "keyed-column", "selected_cols": "0,2"},
    {"selected_cols": "0", "effective_fields": "p,u"},
    {"layout": "keyed-column", "selected_cols": "0"},
]
STEPS = [
    {"feature_name": "a", "feature_type": "id_feature", "num_buckets": 9},
    {"feature_name": "b", "feature_type": "raw_feature", "value_dimension": 2},
]
FEATURES = [
    {"feature_name": "u", "feature_type": "id_feature", "hash_bucket_size": 9},
    {"feature_name": "p", "feature_type": "raw_feature", "default_value": "1"},
    {"feature_name": "k", "feature_type": "raw_feature", "bucketize_boundaries": "1,2"},
    {"feature_name": "w", "feature_type": "lookup_feature", "needWeighting": True},
    {"sequence_name": "s", "sequence_length": 2, "features": STEPS},
]
CONFIG = json.dumps({"features": FEATURES, "reserves": ["clk"]})
SCRATCH = tempfile.TemporaryDirectory()


def read(rows: RtpRows, data: bytes) -> None:
    path = Path(SCRATCH.name, "rows")
    path.write_bytes(data)
    shard = Shard(File("rows", str(path), len(data)), Reading(1 << 10, rows))
    check, reader = ShardCheck(Rules(rows.contract(), shard.reading), shard, 1), Reader(shard)
    indexes = []
    for batch in reader:
        list(check.add(batch))
        indexes += map(batch.index, range(len(batch)))
    tally = check.finish().merge([reader.tally])
    assert indexes == sorted(set(indexes))
    assert not tally.count("unparsable-record")
    if tally.report().passed:
        assert reader.frames_seen == (indexes[-1] + 1 if indexes else 0)
        if not data.startswith((b"\x1f\x8b", b"PAR1")):
            lines = data.removeprefix(b"\xef\xbb\xbf").split(b"\n")
            assert indexes == [n for n, line in enumerate(lines) if line.strip(b" \t\r")]


def one_input(data: bytes) -> None:
    text, _, rows = data[1:].partition(b"\0")
    try:
        config = parse_config(text.decode("latin-1"), "fg.json")
    except RecordgateError:
        config = parse_config(CONFIG, "fg.json")
    with suppress(RecordgateError):
        read(RtpRows(settle(config, **FLAGS[sum(data[:1]) % len(FLAGS)])), rows)


def seeds() -> list[bytes]:
    controls = str.maketrans("^|~=", "\2\3\4\5")
    files = [
        "1;r;u_1^2.5^1^a=1|b=2^1|2^1|2|3|4\r\n\n0;r;^^^^^\n",
        "clk|1^u|u_1^p|2.5^k|1^w|a=1^w|b=2^s_a|1^s_b|1,2\n",
        "1;r;u|u_1^p|2.5^k|1^w|a=1~b=2^s__a|1^s_b|1~2\n",
        "2.5^u_1\n",
        "u|u_1^p|2.5\n",
    ]
    found = []
    for flags, text in enumerate(files):
        rows = text.translate(controls).encode()
        found += [bytes([flags]) + config + b"\0" + rows for config in (CONFIG.encode(), b"")]
    return [*found, b"\0\0" + gzip.compress(files[0].translate(controls).encode(), mtime=0)]


if __name__ == "__main__":
    run(one_input, seeds)
