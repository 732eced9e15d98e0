"""Times 5,000 formulas, and whole columns, in headless LibreOffice Calc with a throwaway profile. It needs openpyxl."""

import csv
import math
import os
import shutil
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from openpyxl import Workbook

from bayesdsl_excel.hosts import calc

FORMULAS, REPEATS = 5000, 3


def recalculated(office: str, folder: Path, book: Workbook) -> tuple[float, list[list[str]]]:
    """The seconds from starting Calc until it has saved the values, and those values."""
    book.save(folder / "book.xlsx")
    (folder / "book.csv").unlink(missing_ok=True)
    command = [office, f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", "csv"]
    environment = os.environ | {"PATH": os.defpath}  # another python3 on the PATH can break LibreOffice's own
    start = time.perf_counter()
    subprocess.run([*command, "book.xlsx"], cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start, list(csv.reader((folder / "book.csv").read_text().splitlines()))


def seconds_for_whole_columns(office: str, folder: Path) -> float:
    book = Workbook()
    for row in range(10):
        book.worksheets[0].append([row % 7, row * row % 5])
    book.worksheets[0]["C1"], book.worksheets[0]["C2"] = "=BF_PAIRED(A:A,B:B)", "=BF_PAIRED(A1:A10,B1:B10)"
    seconds, rows = recalculated(office, folder, book)
    if float(rows[0][2]) != float(rows[1][2]):
        raise SystemExit(f"Whole columns gave {rows[0][2]}, and their ten rows {rows[1][2]}")
    return seconds


def seconds_to_recalculate(office: str, folder: Path, count: int) -> float:
    """The values are checked against the closed form."""
    trials = [(20 + row % 50, 100 + row // 50) for row in range(count)]
    book = Workbook()
    for row, (k, n) in enumerate(trials, start=1):
        book.worksheets[0].append([k, n, f"=BF_BINOM(A{row},B{row})"])
    seconds, rows = recalculated(office, folder, book)
    for (k, n), (*_, answer) in zip(trials, rows, strict=True):
        if answer.startswith("#") or not math.isclose(float(answer), 2**n / (n + 1) / math.comb(n, k), rel_tol=1e-6):
            raise SystemExit(f"BF_BINOM({k}, {n}) gave {answer}")
    return seconds


def main() -> None:
    office = shutil.which("soffice")
    if office is None:
        raise SystemExit("LibreOffice is not installed.")
    with TemporaryDirectory() as name:
        folder = Path(name)
        calc.install(folder / "profile")
        one, many = (min(seconds_to_recalculate(office, folder, n) for _ in range(REPEATS)) for n in (1, FORMULAS))
        columns = min(seconds_for_whole_columns(office, folder) for _ in range(REPEATS))
    print(f"{FORMULAS:,} BF_BINOM formulas: {many:.1f} s, the best of {REPEATS}")
    print(f"Starting Calc and Python, with one formula: {one:.1f} s")
    print(f"Each further formula: {1000 * (many - one) / (FORMULAS - 1):.2f} ms")
    print(f"Starting Calc and Python, with BF_PAIRED(A:A,B:B): {columns:.1f} s")


if __name__ == "__main__":
    main()
