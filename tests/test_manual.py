"""Every example in the manual, the help and examples/ runs, and prints what the manual shows."""

import re
import shutil

import numpy as np
import pytest

from bayesdsl import Session, evaluate
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.functions import FUNCTIONS
from bayesdsl.interpreter.statements import STATEMENTS
from bayesdsl.interpreter.statements.helping import EXAMPLE_HEADING, pages
from bayesdsl.render.text import as_text
from support import ROOT

_BLOCK = re.compile(r"```(r|python)\n(.*?)```\n(?:\n```text\n(.*?)```\n)?", re.S)
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def printed(session, source):
    return "\n\n".join(as_text(step.describe()) for step in session.steps(source) if not step.silent) + "\n"


@pytest.mark.parametrize(
    "page", [page for page in MANUAL if _BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.name
)
def test_examples_in_the_manual(page, workspace, capsys):
    session, variables = Session(lang="ja" if ".ja." in page.name else "en"), {}
    for language, source, shown in _BLOCK.findall(page.read_text("utf-8")):
        if language == "python":
            exec(source, variables)
        output = capsys.readouterr().out if language == "python" else printed(session, source)
        assert not shown or output == shown


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


FRONT_LINES = re.findall(r"^\|[^|]+\| `([^`]+)` \|", (ROOT / "docs/README.md").read_text("utf-8"), re.M)


@pytest.mark.parametrize("line", FRONT_LINES)
def test_the_lines_at_the_front_of_the_manual(line, workspace):
    random, (person, item) = np.random.default_rng(1), np.indices((20, 6)).reshape(2, -1)
    d = {
        "id": person,
        "item": item,
        "group": np.array(["a", "b"])[(item + person) % 2],
        "dose": np.array([*"xyz"])[item // 2],
    }
    d |= {name: random.normal(100, 9, 120) for name in ("score", "before", "after", "age", "weeks")}
    d |= {name: random.integers(0, most, 120) for name, most in {"passed": 2, "visits": 9, "rating": 5}.items()}
    assert str(evaluate(f'r <- {line}\nplot r file="r.png"\nreport r'.replace("\\|", "|"), d=d)).strip()


def test_the_manual_names_every_statement_argument_and_function():
    words = set(re.findall(r"[\w.]*\w", " ".join(page.read_text("utf-8") for page in MANUAL)))
    arguments = {argument for topic in STATEMENTS.values() for argument in topic.arguments}
    assert {*STATEMENTS, *FUNCTIONS, *FAMILIES, *arguments} - words == set()


@pytest.mark.parametrize("topic", ["", *pages(STATEMENTS)])
def test_examples_in_the_help(topic, workspace):
    text = evaluate(f"help {topic}").text
    assert text.count("\n") >= 1
    if example := text.partition(EXAMPLE_HEADING)[2]:
        assert printed(Session(), example).strip()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("sleep", "BF10 = 17.26"),
        ("1_coin", "BF10 = 11.46"),
        ("2_p_values", "BF01 = 10.8"),
        ("3_priors", "33.66"),
        ("4_lindley", "0.721"),
        ("5_diagnosis", "0.7742"),
        ("6_study", "BF10 = 5.976"),
        ("7_anova", "7.84e14"),
        ("8_planning", "n = 144"),
        ("9_models", "-30.90276"),
        ("questionnaire", "decisive evidence for H1"),
        ("reaction_times", "The best model is cue + load + cue:load"),
        ("trial", "strong evidence for H0"),
    ],
)
def test_example_scripts(name, words, workspace):
    source = shutil.copy(ROOT / "examples" / f"{name}.bayes", workspace)
    source = (workspace / source).read_text("utf-8")
    assert words in printed(Session(), source)
    assert all((workspace / figure).stat().st_size > 10_000 for figure in re.findall(r'file="(.*?)"', source))
