"""The Windows Python that the add-in starts, and the xlwings library through which Excel talks to it."""

import site
import sys
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path, PureWindowsPath
from typing import Self

from bayesdsl import BayesError
from bayesdsl.sheets import tr

UDF_MODULE = "bayesdsl_excel.udfs"


def library_name(bits: int) -> str:
    """The width is Excel's, which need not be Python's."""
    return f"xlwings{bits}-{version('xlwings')}.dll"


@dataclass(frozen=True)
class Interpreter:
    executable: PureWindowsPath
    library_folders: tuple[PureWindowsPath, ...]

    @classmethod
    def at(cls, executable: str) -> Self:
        path = PureWindowsPath(executable)
        if not path.is_absolute() or path.suffix.lower() != ".exe" or '"' in executable:
            raise BayesError(
                tr("{executable} is not the full Windows path of a Python.", executable=executable),
                tr("For example: C:\\Python312\\pythonw.exe"),
            )
        return cls(path, (path.parent, path.parent.parent))  # the second is for a virtual environment

    @classmethod
    def running(cls) -> Self:
        windowless = Path(sys.executable).with_name("pythonw.exe")
        executable = PureWindowsPath(windowless if windowless.exists() else sys.executable)
        return cls(executable, (PureWindowsPath(sys.prefix), PureWindowsPath(site.getuserbase())))

    @classmethod
    def on_path(cls) -> Self:
        """Windows searches its PATH for a bare name."""
        return cls(PureWindowsPath("pythonw.exe"), (PureWindowsPath(),))

    def libraries(self, bits: int) -> list[str]:
        return [str(folder / library_name(bits)) for folder in self.library_folders]

    @property
    def server_command(self) -> str:
        """With -P, a file in Excel's current folder, which may be a stranger's, cannot pass for a module."""
        return f""""{self.executable}" -P -c "import xlwings; xlwings.serve('$(CLSID)')\""""
