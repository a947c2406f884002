"""Beam transforms. Each arranges the same plain functions that a local run calls."""

from recordgate.beam.describing import ComputeStatistics, DetectDrift
from recordgate.beam.streaming import CheckRecords, Rejected
from recordgate.beam.transforms import DeriveExpectedKeys, DiffRecords, ReadRecords, ValidateRecords

__all__ = [
    "CheckRecords",
    "ComputeStatistics",
    "DeriveExpectedKeys",
    "DetectDrift",
    "DiffRecords",
    "ReadRecords",
    "Rejected",
    "ValidateRecords",
]
