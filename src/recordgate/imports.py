"""Makes it safe for recordgate's threads to import a package at the same time.

Python locks each module by itself. So while one thread imports `numpy`, another may start on
`numpy.typing`, and one of them then gets a module that is half made. Here, a thread first takes
the lock of the whole package. That covers what libraries import lazily for us too.

Python has no public hook that runs before a module's lock is taken, so this wraps the one function
through which every import goes. Imports that recordgate did not cause are left as they are.
"""

import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from types import FrameType
from typing import Any

_machinery: Any = import_module("importlib._bootstrap")
_find_and_load = _machinery._find_and_load


def lock_packages_on_import() -> None:
    _machinery._find_and_load = _with_package_locked


def _with_package_locked(name: str, *args: Any, **keywords: Any) -> Any:
    package = name.partition(".")[0]
    with ExitStack() as stack:
        if package != name and (package == "recordgate" or _is_under_us(sys._getframe().f_back)):
            with suppress(_machinery._DeadlockError):  # Two packages import each other.
                stack.enter_context(_machinery._ModuleLockManager(package))
        return _find_and_load(name, *args, **keywords)


def _is_under_us(frame: FrameType | None) -> bool:
    while frame:
        module = frame.f_globals.get("__name__")
        if module != __name__ and str(module).startswith("recordgate."):
            return True
        frame = frame.f_back
    return False
