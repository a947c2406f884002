"""The flags that say how to reach remote storage, and which of them are in force."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from recordgate.errors import RecordgateError

_SECRET_NAME = re.compile("secret|token$|password|connection_string", re.IGNORECASE)
_SHORTEST_SECRET = 6  # To hide a shorter value would blot out ordinary words.


class Flags(dict[str, Any]):
    """Beam's options that were given, by name, such as `s3_endpoint_url`."""

    def __repr__(self) -> str:
        return f"Flags({', '.join(self)})"  # Runners log the arguments of a step that fails.

    def without_secrets(self, text: str) -> str:
        variables = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
        for name, value in (variables | self).items():
            if _SECRET_NAME.search(name) and len(secret := str(value).strip()) >= _SHORTEST_SECRET:
                text = text.replace(secret, "***")
        return re.sub(r"://[^/\s:]*:[^/\s]*@", "://***@", text)

    @contextmanager
    def hiding_secrets(self) -> Iterator[None]:
        """A client's error can quote a URL with its password, or a header with its token."""
        try:
            yield
        except RecordgateError:
            raise
        except Exception as error:
            if (text := self.without_secrets(str(error))) == str(error):
                raise
            kind = PermissionError if isinstance(error, PermissionError) else OSError
            raise kind(text) from None


_in_context: ContextVar[Flags | None] = ContextVar("storage_flags", default=None)


def in_force() -> Flags | None:
    return _in_context.get()


@contextmanager
def using(flags: Flags | None) -> Iterator[None]:
    """Puts flags in force for this thread alone, since a worker may serve several jobs."""
    token = _in_context.set(flags)
    try:
        yield
    finally:
        _in_context.reset(token)
