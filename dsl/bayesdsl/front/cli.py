"""The `bayesdsl` command. It exits with 0, with 1 for a mistake in the script or data, or with 2 for one of usage."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from bayesdsl.api.session import Session
from bayesdsl.errors import BayesError
from bayesdsl.front.terminal import FORMATS, Terminal, tolerate_narrow_encodings
from bayesdsl.messages import tr
from bayesdsl.syntax.parser import MOST_BYTES

_SPREADSHEET_COMMANDS = ("excel", "calc")
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bayesdsl",
        description="How strongly do the data favour one hypothesis over another? With no script, starts the REPL.",
        epilog="For spreadsheets, see 'bayesdsl excel --help' and 'bayesdsl calc --help'. "
        "For the language, run 'bayesdsl -e help'.",
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument("script", nargs="?", help="a .bayes file, or - for standard input")
    source.add_argument("-e", dest="text", metavar="TEXT", action="append", help="statements to run; may be repeated")
    parser.add_argument("--format", choices=FORMATS, default="text", help="json is one object a line")
    parser.add_argument("--report", metavar="FILE", type=Path, help="also write one self-contained HTML page")
    parser.add_argument("--version", action="store_true", help="show the version")
    return parser


def _source(options: argparse.Namespace) -> tuple[str, Path, str | None]:
    """The text, the folder that its paths start from, and its name."""
    if options.text:
        return "\n".join(options.text), Path(), None
    from bayesdsl.tables.files import decode, read_script

    if options.script in (None, "-"):
        return decode(sys.stdin.buffer.read(MOST_BYTES + 1), "Standard input"), Path(), None
    return read_script(Path(options.script), MOST_BYTES), Path(options.script).parent, options.script


def _run(options: argparse.Namespace, terminal: Terminal) -> int:
    origin = None
    try:
        text, folder, origin = _source(options)
        session, shown = Session(folder, progress=terminal.progress), 0
        session.scope.host.inputs.update([Path(origin).resolve()] if origin else [])
        if options.report:
            from bayesdsl.front.report import Report

            report = Report(session, text, origin)
        for step in session.steps(text):
            if not step.silent:
                terminal.show(step.describe(), after_another=shown > 0)
                shown += 1
            if options.report:
                report.add(step)
        if options.report:
            report.save(session.scope.host.check_output(options.report))
    except BayesError as error:
        terminal.complain(error, origin)
        return 1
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
        parser.error("the report's name must end in .html")
    if options.script is None and options.text is None and sys.stdin.isatty():
        if options.report:
            parser.error("--report needs a script")
        from bayesdsl.front.repl import Repl

        return Repl(Terminal(options.format)).run()
    return _run(options, Terminal(options.format))


def main(arguments: Sequence[str] | None = None) -> int:
    if sys.stdout is None:  # as when it was closed
        print(tr("Error: there is no standard output to write to."), file=sys.stderr)
        return 1
    sys.stdin = sys.stdin or open(os.devnull)  # noqa: SIM115
    tolerate_narrow_encodings()
    try:
        return _dispatch(sys.argv[1:] if arguments is None else arguments)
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
