"""Sample calls with independently known answers. Every host runs every row, and every function needs one.

An argument is a value, a range as a list of rows, or None if it is omitted. Within a range, None is a blank cell.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pytest

from bayesdsl_excel.functions import FUNCTIONS

NOT_AVAILABLE, DIVISION_BY_ZERO = ERROR_CELLS = ("#N/A", "#DIV/0!")  # each host passes these as real error cells


@dataclass(frozen=True)
class Mistake:
    words: str
    error: str = "#VALUE!"


@dataclass(frozen=True)
class Reason:
    words: str


@dataclass(frozen=True)
class Call:
    function: str
    arguments: tuple[Any, ...]
    expected: Any  # a value, a list of rows, a Mistake or a Reason
    source: str
    at: tuple[int, int] | None = None  # the row and column, from zero, if only one cell of a grid is known
    tolerance: float = 1e-7

    def asking_why(self) -> "Call":
        names, reason = [one.name for one in FUNCTIONS[self.function].parameters], Reason(self.expected.words)
        if "output" not in names:
            return replace(self, function=f"{self.function}_WHY", expected=reason)
        skipped = [None] * (names.index("output") - len(self.arguments))
        return replace(self, arguments=(*self.arguments, *skipped, "why"), expected=reason)

    def check(self, answer: Any) -> None:
        if isinstance(self.expected, Mistake):
            assert answer == self.expected.error
            return
        if isinstance(self.expected, Reason):
            assert self.expected.words in answer and not answer.startswith("#"), answer
            return
        grid = as_grid(answer)
        if self.at:
            assert len(grid) > self.at[0] and len(grid[0]) > self.at[1], answer
            grid = [[grid[self.at[0]][self.at[1]]]]
        wanted = [
            [cell if isinstance(cell, str) else pytest.approx(cell, rel=self.tolerance) for cell in row]
            for row in as_grid(self.expected)
        ]
        assert grid == wanted, f"{answer!r} is not {self.expected!r}"


def as_grid(value: Any) -> list[list[Any]]:
    if not isinstance(value, list):
        return [[value]]
    return value if isinstance(value[0], list) else [value]


def column(*cells: Any) -> list[list[Any]]:
    return [[cell] for cell in cells]


def coin(k: int, n: int) -> float:
    """Under a uniform prior each count has probability 1 / (n + 1)."""
    return 2**n / ((n + 1) * math.comb(n, k))


EXACT, QUADRATURE, RULE = "closed form", "quadrature at 160 bits or more", "the rules at the cell boundary"

# Cushny and Peebles (1905)
DRUG_1 = (0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0)
DRUG_2 = (1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4)
SLEEP = [["extra", "drug"], *([value, "a"] for value in DRUG_1), *([value, "b"] for value in DRUG_2)]
SLEEP_PAIRED, SLEEP_UNPAIRED = math.exp(2.8483268091460934), math.exp(0.23580319847250183)

CALLS = [
    Call("BAYES", ("x <- test k=65 n=100; x$bf10",), coin(65, 100), EXACT),
    Call("BAYES", (column("test coin k=65 n=100", None, "coin$bf01"),), 1 / coin(65, 100), EXACT),
    Call("BAYES", ("test coin k=65 n=100",), coin(65, 100), EXACT, at=(3, 1)),
    Call("BAYES", ("x <- test k=größe n=all; x$bf10", "größe", 65, "all", [[100]]), coin(65, 100), EXACT),
    Call("BAYES", ("x <- test extra ~ drug data=d; x$bf10", "d", SLEEP), SLEEP_UNPAIRED, QUADRATURE),
    Call("BAYES", ("mean(y)", "y", column(1, None, 3)), 2, EXACT),
    Call("BAYES", ("mean(y)", "y", column(1, NOT_AVAILABLE, 3)), Mistake("#N/A in row 2 of y"), RULE),
    Call("BAYES", ("mean(y)", "y"), Mistake("followed by its range"), RULE),
    Call("BAYES", ('read("sleep.csv")',), Mistake("Files cannot be read"), RULE),
    Call("BF_DESCRIBE", (SLEEP, "extra ~ drug", "mean"), [["a", 0.75], ["b", 2.33]], EXACT),
    Call("BF_DESCRIBE", (SLEEP,), 1.54, EXACT, at=(2, 3)),
    Call("BF_MEANS", ("extra ~ drug", SLEEP, None, None, "mean"), [["a", 0.75], ["b", 2.33]], EXACT),
    Call("BF_CONTRAST", ("extra ~ drug", SLEEP, "drug", [["b", 1], ["a", -1]]), SLEEP_UNPAIRED, QUADRATURE),
    Call("BF_CONTRAST", ("extra ~ drug", SLEEP, "drug", column(1, 1)), Mistake("sum to 0"), RULE),
    Call("BF_RATES", (24, 1100, 12, 1450), math.exp(2.5131941073846598), "dense quadrature", tolerance=1e-5),
    Call("BF_MCNEMAR", (12, 4, None, "log_or=1 vs log_or=0"), math.exp(12) * (2 / (1 + math.e)) ** 16, EXACT),
    Call("BF_T_DF", (2.9, 38, 2), math.exp(1.9766339741967176), QUADRATURE),
    Call("BF_D", (0.58, 20, 24), math.exp(0.2379189926766558), QUADRATURE),
    Call("BF_P", (0.029, 40), math.exp(0.5105257432845636), QUADRATURE),
    Call("BF_F", (0.9291397327, 2, 45), math.exp(-1.1943956624104357), QUADRATURE),
    Call("BF_RATIO", (2.9, 1.2, 7.008333333), math.exp(1.4348541323942448), EXACT),
    Call("BF_ESTIMATE", (0, -1.959963984540054, 1.959963984540054, "normal(0, 1)"), 0.5**0.5, EXACT),
    Call("BF_RANKSUM", (column(3, 4), column(1, 2), None, None, "p_value"), math.erfc(1.2**0.5), EXACT),
    Call(
        "BF_SIGNRANK",
        (column(1, 2, 3), None, None, "delta=1 vs delta=0"),
        math.erfc(-(0.5**0.5)) ** 3,
        EXACT,
        tolerance=1e-4,
    ),
    Call("BF_KENDALL", (column(1, 2, 3), column(1, 3, 2), None, None, "p_value"), math.erfc((3 / 22) ** 0.5), EXACT),
    Call(
        "BF_SURVIVAL",
        (column(1, 5), column(1, 0), column("a", "b"), None, "log_hr=1 vs log_hr=0"),
        2 * math.e / (1 + math.e),
        EXACT,
        tolerance=1e-4,
    ),
    Call("BF_AB_DESIGN", (0.05, 30), Mistake("lift must be"), RULE),
    Call("BF_AB_DESIGN", (0.05, 0.1, None, None, None, None, "power"), 0.8, "what was asked for", tolerance=1e-3),
    Call("BF_BINOM", (65, 100), coin(65, 100), EXACT),
    Call("BF_BINOM", (65, 100, None, None, "log_bf10"), math.log(coin(65, 100)), EXACT),
    Call("BF_BINOM", (65, 100, [[None]], [[None]], [[None]]), coin(65, 100), EXACT),
    Call("BF_BINOM", (column(65, None, 50), 100), column(coin(65, 100), "", coin(50, 100)), EXACT),
    Call("BF_BINOM", ([[65, 50]], 100), [[coin(65, 100), coin(50, 100)]], EXACT),
    Call("BF_BINOM", (2e9, 4e9, None, None, "n"), 4e9, EXACT),
    Call("BF_BINOM", (165, 100), Mistake("165 successes in 100"), RULE),
    Call("BF_BINOM", ([[None]], 100), Mistake("k holds no values"), RULE),
    Call("BF_BINOM", (0, 5000), Mistake("log_bf10", "#NUM!"), RULE),
    Call("BF_BINOM", (column(65, 0), column(100, 5000)), column(coin(65, 100), "#NUM!"), EXACT),
    Call("BF_BINOM", (column(65, 0), column(100, 5000), None, None, "why"), Reason("log_bf10"), RULE),
    Call("BF_BINOM", (column(65, 0), column(100, 5000), None, None, "bf01"), column(1 / coin(65, 100), "#NUM!"), EXACT),
    Call("BF_BINOM", (0, 5000, None, None, "why log_bf10"), "No mistake.", RULE),
    Call("BF_BINOM", (65, 100, None, None, [["Why"]]), "No mistake.", RULE),
    Call("BF_BINOM", (65, 100, None, None, "why medain"), Reason("median"), RULE),
    Call("BAYES", ("x <- test k=0 n=5000; x$bf01",), Mistake("log_bf10", "#NUM!"), RULE),
    Call("BAYES", ("test coin k=0 n=5000",), "#NUM!", RULE, at=(3, 1)),
    Call("BAYES_WHY", ("test k=65 n=100",), "No mistake.", RULE),
    Call("BAYES_UPDATE", (column(0.3, 0.7), column(0.4, 0.1, 0.2)), Mistake("as many likelihoods"), RULE),
    Call("BF_LABEL", (-1,), Mistake("above 0"), RULE),
    Call("BF_SENSITIVITY", ("test z=2 n=24", 5, column(1)), Mistake("parameter must name"), RULE),
    Call("BF_BINOM", (65, 100, [[NOT_AVAILABLE]]), Mistake("#N/A in prior"), RULE),
    Call("BF_T", (-1.012, 70, None, 0.42159, None, "log_bf10"), -1.099414254898535, QUADRATURE),
    Call("BF_T", (3.1101, 19, 123, "cauchy(0, 1.079)", "greater"), math.exp(3.297470010316254), QUADRATURE),
    Call("BF_Z", (2, 24), math.exp(2 * 24 / 25) / 5, EXACT),
    Call("BF_TTEST", (column(*DRUG_1), column(*DRUG_2)), SLEEP_UNPAIRED, QUADRATURE),
    Call("BF_TTEST", (column("drug 1", *DRUG_1, None), [[None, *DRUG_2]]), SLEEP_UNPAIRED, QUADRATURE),
    Call("BF_TTEST", (column(*np.subtract(DRUG_1, DRUG_2).tolist()), None, "medium"), SLEEP_PAIRED, QUADRATURE),
    Call("BF_TTEST", (column(1, 2, DIVISION_BY_ZERO, 4),), Mistake("#DIV/0! in row 3 of range1"), RULE),
    Call("BF_TTEST", (column(1, 2, "n/a", 4),), Mistake("row 3 of range1"), RULE),
    Call("BF_PAIRED", (column(9, *DRUG_1, None), column(None, *DRUG_2, 9)), SLEEP_PAIRED, QUADRATURE),
    Call("BAYES_UPDATE", (column(0.3, 0.7), column(0.4, 0.05)), column(0.12 / 0.155, 0.035 / 0.155), EXACT),
    Call("BF_LABEL", (11.46,), "strong evidence for H1", "10 to 30 is strong on the customary scale"),
    Call("BF_CORREL", (0.31847, 354, "stretched_beta(1)"), math.exp(16.006751266020455), QUADRATURE),
    Call("BF_R", (column(0.31847, None), 354), math.exp(16.006751266020455), QUADRATURE, at=(0, 0)),
    Call("BF_AB", (283, 430, 41, 59, "beta(1, 1)"), math.exp(-1.6804819262494008), QUADRATURE),
    Call("BF_TABLE", ([[41, 41], [26, 22], [36, 32]], "columns"), math.exp(-2.967230271998488), QUADRATURE),
    Call("BF_SEQUENTIAL", (column(1, None, 1, 0),), column(coin(1, 1), "", coin(2, 2), coin(2, 3)), EXACT),
    Call("BF_SENSITIVITY", ("test z=2 n=24", "sd", column(1)), math.exp(2 * 24 / 25) / 5, EXACT, at=(0, 0)),
    Call("BF_PLOT", ("test k=1 n=1 prior=discrete([0.2, 0.6])", "posterior"), 0.75, EXACT, at=(2, 2)),
    Call("BF_PLOT", ("test k=1 n=1", "pie"), Mistake("pie"), RULE),
    Call("BF_COMPARE", ("extra ~ drug", SLEEP, "bf"), [["drug", SLEEP_UNPAIRED], ["null", 1]], QUADRATURE),
    Call("BF_FORMULA", ("extra ~ drug", SLEEP), SLEEP_UNPAIRED, QUADRATURE),
    Call("BF_PAIRWISE", ("extra ~ drug", SLEEP, "bf10"), SLEEP_UNPAIRED, QUADRATURE),
    Call("BF_DESIGN", ("t", 0.5, 6, 0.95, None, 2, None, "greater"), 144, QUADRATURE),
]
CALLS += [call.asking_why() for call in CALLS if isinstance(call.expected, Mistake)]

every_call = pytest.mark.parametrize(
    "number", range(len(CALLS)), ids=[f"{number}-{call.function}" for number, call in enumerate(CALLS)]
)
