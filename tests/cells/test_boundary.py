"""The rules at the cell boundary. tests/hosts runs every function through the real hosts."""

import datetime

import pytest

from bayesdsl import evaluate
from bayesdsl_excel import udfs
from bayesdsl_excel.functions import FUNCTIONS
from support import close

Y = [1.5, 2.0, 4.0, 3.5]


def column(*cells):
    return [[cell] for cell in cells]


def test_headers_blanks_and_whole_columns():
    expected = evaluate("test y ~ 1", y=Y).bf10
    for cells in (column("score", *Y), column(None, "T1", Y[0], "", *Y[1:], *[None] * 100_000), [Y]):
        close(udfs.BF_TTEST(cells), expected)
        close(udfs.BAYES("x <- test y ~ 1; x$bf10", "y", cells), expected)


def test_zeros_and_ones_stay_a_t_test():
    close(udfs.BF_TTEST(column(0, 1, 1, 1)), evaluate("test mean=0.75 sd=0.5 n=4").bf10)


def test_bound_columns_keep_their_rows_matched():
    x, y = column("x", 1, None, 3, 4, 6, None), column("y", 2, 9, None, 3, 8, 5)
    close(
        udfs.BAYES("r <- test ~ a + b; r$bf10", "a", x, "b", y), evaluate("test ~ a + b", a=[1, 4, 6], b=[2, 3, 8]).bf10
    )


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (column("1O.5", *Y), "row 1"),
        (column("n/a", *Y), "row 1"),
        (column("#REF!", *Y), "row 1"),
        (column(*Y, "NA"), "row 5"),
        (column(*Y, -2146826243), "row 5"),
        (column(*Y, True), "row 5"),
        (column(*Y, datetime.datetime(2024, 1, 2)), "row 5"),
        ([[*Y, "x"]], "column 5"),
    ],
)
def test_a_bad_cell_is_never_a_smaller_sample(cells, words):
    assert udfs.BF_TTEST(cells) == "#VALUE!"
    assert words in udfs.BF_TTEST(cells, output="why")


def test_why_from_python():
    assert FUNCTIONS["BF_BINOM"](165, 100, output="why") == "There cannot be 165 successes in 100 trials."
    assert FUNCTIONS["BF_BINOM"](k=65, n=100, output="why") == "No mistake."
    assert FUNCTIONS["BAYES_WHY"]("1\nx").startswith("Line 2: Nothing is named x")


def test_a_grid_has_errors_too_since_a_lookup_may_read_it():
    assert udfs.BF_BINOM(165, 100, output="all") == "#VALUE!"
    assert {row[0]: row[1] for row in udfs.BF_BINOM(0, 5000, output="all")}["bf10"] == "#NUM!"


def test_a_batch_lands_beside_its_rows():
    answers = udfs.BF_BINOM(column("k", 1, None, 0), column("n", 2, 5, 5000), None, None, "bf10")
    assert answers == [["bf10"], [pytest.approx(2 / 3)], [""], ["#NUM!"]]
    assert "(row 4)" in udfs.BF_BINOM(column("k", 1, None, 9), column("n", 2, 5, 5), output="why")


@pytest.mark.parametrize("text", ['beta(1, 1)\nread("x")', "beta(1, 1) k=3", "beta(1, 1); 5"])
def test_cell_text_cannot_extend_the_statement(text):
    assert udfs.BF_BINOM(65, 100, text) == "#VALUE!"
    assert udfs.BF_BINOM(65, 100, None, f"prior={text}") == "#VALUE!"


def test_cells_are_stateless_and_cannot_touch_files(workspace):
    udfs.BAYES("x <- 1")
    assert "Nothing is named x" in udfs.BAYES_WHY("x")
    for script in ('read("data/sleep.csv")', 'test extra ~ 1 data="data/sleep.csv"', 'plot beta(1, 1) file="a.png"'):
        assert "Files cannot be" in udfs.BAYES_WHY(script)
    assert [path.name for path in workspace.iterdir()] == ["data"]


def test_grids_are_rectangles_of_short_text_and_finite_numbers():
    for script in ("test t=50 n1=1000 n2=1000", "help test", "hypotheses <a: 1, b: 3> given e", "test t=1:3 n=9"):
        grid = udfs.BAYES(script)
        assert len({len(row) for row in grid}) == 1
        assert all(len(cell) <= 255 if isinstance(cell, str) else abs(cell) < 1e308 for row in grid for cell in row)


def test_a_sequential_path_lands_beside_its_rows():
    path = udfs.BF_SEQUENTIAL(column("y", *Y, None), column("g", "a", "b", "a", "b", "a"), None, None, "log_bf10")
    assert path[:3] == [["log_bf10"], [0], [0]]
    close(path[4][0], evaluate("test y ~ g", y=Y, g=list("abab")).log_bf10)


def test_labels_match_likelihoods_to_their_hypotheses():
    posterior = udfs.BAYES_UPDATE([["covid", 0.3], ["cold", 0.7]], [["cold", 0.05], ["covid", 0.4]])
    close(posterior, [0.12 / 0.155, 0.035 / 0.155])
    close(udfs.BAYES_UPDATE([[1, 1]], [[0.2, 0.4], [0.5, 0.25]]), [0.5, 0.5])


def test_margins_and_numbered_headers_are_not_counts():
    assert "Total" in udfs.BF_TABLE([[None, "y", "n"], ["m", 10, 20], ["f", 25, 8], ["Total", 35, 28]], output="why")
    assert "headers or numbers" in udfs.BF_TABLE([["sex", 1, 2], ["m", 10, 20], ["f", 25, 8]], output="why")
    assert "single value" in udfs.BF_TTEST(column(*Y), 12, output="why")


def test_a_hypothesis_can_choose_unequal_variances_and_raw_units():
    other, options = [9.0, 1, 20], "variance=unequal units=raw vs mu=1"
    expected = evaluate(f"test y ~ g prior=normal(0, 5) {options}", y=Y + other, g=list("aaaabbb")).bf10
    close(udfs.BF_TTEST(column(*Y), column(*other), "normal(0, 5)", options), expected)


def test_labels_decide_which_way_a_range_runs():
    posterior = udfs.BAYES_UPDATE([["covid", 0.3], ["cold", 0.7]], [["covid", "cold"], [0.8, 0.3], [0.4, 0.05]])
    close(posterior[0], 0.096 / (0.096 + 0.0105))
    close(udfs.BF_TABLE([[None, 1, 2], [0, 10, 30], [50, 9, 31]]), udfs.BF_TABLE([[10, 30], [9, 31]]))
    assert "header or counts" in udfs.BAYES_WHY("test table=t", "t", [["m", 10, 30], ["f", 11, 29], ["x", 30, 10]])


def test_ranges_of_unequal_length_never_slip_out_of_step():
    x, y = column(1, None, 3, 4, 7), column(2, 5, 4.5, None, 9, None)
    close(udfs.BAYES("r <- test x - y ~ 1; r$bf10", "x", x, "y", y), evaluate("test d ~ 1", d=[-1, -1.5, -2]).bf10)
