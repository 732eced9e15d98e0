"""File operations for installers, which report a failure as a mistake that the user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bayesdsl import BayesError
from bayesdsl.sheets import N_, save, tr
from bayesdsl_excel.hosts import SIGNATURE


@contextmanager
def _explained(message: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BayesError(tr(message, path=path, reason=error.strerror)) from None


def read(path: Path) -> bytes:
    with _explained(N_("Cannot read {path}: {reason}."), path):
        return path.read_bytes()


def write(path: Path, content: bytes) -> None:
    with _explained(N_("Cannot create {path}: {reason}."), path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
    save(path, content)


def remove(path: Path) -> None:
    with _explained(N_("Cannot remove {path}: {reason}."), path):
        path.unlink()


def not_ours(path: Path) -> BayesError:
    return BayesError(
        tr("{path} was not made by bayesdsl, so it has been left alone.", path=path), tr("Move or rename it first.")
    )


def require_ours(*paths: Path) -> None:
    """Each must be absent, or else carry our signature."""
    for path in paths:
        if path.exists() and not (path.is_file() and SIGNATURE.encode() in read(path)):
            raise not_ours(path)
