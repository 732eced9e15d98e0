"""Times each kind of statement at one size and at ten times that, each in a fresh process, with its peak memory.

python -m benchmarks.scaling [WORD ...]
"""

import sys
import tempfile
from pathlib import Path

from benchmarks import datasets
from benchmarks.timing import with_memory

_COLUMNS = (
    "t = random.normal(0, 2.5, size); n = random.integers(5, 500, size); r = random.uniform(-0.8, 0.8, size)\n"
    "k = random.binomial(n, 0.4); j = random.binomial(n, 0.5); y = random.normal(0.01, 1, size)\n"
    "columns = dict(t=t, n=n, r=r, k=k, j=j, y=y, g=j % 2)"
)
_PRINT = "from bayesdsl.render.records import as_{0}; as_{0}(bayesdsl.evaluate('test t=t n=n', **columns).describe())"


def on_columns(script, then=".log_bf10"):
    return lambda size, folder: f"size = {size}\n{_COLUMNS}\nstart()\nbayesdsl.evaluate({script!r}, **columns){then}"


def printed(format):
    return lambda size, folder: f"size = {size}\n{_COLUMNS}\nstart()\n{_PRINT.format(format)}"


def on_file(make, script):
    def code(size, folder):
        make(size).to_csv(path := Path(folder) / "data.csv", index=False)
        return f"str(bayesdsl.evaluate({script + ' data=f'!r}, f={path.as_posix()!r}))"

    return code


def literal(size, folder):
    return f"text = 'sum(%s)' % random.normal(size={size}).round(4).tolist()\nstart()\nbayesdsl.evaluate(text)"


_WITHIN = "compare y ~ a * b * c subject=id"
# The job, the smaller size, and a function that writes the code for a size.
JOBS = [
    ("t tests", 100_000, on_columns("test t=t n=n")),
    ("t tests, informed prior", 2_000, on_columns("test t=t n=n prior=student_t(3, 0.35, 0.1)")),
    ("t tests, interval null", 2_000, on_columns("test t=t n=n vs delta in [-0.1, 0.1]")),
    ("t tests, posterior medians", 2_000, on_columns("test t=t n=n", ".median")),
    ("t tests, unequal variances", 200, on_columns("test mean1=r sd1=1 n1=n mean2=0 sd2=2 n2=k+2 variance=unequal")),
    ("t tests, printed as CSV", 10_000, printed("csv")),
    ("t tests, printed as JSON", 10_000, printed("json")),
    ("binomial tests, with p values", 100_000, on_columns("test k=k n=n vs p=0.3", ".p_value")),
    ("correlations", 100_000, on_columns("test r=r n=n")),
    ("Poisson rates", 100_000, on_columns("test count=k exposure=n prior=gamma(2, 2) rate>0.4")),
    ("A/B tests", 200, on_columns("test k1=k n1=n k2=j n2=n")),
    ("regressions from R2", 100_000, on_columns("test r2=r^2 n=n predictors=3")),
    ("studies in a meta-analysis", 100, on_columns("meta t=t n=n")),
    ("rows of a sequential t test", 100_000, on_columns("test x y ~ g; sequential x")),
    ("rows of a sequential regression", 100_000, on_columns("test x y ~ t + r; sequential x")),
    ("rows of a sequential A/B test", 200, on_columns("hit <- y > 0; test x hit ~ g; sequential x")),
    ("numbers written in a script", 20_000, literal),
    ("rows of a two-group CSV", 1_000_000, on_file(datasets.two_groups, "test y ~ g")),
    ("rows of an unbalanced three-way ANOVA", 100_000,
     on_file(lambda size: datasets.factorial((2, 3, 2), size // 11, 1 / 12), "compare y ~ a * b * c")),
    ("subjects in a 2x2x2 design", 240, on_file(lambda size: datasets.repeated(size, (2, 2, 2)), _WITHIN)),
    ("subjects, with 5% of cells missing", 240,
     on_file(lambda size: datasets.repeated(size, (2, 2, 2), 0.05), _WITHIN)),
    ("rows, for all subsets of 20 predictors", 500,
     on_file(lambda size: datasets.regression(size, 20), "compare y ~ .")),
]  # fmt: skip


def main():
    print("| job | size | seconds | MB | seconds at 10x | MB at 10x |\n|---|--:|--:|--:|--:|--:|")
    for name, size, code in JOBS:
        if not sys.argv[1:] or any(word in name for word in sys.argv[1:]):
            with tempfile.TemporaryDirectory() as folder:
                figures = [with_memory(code(scale * size, folder)) for scale in (1, 10)]
            cells = " | ".join(f"{seconds:.2f} | {megabytes:,.0f}" for seconds, megabytes in figures)
            print(f"| {name} | {size:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
