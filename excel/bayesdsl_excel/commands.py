"""`bayesdsl excel` and `bayesdsl calc`. They exit with 0, with 1 for a mistake, or with 2 for one of usage."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from bayesdsl import BayesError
from bayesdsl.sheets import N_, error_text, listing, tr
from bayesdsl_excel.hosts import calc, doctor, lite, xlam
from bayesdsl_excel.hosts.interpreter import Interpreter

_TRY_IT = "=BF_BINOM(65, 100)"


def _require_windows() -> None:
    if os.name != "nt":
        raise BayesError(
            tr("The Excel add-in runs only on Windows."),
            tr("For Excel on a Mac or the web, run 'bayesdsl excel lite'; for LibreOffice, 'bayesdsl calc install'."),
        )


def _excel_install(options: argparse.Namespace) -> None:
    _require_windows()
    interpreter = Interpreter.running()
    for check in doctor.PREREQUISITES:
        check(interpreter)
    xlam.build(xlam.installed_path(), interpreter)
    print(
        tr("Installed {path}.\nStart Excel: {formula} should give 11.46.", path=xlam.installed_path(), formula=_TRY_IT)
    )


def _excel_uninstall(options: argparse.Namespace) -> None:
    _require_windows()
    path = xlam.installed_path()
    print(tr(N_("Removed {path}.") if xlam.remove(path) else N_("There is no add-in at {path}."), path=path))


def _excel_doctor(options: argparse.Namespace) -> None:
    _require_windows()
    for check in doctor.CHECKS:
        print(f"ok  {check(Interpreter.running())}", flush=True)
    print(f"\n{tr(doctor.BEYOND_OUR_SIGHT)}")


def _excel_build(options: argparse.Namespace) -> None:
    if options.python is not None:
        interpreter = Interpreter.at(options.python)
    else:
        interpreter = Interpreter.running() if os.name == "nt" else Interpreter.on_path()
    xlam.build(options.file, interpreter)
    print(tr("Built {path}.", path=options.file))
    print(
        tr(
            "It starts {path}, which needs bayesdsl and the same version of xlwings as here.",
            path=interpreter.executable,
        )
    )


def _excel_lite(options: argparse.Namespace) -> None:
    personal = lite.export(options.folder)
    print(tr("Exported {path}. In xlwings Lite:", path=personal))
    print("  1.", tr("Add {packages} to requirements.txt, one on each line.", packages=listing(lite.REQUIREMENTS)))
    print("  2.", tr("Drop that folder on Menu > Files > Import/Export."))
    print("  3.", tr("Choose Menu > Restart. {formula} should give 11.46.", formula=_TRY_IT))


def _calc_install(options: argparse.Namespace) -> None:
    profile = options.profile or calc.default_profile()
    calc.install(profile)
    print(tr("Installed in {path}.\nStart Calc: {formula} should give 11.46.", path=profile, formula=_TRY_IT))


def _calc_uninstall(options: argparse.Namespace) -> None:
    profile = options.profile or calc.default_profile()
    print(
        tr(
            N_("Removed from {path}.") if calc.uninstall(profile) else N_("bayesdsl is not installed in {path}."),
            path=profile,
        )
    )


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bayesdsl")
    hosts = parser.add_subparsers(required=True)
    commands = {
        name: hosts.add_parser(name, description=tr("The cell functions in {host}.", host=title)).add_subparsers(
            required=True
        )
        for name, title in (("excel", "Excel"), ("calc", "LibreOffice Calc"))
    }

    def command(host: str, name: str, run: Callable[[argparse.Namespace], None], text: str) -> argparse.ArgumentParser:
        added = commands[host].add_parser(name, help=text, description=text)
        added.set_defaults(run=run)
        return added

    command("excel", "install", _excel_install, tr("build the add-in and have Excel load it (Windows)"))
    command("excel", "uninstall", _excel_uninstall, tr("remove the add-in (Windows)"))
    command("excel", "doctor", _excel_doctor, tr("find out why the add-in does not work (Windows)"))
    build = command("excel", "build", _excel_build, tr("only build the add-in, on any system"))
    build.add_argument("file", type=Path, help=tr("the .xlam to write"))
    build.add_argument("--python", metavar="EXE", help=tr("the full Windows path of the Python that it is to start"))
    export = command("excel", "lite", _excel_lite, tr("export the folder to upload to xlwings Lite (Mac and web)"))
    export.add_argument("folder", type=Path, nargs="?", default=Path(), help=tr("where to put it; by default, here"))
    for added in (
        command("calc", "install", _calc_install, tr("add the functions to your LibreOffice profile")),
        command("calc", "uninstall", _calc_uninstall, tr("remove them")),
    ):
        added.add_argument(
            "--profile", metavar="FOLDER", type=Path, help=tr("the folder that holds 'user', if not usual")
        )
    return parser


def main(arguments: Sequence[str]) -> int:
    try:
        options = _parser().parse_args(arguments)
    except SystemExit as stop:
        return 2 if stop.code else 0
    try:
        options.run(options)
    except BayesError as error:
        print(error_text(error, None), file=sys.stderr)
        return 1
    except OSError as error:
        if error.filename is None:  # a fault in standard output, which the caller deals with
            raise
        print(tr("Error: Cannot use {path}: {reason}.", path=error.filename, reason=error.strerror), file=sys.stderr)
        return 1
    return 0
