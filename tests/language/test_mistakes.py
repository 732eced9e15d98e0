import contextlib
import random
import re

import pytest

from bayesdsl import BayesError, Session, evaluate
from bayesdsl.interpreter.catalog import FAMILIES
from bayesdsl.interpreter.catalog.guides import FUNCTION_EXAMPLES, GUIDES
from bayesdsl.render.grid import as_grid
from bayesdsl.render.records import as_csv, as_json
from bayesdsl.render.text import as_markdown, as_text, error_text
from support import refusal


@pytest.mark.parametrize(
    ("script", "fault", "words"),
    [
        ("test k=165 n=100", "165", "165 successes in 100"),
        ("test k=[1, 9] n=5", "[1, 9]", "row 2"),
        ("test t=2 n=30 alternative='less'", "alternative", "delta>0"),
        ("test t=2 n=30 sd=1", "sd=1", "does not go with"),
        ("test t=2 n=30 sampling=rows", "sampling=rows", "no effect"),
        ("test t=2 n=30 prior=beta(1, 1)", "beta(1, 1)", "not a prior for delta"),
        ("test k=2 n=30 prior=normal(0.5, 1)", "normal(0.5, 1)", "cannot take"),
        ("test t=2 n=30 prior=normal(0, -1)", "-1", "sd must be above 0"),
        ("test t=2 n=30 p>0", "p>0", "about delta"),
        ("test t=2 n=30 vs delta in [1, -1]", "delta in [1, -1]", "must rise"),
        ("test t=2 n=30 prior=uniform(0, 1) delta<0", "uniform(0, 1)", "no weight"),
        ("test table=[[10, 20, 30], [25, 8, 33]]", "[[10, 20, 30], [25, 8, 33]]", "sum of the others"),
        ("test(k=65, n=100)", "=", "no brackets"),
        ("tset coin k=65 n=100", "coin", "Did you mean test?"),
        ("test t=2,3 n=30", "3", "no comma"),
        ("x <- c(1, 2", "(", "never closed"),
        ('read("data.csv)', '"', "never closed"),
        ("coin <- test k=6 n=9; coin$bf", "bf", "Did you mean"),
        ("log(c(1, -2))", "log(c(1, -2))", "row 2"),
        ("1:3 + 1:2", "1:3 + 1:2", "lengths differ"),
        ("quantile(c(1, NA))", "quantile(c(1, NA))", "na.rm"),
        ("hypotheses <a: 0.5, b: 0.5> given e <a: 4, b: 0.5>", "4", "from 0 to 1"),
        ("hypotheses <a: 0.5, b: 0.5> given e <a: 1, c: 0.5>", "e <a: 1, c: 0.5>", "c is not one of"),
    ],
)
def test_an_error_shows_its_place_and_cause(script, fault, words):
    error = refusal(f"# first line\n{script}")
    _, line, carets, *_ = error_text(error).splitlines()
    assert error.line == 2 and line[carets.index("^") : len(carets)] == fault
    assert words in str(error)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("(" * 101 + "1" + ")" * 101, "100 deep"),
        ("1:100000001", "100,000,000"),
        ("rep(1:1000, 1e6)", "100,000,000"),
        ("seq(0, 1, by=1e-12)", "100,000,000"),
        ("#" * 20_000_001, "20 MB"),
        ("-" * 5000 + "x", "too many operators"),
    ],
    ids=range(6),
)
def test_limits_are_refused(script, words):
    assert words in refusal(script).message


def test_just_inside_the_limits_works():
    assert evaluate("c(" * 100 + "1" + ")" * 100) == 1
    assert evaluate(" + ".join(["1"] * 5000)) == 5000


_SET_UP = """
d <- data.frame(y=[1.5, 2, 4, 3, 7, 6, 8, 5.5], x=[3, 1, 4, 1, 5, 9, 2, 6], g=rep(c("a", "b"), 4), id=rep(1:4, each=2))
test m y ~ g data=d; dx <- hypotheses <a: 0.3, b: 0.7> given e <a: 0.4, b: 0.05>
"""
_SEEDS = [
    *(family.example for family in FAMILIES.values()),
    *(guide.example for guide in GUIDES.values()),
    *FUNCTION_EXAMPLES.values(),
    "test y ~ g subject=id data=d a > b",
    "compare y ~ g * x + (1 | id) data=d",
    "test ~ x + y data=d rho in [0.1, 0.5]",
    "sensitivity m scale=[0.5, 1]; sequential m threshold=3; report m",
    "update dx given not e, f <a: 1/2, b: 10%>; dx$posterior['a']",
    "meta t=d$y n=d$x + 2 delta>0 vs delta<0 vs delta=0 odds=1:3",
    "design family=z truth=0.5 n=20 threshold=3",
    "model a { mu ~ normal(0, 1); observe y ~ normal(mu, 2) }; compare a data=d",
]
_TOKEN = re.compile(r"""\w+(?:\.\w+)?|"[^"]*"|<-|\S|\n""")
_EXTRAS = ["0", "-1", "1e300", "1e-300", "NA", "Inf", "TRUE", "[]", "[[1]]", '""', "`", "\x1b", "日本", "d", "m", "{}"]


def _mutated(seed):
    chance = random.Random(seed)
    source = chance.choice(_SEEDS)
    for _ in range(chance.choice([1, 1, 2, 3])):
        token = chance.choice(list(_TOKEN.finditer(source)) or [re.match("", "")])
        other = chance.choice(chance.choice([_EXTRAS, _TOKEN.findall(chance.choice(_SEEDS))]))
        source = (
            source[: token.start()] + chance.choice([other, other, "", f"{token[0]} {other}"]) + source[token.end() :]
        )
    return source


@pytest.mark.parametrize("batch", range(4))
def test_mutated_scripts_give_a_result_or_a_located_error(batch):
    base = Session(files=False)
    base.evaluate(_SET_UP)
    for seed in range(400 * batch, 400 * batch + 400):
        source, session = _mutated(seed), Session(files=False)
        session.scope.names.update(base.scope.names)
        try:
            descriptions = [step.describe() for step in session.steps(source) if step.value is not None]
        except BayesError as error:
            assert error.line and error.column, source
            assert "\x1b" not in error_text(error) and not re.search(r"\b_[A-Z]{2}|\bnan\b", error.message), source
            continue
        except Exception as error:
            error.add_note(source)
            raise
        for description in descriptions:
            assert not re.search(r"\b(nan|inf)\b", as_text(description) + as_csv(description)), source
            assert as_json(description) and as_markdown(description) and as_grid(description)


def test_mutated_files_give_a_table_or_an_error(tmp_path):
    chance, path, tables = random.Random(1), tmp_path / "d.csv", 0
    for _ in range(600):
        data = bytearray(b'y,g,"x z"\r\n1.5,a,1\r\n2,b,NA\r\n-4e1,"a",3%\r\n3,b,4\r\n7,a,9\r\n')
        for _ in range(chance.randint(1, 6)):
            start = chance.randrange(len(data) + 1)
            data[start : start + chance.choice([0, 1, 9])] = chance.choice(
                [b"", *(bytes([c]) for c in b',;\t"\n\r .(%\0\xff')]
            )
        path.write_bytes(data)
        with contextlib.suppress(BayesError):
            tables += "table of" in str(evaluate("read(f)", f=path))
            str(evaluate("test y ~ g data=f", f=path))
    assert tables > 50
