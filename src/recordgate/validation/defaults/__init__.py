"""The rules that apply when there is no contract, and the survey that they come from."""
