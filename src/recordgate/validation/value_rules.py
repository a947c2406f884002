"""Applies the rules that are written in Python to a run's columns."""

from itertools import product

from recordgate.columns import Run
from recordgate.contract.model import Contract
from recordgate.contract.value_rules import module_for


def breaches(run: Run, contract: Contract) -> dict[tuple[int, str, str], str]:
    """Details, by the record's row in the run, the code and the feature."""
    found: dict[tuple[int, str, str], str] = {}
    for (name, is_list), (columns, _) in run.features.items():
        if not (rule := (contract.feature_lists if is_list else contract.features).get(name)):
            continue
        for (field, setting), column in product(rule.value_rules, columns):
            module = module_for(field)
            if rule.is_unsigned and column.type == "int64":
                column = column._replace(values=column.values.view("uint64"))
            for row, detail in module.breaches(setting, column):
                found.setdefault((int(row), module.CODE, name), detail)
    return found
