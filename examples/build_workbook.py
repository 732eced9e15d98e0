"""Builds bayesdsl.xlsx, beside this script. It needs openpyxl.

The workbook stores formulas and no results, so every number in it comes from the reader's own installation.
"""

import csv
import io
import math
from collections.abc import Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.chart import Reference, ScatterChart, Series
from openpyxl.formatting.rule import Rule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.styles.differential import DifferentialStyle
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet

from bayesdsl.sheets import save
from bayesdsl_excel.functions import FUNCTIONS

HERE = Path(__file__).parent
INPUT_FILL = PatternFill("solid", fgColor="FFF6D5")
HEADING_FILL = PatternFill("solid", fgColor="DDE6F0")
CODE = Font(name="Courier New", size=10)
QUADRATURE = "Separate quadrature, at 160 bits or more"

# What is checked, its formula, the known value, and where that comes from.
CHECKS = (
    ("Binomial", "BF_BINOM(65,100)", "=2^100/(101*COMBIN(100,65))", "Closed form, worked by this sheet"),
    ("z test", "BF_Z(2,24)", "=EXP(2*24/25)/SQRT(25)", "Closed form, worked by this sheet"),
    ("Bayes' rule", "INDEX(BAYES_UPDATE({0.3;0.7},{0.4;0.05}),1,1)", "=0.12/0.155", "Arithmetic, worked by this sheet"),
    ("The language", 'BAYES("x <- test k=9 n=10; x$bf10")', "=2^10/(11*10)", "Closed form, worked by this sheet"),
    ("t statistic", "BF_T(-1.012,70,,0.42159)", math.exp(-1.099414254898535), QUADRATURE),
    ("Paired ranges", "BF_PAIRED(Sleep!B5:B15,Sleep!C5:C15)", math.exp(2.8483268091460934), QUADRATURE),
    ("Two samples", "BF_TTEST(Sleep!B5:B15,Sleep!C5:C15)", math.exp(0.23580319847250183), QUADRATURE),
    ("Correlation", "BF_CORREL(0.016246,76)", math.exp(-1.9333466445271303), QUADRATURE),
    ("Two proportions", 'BF_AB(283,430,41,59,"beta(1,1)")', math.exp(-1.6804819262494008), QUADRATURE),
    ("Table", 'BF_TABLE({41,41;26,22;36,32},"columns")', math.exp(-2.967230271998488), QUADRATURE),
    # Row 16 is blank. A host that passes a blank as 0 fails these two.
    ("Blanks in a range", "BF_TTEST(Sleep!B6:B16,Sleep!C6:C16)", math.exp(0.23580319847250183), QUADRATURE),
    ("Blanks in BAYES", 'BAYES("mean(y)","y",Sleep!B6:B16)', "=AVERAGE(Sleep!B6:B16)", "Worked by this sheet"),
)


def new_sheet(book: Workbook, name: str, title: str, note: str, widths: Sequence[int]) -> Worksheet:
    sheet: Worksheet = book.create_sheet(name)
    sheet["A1"], sheet["A2"] = title, note
    sheet["A1"].font = Font(name="Calibri", size=14, bold=True)
    sheet.sheet_view.showGridLines = False
    sheet.page_setup.orientation = "landscape"
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    for letter, width in zip("ABCDEFGH", widths, strict=False):
        sheet.column_dimensions[letter].width = width
    return sheet


def put(sheet: Worksheet, corner: str, *rows: Sequence[object], fill: PatternFill | None = None) -> None:
    for down, row in enumerate(rows):
        for across, value in enumerate(row):
            cell = sheet[corner].offset(down, across)
            cell.value, cell.alignment = value, Alignment(horizontal="left")
            if fill:
                cell.fill = fill


def headings(sheet: Worksheet, corner: str, *texts: str) -> None:
    put(sheet, corner, texts, fill=HEADING_FILL)
    for across in range(len(texts)):
        sheet[corner].offset(0, across).font = Font(name="Calibri", size=11, bold=True)


