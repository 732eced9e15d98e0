"""The REPL, through a real pseudo-terminal, and the notebook magic, through a real IPython shell."""

import os
import sys
from pathlib import Path

import pytest

from bayesdsl import evaluate
from support import command


class Terminal:
    def __init__(self, **environment):
        pexpect = pytest.importorskip("pexpect")
        settings = {"TERM": "xterm", "BAYESDSL_HISTORY": "history", "PROMPT_TOOLKIT_NO_CPR": "1", "NO_COLOR": ""}
        self.child = pexpect.spawn(
            sys.executable, ["-m", "bayesdsl"], env=os.environ | settings | environment, encoding="utf-8", timeout=30
        )
        self.child.expect("bayes>")

    def type(self, keys, expected):
        """Returns all that was shown up to the next prompt."""
        self.child.send(keys)
        self.child.expect_exact(expected)
        shown = self.child.before + expected
        self.child.expect("bayes>")
        return shown + self.child.before

    def leave(self):
        self.child.sendeof()
        self.child.read()
        return self.child.wait()


posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX pseudo-terminal")


@posix_only
def test_a_session_survives_mistakes_and_saves_what_worked(workspace):
    terminal = Terminal()
    terminal.type('d <- read("data/sleep.csv"); test coin k=c(65,\r50)[1] n=100\r', "\x1b[1mBF10 = 11.46")
    terminal.type("test k=9 n=3\r", "9 successes in 3 trials")
    terminal.type("half a line\x03", "Interrupted")
    terminal.child.send("7 * 6; coin <- test t=1:1e6 / 1e5 n=9 prior=normal(1, 1)\r")
    terminal.child.expect_exact("42")
    terminal.type("\x03", "Interrupted")
    terminal.type("coin$bf10\r", "11.46139")
    terminal.type("names\r", "coin: a result")
    terminal.type("save data/mine.bayes\r", "Saved 4 statements")
    terminal.type("save data/sleep.csv\r", "was not saved from here")
    assert terminal.leave() == 0
    assert 'read("sleep.csv")' in Path("data/mine.bayes").read_text()
    assert command("data/mine.bayes").stdout.endswith("11.46139\n")


@posix_only
def test_history_loading_and_no_color(workspace):
    Path("data/one.bayes").write_text('nrow(read("sleep.csv")) * 101')
    first = Terminal(NO_COLOR="1")
    first.type('load "data/one.bayes"\r', "2020")
    shown = first.type("test k=65 n=100; nope\r", "Nothing is named nope")
    assert "\x1b[1m" not in shown and "\x1b[31m" not in shown and "34m" not in shown
    first.leave()
    second = Terminal()
    second.child.send("\x1b[A")
    second.child.expect("nope")
    second.type("\r", "BF10 = 11.46")
    second.leave()


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("sens", "sensitivity"),
        ("test k=1 n=2 pri", "prior="),
        ("test t=2 n=9 prior=cau", "cauchy("),
        ("test ex", "extra"),
        ("coin$log_b", "log_bf10"),
        ("d$B", "`Box Office`"),
        ("plot coin lik", "likelihood"),
        ("sensitivity coin b", "b="),
        ("help reg", "regions"),
    ],
)
def test_completion(typed, offered):
    from prompt_toolkit.document import Document

    from bayesdsl import Session
    from bayesdsl.front.editing import Suggestions

    session = Session()
    session.evaluate("test coin k=65 n=100", d={"extra": [1], "Box Office": [2]})
    assert offered in [found.text for found in Suggestions(session.scope, []).get_completions(Document(typed), None)]


def test_the_cell_magic(capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = pytest.importorskip("IPython.core.interactiveshell").InteractiveShell.instance()
    shell.run_cell("%load_ext bayesdsl\nheads = 65")
    shell.run_cell("%%bayes\ntest coin k=heads n=100")
    shell.run_cell("%%bayes answer\ncoin$bf10")
    assert shell.user_ns["answer"] == pytest.approx(11.461393947690935)
    assert not shell.run_cell("%%bayes\nnope").success
    shown = capsys.readouterr().out
    assert "BF10 = 11.46" in shown and "Nothing is named nope" in shown and "Traceback" not in shown


def test_results_display_as_html_and_convert_to_frames():
    assert "&lt;b&gt;" in evaluate("d", d={"<b>": [1]})._repr_html_()
    frame = evaluate("test k=[65, 50] n=100").to_pandas()
    assert frame.k.tolist() == [65, 50] and frame.bf10[0] == pytest.approx(11.461393947690935)
