"""Writes a file whole or not at all."""

import os
import shutil
from pathlib import Path

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr


def save(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():
            raise BayesError(tr("Cannot write {path}: it is not an ordinary file.", path=path))
        if path.exists() and not os.access(path, os.W_OK):
            raise BayesError(tr("Cannot write {path}: it is read-only.", path=path))
        target = path.resolve()
        draft = target.with_name(f".{target.name[:100]}.{os.getpid()}.part")
        try:
            draft.write_bytes(content)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except (OSError, ValueError) as error:
        raise BayesError(
            tr("Cannot write {path}: {reason}.", path=path, reason=getattr(error, "strerror", error))
        ) from None