def code(sheet: Worksheet, address: str, text: str) -> None:
    sheet[address] = text
    sheet[address].data_type, sheet[address].quotePrefix, sheet[address].font = "s", True, CODE


def worked(sheet: Worksheet, corner: str, formulas: dict[str, str]) -> None:
    """Each row has a label, a result, and the formula's text."""
    for down, (label, formula) in enumerate(formulas.items()):
        start = sheet[corner].offset(down, 0)
        put(sheet, start.coordinate, (label, formula))
        start.offset(0, 1).number_format = "0.000"
        code(sheet, start.offset(0, 2).coordinate, formula)


def spilled(sheet: Worksheet, corner: str, formula: str, height: int, width: int) -> None:
    """An array formula, which Calc and old versions of Excel need, and new ones accept."""
    put(sheet, corner, *[[None] * width] * height)
    sheet[corner] = ArrayFormula(f"{corner}:{sheet[corner].offset(height - 1, width - 1).coordinate}", formula)


def coin(book: Workbook) -> None:
    sheet = new_sheet(book, "Coin", "Is the coin fair?", "Change the yellow cells.", (24, 26, 46))
    put(sheet, "A4", ["Heads"], ["Tosses"], ["Prior under H1"])
    put(sheet, "B4", [65], [100], ["beta(1, 1)"], fill=INPUT_FILL)
    headings(sheet, "A8", "With cell functions", "Result", "Formula")
    formulas = {
        "BF10": "=BF_BINOM(B4,B5,B6)",
        "In words": "=BF_LABEL(B9)",
        "BF10, favouring heads": '=BF_BINOM(B4,B5,B6,"greater")',
        "Posterior median of p": '=BF_BINOM(B4,B5,B6,,"median")',
        "Any mistake": '=BF_BINOM(B4,B5,B6,,"why")',
    }
    worked(sheet, "A9", formulas)
    script, formula = "test coin k=heads n=tosses prior=beta(1, 1) vs p=0.5", '=BAYES(A16,"heads",B4,"tosses",B5)'
    headings(sheet, "A15", "With the language", "", "")
    put(sheet, "A16", [script, None, None], fill=INPUT_FILL)
    code(sheet, "C18", formula)
    grid = FUNCTIONS["BAYES"](script, "heads", 65, "tosses", 100)
    assert isinstance(grid, list), grid
    spilled(sheet, "A18", formula, len(grid), len(grid[0]))
    sheet["A18"].alignment = Alignment(wrap_text=True)
    sheet.row_dimensions[18].height = 32
    script = '"test k=heads n=tosses prior="&B6'
    code(sheet, "M3", formula := f'=BF_PLOT({script},"posterior","heads",B4,"tosses",B5)')
    rows = len(FUNCTIONS["BF_PLOT"]("test k=65 n=100", "posterior"))
    spilled(sheet, "M4", formula, rows, 3)
    chart = ScatterChart(scatterStyle="line")
    for column, colour in ((14, "D55E00"), (15, "0072B2")):
        x, y = Reference(sheet, 13, 5, 13, 3 + rows), Reference(sheet, column, 4, column, 3 + rows)
        chart.series.append(curve := Series(y, x, title_from_data=True))
        curve.marker.symbol, curve.smooth, curve.graphicalProperties.line.solidFill = "none", False, colour
    chart.x_axis.title, chart.y_axis.title, chart.legend.position = "p", "density", "b"
    chart.x_axis.scaling.min, chart.x_axis.scaling.max, chart.y_axis.scaling.min = 0, 1, 0
    chart.x_axis.delete = chart.y_axis.delete = False
    chart.x_axis.majorGridlines = chart.y_axis.majorGridlines = None
    chart.x_axis.number_format = chart.y_axis.number_format = "0.0"
    chart.width, chart.height = 14, 9
    sheet.add_chart(chart, "D3")
    sheet.print_area = "A1:L45"


