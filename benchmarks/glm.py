"""Times generalised models beside rstanarm with bridgesampling, lme4 and glm, in one run, and at ten times the size.

python -m benchmarks.glm needs an Rscript with those packages, and exits with 1 if a job misses its target.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special

from bayesdsl import evaluate
from benchmarks.timing import best, in_r, with_memory

SCRATCH = tempfile.TemporaryDirectory()


def accuracy(subjects=40, trials=100, item_sd=0.0, numeric=False):
    """Each subject meets each item once, in one of two conditions or at some value of a number."""
    random = np.random.default_rng(6)
    person, item = np.indices((subjects, trials)).reshape(2, -1)
    x = random.normal(0, 0.5, len(item)) if numeric else (person + item) % 2 - 0.5
    eta = (
        random.normal(1, 0.8, subjects)[person]
        + random.normal(0.3, 0.4, subjects)[person] * x
        + random.normal(0, item_sd, trials)[item]
    )
    return pd.DataFrame({"y": 1 * (random.random(len(x)) < special.expit(eta)), "x": x, "id": person, "item": item})


def predictors(rows=500):
    random = np.random.default_rng(7)
    x = random.normal(size=(rows, 7)) + 0.5 * random.normal(size=(rows, 1))
    return pd.DataFrame(x, columns=list("abcdefg")).assign(
        y=1 * (random.random(rows) < special.expit(x[:, :3] @ [0.6, -0.4, 0.2]))
    )


def stan(random_terms):
    options = "refresh = 0, cores = 2, diagnostic_file = file.path(tempdir(), 'draws.csv')"
    fit = f"stan_glmer(update(f, . ~ . + {random_terms}), d, binomial, {options})"
    return (
        "rstanarm",
        "library(rstanarm); library(bridgesampling)",
        f"for (f in c(y ~ x, y ~ 1)) bridge_sampler({fit}, silent = TRUE)",
        1,
    )


LME4 = "lme4", "library(lme4)", "for (f in c(y ~ x + (x || id), y ~ (x || id))) glmer(f, d, binomial)", 3
GLM = "glm", "", 'for (i in 0:127) glm(reformulate(c("1", letters[1:7][bitwAnd(i, 2^(0:6)) > 0]), "y"), binomial, d)', 3
SLOPE, CROSSED = "test y ~ x + (x | id)", "test y ~ x + (x | id) + (1 | item)"
JOBS = [
    ("40 subjects x 100 binary trials, with a slope", SLOPE, accuracy(), stan("(x || id)"), 20),
    ("the same", SLOPE, accuracy(), LME4, 2),
    ("the same, with a slope on a number", SLOPE, accuracy(numeric=True), LME4, 2),
    ("the same with crossed items", CROSSED, accuracy(item_sd=0.5), stan("(x || id) + (1 | item)"), 20),
    ("all 128 subsets of 7 predictors, 500 rows", "compare y ~ .", predictors(), GLM, 1),
]
GROWTH = {
    "rows of a logistic regression": ("test y ~ .", "predictors({})", 5000),
    "subjects, of 100 trials with a slope": (SLOPE, "accuracy({})", 400),
    "trials on a number, of 40 subjects": (SLOPE, "accuracy(40, {}, numeric=True)", 100),
    "subjects, crossed with 100 items": (CROSSED, "accuracy({}, item_sd=0.5)", 30),
}


def main():
    missed, path = False, Path(SCRATCH.name, "d.csv").as_posix()
    print("| job | ours | peer | its time | ratio | target |\n|---|--:|---|--:|--:|--:|")
    for name, statement, d, (peer, libraries, code, runs), target in JOBS:
        d.to_csv(path, index=False)
        ours = best(lambda script=f'{statement} data="{path}"': str(evaluate(script)))
        theirs = in_r(
            code,
            f'invisible(suppressMessages({{ {libraries} }})); d <- read.csv("{path}")',
            runs,
            with_bayes_factor=False,
        )
        missed |= theirs / ours < target
        print(f"| {name} | {ours:.3g} s | {peer} | {theirs:.3g} s | {theirs / ours:.3g} | {target} |", flush=True)
    print("\n| job | size | seconds | MB | seconds at 10x | MB at 10x |\n|---|--:|--:|--:|--:|--:|")
    for name, (statement, data, size) in GROWTH.items():
        code = "from benchmarks.glm import *; d = {}; start(); evaluate('{} data=d', d=d)"
        figures = [with_memory(code.format(data.format(count), statement)) for count in (size, 10 * size)]
        print(
            f"| {name} | {size:,} | "
            + " | ".join(f"{seconds:.2f} | {memory:.0f}" for seconds, memory in figures)
            + " |"
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
