"""Does the stated error of a model's log marginal likelihood cover the truth, across seeds?

python -m benchmarks.calibration [SEEDS [METHOD]]
"""

import sys
import time

import numpy as np

import bayesdsl
from benchmarks.known_models import MODELS


def main():
    seeds, missed, runs = int(sys.argv[1]) if sys.argv[1:] else 20, 0, 0
    method = f"method={sys.argv[2]}" if sys.argv[2:] else ""
    print("| model | covered | stated error | worst true error | seconds |\n|---|--:|--:|--:|--:|")
    for name, build in MODELS.items():
        known, start = build(), time.perf_counter()
        script = f"model m {{\n{known.body}\n}}\ncompare m {method} seed=chosen"
        results = [bayesdsl.evaluate(script, chosen=seed, **known.data) for seed in range(seeds)]
        errors = np.abs([result.log_marginal - known.log_marginal for result in results])
        stated = np.array([result.log_marginal_error for result in results])
        missed, runs = missed + int((errors > stated).sum()), runs + seeds
        seconds = (time.perf_counter() - start) / seeds
        covered = f"{(errors <= stated).sum()}/{seeds}"
        print(f"| {name} | {covered} | {stated.mean():.4f} | {errors.max():.4f} | {seconds:.1f} |", flush=True)
    return int(missed > 1 + 0.05 * runs)


if __name__ == "__main__":
    sys.exit(main())
