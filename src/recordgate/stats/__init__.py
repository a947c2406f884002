"""`stats`: describes every feature of a dataset. docs/statistics.md is the manual."""
