import random

import google_crc32c
import pytest

from recordgate import _native


@pytest.mark.parametrize("portable", [False, True])
def test_checksum_agrees_with_googles_at_every_lane_boundary(portable):
    data = random.Random(0).randbytes(20_000)
    for size in [*range(1800), *range(3060, 3090), 3455, 3456, 6143, 6144, 6145, 19_999]:
        assert _native.crc32c(data[1 : 1 + size], portable) == google_crc32c.value(
            data[1 : 1 + size]
        )
