"""Writes the expect file under which a diff passes, for `diff --write-expect`."""
