"""Turns arguments into datasets and jobs, in the same way for Python, commands, Beam and TFX."""
