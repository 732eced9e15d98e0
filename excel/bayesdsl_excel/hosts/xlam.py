"""Builds the Excel add-in without Excel, from the template in the installed xlwings, and puts it in place."""

import io
import os
import re
import struct
import zipfile
from importlib.resources import as_file, files
from pathlib import Path
from tempfile import TemporaryDirectory

from pyopenvba import ExcelFile  # type: ignore[import-untyped, unused-ignore]
from pyopenvba.cfb import CFB  # type: ignore[import-untyped, unused-ignore]
from pyopenvba.vba import compress, decompress  # type: ignore[import-untyped, unused-ignore]

from bayesdsl import BayesError
from bayesdsl.sheets import tr
from bayesdsl_excel.hosts import SIGNATURE, disk, vba
from bayesdsl_excel.hosts.interpreter import Interpreter

FILE_NAME = "bayesdsl.xlam"
_PROJECT_NAME = b"bayesdsl"
_TEMPLATE_MODULES = ("xlwings", "Dictionary", "Module1")
_LICENCE_NOTICE = re.compile(r"^'xlwings is distributed under.*\n(?:'.*\n)+", re.M)


def _renamed_project(project: bytes, old: bytes) -> bytes:
    """pyOpenVBA does not write a project's name, which [MS-OVBA] keeps in two streams."""
    storage = CFB.from_bytes(project)
    records = [struct.pack("<HI", 4, len(name)) + name for name in (old, _PROJECT_NAME)]  # PROJECTNAME
    directory = decompress(storage.get_stream_in_storage("VBA", "dir"))
    storage.write_stream_in_storage("VBA", "dir", compress(directory.replace(records[0], records[1], 1)))
    properties = storage.get_stream("PROJECT")
    storage.write_stream("PROJECT", properties.replace(b'Name="%s"' % old, b'Name="%s"' % _PROJECT_NAME))
    return bytes(storage.to_bytes())


def _renamed(add_in: Path, old: bytes) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(add_in) as source, zipfile.ZipFile(content, "w") as target:
        for part in source.infolist():
            data = source.read(part)
            target.writestr(part, _renamed_project(data, old) if part.filename == "xl/vbaProject.bin" else data)
    return content.getvalue()


def _content(interpreter: Interpreter) -> bytes:
    with (
        as_file(files("xlwings") / "quickstart_addin.xlam") as template,
        ExcelFile(template) as book,
        TemporaryDirectory() as scratch,
    ):
        notice = _LICENCE_NOTICE.search(book.get_module("xlwings"))
        if notice is None:
            raise BayesError(
                tr("The add-in template of this version of xlwings has a layout that bayesdsl does not know.")
            )
        project = book.vba_project()
        for name in _TEMPLATE_MODULES:
            project.delete_module(name)
        project.add_module("XlwingsLicence", f"'This file is built on a template from xlwings.\r\n{notice[0]}")
        for name, source in vba.modules(interpreter).items():
            store = book.set_module if name in book.module_names() else project.add_module
            store(name, source.replace("\n", "\r\n"))
        draft = Path(scratch, FILE_NAME)
        book.save(draft)
        return _renamed(draft, project.name.encode())


def _modules_in(path: Path) -> dict[str, str]:
    try:
        with ExcelFile(path) as book:
            return {name: book.get_module(name).replace("\r\n", "\n") for name in book.module_names()}
    except OSError as error:
        raise BayesError(
            tr("Cannot read {path}: {strerror}.", path=path, strerror=error.strerror), tr("If Excel is open, close it.")
        ) from None
    except Exception:  # a foreign file can fail in the zip, compound-file or VBA layer, each in its own way
        return {}


def _require_ours(path: Path) -> None:
    if not path.is_file() or SIGNATURE not in _modules_in(path).get(vba.FUNCTIONS_MODULE, ""):
        raise disk.not_ours(path)


def is_current(path: Path, interpreter: Interpreter) -> bool:
    found = _modules_in(path)
    wanted = {name: source for name, source in vba.modules(interpreter).items() if name != "ThisWorkbook"}
    return all(source in found.get(name, "") for name, source in wanted.items())  # the help may be in any language


def build(path: Path, interpreter: Interpreter) -> None:
    if path.suffix.lower() != ".xlam":
        raise BayesError(tr("The add-in's name must end in .xlam."))
    if path.exists():
        _require_ours(path)
    try:
        disk.write(path, _content(interpreter))
    except BayesError as error:
        error.hint = error.hint or ("If Excel is open, close it." if path.exists() else None)
        raise


def remove(path: Path) -> bool:
    """Whether there was an add-in to remove."""
    if not path.exists():
        return False
    _require_ours(path)
    try:
        disk.remove(path)
    except BayesError as error:
        error.hint = "If Excel is open, close it."
        raise
    return True


def installed_path() -> Path:
    """Excel opens everything in XLSTART as it starts, so no setting has to change."""
    return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming", "Microsoft/Excel/XLSTART", FILE_NAME)
