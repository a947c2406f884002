"""Evaluates the expressions of checks over many records at once, with numpy and Arrow."""
