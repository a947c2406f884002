"""Parquet: reading it as records, finding its damage, and copying chosen rows."""
