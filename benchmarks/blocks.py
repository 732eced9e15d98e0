"""Times hierarchical model blocks beside rstanarm with bridgesampling, in one run, and at several sizes.

python -m benchmarks.blocks needs an Rscript with those packages, and exits with 1 if a job misses its target.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from bayesdsl import evaluate
from benchmarks.known_models import growth
from benchmarks.timing import best

TARGET = 10
JOBS = {
    "30 growth curves": (growth(30), "y ~ t + (t || g)"),
    "300 random intercepts": (growth(300, slope_sd=0), "y ~ (1 | g)"),
}
# Its error is three standard deviations of repeated estimates from the same draws, which leaves out the draws' own.
STAN = """
suppressMessages({{ library(rstanarm); library(bridgesampling) }}); set.seed(1); d <- read.csv("{path}")
seconds <- system.time({{
  fit <- stan_lmer({formula}, d, refresh = 0, cores = 2, diagnostic_file = file.path(tempdir(), "draws.csv"))
  bridge_sampler(fit, silent = TRUE)
}})[[3]]
cat("", seconds, 3 * sd(bridge_sampler(fit, silent = TRUE, repetitions = 5)$logml))
"""


def ours(known):
    """The seconds, printing included, and the stated error."""
    script = f"model m {{\n{known.body}\n}}; compare m"
    return best(lambda: str(evaluate(script, **known.data))), evaluate(script, **known.data).log_marginal_error


def main():
    missed = False
    print("| job | ours | error | rstanarm | error | ratio | target |\n|---|--:|--:|--:|--:|--:|--:|")
    for name, (known, formula) in JOBS.items():
        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame(known.data).to_csv(path := Path(folder, "d.csv").as_posix(), index=False)
            code = STAN.format(path=path, formula=formula)
            output = subprocess.run(["Rscript", "-"], input=code, check=True, capture_output=True, text=True).stdout
        (seconds, error), (theirs, their_error) = ours(known), map(float, output.split()[-2:])
        missed |= theirs / seconds < TARGET or error > their_error
        cells = f"{seconds:.2f} s | {error:.3f} | {theirs:.0f} s | {their_error:.3f} | {theirs / seconds:.0f}"
        print(f"| {name} | {cells} | {TARGET} |", flush=True)
    for groups in (10, 100, 1000):
        print(f"{groups:,} random intercepts: {ours(growth(groups, slope_sd=0))[0]:.2f} s")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
