"""Beam transforms. Each arranges the same plain functions that a local run calls."""

from recordgate.beam.describing import ComputeStatistics, DetectDrift
from recordgate.beam.transforms import DeriveExpectedKeys, DiffRecords, ReadRecords, ValidateRecords

__all__ = [
    "ComputeStatistics",
    "DeriveExpectedKeys",
    "DetectDrift",
    "DiffRecords",
    "ReadRecords",
    "ValidateRecords",
]
