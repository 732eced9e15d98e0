"""The `%%bayes` cell magic for IPython and Jupyter."""

import re
from contextlib import suppress
from typing import Any

from bayesdsl.api.result import Result
from bayesdsl.api.session import Session
from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.render.text import error_text


class _Magic:
    """Its cells share one session, and can read any notebook variable whose name they have not given to a value."""

    def __init__(self, shell: Any) -> None:
        self.shell, self.session = shell, Session()
        self.session.embed_figures()
        self.borrowed: dict[str, object] = {}

    def _borrow(self, cell: str) -> None:
        names = self.session.scope.names
        for name in set(re.findall(r"[^\W\d]\w*", cell)) & set(self.shell.user_ns):
            if name not in names or names[name] is self.borrowed.get(name):
                with suppress(BayesError):  # a word of the cell may happen to name a module or a function
                    self.session.bind(**{name: self.shell.user_ns[name]})
                    self.borrowed[name] = names[name]

    def run(self, line: str, cell: str) -> Any:
        """Runs the cell as bayesdsl statements. With `%%bayes NAME`, the last value goes into that Python variable."""
        from IPython.display import display

        if line.strip() and not line.strip().isidentifier():
            raise _quiet(BayesError(tr("%%bayes takes at most one word: the variable to hold the last value.")))
        self._borrow(cell)
        last = None
        try:
            for last in self.session.steps(cell):
                if not last.silent and last.value is not None:
                    last.describe()
                    display(Result(last.value, last.lang))  # type: ignore[no-untyped-call]
            if line.strip() and last is not None:
                self.shell.user_ns[line.strip()] = last.to_python()
        except BayesError as error:
            raise _quiet(error) from None


def _quiet(error: BayesError) -> BayesError:
    """IPython shows these lines in place of a traceback, and still stops a run of all cells."""
    error._render_traceback_ = lambda: error_text(error).splitlines()  # type: ignore[attr-defined]
    return error


def register(shell: Any) -> None:
    shell.register_magic_function(_Magic(shell).run, magic_kind="cell", magic_name="bayes")
