"""JSON Lines, and JSON inside a feature: the fields of an object become features."""
