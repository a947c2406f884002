"""Opens Parquet files to be read a few pages at a time.

Read each column by itself: pyarrow 10 crashes if damage leaves two of unequal length.
"""

import inspect
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

# Older versions of pyarrow cannot verify the checksums that a writer may have added.
_VERIFY = dict.fromkeys(
    {"page_checksum_verification"} & inspect.signature(pq.ParquetFile).parameters.keys(), True
)


def open_parquet(file: Any, buffer_size: int) -> Any:
    # Without a buffer size, pyarrow reads a row group's whole column at once.
    return pq.ParquetFile(file, buffer_size=buffer_size, pre_buffer=False, **_VERIFY)


def is_list(kind: Any) -> bool:
    types = pa.types
    return bool(types.is_list(kind) or types.is_large_list(kind) or types.is_fixed_size_list(kind))


def is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or kind == pa.bool_())
