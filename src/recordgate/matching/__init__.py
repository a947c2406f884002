"""Finds the records that match by a contract's `distinct`, and judges its `label`.

A scan reduces each record to a few rows with a key (`scanning.py`). Rows with one key meet in a
bucket of the join, which pairs each with a few others, and never all with all (`pairing.py`).
"""

AGAINST_SPLIT = (1 << 32) - 1  # The split's number for the records of `--against`.


def rule_of(piece: bytes) -> int:
    """The number of the `distinct` that a piece of `rows.py` is about."""
    return int.from_bytes(piece[:2], "little")


def is_match_piece(piece: bytes) -> bool:
    """Tells a piece of `rows.py` from the scanner's key rows, by its header of four bytes."""
    return len(piece) % 8 == 4
