"""Applies the rules that are written in Python to a batch's columns."""

from itertools import product

from recordgate import _native
from recordgate.columns import take_columns
from recordgate.contract.model import Contract
from recordgate.contract.value_rules import module_for


class ValueRules:
    def __init__(self, scan: _native.Scan, contract: Contract) -> None:
        listed = (False, contract.features), (True, contract.feature_lists)
        chosen = [(r, is_list) for is_list, some in listed for r in some.values() if r.value_rules]
        self._rules = [rule for rule, _ in chosen]
        self.visitor = _native.ColumnGatherer(scan, [(r.name, is_list) for r, is_list in chosen])

    def breaches(self) -> dict[tuple[int, str, str], str]:
        """Details by record index, code and feature, for what was gathered since the last call."""
        found: dict[tuple[int, str, str], str] = {}
        indexes, features = take_columns(self.visitor)
        for rule, columns in zip(self._rules, features, strict=True):
            for (field, setting), column in product(rule.value_rules, columns):
                module = module_for(field)
                if rule.is_unsigned and column.type == "int64":
                    column = column._replace(values=column.values.view("uint64"))
                for record, detail in module.breaches(setting, column):
                    found.setdefault((int(indexes[record]), module.CODE, rule.name), detail)
        return found
