"""Counts the records that pass each check with `if_usual`, which applies only if most do."""

from collections import Counter
from dataclasses import dataclass, field

from recordgate.report.parts import Part


@dataclass
class Votes(Part):
    lead: Counter[str] = field(default_factory=Counter)  # Records that pass, less those that fail.

    def waived(self) -> tuple[str, ...]:
        return tuple(sorted(name for name, lead in self.lead.items() if lead <= 0))