def diagnosis(book: Workbook) -> None:
    note = "A patient has lost the sense of taste. The probabilities are invented, for illustration."
    sheet = new_sheet(book, "Diagnosis", "Covid or a cold?", note, (20, 14, 26, 14, 34))
    headings(sheet, "A4", "Hypothesis", "Prior", "P(taste loss | hypothesis)", "Posterior", "Formula")
    put(sheet, "A5", ["covid"], ["cold"])
    put(sheet, "B5", [0.3, 0.4], [0.7, 0.05], fill=INPUT_FILL)
    spilled(sheet, "D5", "=BAYES_UPDATE(B5:B6,C5:C6)", 2, 1)
    code(sheet, "E5", "=BAYES_UPDATE(B5:B6,C5:C6)")
    sheet["D5"].number_format = sheet["D6"].number_format = "0.000"
    headings(sheet, "A8", "With the language", "", "", "", "")
    script = (
        "likelihood taste_loss <covid: 0.4, cold: 0.05>",
        "dx <- hypotheses <covid: 0.3, cold: 0.7> given taste_loss",
        'dx$posterior["covid"]',
    )
    put(sheet, "A9", *([line, None, None, None, None] for line in script), fill=INPUT_FILL)
    worked(sheet, "A13", {"P(covid)": "=BAYES(A9:A11)"})


def sleep(book: Workbook) -> None:
    note = "Extra hours of sleep in ten patients. Data: Cushny and Peebles (1905), by way of R's datasets."
    sheet = new_sheet(book, "Sleep", "Do two sleeping drugs differ?", note, (9, 9, 9, 4, 26, 24, 50))
    with (HERE / "data/sleep.csv").open(newline="") as file:
        extra = {(int(row["ID"]), row["group"]): float(row["extra"]) for row in csv.DictReader(file)}
    patients = sorted({patient for patient, _ in extra})
    headings(sheet, "A5", "Patient", "Drug 1", "Drug 2")
    put(sheet, "A6", *([patient, extra[patient, "1"], extra[patient, "2"]] for patient in patients))
    headings(sheet, "E5", "Bayes factor of a t test", "Result", "Formula")
    formulas = {
        "Paired": "=BF_PAIRED(B5:B15,C5:C15)",
        "In words": "=BF_LABEL(F6)",
        "Paired, drug 1 is weaker": '=BF_PAIRED(B5:B15,C5:C15,,"less")',
        "Paired, with a wide prior": '=BF_PAIRED(B5:B15,C5:C15,"wide")',
        "Ignoring the pairing": "=BF_TTEST(B5:B15,C5:C15)",
    }
    worked(sheet, "E6", formulas)
    headings(sheet, "E12", "With the language", "", "")
    put(sheet, "E13", ["drug <- test one - two ~ 1", None, None], ["drug$bf10", None, None], fill=INPUT_FILL)
    worked(sheet, "E15", {"BF10": '=BAYES(E13:E14,"one",B5:B15,"two",C5:C15)'})


