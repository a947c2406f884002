"""The Beam transforms, one in each module. They run the same functions as a local run does."""

from recordgate.beam.check_records import CheckRecords, Rejected
from recordgate.beam.diff import DiffRecords
from recordgate.beam.drift import DetectDrift
from recordgate.beam.gate import GateRecords
from recordgate.beam.keys import DeriveExpectedKeys
from recordgate.beam.read import ReadRecords
from recordgate.beam.stats import ComputeStatistics
from recordgate.beam.validate import ValidateRecords

__all__ = [
    "CheckRecords",
    "ComputeStatistics",
    "DeriveExpectedKeys",
    "DetectDrift",
    "DiffRecords",
    "GateRecords",
    "ReadRecords",
    "Rejected",
    "ValidateRecords",
]
