"""The `bayesdsl` command. It exits with 0, with 1 for a mistake in the script or data, or with 2 for one of usage."""

import argparse
import locale
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from bayesdsl.api.session import Session, chosen_language
from bayesdsl.errors import BayesError
from bayesdsl.front.terminal import FORMATS, Terminal, tolerate_narrow_encodings
from bayesdsl.messages import ENGLISH, LANGUAGES, Speaking, language, tr
from bayesdsl.render.text import error_text
from bayesdsl.syntax.parser import MOST_BYTES

_SPREADSHEET_COMMANDS = ("excel", "calc")
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def _language_option() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bayesdsl", add_help=False, allow_abbrev=False)
    parser.add_argument("--lang", choices=LANGUAGES, help=tr("the language of the output; by default, the system's"))
    return parser


def _system_language() -> str:
    """Windows has none of these variables, and names a locale as in Japanese_Japan."""
    name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), locale.setlocale(locale.LC_CTYPE))
    return next((code for code in LANGUAGES if name.casefold().startswith(code)), ENGLISH)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bayesdsl",
        description=tr("How strongly do the data favour one hypothesis over another? With no script, starts the REPL."),
        epilog=tr(
            "For spreadsheets, see 'bayesdsl excel --help' and 'bayesdsl calc --help'. "
            "For the language, run 'bayesdsl -e help'."
        ),
        parents=[_language_option()],
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("script", nargs="?", help=tr("a .bayes file, or - for standard input"))
    source.add_argument(
        "-e", dest="text", metavar="TEXT", action="append", help=tr("statements to run; may be repeated")
    )
    parser.add_argument("--format", choices=FORMATS, default="text", help=tr("json is one object a line"))
    parser.add_argument("--report", metavar="FILE", type=Path, help=tr("also write one self-contained HTML page"))
    parser.add_argument("--version", action="store_true", help=tr("show the version"))
    return parser


def _source(options: argparse.Namespace) -> tuple[str, Path, str | None]:
    """The text, the folder that its paths start from, and its name."""
    if options.text:
        return "\n".join(options.text), Path(), None
    from bayesdsl.tables.files import decode, read_script

    if options.script in (None, "-"):
        return decode(sys.stdin.buffer.read(MOST_BYTES + 1), tr("Standard input")), Path(), None
    return read_script(Path(options.script), MOST_BYTES), Path(options.script).parent, options.script


def _run(options: argparse.Namespace, terminal: Terminal) -> int:
    origin = None
    try:
        text, folder, origin = _source(options)
        session, shown = Session(folder, progress=terminal.progress, lang=language()), 0
        session.scope.host.inputs.update([Path(origin).resolve()] if origin else [])
        if options.report:
            from bayesdsl.front.report import Report

            report = Report(session, text, origin)
        for step in session.steps(text):
            if not step.silent:
                terminal.show(step, after_another=shown > 0)
                shown += 1
            if options.report:
                report.add(step)
        if options.report:
            report.save(session.scope.host.check_output(options.report))
    except BayesError as error:
        terminal.complain(error, origin)
        return 1
    finally:
        terminal.clear_progress()
    return 0


def _dispatch(arguments: Sequence[str]) -> int:
    if arguments and arguments[0] in _SPREADSHEET_COMMANDS:
        from bayesdsl_excel.commands import main as spreadsheet_main

        return spreadsheet_main(arguments)
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.version:
        from importlib.metadata import version

        print(f"bayesdsl {version('bayesdsl')}")
        return 0
    if options.report and options.report.suffix.lower() not in (".html", ".htm"):
        parser.error(tr("The report's name must end in .html."))
    if options.script is None and options.text is None and sys.stdin.isatty():
        if options.report:
            parser.error(tr("--report needs a script."))
        from bayesdsl.front.repl import Repl

        return Repl(Terminal(options.format)).run()
    return _run(options, Terminal(options.format))


def _main(arguments: Sequence[str]) -> int:
    if sys.stdout is None:  # as when it was closed
        print(tr("Error: there is no standard output to write to."), file=sys.stderr)
        return 1
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    tolerate_narrow_encodings()
    try:
        return _dispatch(arguments)
    except KeyboardInterrupt:
        print(tr("Interrupted."), file=sys.stderr)
        return _INTERRUPTED
    except OSError as error:
        # Python flushes standard output again as it exits, and must not meet the same fault there.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _PIPE_CLOSED
        print(tr("Error: cannot write the output: {reason}.", reason=error.strerror), file=sys.stderr)
        return 1


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status."""
    options, rest = _language_option().parse_known_args(arguments)
    try:
        lang = chosen_language(options.lang, _system_language())
    except BayesError as error:
        print(error_text(error), file=sys.stderr)
        return 2
    with Speaking(lang):
        return _main(rest)
