"""A value of YAML options, with its spelling in the file."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Respelled:
    """A value that YAML does not take as it is written, such as `010`, `1:30` or `no`."""

    value: Any
    text: str
    is_also_text: bool = False  # As `1e-3` is, to YAML 1.1.

    @property
    def is_in_doubt(self) -> bool:
        """Whether it is a number in base 8 or 60, which YAML 1.2 and people read otherwise."""
        digits = self.text.lstrip("+-").replace("_", "")
        is_number = isinstance(self.value, int | float)
        return is_number and (":" in digits or (digits.isdigit() and int(digits) != self.value))
