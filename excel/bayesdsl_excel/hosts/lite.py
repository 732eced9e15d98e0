"""Exports the functions as a personal module for xlwings Lite, which runs Python inside Excel on any platform."""

import io
import zipfile
from collections.abc import Iterator
from importlib.resources import files
from importlib.resources.abc import Traversable
from pathlib import Path

from bayesdsl.sheets import tr
from bayesdsl_excel.declaration import WHY, CellFunction, Parameter
from bayesdsl_excel.functions import FUNCTIONS
from bayesdsl_excel.hosts import SIGNATURE, disk

# No versions: Pyodide supplies its own builds of numpy and scipy.
REQUIREMENTS = ("lark", "numpy", "scipy")
_PACKAGES = ("bayesdsl", "bayesdsl_excel", "bayesdsl_grammar")
_MODULE, _ARCHIVE = "bayesdsl_functions.py", "bayesdsl_library.zip"


def _passed(parameter: Parameter) -> str:
    return f"*{parameter.name}" if parameter.repeats else parameter.name


def _definition(function: CellFunction) -> str:
    options = "".join(
        f"@xw.arg({_passed(parameter)!r}, ndim=2, err_to_str=True, doc={parameter.help!r})\n"
        for parameter in function.parameters
    )
    declared = ", ".join(f"{each.name}=None" if each.optional else _passed(each) for each in function.parameters)
    output = repr(WHY if function.explains else "") if function.output_position is None else "output"
    return f"""\
@xw.func
{options}def {function.name}({declared}):
    {function.help!r}
    return _call({function.name!r}, [{", ".join(map(_passed, function.parameters))}], {output})
"""


def _module() -> str:
    """Ordinary definitions, as in Lite's manual, so that nothing depends on how it discovers functions."""
    definitions = "\n\n".join(map(_definition, FUNCTIONS.values()))
    advice = tr(
        "Add these to requirements.txt, one on each line, then choose Menu > Restart: {packages}.", packages="%s"
    )
    return f"""\
# {SIGNATURE}
# The workbook's requirements.txt must list: {", ".join(REQUIREMENTS)}
import sys
from importlib.util import find_spec
from pathlib import Path

import xlwings as xw

sys.path.insert(0, str(Path(__file__).with_name({_ARCHIVE!r})))


def _advice():
    missing = [name for name in {REQUIREMENTS!r} if name not in sys.modules and find_spec(name) is None]
    return {advice!r} % ", ".join(missing) if missing else None


def _call(name, arguments, output):
    if advice := _advice():
        cell = output[0][0] if isinstance(output, list) else output
        if str(cell).lower().split()[:1] == [{WHY!r}]:
            return advice
        raise xw.XlwingsError(advice)
    # Not at the top: Lite may import this module before it has installed the requirements.
    from bayesdsl_excel.hosts.lite_calls import call

    return call(name, arguments)


if _advice():
    print("bayesdsl:", _advice())


{definitions}"""


def _package_files(folder: Traversable, prefix: str) -> Iterator[tuple[str, bytes]]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.is_file():
            yield f"{prefix}/{entry.name}", entry.read_bytes()
        elif entry.name != "__pycache__":
            yield from _package_files(entry, f"{prefix}/{entry.name}")


def _archive() -> bytes:
    """Zipped, so that Lite does not take every module of ours for a personal one and import it."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = SIGNATURE.encode()
        for package in _PACKAGES:
            for name, data in _package_files(files(package), package):
                archive.writestr(name, data)
    return content.getvalue()


def export(folder: Path) -> Path:
    """Returns the folder to upload, which Lite knows by its name. Other modules in it are kept."""
    personal = folder if folder.name == "personal" else folder / "personal"
    contents = {personal / _ARCHIVE: _archive(), personal / _MODULE: _module().encode()}
    disk.require_ours(*contents)
    for path, content in contents.items():
        disk.write(path, content)
    return personal
