"""Highlighting and completion for the REPL, from the language's own tables and the session's names."""

import re
from collections.abc import Callable, Iterable, Iterator

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.styles import Style

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.analysis.testing import Test
from bayesdsl.inference.families.categorical import SAMPLING_PLANS
from bayesdsl.inference.families.meta import EFFECTS
from bayesdsl.inference.priors import DISTRIBUTIONS
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.catalog.means import VARIANCES
from bayesdsl.interpreter.formulas.simple import FORMULA_FAMILIES
from bayesdsl.interpreter.functions import FUNCTIONS
from bayesdsl.interpreter.scope import Scope
from bayesdsl.interpreter.statements import STATEMENTS, VOCABULARY
from bayesdsl.interpreter.statements.helping import pages
from bayesdsl.interpreter.statements.plotting import plots
from bayesdsl.interpreter.study import PRESETS
from bayesdsl.interpreter.summary_models import METHODS
from bayesdsl.syntax.unparse import quoted
from bayesdsl.tables.table import Table

STYLE = Style.from_dict(
    {"verb": "bold ansiblue", "word": "ansimagenta", "string": "ansigreen", "number": "ansicyan", "comment": "italic"}
)
_TOKEN = re.compile(
    r"""(?P<comment>#.*)|(?P<string>"[^"]*"?|'[^']*'?)|`[^`]*`?|(?P<number>\.?\d[\d.]*(?:e[-+]?\d+)?%?)"""
    r"|(?P<word>(?:vs|given|not|in|observe)\b(?!\.)|<-(?![\d.])|~)|[\w.]+|.",
)
_STATEMENT_START = re.compile(r"(?:^|[;\n])\s*(?:[\w.]+\s*<-\s*)?$")
_CHOICES: dict[str, Iterable[str]] = {
    "prior": [*(f"{name}(" for name in DISTRIBUTIONS), *PRESETS],
    "method": METHODS,
    "sampling": SAMPLING_PLANS,
    "family": [*FAMILIES, *FORMULA_FAMILIES],
    "variance": VARIANCES,
    "effects": EFFECTS,
    "units": ("raw",),
}


class Highlighter(Lexer):
    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        def styled(number: int) -> StyleAndTextTuples:
            line = document.lines[number]
            pieces: StyleAndTextTuples = []
            for token in _TOKEN.finditer(line):
                is_verb = token[0] in STATEMENTS and _STATEMENT_START.search(line[: token.start()])
                kind = "verb" if is_verb else token.lastgroup
                pieces.append((f"class:{kind}" if kind else "", token[0]))
            return pieces

        return styled


class Suggestions(Completer):
    def __init__(self, scope: Scope, commands: Iterable[str]) -> None:
        self.scope, self.commands = scope, list(commands)

    def _members(self, name: str) -> list[str]:
        value = self.scope.names.get(name)
        return value.names if isinstance(value, Table) else list(value.fields()) if isinstance(value, Outcome) else []

    def _about_result(self, verb: str, name: str) -> list[str]:
        outcome = self.scope.names.get(name)
        if verb == "plot" and isinstance(outcome, Outcome):
            return list(plots(outcome))
        return (
            [f"{key}=" for key in outcome.first.settings()]
            if verb == "sensitivity" and isinstance(outcome, Test)
            else []
        )

    def _candidates(self, before: str) -> list[str]:
        names = [quoted(name) for name in self.scope.names]
        if owner := re.search(r"([\w.]+)\$$", before):
            return [quoted(member) for member in self._members(owner[1])]
        if (key := re.search(r"(\w+)\s*=\s*$", before)) and key[1] in _CHOICES:
            return list(_CHOICES[key[1]])
        functions = [f"{name}(" for name in FUNCTIONS]
        if _STATEMENT_START.search(before):
            return [*STATEMENTS, *self.commands, *names, *functions]
        verb, *words = re.sub(r"^\s*[\w.]+\s*<-", "", before.rpartition(";")[2]).split() or [""]
        if verb == "help":
            return list(pages(STATEMENTS))
        if re.search(r"\bgiven\b", before):
            return [quoted(name) for name in self.scope.likelihoods]
        tables = [table for table in self.scope.names.values() if isinstance(table, Table)]
        columns = [quoted(column) for table in tables for column in table.names]
        keys = [f"{key}=" for key in STATEMENTS[verb].arguments] if verb in STATEMENTS and not key else []
        keys += ["prior=", "vs"] if not key and verb in (*VOCABULARY.labelled, "design") else []
        return [*self._about_result(verb, words[0] if words else ""), *keys, *columns, *names, *functions]

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        typed = re.search(r"(?:`[^`]*|[\w.]*)$" if text.count("`") % 2 else r"[\w.]*$", text)
        word = typed[0] if typed else ""
        for candidate in dict.fromkeys(self._candidates(text[: len(text) - len(word)])):
            if candidate.lstrip("`").startswith(word.lstrip("`")) and candidate.isprintable():
                yield Completion(candidate, -len(word))
