"""The built add-in, read back by oletools, with its VBA run in pyOpenVBA's interpreter. Neither is Excel."""

import warnings
import zipfile
from importlib.metadata import version
from importlib.resources import files

import pytest
from pyopenvba import ExcelFile
from pyopenvba.apps.excel import ExcelApplication
from pyopenvba.interpreter import parse_module

from bayesdsl_excel.commands import main
from bayesdsl_excel.declaration import CellFunction, Parameter
from bayesdsl_excel.functions import FUNCTIONS

PYTHON = r"C:\Users\Zoë O'Neil\venv\Scripts\pythonw.exe"

# Stands in for the COM server, and answers with a description of what it was sent.
ECHO = """
Public Function CallUDF(moduleName, functionName, values)
    Dim position
    CallUDF = moduleName & " " & functionName
    For position = 0 To UBound(values)
        If IsMissing(values(position)) Then
            CallUDF = CallUDF & " omitted"
        ElseIf IsArray(values(position)) Then
            CallUDF = CallUDF & " " & UBound(values(position), 1) & "x" & UBound(values(position), 2)
        Else
            CallUDF = CallUDF & " " & TypeName(values(position)) & ":" & values(position)
        End If
    Next position
End Function
"""


@pytest.fixture(scope="module")
def add_in(tmp_path_factory):
    path = tmp_path_factory.mktemp("built") / "bayesdsl.xlam"
    assert main(["excel", "build", str(path), "--python", PYTHON]) == 0
    return path


@pytest.fixture(scope="module")
def modules(add_in):
    with warnings.catch_warnings(action="ignore"):  # oletools spells its grammar in pyparsing's old style
        from oletools.olevba import VBA_Parser

    parser = VBA_Parser(str(add_in))
    found = {name.partition(".")[0]: source for *_, name, source in parser.extract_macros()}
    parser.close()
    return found


def evaluated(expression, module, server="", echo=ECHO):
    excel = ExcelApplication()
    excel.add_workbook()
    excel.add_module(module)
    excel.add_module(echo, name="Echo", kind="class")
    driver = f'{server}\nFunction Result()\nRange("A1:B3").Value = 7\nResult = {expression}\nEnd Function'
    excel.add_module(driver, name="Driver")
    return excel.run("Result")


def test_it_is_a_sound_add_in(add_in, modules):
    with zipfile.ZipFile(add_in) as package:
        assert package.testzip() is None
        assert b"application/vnd.ms-excel.addin.macroEnabled.main+xml" in package.read("[Content_Types].xml")
    with ExcelFile(add_in) as book:
        assert book.validate() == []
    for name, source in modules.items():
        parse_module(source.replace("WithEvents ", ""), name=name)  # the one keyword that this parser lacks
        assert source.isascii() and max(map(len, source.splitlines())) <= 1023  # the longest line that VBA takes


def test_only_the_cell_functions_are_offered_to_workbooks(modules):
    assert modules.keys() == {"BayesdslFunctions", "BayesdslConnection", "XlwingsLicence", "ThisWorkbook", "Sheet2"}
    public = [line for line in modules["BayesdslFunctions"].splitlines() if line.startswith(("Public", "Function"))]
    assert [line.split()[2].partition("(")[0] for line in public] == list(FUNCTIONS)
    assert "Option Private Module" in modules["BayesdslConnection"]


def test_the_templates_licence_is_kept(modules):
    assert "Zoomer Analytics" in modules["XlwingsLicence"] and "SUCH DAMAGE" in modules["XlwingsLicence"]


def test_every_function_and_parameter_has_its_help(modules):
    for name, function in FUNCTIONS.items():
        described = modules["ThisWorkbook"].split(f"'!{name}\"")[1].split("Application.MacroOptions")[0]
        for text in (function.help, *(parameter.help for parameter in function.parameters)):
            assert text.replace('"', '""') in described


