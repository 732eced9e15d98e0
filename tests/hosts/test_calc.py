"""The functions in a real recalculation engine: headless LibreOffice Calc."""

import math
import runpy
import shutil
import sys
from itertools import pairwise

import openpyxl
import pytest
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.formula import ArrayFormula

from bayesdsl_excel.commands import main
from hosts.calls import CALLS, DRUG_1, DRUG_2, SLEEP_PAIRED, SLEEP_UNPAIRED, as_grid, coin, every_call
from hosts.libreoffice import installed_profile, recalculated
from hosts.programs import CHECKOUT

EXAMPLE = CHECKOUT / "examples/bayesdsl.xlsx"
ODF = "urn:oasis:names:tc:opendocument:xmlns"
FIRST_DATA_ROW = 200  # below any answer


@pytest.fixture(scope="module")
def profile(tmp_path_factory):
    return installed_profile(tmp_path_factory.mktemp("a profile"))


def answer_area(call):
    grid = as_grid(call.expected)
    height, width = (call.at[0] + 1, call.at[1] + 1) if call.at else (len(grid), len(grid[0]))
    return f"A1:{get_column_letter(width)}{height}"


def written_argument(sheet, argument):
    if isinstance(argument, str):
        return '"' + argument.replace('"', '""') + '"'
    if not isinstance(argument, list):
        return "" if argument is None else repr(argument)
    top = max(sheet.max_row + 2, FIRST_DATA_ROW)
    for row, cells in enumerate(argument, start=top):
        for column, cell in enumerate(cells, start=1):
            sheet.cell(row, column, {"#N/A": "=NA()", "#DIV/0!": "=1/0"}.get(cell, cell))
    return f"A{top}:{get_column_letter(len(argument[0]))}{top + len(argument) - 1}"


@pytest.fixture(scope="module")
def answers(profile, tmp_path_factory):
    book, folder = openpyxl.Workbook(), tmp_path_factory.mktemp("workbooks")
    for number, call in enumerate(CALLS):
        sheet, area = book.create_sheet(f"call {number}"), answer_area(call)
        formula = f"={call.function}({','.join(written_argument(sheet, one) for one in call.arguments)})"
        sheet["A1"] = formula if area == "A1:A1" else ArrayFormula(area, formula)
    sheet = book["Sheet"]
    for row in (("drug 1", "drug 2"), *zip(DRUG_1, DRUG_2, strict=True)):
        sheet.append(row)
    sheet["D1"] = "=BF_PAIRED(A:A,B:B)"
    sheet["D2"] = ArrayFormula("D2", "=BF_TTEST(1/A2:A11)")
    sheet["D3"] = "=BF_BINOM(65)"
    sheet["D4"] = ArrayFormula("D4", '=BF_TTEST(IF(A2:A11>-9,A2:A11,""),B2:B11)')
    sheet["D5"] = '=IF(BF_AB(130,100,40,100)>10,"ship","wait")'
    sheet["D6"] = '=IF(BF_AB(80,100,40,100)>10,"ship","wait")'
    sheet["D7"] = '=IF(BF_BINOM(0,5000,,,"bf01")>10,"ship","wait")'
    sheet["D8"] = '=IFERROR(BF_BINOM(165,100),BF_BINOM(165,100,,,"why"))'
    sheet["D9"] = '=BAYES("mean(y)","y",far!B:B)'
    sheet["D10"] = '=BAYES("mean(y)","y",chain!A:A)'
    sheet["D11"] = '=BF_TTEST(far!C:C,,,,"why")'
    sheet["D12"] = '=BF_TTEST(far!D:D,,,,"why")'
    far, chain = book.create_sheet("far"), book.create_sheet("chain")
    far["B2"], far["B5000"], far["C1"], far["C3000"] = 1, "=BF_BINOM(1,2)", 1, "=1/0"
    for row in range(1, 2001):  # each waits for the one below, to a depth at which Calc breaks off and resumes
        chain[f"A{row}"] = f"=A{row + 1}+1"
    book.save(folder / "calls.xlsx")
    (folder / "bayesdsl_excel.py").write_text("raise SystemExit('imported from the current folder')")
    return recalculated(folder / "calls.xlsx", profile, folder)


@every_call
def test_call_in_calc(answers, number):
    call = CALLS[number]
    cells = answers[f"call {number}"][answer_area(call)]
    grid = [["" if cell.value is None else cell.value for cell in row] for row in cells]
    call.check(grid[0][0] if answer_area(call) == "A1:A1" else grid)


def test_whole_columns(answers):
    assert answers["Sheet"]["D1"].value == pytest.approx(SLEEP_PAIRED)


def test_an_error_in_a_computed_array_does_not_shrink_the_sample(answers):
    assert answers["Sheet"]["D2"].value == "#DIV/0!"


def test_a_required_argument_left_out(answers):
    assert answers["Sheet"]["D3"].value == "#VALUE!"


