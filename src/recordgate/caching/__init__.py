"""`--cache`: what was found in a shard is kept, and used again while nothing has changed."""
