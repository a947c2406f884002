"""The kinds of values, spelled as in a contract."""

# In the order of the scanner's counts and bit masks. None is a feature with no kind set.
KINDS = (None, "BYTES", "FLOAT", "INT64")
# By the type in which the values are stored.
KIND_OF = {
    "bytes": "BYTES",
    "float32": "FLOAT",
    "float64": "FLOAT",
    "int32": "INT64",
    "int64": "INT64",
    "uint64": "INT64",
}
