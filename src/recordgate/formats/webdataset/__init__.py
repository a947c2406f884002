"""WebDataset: tars in which the files with one key are a record."""
