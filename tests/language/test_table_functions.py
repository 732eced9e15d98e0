"""The table and distribution functions. The values in base_r.jsonl are what R 4 gives for the same text."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayesdsl import evaluate
from support import close, refusal

TABLE = """d <- data.frame(id=c(3, 1, 2, 3, 1, 2, 4), g=c("b", "a", "a", "b", "b", "a", "a"),
    x=c(2.5, NA, 7, 1, 4, 7, 0.5), y=c(1, 5, 3, NA, 2, 8, 6))
"""
CASES = [json.loads(line) for line in Path(__file__).with_name("base_r.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["script"][-60:])
def test_the_results_of_base_r(case):
    actual = np.ravel(np.asarray(evaluate(TABLE + case["script"]), dtype=float))
    np.testing.assert_allclose(actual, np.array(case["expect"], dtype=float), 1e-12)


@pytest.mark.parametrize("groups", [7, 900, 70_000])
@pytest.mark.parametrize("name", ["mean", "sd", "var", "sum", "median", "min", "max"])
def test_group_statistics_against_pandas(name, groups):
    rng = np.random.default_rng(groups)
    d = pd.DataFrame({"g": rng.integers(0, groups, 3 * groups + 500) / 2, "y": rng.normal(1e6, 1, 3 * groups + 500)})
    expected = d.groupby("g").y.agg("std" if name == "sd" else name)
    np.testing.assert_allclose(evaluate(f"aggregate(y ~ g, data=d, FUN={name})$y", d=d), expected, 1e-6, 1e-9)


def test_wider_undoes_longer():
    wide = {"id": ["q", "p"], "pre": [4.0, 6], "post": [5.0, np.nan]}
    back = evaluate('wider(longer(d, columns=c(pre, post)), names="condition", value="value")', d=wide)
    assert back.to_dict() == {"row": [1, 2], "id": ["q", "p"], "post": [5, None], "pre": [4, 6]}


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_written_table_reads_back(ending, workspace):
    (workspace / "in.csv").write_text('id,名前,x\n01,a b,0.1\n1,"c,d",\n007,é,1e-300\n', "utf-8")
    evaluate(f'd <- read("in.csv"); d$day <- as.Date("2024-02-28") + 0:2; write(d, "out.{ending}")')
    back = evaluate(f'd <- read("out.{ending}"); d$id <- as.character(d$id); d').to_dict()
    days = ["2024-02-28", "2024-02-29", "2024-03-01"]
    assert back == {"id": ["01", "1", "007"], "名前": ["a b", "c,d", "é"], "x": [0.1, None, 1e-300], "day": days}


def test_written_text_is_never_a_formula(workspace):
    import openpyxl

    evaluate(
        'd <- data.frame(x="=1+1"); write(d, "a.xlsx"); write(d, "a.csv"); r <- test k=[1, 0] n=3; write(r, "r.csv")'
    )
    assert openpyxl.load_workbook("a.xlsx").active["A2"].data_type == "s"
    assert Path("a.csv").read_text() == "x\n'=1+1\n"
    close(pd.read_csv("r.csv").bf10, [2 / 3, 2])


def test_an_arrow_inside_an_expression_is_still_a_comparison():
    assert evaluate(TABLE + "sum((-d$id)<-2, -d$id<-3)") == 4


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("d$z <- c(1, 2)", "7 rows"),
        ("d$x[d$x > 3] <- c(1, 2)", "3 elements"),
        ("d[d$x > 3]", "missing"),
        ("d[d$id > 2]", "comma"),
        ("d[c(TRUE, FALSE), ]", "lengths differ"),
        ('d[c("x", "z")]', "no column z"),
        ("rowMeans(d)", "g must be numeric"),
        ("rbind(d, d[1:2])", "x and y"),
        ('merge(d, data.frame(id=99), by="id")', "in common"),
        ('wider(d[c("id", "g", "x")], names="g", value="x")', "aggregate"),
        ('wider(d, names="g", value="x")', "id="),
        ("ave(d$x, d$g, FUN=log)", "FUN must be"),
        ("ave(d$x, 1:2)", "Each grouping"),
        ('as.Date("3/4/2024")', "format="),
        ("as.numeric(d$g)", "levels="),
        ("sqrt(y ~ x)", "formula"),
        ('write(d, "d.doc")', ".xlsx"),
        ("2 <- 3", "cannot be assigned"),
        ('names(d) <- c("a", "a", "b", "c")', "different names"),
    ],
)
def test_mistakes(script, words):
    error = refusal(TABLE + script)
    assert error.line == 3 and words in str(error)
