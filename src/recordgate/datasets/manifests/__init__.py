"""Files that describe a dataset's shards, such as a Hugging Face card. Each kind has a module."""
