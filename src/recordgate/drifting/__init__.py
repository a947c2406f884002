"""`drift`: compares a dataset's statistics with those of its baselines."""
