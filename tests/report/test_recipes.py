import pytest

from rnc.report.tables.methods import methods
from tests.report.made_up import results, runs


def tables(**levels):
    found = runs(
        {
            ("methods", method.replace("paper", "rnc(l1)"), "default"): level
            for method, level in levels.items()
        }
    )
    return {table.name: table.trimmed() for table in methods(results(found))}


def test_the_gain_is_split_between_the_recipe_and_the_loss():
    found = tables(l1=6, paper=5, l1_plus=3.5, rnc_plus=3)
    rows = {name.replace("\N{MINUS SIGN}", "-"): cell.mean for name, cell in found["recipes"].rows()}
    differences = {"RnC+ - RnC(L1)": -2, "L1+ - L1": -2.5, "RnC+ - L1+": -0.5}
    assert rows == pytest.approx({"L1": 6, "RnC(L1)": 5, "L1+": 3.5, "RnC+": 3} | differences, abs=0.02)
    # The paper's table compares losses under one recipe.
    assert [(name, cell.best) for name, cell in found["methods"].rows()] == [("L1", False), ("RnC(L1)", True)]


def test_there_is_no_table_without_it():
    assert not tables(l1=6, paper=5)["recipes"].blocks
