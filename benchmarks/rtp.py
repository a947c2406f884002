"""Times `recordgate validate` on generated RTP rows, and measures its peak memory."""

import json
import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.timing import recordgate, run, table

ROWS = 200_000
# Each field's type, and how many values it takes.
FIELDS = {
    **{f"id_{n}": ("id_feature", 100_000) for n in range(8)},
    **{f"category_{n}": ("id_feature", 20) for n in range(7)},
    **{f"price_{n}": ("raw_feature", 10_000) for n in range(3)},
}


def write(folder: Path) -> None:
    features = [
        {"feature_name": name, "feature_type": kind, "hash_bucket_size": 1000}
        for name, (kind, _) in FIELDS.items()
    ]
    (folder / "fg.json").write_text(json.dumps({"features": features, "label_fields": ["clk"]}))
    draw = random.Random(0).randrange
    rows = [{name: str(draw(count)) for name, (_, count) in FIELDS.items()} for _ in range(ROWS)]
    positional = ["\2".join(row.values()) for row in rows]
    keyed = ["\2".join(map("\3".join, row.items())) for row in rows]
    (folder / "positional").write_text("".join(f"1;{row}\n" for row in positional))
    (folder / "keyed").write_text("".join(f"clk\x031\2{row}\n" for row in keyed))
    pq.write_table(pa.table({"clk": [1] * ROWS, "features": positional}), folder / "table")


def main() -> None:
    rows = [["Input", "Rows a second", "Peak memory"]]
    with tempfile.TemporaryDirectory() as scratch:
        write(folder := Path(scratch))
        for title, name, layout in (
            ("Positional text", "positional", "positional"),
            ("Keyed text", "keyed", "keyed-line"),
            ("Positional Parquet", "table", "positional"),
        ):
            flags = "--fg-config", folder / "fg.json", "--rtp-layout", layout, "--jobs", 1
            runs = sorted(run(recordgate("validate", folder / name, *flags)) for _ in range(3))
            seconds, megabytes = runs[1]
            rows.append([title, f"{round(ROWS / seconds, -3):,.0f}", f"{megabytes:.0f} MB"])
    table(f"{ROWS:,} RTP rows", rows)


if __name__ == "__main__":
    main()
