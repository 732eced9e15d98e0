"""Carries calls from LibreOffice Basic to the worker.

The installer copies this file into the profile, with PYTHON filled in. It runs there in LibreOffice's own Python,
which may be old and has only the standard library.
"""

from __future__ import annotations

import json
import os
import struct
import subprocess
import threading
from typing import Any

PYTHON = ""

_LIBREOFFICE_VARIABLES = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")
_ERROR_CODES = {"#NUM!": 503, "#VALUE!": 519, "#REF!": 524, "#NAME?": 525, "#DIV/0!": 532, "#N/A": 32767}
_ERROR_NAMES = {code: name for name, code in _ERROR_CODES.items()}
_ANY_CONTENT = 1 | 2 | 4 | 16  # the CellFlags of numbers, dates, text and formulas
_FEW_ROWS = 1000
_worker: subprocess.Popen[bytes] | None = None
_one_at_a_time = threading.Lock()


def _running_worker() -> subprocess.Popen[bytes]:
    global _worker
    if _worker is None or _worker.poll() is not None:
        _worker = subprocess.Popen(
            # With -P, a file in the current folder, which may be a stranger's, cannot pass for a module.
            [PYTHON, "-P", "-m", "bayesdsl_excel.hosts.calc_worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: value for name, value in os.environ.items() if name not in _LIBREOFFICE_VARIABLES},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    return _worker


def _cell(cells: Any, row: int, column: int, value: Any) -> Any:
    if value is not None:
        return None if value == "" else value
    code = cells.getCellByPosition(column, row).getError()  # an error is read as None, and must not pass for a blank
    return _ERROR_NAMES.get(code, f"Err:{code}")


def _sent(argument: Any) -> Any:
    """A range goes as its height and its rows down to the last one in use, so that a whole column costs little."""
    if not hasattr(argument, "getDataArray"):
        return argument
    area, cells = argument.getRangeAddress(), argument
    height = area.EndRow - area.StartRow + 1
    if height > _FEW_ROWS:
        blocks = cells.queryContentCells(_ANY_CONTENT).getRangeAddresses()
        last = max((block.EndRow for block in blocks), default=area.StartRow)
        cells = cells.getCellRangeByPosition(0, 0, area.EndColumn - area.StartColumn, last - area.StartRow)
    rows = [
        [_cell(cells, row, column, value) for column, value in enumerate(values)]
        for row, values in enumerate(cells.getDataArray())
    ]
    return {"height": height, "rows": rows}


def _received(value: Any) -> Any:
    """Calc keeps an error as a NaN with the error's code in its low bits."""
    if isinstance(value, list):
        return tuple(map(_received, value))
    if value in _ERROR_CODES:
        return struct.unpack("<d", struct.pack("<Q", 0x7FF8 << 48 | _ERROR_CODES[value]))[0]
    return value


def call(name: str, arguments: tuple[Any, ...]) -> Any:
    """The answer, or None if the worker cannot be reached."""
    request = json.dumps([name, list(map(_sent, arguments))]).encode()
    with _one_at_a_time:
        try:
            worker = _running_worker()
            assert worker.stdin and worker.stdout
            worker.stdin.write(request + b"\n")
            worker.stdin.flush()
            answer = json.loads(worker.stdout.readline(), parse_int=float)  # Calc takes no 64-bit integers
        except (OSError, ValueError):
            return None
    return _received(answer)


g_exportedScripts = (call,)
