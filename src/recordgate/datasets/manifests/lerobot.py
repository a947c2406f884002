"""LeRobot's meta/info.json, which gives the number of frames."""

import json
from collections.abc import Collection

from recordgate.datasets.manifests.statement import Statement, Total


def lerobot_info(text: str, names: Collection[str]) -> Statement | None:
    """Its splits are ranges of episodes, and not files."""
    if '"codebase_version"' not in text:
        return None
    frames = frozenset(name for name in names if name.startswith("data/"))
    total = Total("the dataset", frames, None, int(json.loads(text)["total_frames"]))
    return Statement(totals=(total,), has_splits=True)
