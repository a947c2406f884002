"""Statistics of a dataset, and the drift between two. docs/statistics.md is the manual."""
