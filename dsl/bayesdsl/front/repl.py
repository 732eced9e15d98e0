"""The interactive prompt. An error or Ctrl-C abandons one statement and nothing else."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import ColorDepth

from bayesdsl.api.session import Session
from bayesdsl.errors import BayesError
from bayesdsl.front.editing import STYLE, Highlighter, Suggestions
from bayesdsl.front.terminal import Terminal
from bayesdsl.interpreter.scope import Host
from bayesdsl.interpreter.statements import VOCABULARY
from bayesdsl.interpreter.values import noun
from bayesdsl.messages import N_, language, tr, trn
from bayesdsl.render.cells import printable
from bayesdsl.render.saving import save
from bayesdsl.syntax.parser import MOST_BYTES, UnfinishedInput, parse
from bayesdsl.tables.files import read_script

_BANNER = N_("bayesdsl. Try: {example}\nTab completes. Also: help, names, load FILE, save FILE, quit")
_COMMAND = re.compile(r"""\s*(names|ls|load|source|save|quit|exit|q)(?:\s*\((.*)\)|\s+(?!<-|[=+*^-])(.*?))?\s*""")
_R_SPELLINGS = {"ls": "names", "source": "load", "exit": "quit", "q": "quit"}
_SAVED_MARK = "# Saved from the bayesdsl REPL.\n"


@dataclass
class _RememberingHost(Host):
    """Notes where each path led, so that a saved script can find its files from its own folder."""

    seen: dict[str, Path] = field(default_factory=dict)

    def path(self, written: str) -> Path:
        self.seen[written] = super().path(written)
        return self.seen[written]


def _history() -> History:
    try:
        path = Path(os.environ.get("BAYESDSL_HISTORY") or Path.home() / ".bayesdsl_history")
        path.touch(mode=0o600)
    except (OSError, RuntimeError):
        return InMemoryHistory()
    return FileHistory(path)


def _submit_if_finished(event: KeyPressEvent) -> None:
    """An empty line submits regardless, so that the user can see what is wrong."""
    buffer = event.current_buffer
    try:
        if buffer.text.rpartition("\n")[2].strip() and not _COMMAND.fullmatch(buffer.text):
            parse(buffer.text, VOCABULARY)
    except UnfinishedInput:
        buffer.insert_text("\n")
        return
    except BayesError:
        pass
    buffer.validate_and_handle()


class Repl:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal, self.session = terminal, Session(progress=terminal.progress, lang=language())
        self.host = self.session.scope.host = _RememberingHost(**vars(self.session.scope.host))
        self.worked: list[tuple[str, dict[str, Path]]] = []
        self.commands: dict[str, Callable[[str], None]] = {"names": self._names, "load": self._load, "save": self._save}

    def _run(self, source: str) -> None:
        shown, self.host.seen = 0, {}
        for step in self.session.steps(source):
            if not step.text.startswith("help"):
                self.worked.append((step.text, self.host.seen))
            self.host.seen = {}
            if not step.silent:
                self.terminal.show(step, after_another=shown > 0)
                shown += 1

    def _names(self, _: str) -> None:
        scope = self.session.scope
        rows = {name: noun(value) for name, value in scope.names.items()}
        lines = [f"{name}: {kind}" for name, kind in [*rows.items(), *((e, tr("evidence")) for e in scope.likelihoods)]]
        print("\n".join(map(printable, lines)) or tr("Nothing has a name yet."))

    def _load(self, written: str) -> None:
        self.host.inputs.add((path := self.host.path(written)).resolve())
        source, self.host.folder = read_script(path, MOST_BYTES), path.parent
        try:
            self._run(source)
        except BayesError as error:
            self.terminal.complain(error, written)
        finally:
            self.host.folder = Path()

    def _save(self, written: str) -> None:
        path = self.host.path(written if Path(written).suffix else f"{written}.bayes")
        if path.exists() and not read_script(path, MOST_BYTES).startswith(_SAVED_MARK):
            raise BayesError(tr("{path} exists, and was not saved from here.", path=path), tr("Choose another name."))
        statements = []
        for text, paths in self.worked:
            for old, target in paths.items():
                if not Path(old).expanduser().is_absolute():
                    near = target.resolve().drive == path.resolve().drive
                    new = Path(os.path.relpath(target, path.parent) if near else target.resolve()).as_posix()
                    text = text.replace(f'"{old}"', f'"{new}"').replace(f"'{old}'", f'"{new}"')
            statements.append(f"{text}\n")
        save(path, "".join([_SAVED_MARK, *statements]).encode(errors="replace"))
        print(
            printable(
                trn(
                    "Saved {count} statement as {path}.",
                    "Saved {count} statements as {path}.",
                    len(statements),
                    path=path,
                )
            )
        )

    def _respond(self, text: str) -> bool:
        """False once the user asks to leave."""
        command = _COMMAND.fullmatch(text)
        if not command or (command[1] in self.session.scope.names and command[2] is None and not command[3]):
            self._run(text)
            return True
        word, target = _R_SPELLINGS.get(command[1], command[1]), (command[2] or command[3] or "").strip("\"' ")
        if bool(target) != (word in ("load", "save")):
            raise BayesError(
                tr("{word} takes nothing more.", word=word)
                if target
                else tr('{word} needs a file, as in: {word} "study.bayes"', word=word)
            )
        if word != "quit":
            self.commands[word](target)
        return word != "quit"

    def run(self) -> int:
        keys = KeyBindings()
        keys.add("enter")(_submit_if_finished)
        prompt: PromptSession[str] = PromptSession(
            "bayes> ",
            multiline=True,
            prompt_continuation="  ...> ",
            history=_history(),
            lexer=Highlighter(),
            completer=Suggestions(self.session.scope, [*self.commands, "quit"]),
            complete_while_typing=False,
            key_bindings=keys,
            style=STYLE,
            color_depth=ColorDepth.MONOCHROME if os.environ.get("NO_COLOR") else None,
        )
        print(tr(_BANNER, example="test coin k=65 n=100 prior=beta(1,1) vs p=0.5"))
        while True:
            try:
                text = prompt.prompt()
                self.terminal.clear_progress()
                if not self._respond(text):
                    return 0
            except BayesError as error:
                self.terminal.complain(error)
            except KeyboardInterrupt:
                self.terminal.clear_progress()
                print(tr("Interrupted. Every name is as it was; quit or Ctrl-D leaves."), file=sys.stderr)
            except EOFError:
                return 0