def test_a_mistake_decides_nothing(answers):
    assert [answers["Sheet"][cell].value for cell in ("D5", "D6", "D7")] == ["#VALUE!", "ship", "#NUM!"]


def test_iferror_catches_a_mistake(answers):
    assert answers["Sheet"]["D8"].value == "There cannot be 165 successes in 100 trials."


def test_a_whole_column_is_read_to_its_last_cell_and_calculated_first(answers):
    assert answers["Sheet"]["D9"].value == pytest.approx((1 + coin(1, 2)) / 2)
    assert answers["Sheet"]["D10"].value == 1000.5
    assert "#DIV/0! in row 3000" in answers["Sheet"]["D11"].value
    assert "holds no values" in answers["Sheet"]["D12"].value


def test_a_computed_array(answers):
    assert answers["Sheet"]["D4"].value == pytest.approx(SLEEP_UNPAIRED)


def test_a_native_document(profile, tmp_path):
    names = " ".join(f'xmlns:{name}="{ODF}:{name}:1.0"' for name in ("office", "table"))
    cells = "".join(
        f'<table:table-cell table:formula="of:={formula}"/>'
        for formula in ("65", "BF_BINOM([.A1];100)", "IF(BF_BINOM([.A1];10)>10;1;0)")
    )
    (tmp_path / "native.fods").write_text(
        f'<?xml version="1.0"?><office:document {names} xmlns:of="{ODF}:of:1.2" office:version="1.2" '
        'office:mimetype="application/vnd.oasis.opendocument.spreadsheet"><office:body><office:spreadsheet>'
        f"<table:table><table:table-row>{cells}</table:table-row></table:table>"
        "</office:spreadsheet></office:body></office:document>"
    )
    values = next(recalculated(tmp_path / "native.fods", profile, tmp_path).active.values)
    assert values == (65, pytest.approx(coin(65, 100)), "#VALUE!")


def labelled(sheet):
    """The value to the right of each text."""
    return {left: right for row in sheet.values for left, right in pairwise(row) if left}


@pytest.mark.parametrize(
    "path", [EXAMPLE, *sorted(CHECKOUT.glob("tests/released/*/*.xlsx"))], ids=lambda p: p.parent.name
)
def test_example_workbook(path, profile, tmp_path):
    book = recalculated(path, profile, tmp_path)
    assert not [cell for sheet in book for row in sheet.values for cell in row if str(cell).startswith("#")]
    assert labelled(book["Coin"])["BF10"] == pytest.approx(coin(65, 100))
    assert labelled(book["Coin"])["log_bf10"] == pytest.approx(math.log(coin(65, 100)))
    assert labelled(book["Diagnosis"])["P(covid)"] == pytest.approx(0.12 / 0.155)
    assert labelled(book["Sleep"])["Paired"] == pytest.approx(SLEEP_PAIRED)
    assert labelled(book["Check"])["Installation"] == "All checks pass"


def test_the_check_sheet_notices_a_missing_python(profile, tmp_path, monkeypatch):
    broken = shutil.copytree(profile, tmp_path / "profile")
    monkeypatch.setattr(sys, "executable", str(tmp_path / "removed/python"))
    assert main(["calc", "install", "--profile", str(broken)]) == 0
    book = recalculated(EXAMPLE, broken, tmp_path)
    assert labelled(book["Coin"])["BF10"] == "#VALUE!"
    assert labelled(book["Coin"])["Any mistake"].startswith("Python did not answer")
    assert labelled(book["Check"])["Installation"] == "Something is wrong"


def test_the_users_macros_work_before_and_after_uninstalling(profile, tmp_path):
    own = shutil.copytree(profile, tmp_path / "profile")
    macros = own / "user/basic/Standard/Module1.xba"
    macros.write_text(
        macros.read_text().replace("Sub Main", "Function TWICE(x)\nTWICE = 2 * x\nEnd Function\nSub Main")
    )
    book = openpyxl.Workbook()
    book.active.append(["=TWICE(21)", "=BF_BINOM(65,100)"])
    book.save(tmp_path / "own.xlsx")
    assert next(recalculated(tmp_path / "own.xlsx", own, tmp_path).active.values) == (42, pytest.approx(coin(65, 100)))
    assert main(["calc", "uninstall", "--profile", str(own)]) == 0
    assert next(recalculated(tmp_path / "own.xlsx", own, tmp_path).active.values) == (42, "#NAME?")


def test_the_example_workbook_is_what_its_script_builds(tmp_path):
    def contents(path):
        return {
            (sheet.title, cell.coordinate): vars(cell.value) if isinstance(cell.value, ArrayFormula) else cell.value
            for sheet in openpyxl.load_workbook(path)
            for row in sheet
            for cell in row
        }

    runpy.run_path(str(EXAMPLE.with_name("build_workbook.py")))["build"](tmp_path / "fresh.xlsx")
    assert contents(EXAMPLE) == contents(tmp_path / "fresh.xlsx"), "run: python examples/build_workbook.py"
