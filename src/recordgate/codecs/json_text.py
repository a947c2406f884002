"""JSON, as Python's own reader takes it, which includes NaN and Infinity."""

import json
import re
from collections import Counter
from typing import Any

from recordgate.codecs.refusal import Undecodable
from recordgate.report.words import quote

_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")


def _once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise Undecodable(f"it has the key {quote(key)} twice")
    return found


_DECODERS = json.JSONDecoder(), json.JSONDecoder(object_pairs_hook=_once_each)


def load_json(value: bytes, *, unique_keys: bool = False) -> Any:
    try:
        loaded = _DECODERS[unique_keys].decode(value.decode("utf-8").removeprefix("\ufeff"))
        if _SURROGATE.search(value):
            json.dumps(loaded, ensure_ascii=False).encode()
    except UnicodeDecodeError as error:
        raise Undecodable(f"it is not UTF-8, at byte {error.start:,}") from None
    except UnicodeEncodeError:
        raise Undecodable("a string holds half of a surrogate pair") from None
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise Undecodable(f"it is not JSON: {cause}, at character {error.pos + 1:,}") from None
    except (RecursionError, ValueError):
        raise Undecodable("it is nested too deep, or has a number that is too long") from None
    return loaded
