"""xlwings' library, COM server and converters, and our Windows commands, in a Windows Python under Wine."""

import json
import re
from pathlib import Path

import pytest
from pyopenvba.interpreter import parse_module

from bayesdsl_excel.functions import FUNCTIONS
from bayesdsl_excel.hosts import xlam
from bayesdsl_excel.hosts.interpreter import Interpreter
from hosts.calls import CALLS, EXACT, RULE, Call, Reason, coin, column, every_call
from hosts.programs import CHECKOUT
from hosts.wine import windows_path, windows_python

ONLY_IN_EXCEL = {
    "an error that xlwings has no name for": Call(
        "BF_TTEST", (column(1, "#SPILL!", 3, 4), None, None, None, "why"), Reason("an error in row 2"), RULE
    ),
    "an array constant, which has one dimension": Call(
        "BF_BINOM", ([65, 50], 100), [[coin(65, 100), coin(50, 100)]], EXACT
    ),
}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workbooks")
    (folder / "xlwings.py").write_text("raise SystemExit('imported from the current folder')")
    calls = json.dumps([(call.function, call.arguments) for call in (*CALLS, *ONLY_IN_EXCEL.values())])
    run = windows_python(windows_path(Path(__file__).with_name("windows_side.py")), folder=folder, given=calls)
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout.splitlines()[-1])


def test_the_code_is_this_checkouts(report):
    assert report["file"] == windows_path(CHECKOUT / "excel/bayesdsl_excel/udfs.py")


@every_call
def test_call_over_com(report, number):
    CALLS[number].check(report["answers"][number])


@pytest.mark.parametrize("case", ONLY_IN_EXCEL)
def test_argument_that_only_excel_passes(report, case):
    ONLY_IN_EXCEL[case].check(report["answers"][len(CALLS) + list(ONLY_IN_EXCEL).index(case)])


def test_import_functions_writes_a_wrapper_for_each_function(report):
    signatures = dict(re.findall(r"^Function (\w+)\((.*)\)$", report["wrappers"], re.M))
    assert signatures.keys() == FUNCTIONS.keys()
    assert signatures["BF_BINOM"] == "k, n, Optional prior, Optional hypothesis, Optional output"
    assert signatures["BAYES"] == "script, ParamArray names_and_ranges()"
    assert 'XLPy.CallUDF("bayesdsl_excel.udfs", "BF_Z", Array(z, n, prior, hypothesis, output)' in report["wrappers"]
    parse_module(report["wrappers"], name="xlwings_udfs")


def test_import_functions_finds_the_help(report):
    for name, function in FUNCTIONS.items():
        assert report["help"][name] == [function.help, *(parameter.help for parameter in function.parameters)]


def test_install_doctor_and_uninstall(tmp_path):
    def excel(command):
        # Wine sets APPDATA itself as a process starts.
        script = "import os, sys; os.environ['APPDATA'] = os.getcwd(); from bayesdsl.front.cli import main; "
        return windows_python("-c", script + "sys.exit(main())", "excel", command, folder=tmp_path)

    start_up = tmp_path / "Microsoft/Excel/XLSTART"
    start_up.mkdir(parents=True)
    (start_up / "PERSONAL.XLSB").write_bytes(b"the user's macros")
    xlam.build(start_up / "bayesdsl.xlam", Interpreter.at(r"C:\Removed\pythonw.exe"))

    stale = excel("doctor")
    assert stale.returncode == 1 and "built for another Python" in stale.stderr
    assert excel("install").returncode == 0
    healthy = excel("doctor")
    assert healthy.returncode == 0, healthy.stderr
    assert "gives 11.4614 through the COM server" in healthy.stdout and "is up to date" in healthy.stdout
    assert "attack surface reduction" in healthy.stdout
    assert excel("uninstall").returncode == 0
    assert {path.name: path.read_bytes() for path in start_up.iterdir()} == {"PERSONAL.XLSB": b"the user's macros"}


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("sys.prefix = os.getcwd()", "force-reinstall xlwings"),
        ("sys.modules['pythoncom'] = None", "force-reinstall pywin32"),
        ("sys.executable = os.path.abspath('gone.exe')", "COM server did not start"),
        ("sys.executable = 'C:/\\u65e5/python.exe'", "code page"),
    ],
)
def test_doctor_explains(tmp_path, fault, words):
    script = f"import os, sys; from bayesdsl_excel.commands import main; {fault}; sys.exit(main(['excel', 'doctor']))"
    run = windows_python("-c", script, folder=tmp_path)
    assert run.returncode == 1 and words in run.stderr and "Traceback" not in run.stderr, run.stderr
