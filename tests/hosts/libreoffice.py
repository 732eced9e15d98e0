"""Recalculates a workbook in headless Calc."""

import os
import shutil
import subprocess
from pathlib import Path

import openpyxl

from bayesdsl_excel.commands import main
from hosts.programs import require


def installed_profile(folder: Path) -> Path:
    office = shutil.which("soffice")
    parts = ("libsclo.so", "pythonscript.py")
    complete = office and all(Path(office).resolve().with_name(part).exists() for part in parts)
    require(complete, "LibreOffice Calc with Python scripting")
    assert main(["calc", "install", "--profile", str(folder)]) == 0
    return folder


def recalculated(workbook: Path, profile: Path, folder: Path) -> openpyxl.Workbook:
    """The workbook must hold no stored values, or Calc may show those."""
    options = (f"-env:UserInstallation={profile.as_uri()}", "--headless", "--convert-to", "xlsx", "--outdir", "values")
    # LibreOffice's Python takes its library from the first python3 on the PATH, and may fail on another build's.
    environment = os.environ | {"PATH": os.defpath}
    command = [shutil.which("soffice"), *options, workbook]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, timeout=300)
    return openpyxl.load_workbook(folder / "values" / f"{workbook.stem}.xlsx", data_only=True)
