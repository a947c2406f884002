"""`validate`: holds every record of a dataset to a contract."""
