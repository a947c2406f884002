"""The Python function behind each command. Each builds a job from its arguments and runs it."""
