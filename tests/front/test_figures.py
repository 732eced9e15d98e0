import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesdsl import evaluate
from support import close, refusal


def series(script):
    chart = evaluate(f'{script} file="figure.svg"').describe().chart
    return {each.label.partition(":")[0]: each for panel in chart.panels for each in panel.series}


def test_the_marked_heights_have_the_bayes_factor_as_their_ratio(workspace):
    drawn = series("test x k=65 n=100; plot x")
    close(drawn["prior height at p = 0.5"].y / drawn["posterior height at p = 0.5"].y, 11.461393947690935)
    close(np.trapezoid(drawn["posterior"].y, drawn["posterior"].x), 1, 1e-3)
    drawn = series("test x k=65 n=100; plot x likelihood")
    close(drawn["average under H1"].y[0] / drawn["under H0"].y, 11.461393947690935)


@pytest.mark.parametrize(
    "script",
    [
        "x <- test t=50 n1=1000 n2=1000; plot x",
        "x <- test t=50 n1=1000 n2=1000; plot x sensitivity",
        "x <- test r=0.3 n=50 rho>0; plot x pvalue",
        "x <- test table=[[3, 9], [8, 2]]; plot x",
        'x <- test extra ~ group data="data/sleep.csv"; plot x sequential',
        'x <- compare len ~ supp * factor(dose) data="data/ToothGrowth.csv"; plot x',
        'x <- test weight ~ feed data="data/chickwts.csv"; plot x',
        'x <- test weight ~ feed data="data/chickwts.csv"; p <- pairwise x; plot p',
        "x <- design family=t truth=0.5 n=40; plot x",
        "x <- design family=z truth=0.5 max_n=40; plot x",
        "x <- hypotheses <`$\\frac{$`: 1, 風邪: 0>; plot x",
    ],
)
def test_every_kind_of_figure_is_drawn(workspace, script):
    assert all(np.isfinite(each.y).all() for each in series(script).values())
    assert (workspace / "figure.svg").read_text(encoding="utf-8").count("<path") > 10


@pytest.mark.parametrize(("suffix", "magic"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_files_are_the_same_on_every_run(workspace, suffix, magic):
    evaluate(f'test x k=65 n=100; plot x file="a.{suffix}"; plot x file="b.{suffix}"')
    first, second = ((workspace / f"{name}.{suffix}").read_bytes() for name in "ab")
    assert first.startswith(magic) and first == second


def test_with_no_screen_a_figure_is_saved_without_overwriting(workspace):
    import matplotlib

    matplotlib.use("agg")
    assert "coin-posterior-2.png" in evaluate("test coin k=65 n=100; plot coin; plot coin").text
    assert ".png, .svg or .pdf" in str(refusal('test coin k=65 n=100; plot coin file="data/sleep.csv"'))


@pytest.mark.parametrize(
    "statement",
    [
        "plot len ~ dose data=d",
        "plot len ~ dose + supp data=d",
        "plot len ~ factor(dose) * supp * I(len > 20) data=d",
        "plot I(len > 20) ~ supp data=d",
        'plot extra ~ group subject=ID data="data/sleep.csv"',
        "plot ~ len data=d",
        "plot ~ supp data=d",
        "m <- test ~ dose + len data=d; plot m data",
        "m <- test len ~ supp data=d; plot m residuals",
        "m <- compare len ~ supp * factor(dose) data=d; k <- means m dose by=supp; plot k",
        "m <- compare len ~ supp * factor(dose) data=d; k <- contrast m supp by=dose; plot k",
    ],
)
def test_plots_of_data(statement, workspace):
    evaluate(f'd <- read("data/ToothGrowth.csv"); {statement} file="a.svg" xlab="across $x$" ylab="upward"')
    assert all(words in (workspace / "a.svg").read_text() for words in ("across $x$", "upward"))


def test_what_a_plot_of_means_draws(workspace):
    d = pd.read_csv("data/ToothGrowth.csv")
    (panel,) = evaluate('plot len ~ supp data=d file="a.svg"', d=d).describe().chart.panels
    limits = [stats.ttest_1samp(y, 0).confidence_interval() for _, y in d.groupby("supp").len]
    np.testing.assert_allclose(panel.series[-1].y[1:].T, limits)
