"""Calls cell functions as the add-in does, through xlwings' library and COM server, with no Excel. Windows only."""

import ctypes
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from bayesdsl import BayesError
from bayesdsl.sheets import tr
from bayesdsl_excel.hosts.interpreter import UDF_MODULE, Interpreter, library_name

_START, _STOP = 1, -1
_BITS = 8 * ctypes.sizeof(ctypes.c_void_p)


class _Variant(ctypes.Structure):
    _fields_ = (
        ("kind", ctypes.c_ushort),
        ("reserved", ctypes.c_ushort * 3),
        ("pointer", ctypes.c_void_p),
        ("record", ctypes.c_void_p),
    )


def find_library(interpreter: Interpreter) -> str:
    for candidate in interpreter.libraries(_BITS):
        if Path(candidate).is_file():
            return candidate
    raise BayesError(
        tr(
            "{library_name} is not in {library_folder}.",
            library_name=library_name(_BITS),
            library_folder=interpreter.library_folders[0],
        ),
        tr("Run: python -m pip install --force-reinstall xlwings"),
    )


@contextmanager
def server(interpreter: Interpreter) -> Iterator[Callable[..., Any]]:
    """Yields a function that takes a cell function's name and then its arguments."""
    pythoncom, client = import_module("pythoncom"), import_module("win32com.client")
    activate = import_module("ctypes").WinDLL(find_library(interpreter)).XLPyDLLActivateAuto
    command, result = interpreter.server_command.encode("mbcs"), _Variant()
    if activate(ctypes.byref(result), command, _START):
        raise BayesError(
            tr("The COM server did not start: {join}", join=" ".join(ctypes.wstring_at(result.pointer).split())),
            tr("Security software may be stopping one program from starting another."),
        )
    try:
        python = client.Dispatch(pythoncom.ObjectFromAddress(result.pointer, pythoncom.IID_IDispatch))
        yield lambda name, *arguments: python.CallUDF(UDF_MODULE, name, arguments)
    except pythoncom.com_error as error:
        details = error.excepinfo[2] if error.excepinfo else error.strerror
        raise BayesError(tr("The call failed: {details}", details=details)) from None
    finally:
        activate(ctypes.byref(_Variant()), command, _STOP)
