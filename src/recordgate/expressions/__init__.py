"""The language of checks: it is parsed, typed, and evaluated over many records with numpy."""