def ab_test(book: Workbook) -> None:
    note = (
        "Type your own totals in the yellow cells, with the control first. Rows may be left empty. These are invented."
    )
    sheet = new_sheet(book, "AB test", "Which variant is best?", note, (30, 11, 11, 11, 13, 11, 11, 13))
    sheet.column_dimensions["I"].width = sheet.column_dimensions["J"].width = 13
    sheet.column_dimensions["K"].width = 30
    titles = (
        "rate",
        "P(beats control)",
        "lift",
        "lift from",
        "lift to",
        "expected cost",
        "BF10",
        "evidence that it differs",
    )
    headings(sheet, "A4", "variant", "visitors", "orders", *titles)
    sheet.row_dimensions[4].height = 32
    for cell in sheet[4]:
        cell.alignment = Alignment(wrap_text=True)
    variants = [["control", 4100, 205], ["green button", 4050, 262], ["short form", 3980, 199], *[[None] * 3] * 3]
    put(sheet, "A5", *variants, fill=INPUT_FILL)
    fields = {
        "p_better": "0.0%",
        "lift": "+0.0%;-0.0%",
        "lift_lower": "+0.0%;-0.0%",
        "lift_upper": "+0.0%;-0.0%",
        "expected_loss": "0.000%",
        "bf10": "0.00",
        "evidence": "General",
    }
    for row in range(5, 5 + len(variants)):
        formulas = {f"C{row}/B{row}": "0.00%"} | {
            f'BF_AB(C{row},B{row},$C$5,$B$5,,,"{field}")': style for field, style in fields.items() if row > 5
        }
        for letter, (formula, style) in zip("DEFGHIJK", formulas.items(), strict=False):
            put(sheet, f"{letter}{row}", [f'=IF(COUNT(B{row}:C{row})=2,{formula},"")'])
            sheet[f"{letter}{row}"].number_format = style
    sheet["A11"] = (
        "The chance, lift and cost assume that the rates differ. The cost is the rate that you expect to lose "
        "by choosing that variant."
    )
    model = '"orders ~ variant trials=visitors",A4:C10'
    headings(sheet, "A13", "All the variants together", "", "", "", "")
    put(
        sheet, "A14", ["BF10 that they differ", f"=BF_FORMULA({model})", "=BF_LABEL(B14)"], ["The chance of being best"]
    )
    sheet["B14"].number_format = "0.00"
    for row in range(16, 16 + len(variants)):
        name = f"A{row - 11}"
        put(
            sheet,
            f"A{row}",
            [f'=IF({name}="","",{name})', f'=IF({name}="","",VLOOKUP({name},BF_MEANS({model},,,"p_best"),2,FALSE))'],
        )
        sheet[f"B{row}"].number_format = "0.0%"
    headings(sheet, "A23", "Planning the next test", "", "", "", "")
    put(sheet, "A24", ["The present rate"], ["The lift worth finding"], ["Visitors a day, in two groups"])
    put(sheet, "B24", [0.05], [0.1], [8000], fill=INPUT_FILL)
    put(
        sheet,
        "A27",
        ["Visitors needed in each group", "=BF_AB_DESIGN(B24,B25)", "for an 80% chance of a Bayes factor over 10"],
        ["Days", "=ROUNDUP(2*B27/B26,0)"],
    )
    sheet["B24"].number_format = sheet["B25"].number_format = "0.0%"


def check(book: Workbook) -> None:
    note = "Each result is compared, to six digits, with a value that bayesdsl did not compute."
    sheet = new_sheet(book, "Check", "Is bayesdsl installed correctly?", note, (18, 18, 14, 8, 38, 56))
    headings(sheet, "A6", "Check", "Result", "Known value", "Agree", "Source of the known value", "Formula")
    for row, (label, formula, known, source) in enumerate(CHECKS, start=7):
        verdict = f'=IF(ISNUMBER(B{row}),IF(ABS(B{row}/C{row}-1)<0.000001,"yes","NO"),"NO")'
        put(sheet, f"A{row}", (label, f"={formula}", known, verdict, source))
        code(sheet, f"F{row}", f"={formula}")
        sheet[f"B{row}"].number_format = sheet[f"C{row}"].number_format = "0.000000"
    verdicts = f"D7:D{6 + len(CHECKS)}"
    overall = f'=IF(COUNTIF({verdicts},"yes")=ROWS({verdicts}),"All checks pass","Something is wrong")'
    headings(sheet, "A4", "Installation", overall)
    red = DifferentialStyle(font=Font(bold=True, color="C00000"))
    sheet.conditional_formatting.add(verdicts, Rule("cellIs", operator="equal", formula=['"NO"'], dxf=red))


def build(path: Path) -> None:
    book, content = Workbook(), io.BytesIO()
    book.remove(book.worksheets[0])
    for add_sheet in (coin, diagnosis, sleep, ab_test, check):
        add_sheet(book)
    book.properties.creator = "bayesdsl"
    book.save(content)
    save(path, content.getvalue())


if __name__ == "__main__":
    build(HERE / "bayesdsl.xlsx")
