"""Finds out why the Excel add-in does not work. Each check says what it found, or raises with the remedy."""

import math
import sys
from collections.abc import Callable
from importlib import import_module

from bayesdsl import BayesError
from bayesdsl.sheets import N_, tr
from bayesdsl_excel.hosts import com, xlam
from bayesdsl_excel.hosts.interpreter import Interpreter

BEYOND_OUR_SIGHT = N_("""\
If cells still fail, the cause is inside Excel. =BF_BINOM(65, 100, , , "why") gives the reason for a #VALUE!.
  #NAME?                  The add-in is not loaded. Restart Excel, then look under File > Options > Add-ins >
                          Disabled Items, and at the add-in and macro settings in the Trust Center.
  Python did not start    Microsoft Defender's attack surface reduction rules can stop Excel from starting it, even
                          though the checks above pass. Look in Windows Security > Protection history for "Block all
                          Office applications from creating child processes" or "Block Win32 API calls from Office
                          macros". Ask your administrator for an exclusion, or run: bayesdsl excel lite
                          Excel from the Microsoft Store may also be unable to start it. Use the office.com installer.
  A path in the formula   The workbook remembers another computer's add-in. Repoint it under Data > Edit Links.
  Object required         The workbook has old wrappers from xlwings' Import Functions. Import them again.""")


def _python(interpreter: Interpreter) -> str:
    try:
        interpreter.server_command.encode("mbcs")
    except UnicodeEncodeError:
        raise BayesError(
            tr(
                "xlwings cannot start {executable}: this computer's code page cannot spell the path.",
                executable=interpreter.executable,
            ),
            tr("Install bayesdsl in a virtual environment with a plain path."),
        ) from None
    if "WindowsApps" in sys.base_prefix:
        raise BayesError(
            tr("This Python is from the Microsoft Store, which hides the files that it writes from Excel."),
            tr("Use a Python from python.org."),
        )
    return tr("Python is {path}.", path=interpreter.executable)


def _pywin32(interpreter: Interpreter) -> str:
    try:
        import_module("pythoncom")
    except ImportError as error:
        raise BayesError(
            tr("pywin32 does not load: {error}.", error=error),
            tr("Run: python -m pip install --force-reinstall pywin32"),
        ) from None
    return tr("pywin32 loads.")


def _library(interpreter: Interpreter) -> str:
    return tr("The xlwings library is {path}.", path=com.find_library(interpreter))


def _round_trip(interpreter: Interpreter) -> str:
    with com.server(interpreter) as call:
        answer = call("BF_BINOM", 65, 100)
    exact = 2**100 / (101 * math.comb(100, 65))
    if not isinstance(answer, float) or not math.isclose(answer, exact):
        raise BayesError(
            tr("BF_BINOM(65, 100) gave {answer} and not {exact:.4f}.", answer=answer, exact=exact),
            tr("Install bayesdsl again."),
        )
    return tr("BF_BINOM(65, 100) gives {answer:.4f} through the COM server.", answer=answer)


def _add_in(interpreter: Interpreter) -> str:
    path, remedy = xlam.installed_path(), tr("Close Excel and run: bayesdsl excel install")
    if not path.exists():
        raise BayesError(tr("There is no add-in at {path}.", path=path), remedy)
    if not xlam.is_current(path, interpreter):
        raise BayesError(tr("{path} was built for another Python, xlwings or bayesdsl.", path=path), remedy)
    return tr("{path} is up to date.", path=path)


# Each relies on those before it.
PREREQUISITES: tuple[Callable[[Interpreter], str], ...] = (_python, _pywin32, _library)
CHECKS = (*PREREQUISITES, _round_trip, _add_in)
