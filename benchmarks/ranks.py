"""Times a rank sum test beside a plain Gibbs sampler of the same model at JASP's 5 x 1,000 iterations, and as n grows.

python -m benchmarks.ranks exits with 1 if the ratio is under 100.
"""

import math
import sys

import numpy as np
from scipy import special, stats

from bayesdsl import evaluate
from benchmarks.timing import best


def gibbs(y, is_first, chains=5, iterations=1000):
    """The Bayes factor by Savage and Dickey's ratio, after van Doorn et al. (2020)."""
    random, sign, n, heights = np.random.default_rng(1), np.where(is_first, 0.5, -0.5), len(y), []
    for _ in range(chains):
        latent, delta, g = special.ndtri(stats.rankdata(y) / (n + 1)), 0.0, 1.0
        for _ in range(iterations):
            for i in random.permutation(n):  # each latent value lies between those of lower and of higher rank
                mean = sign[i] * delta
                low, high = latent[y < y[i]].max(initial=-np.inf), latent[y > y[i]].min(initial=np.inf)
                latent[i] = mean + special.ndtri(random.uniform(special.ndtr(low - mean), special.ndtr(high - mean)))
            variance = 1 / (n / 4 + 1 / g)
            centre = variance * (sign @ latent)
            delta = random.normal(centre, math.sqrt(variance))
            g = (delta**2 + 0.5) / 2 / random.exponential()
            heights.append(math.exp(-(centre**2) / variance / 2) / math.sqrt(2 * math.pi * variance))
    return stats.cauchy.pdf(0, 0, 0.5**0.5) / np.mean(heights)


def data(n):
    is_first = np.arange(n) % 2 == 0
    return np.exp(np.random.default_rng(n).normal(5 / n**0.5 * is_first)), is_first


def seconds(y, is_first):
    return best(lambda: str(evaluate("test y ~ g family=rank", y=y, g=~is_first)))


def main():
    ours, theirs = seconds(*data(200)), best(lambda: gibbs(*data(200)), 1)
    print(f"200 values: {ours * 1000:.0f} ms, against {theirs:.1f} s for the sampler: {theirs / ours:.0f} times")
    for n in (1000, 10_000, 100_000):
        y, is_first = data(n)
        print(
            f"{n:,} values: {seconds(y, is_first):.2f} s, or {seconds(np.round(np.log(y)), is_first):.2f} s as ratings"
        )
    return int(theirs / ours < 100)


if __name__ == "__main__":
    sys.exit(main())
