"""Holds a dataset against a contract, and repairs datasets."""
