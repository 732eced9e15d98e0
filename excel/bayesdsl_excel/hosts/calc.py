"""Installs the functions in a LibreOffice profile: two files of ours, and one line in the list of Basic modules."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from bayesdsl import BayesError
from bayesdsl.sheets import tr
from bayesdsl_excel.functions import FUNCTIONS
from bayesdsl_excel.hosts import SIGNATURE, calc_basic, disk

# Calc looks for functions in the Standard library alone.
_INDEX = Path("user/basic/Standard/script.xlb")
_MODULE = _INDEX.with_name("bayesdsl.xba")
_BRIDGE = Path("user/Scripts/python", calc_basic.BRIDGE_FILE)

_ENTRY = b' <library:element library:name="bayesdsl"/>\n'
_ANY_SPELLING_OF_ENTRY = re.compile(rb' ?<library:element\s+library:name="bayesdsl"\s*/>\r?\n?')
_END_OF_INDEX = b"</library:library>"
_PROCEDURE = re.compile(r"^\s*(?:(?:Public|Private|Static)\s+)*(?:Function|Sub)\s+(\w+)", re.I | re.M)


def default_profile() -> Path:
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData/Roaming", "LibreOffice/4")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/LibreOffice/4"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "libreoffice/4")


def _require_closed(profile: Path) -> None:
    """A running LibreOffice would later write its own list of modules over ours."""
    if (profile / ".lock").exists():
        raise BayesError(
            tr("LibreOffice is running."),
            tr("Close it and try again. If it is not running, delete {path}.", path=profile / ".lock"),
        )


def _create_profile(profile: Path) -> None:
    """LibreOffice makes it on its first start."""
    is_new = not profile.exists() or (profile.is_dir() and not any(profile.iterdir()))
    if is_new and (office := shutil.which("soffice")):
        location = f"-env:UserInstallation={profile.resolve().as_uri()}"
        with suppress(subprocess.TimeoutExpired):
            subprocess.run([office, location, "--headless", "--terminate_after_init"], capture_output=True, timeout=120)
    if not (profile / _INDEX).is_file():
        raise BayesError(
            tr("There is no LibreOffice profile in {profile}.", profile=profile),
            tr("Start and close LibreOffice once, or give --profile the folder that holds its 'user' folder."),
        )


def _parsed(path: Path) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(disk.read(path))
    except ElementTree.ParseError as error:
        raise BayesError(
            tr("{path} is damaged ({error}), so nothing has been changed.", path=path, error=error)
        ) from None


def _require_free_names(profile: Path) -> None:
    for path in sorted(set((profile / _MODULE.parent).glob("*.xba")) - {profile / _MODULE}):
        for name in _PROCEDURE.findall(_parsed(path).text or ""):
            if name.upper() in FUNCTIONS:
                raise BayesError(
                    tr("Your macro module {stem} already has a {name}.", stem=path.stem, name=name),
                    tr("Rename it first."),
                )


def _index_with_entry(path: Path) -> bytes:
    """Edited as text, so that every other byte stays as it was."""
    index = disk.read(path)
    if _ANY_SPELLING_OF_ENTRY.search(index):
        return index
    if not len(_parsed(path)):
        index = re.sub(rb"/>\s*\Z", b">\n" + _END_OF_INDEX, index)
    if index.count(_END_OF_INDEX) != 1:
        raise BayesError(tr("{path} is not a list of Basic modules, so nothing has been changed.", path=path))
    return index.replace(_END_OF_INDEX, _ENTRY + _END_OF_INDEX)


def _module() -> bytes:
    return f"""\
<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE script:module PUBLIC "-//OpenOffice.org//DTD OfficeDocument 1.0//EN" "module.dtd">
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="bayesdsl" script:language="StarBasic">\
{escape(calc_basic.source())}</script:module>
""".encode()


def _bridge() -> bytes:
    source = (files("bayesdsl_excel.hosts") / "calc_bridge.py").read_text(encoding="utf-8")
    return (f"# {SIGNATURE}\n" + source.replace('PYTHON = ""', f"PYTHON = {sys.executable!a}")).encode()


def install(profile: Path) -> None:
    _require_closed(profile)
    if not (profile / _INDEX).is_file():
        _create_profile(profile)
    disk.require_ours(profile / _MODULE, profile / _BRIDGE)
    _require_free_names(profile)
    index = _index_with_entry(profile / _INDEX)
    # The list goes last: if it named a missing module, the user's whole library would fail to load.
    disk.write(profile / _BRIDGE, _bridge())
    disk.write(profile / _MODULE, _module())
    disk.write(profile / _INDEX, index)


def uninstall(profile: Path) -> bool:
    """Whether there was anything to remove."""
    _require_closed(profile)
    ours = [path for path in (profile / _MODULE, profile / _BRIDGE) if path.exists()]
    disk.require_ours(*ours)
    index = disk.read(profile / _INDEX) if (profile / _INDEX).is_file() else b""
    index, listed = _ANY_SPELLING_OF_ENTRY.subn(b"", index)
    if listed:
        disk.write(profile / _INDEX, index)
    for path in ours:
        disk.remove(path)
    return bool(ours or listed)
