"""Japanese input, output and fonts, and the catalog behind them."""

import os
import pickle
import re

import pytest
from wcwidth import wcswidth

import catalog
from bayesdsl import BayesError, Session, evaluate
from bayesdsl.front.cli import main
from bayesdsl.interpreter.statements import STATEMENTS
from bayesdsl.interpreter.statements.helping import pages
from bayesdsl.sheets import Speaking
from bayesdsl_excel.functions import FUNCTIONS
from bayesdsl_excel.hosts import vba
from bayesdsl_excel.hosts.interpreter import Interpreter
from support import ROOT, close, command

_SLOT = re.compile(r"\{\w+(?::[^{}]*)?\}")


def test_every_message_is_translated_with_the_same_slots():
    stored, faults = catalog.stored(), []
    for message, _ in catalog.messages():
        entry, original = stored.get(message), message if isinstance(message, str) else message[1]
        text = "".join(entry.string) if entry else ""
        if not text or set(_SLOT.findall(text)) != set(_SLOT.findall(original)):
            faults.append(original)
    assert faults == [], "Run python tests/catalog.py, and translate these in ja.po."


def test_the_compiled_catalog_is_current():
    assert catalog.COMPILED.read_bytes() == catalog.compiled(catalog.stored())


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("ｘ＜ー「あ＃い」；ｘ＝＝＂あ＃い＂　＃ it's a comment", 1),
        ("｀a　b｀ <- ２。５；ユーザー・数 <- ー１；｀a　b｀ ＋ ユーザー・数", 1.5),
        ("sum（c（1、2、3）≦2）", 2),
        ("x <- test p≧0.5 k＝1 n＝1 prior＝BETA（1，1）；x＄bf10", 1.5),
    ],
)
def test_what_an_input_method_types(typed, value):
    close(evaluate(typed), value)


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.bayes")), ids=lambda path: path.stem)
def test_examples_speak_japanese_and_their_json_does_not(script, workspace, capsys):
    source = re.sub(r"(?m)^plot .*", "", script.read_text("utf-8"))
    outputs = []
    for options in (["--lang", "ja"], ["--lang", "ja", "--format", "json"], ["--format", "json"]):
        assert main([*options, "-e", source]) == 0
        outputs.append(capsys.readouterr().out)
    assert outputs[1] == outputs[2]
    assert not re.findall(r"\b(?:the|is|of|and|with|evidence for)\b", outputs[0])


def test_fields_stay_english_and_results_keep_their_language():
    session = Session(lang="ja")
    for script in ("test coin k=65 n=100 p>0.5", "report coin", "posterior k=1 n=2 p>0.5", "help plot"):
        own, plain = session.evaluate(script), evaluate(f"test coin k=65 n=100 p>0.5\n{script}")
        assert own.to_dict() == plain.to_dict() and not str(own).isascii()
        assert str(pickle.loads(pickle.dumps(own))) == str(own)
    assert session.evaluate("coin$evidence") == "strong evidence for H1"
    with pytest.raises(BayesError, match="ヒント"):
        session.evaluate("coin$bf_10")


def test_every_page_of_help():
    session = Session(lang="ja")
    assert [topic for topic in pages(STATEMENTS) if str(session.evaluate(f"help {topic}")).isascii()] == []


def test_tables_stay_aligned():
    lines = str(
        Session(lang="ja").evaluate("hypotheses <新型コロナ: 3, flu: 7> given 発熱 <新型コロナ: 0.8, flu: 0.3>")
    ).splitlines()
    assert len({wcswidth(line) for line in lines[3:6]}) == 1


@pytest.mark.parametrize(
    ("variables", "options", "words"),
    [
        ({"LANG": "ja_JP.UTF-8"}, [], "強い"),
        ({"LANG": "ja_JP.UTF-8", "BAYESDSL_LANG": "en"}, [], "strong"),
        ({"BAYESDSL_LANG": "en"}, ["--lang", "ja"], "強い"),
        ({"BAYESDSL_LANG": "fr"}, [], "must be en or ja"),
    ],
)
def test_how_the_command_chooses(variables, options, words):
    rest = {name: value for name, value in os.environ.items() if "LANG" not in name and not name.startswith("LC_")}
    run = command(*options, "-e", "test k=65 n=100", env=rest | variables)
    assert words in run.stdout + run.stderr


def test_cells_and_their_help(monkeypatch):
    monkeypatch.setenv("BAYESDSL_LANG", "ja")
    assert FUNCTIONS["BF_LABEL"](11.5) == "H1 を支持する強い証拠"
    assert FUNCTIONS["BF_BINOM"](65, 100, output="evidence") == "strong evidence for H1"
    assert not FUNCTIONS["BF_BINOM"](65, 10, output="why").isascii()
    with Speaking("ja"):
        module = vba.modules(Interpreter.on_path())["ThisWorkbook"]
    assert "ベイズファクター".encode("utf-16-be").hex().upper() in module
    assert module.isascii() and max(map(len, module.splitlines())) < 1023  # the most that VBA takes


def test_figures_find_a_font_or_say_so(workspace):
    assert "boxes" not in str(evaluate('plot beta(2, 5) xlab="確率" file="a.pdf"'))
    assert b"IPAexGothic" in (workspace / "a.pdf").read_bytes()
    assert "No installed font has \U00016fe0" in str(evaluate('plot beta(2, 5) xlab="\U00016fe0" file="a.png"'))
