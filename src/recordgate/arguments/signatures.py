"""Lets a function take a group of options as `**keywords` and still behave as if it listed them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast, get_args

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Group = TypeVar("_Group")

if TYPE_CHECKING:
    from typing_extensions import Unpack as Unpack
else:

    class Unpack(Generic[_Group]):
        """Stands in for `typing.Unpack`, which Python 3.10 lacks. Its backport is slow to load."""


class Flag(NamedTuple):
    """An option's default, and how `--help` shows it. A switch has an empty `metavar`."""

    metavar: str
    help: str
    default: Any = None
    heading: str | None = None


def options_in(group: type) -> dict[str, tuple[Any, Flag]]:
    """The type and the Flag of each option of a group, by name."""
    return {name: get_args(hint) for name, hint in group.__annotations__.items()}


def takes_options(function: _Function) -> _Function:
    """Decorates a function whose last parameter is `**keywords: Unpack[Group]`.

    `help()` then lists each option of the group, and any other keyword raises TypeError.
    """
    signature = inspect.signature(function)
    *parameters, rest = signature.parameters.values()
    for name, (kind, flag) in options_in(*get_args(rest.annotation)).items():
        only = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, only, default=flag.default, annotation=kind))
    signature, title = signature.replace(parameters=parameters), function.__qualname__

    @wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        for name in keywords:
            if name not in signature.parameters:
                raise TypeError(f"{title}() got an unexpected keyword argument {name!r}")
        return function(*args, **keywords)

    vars(call)["__signature__"] = signature
    return cast(_Function, call)