def test_it_starts_the_chosen_python(modules):
    connection = modules["BayesdslConnection"]
    assert evaluated("BayesdslCommand()", connection).startswith(f'"{PYTHON}" -P -c "import xlwings;')
    library = f"xlwings64-{version('xlwings')}.dll"
    assert evaluated("BayesdslLibraries()(1)", connection) == rf"C:\Users\Zoë O'Neil\venv\{library}"
    assert f'XLPyDLLActivateAuto Lib "{library}"' in connection


@pytest.mark.parametrize(
    ("formula", "sent"),
    [
        ('BF_BINOM(Range("A1"), 9#, , "less")', "BF_BINOM Double:7 Double:9 omitted String:less omitted"),
        ('BF_LABEL(Range("C1"))', "BF_LABEL Empty:"),
        ('BAYES("1")', "BAYES String:1"),
        ('BAYES(Range("A1:A2"), "d", Range("A1:B3"))', "BAYES 2x1 String:d 3x2"),
    ],
)
def test_a_wrapper_sends_values(modules, formula, sent):
    server = "Function BayesdslServer()\nSet BayesdslServer = New Echo\nEnd Function"
    assert evaluated(formula, modules["BayesdslFunctions"], server) == f"bayesdsl_excel.udfs {sent}"


@pytest.mark.parametrize(
    ("formula", "shown"),
    [
        ("BF_LABEL(3)", "Error 2015"),
        ("BF_BINOM(1, 2)", "Error 2015"),
        ('BF_BINOM(1, 2, , , Range("A1:B2"))', "Error 2015"),
        ("BF_LABEL_WHY(3)", "No Python."),
        ('BF_BINOM(1, 2, , , "Why")', "No Python."),
        ('BF_TTEST(Range("A1:A3,A5:A9"), , , , "why")', "A range must be one block of cells."),
    ],
)
def test_a_failure_is_an_error_unless_its_reason_is_asked_for(modules, formula, shown):
    server = 'Function BayesdslServer()\nErr.Raise 1000, , "No Python."\nEnd Function'
    assert evaluated(f"CStr({formula})", modules["BayesdslFunctions"], server) == shown


@pytest.mark.parametrize(
    ("formula", "shown"),
    [
        ('BF_LABEL("#VALUE!")', "Error 2015"),
        ('BF_LABEL("#NUM!")', "Error 2036"),
        ("BF_LABEL(Grid())(1, 0)", "Error 2036"),
        ("BF_LABEL(Grid())(0, 0)", "3"),
    ],
)
def test_the_name_of_an_error_becomes_the_error(modules, formula, shown):
    mirror = "Public Function CallUDF(moduleName, functionName, values)\nCallUDF = values(0)\nEnd Function"
    server = (
        "Function BayesdslServer()\nSet BayesdslServer = New Echo\nEnd Function\n"
        'Function Grid()\nDim both(1, 0)\nboth(0, 0) = 3\nboth(1, 0) = "#NUM!"\nGrid = both\nEnd Function'
    )
    assert evaluated(f"CStr({formula})", modules["BayesdslFunctions"], server, mirror) == shown


def test_the_project_has_our_name(add_in):
    with ExcelFile(add_in) as book, zipfile.ZipFile(add_in) as package:
        assert book.vba_project().name == "bayesdsl"
        project = package.read("xl/vbaProject.bin")
    assert b'Name="bayesdsl"' in project and b"MyAddin" not in project


def test_a_reserved_word_stops_the_build(tmp_path, monkeypatch, capsys):
    parameters = (Parameter("scale", "Help.", False, False),)
    monkeypatch.setitem(FUNCTIONS, "BF_NEW", CellFunction("BF_NEW", "Help.", parameters, print))
    assert main(["excel", "build", str(tmp_path / "new.xlam")]) == 1
    assert "VBA does not allow the name scale" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("content", [b"", (files("xlwings") / "quickstart_addin.xlam").read_bytes()], ids=len)
def test_another_add_in_is_never_overwritten(tmp_path, capsys, content):
    (tmp_path / "mine.xlam").write_bytes(content)
    assert main(["excel", "build", str(tmp_path / "mine.xlam")]) == 1
    assert "left alone" in capsys.readouterr().err
    assert (tmp_path / "mine.xlam").read_bytes() == content
