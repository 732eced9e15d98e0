"""The one evaluator behind scripts, the REPL, notebooks and cells."""

import os
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from bayesdsl.api.result import Result, describe, to_python
from bayesdsl.errors import BayesError, Span
from bayesdsl.interpreter.run import execute, is_silent
from bayesdsl.interpreter.scope import Host, Scope, Value
from bayesdsl.interpreter.statements import VOCABULARY
from bayesdsl.interpreter.values import one_of
from bayesdsl.messages import ENGLISH, LANGUAGES, Speaking, tr
from bayesdsl.progress import Listener, listening
from bayesdsl.render.chart import Chart
from bayesdsl.render.description import Description
from bayesdsl.syntax.parser import parse
from bayesdsl.tables.objects import from_python


@contextmanager
def _running(source: str, lang: str, span: Span | None = None) -> Iterator[None]:
    """Speaks the language, and gives errors their place."""
    try:
        with Speaking(lang):
            yield
    except BayesError as error:
        raise error.at(span).locate(source) from None


def chosen_language(wanted: str | None = None, usual: str = ENGLISH) -> str:
    """The one that is wanted, or else the one in BAYESDSL_LANG, or else the usual."""
    name = "lang" if wanted is not None else "BAYESDSL_LANG"
    return one_of(name, wanted if wanted is not None else os.environ.get(name) or usual, LANGUAGES)


class Step(NamedTuple):
    """A statement that has run."""

    source: str
    span: Span
    value: Value | None
    silent: bool
    lang: str

    @property
    def text(self) -> str:
        return self.source[self.span.start : self.span.end]

    def describe(self) -> Description:
        assert self.value is not None
        with _running(self.source, self.lang, self.span):
            return describe(self.value)

    def to_python(self) -> Any:
        with _running(self.source, self.lang, self.span):
            return to_python(self.value)


def _draw(chart: Chart, path: Path, is_file: bool, *, in_place: bool = False) -> list[str]:
    from bayesdsl.render import figures, fonts

    place = tr("Drew the figure.") if in_place and not is_file else figures.show_or_save(chart, path, is_file)
    return [place, *fonts.warnings_for(chart)]


class Session:
    """Keeps names between calls. Paths are relative to `folder`; with `files=False` no file can be read or written.

    `progress` is told how far long calculations have got. `lang` is "en" or "ja", and is by default BAYESDSL_LANG.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str] = ".",
        *,
        files: bool = True,
        progress: Listener | None = None,
        lang: str | None = None,
    ) -> None:
        self.scope = Scope(Host(Path(folder) if files else None, _draw))
        self._progress, self.lang = progress, chosen_language(lang)

    def embed_figures(self) -> None:
        """For hosts that show a figure in place: only a plot with `file=` is then saved, and no window opens."""
        self.scope.host.draw = partial(_draw, in_place=True)

    def bind(self, /, **variables: object) -> None:
        """Give names to numbers, text, arrays, data frames or earlier results."""
        for name, value in variables.items():
            with Speaking(self.lang):
                bound = value._value if isinstance(value, Result) else from_python(name, value)
            self.scope.names[unicodedata.normalize("NFC", name)] = bound

    def steps(self, source: str) -> Iterator[Step]:
        """Run the statements one at a time. Nothing runs unless the whole text parses."""
        if not isinstance(source, str):
            raise BayesError(tr("The script must be text, but it is a {name}.", name=type(source).__name__))
        with _running(source, self.lang):
            statements = parse(source, VOCABULARY)
        for statement in statements:
            self.scope.source = source
            with _running(source, self.lang), listening(self._progress):
                value = execute(self.scope, statement)
            yield Step(source, statement.span, value, is_silent(statement), self.lang)

    def evaluate(self, source: str, /, **variables: object) -> Any:
        """The value of the last statement: a `Result`, or a float, string or array."""
        self.bind(**variables)
        last = None
        for step in self.steps(source):
            last = step
        return None if last is None else last.to_python()


def evaluate(source: str, /, **variables: object) -> Any:
    """Run a script in a fresh session, and return the value of its last statement."""
    return Session().evaluate(source, **variables)
