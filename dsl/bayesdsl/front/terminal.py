"""Writing to a terminal: formats, colour and progress."""

import io
import os
import re
import sys
import time
from collections.abc import Callable
from typing import TextIO

from bayesdsl.api.session import Step
from bayesdsl.errors import BayesError
from bayesdsl.messages import ENGLISH, tr
from bayesdsl.render.description import Description
from bayesdsl.render.records import as_csv, as_json
from bayesdsl.render.text import as_markdown, as_text, display_width, error_text

FORMATS: dict[str, Callable[[Description], str]] = {
    "text": as_text,
    "json": as_json,
    "csv": as_csv,
    "markdown": as_markdown,
}
_SECONDS_BETWEEN_UPDATES = 1.0


def tolerate_narrow_encodings() -> None:
    """A Windows code page cannot spell every name, so redirected output is UTF-8, and a console escapes some."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def wants_colour(stream: TextIO) -> bool:
    capable = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
    return stream.isatty() and capable and not os.environ.get("NO_COLOR")


class Terminal:
    def __init__(self, format: str) -> None:
        self.format = format
        self._quiet_since, self._progress_width = time.monotonic(), 0

    def progress(self, message: str) -> None:
        """On standard error, and only once the work has proved long."""
        if time.monotonic() - self._quiet_since > _SECONDS_BETWEEN_UPDATES:
            self.clear_progress()
            in_place = sys.stderr.isatty()
            print(message, end="\r" if in_place else "\n", file=sys.stderr, flush=True)
            self._progress_width = display_width(message) * in_place

    def clear_progress(self) -> None:
        if self._progress_width:
            print(" " * self._progress_width, end="\r", file=sys.stderr, flush=True)
        self._quiet_since, self._progress_width = time.monotonic(), 0

    def show(self, step: Step, *, after_another: bool = False) -> None:
        description = (step._replace(lang=ENGLISH) if self.format in ("json", "csv") else step).describe()
        self.clear_progress()
        text = FORMATS[self.format](description)
        if self.format == "text" and description.title and wants_colour(sys.stdout):
            text = re.sub(r"\A.*|(?<=\n  )BF10 = .*", lambda match: f"\x1b[1m{match[0]}\x1b[0m", text)
        print(f"\n{text}" if after_another and self.format != "json" else text, flush=True)

    def complain(self, error: BayesError, origin: str | None = None) -> None:
        self.clear_progress()
        text = error_text(error, origin)
        if wants_colour(sys.stderr):
            text = re.sub(
                rf"(?m)^{tr('Error: {message}', message='')}|\^+$", lambda match: f"\x1b[31m{match[0]}\x1b[0m", text
            )
        print(text, file=sys.stderr)
