"""Finds a dataset's shards, their splits, and the contract that applies to them."""
