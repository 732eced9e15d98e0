"""Times each table function beside pandas on 1,000,000 rows, and again on a tenth of them to show its growth.

python -m benchmarks.tables exits with 1 if one takes over twice as long as pandas.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from bayesdsl import Session
from benchmarks.timing import best

SCRATCH = tempfile.TemporaryDirectory()
OUT = Path(SCRATCH.name, "out.csv")
# A table's columns are made on first use, so each script reads all of those that pandas makes.
JOBS = {
    "d$z <- ifelse(d$x > 0, d$x, d$y)": lambda d, k: d.assign(z=d.x.where(d.x > 0, d.y)),
    'rowMeans(d[c("x", "y")], na.rm=TRUE)': lambda d, k: d[["x", "y"]].mean(axis=1),
    "scale(d$x)": lambda d, k: (d.x - d.x.mean()) / d.x.std(),
    "z <- cut(d$x, c(-9, -1, 0, 1, 9))": lambda d, k: pd.cut(d.x, [-9, -1, 0, 1, 9]),
    "pmax(d$x, d$y)": lambda d, k: d[["x", "y"]].max(axis=1),
    "z <- paste(d$g, d$id)": lambda d, k: d.g + " " + d.id.astype(str),
    "cor(d$x, d$y)": lambda d, k: d.x.corr(d.y),
    "quantile(d$x)": lambda d, k: d.x.quantile([0, 0.25, 0.5, 0.75, 1]),
    "table(d$g)": lambda d, k: d.g.value_counts(),
    "unique(d$id)": lambda d, k: d.id.unique(),
    "sort(d$x)": lambda d, k: d.x.sort_values(),
    "order(d$x)": lambda d, k: d.x.argsort(kind="stable"),
    "rank(d$x)": lambda d, k: d.x.rank(),
    "ave(d$x, d$id, d$g, FUN=sd)": lambda d, k: d.groupby(["id", "g"]).x.transform("std"),
    "aggregate(x ~ id + g, data=d, FUN=mean)": lambda d, k: d.groupby(["id", "g"]).x.mean(),
    "aggregate(x ~ id, data=d, FUN=median)": lambda d, k: d.groupby("id").x.median(),
    "z <- d[d$x > 0, ]; z$x; z$y; z$id; z$g; z$unit": lambda d, k: d[d.x > 0],
    "z <- rbind(d, d); z$x; z$y; z$id; z$g; z$unit": lambda d, k: pd.concat([d, d]),
    'z <- merge(d, k, by="id"); z$x; z$y; z$g; z$unit; z$age': lambda d, k: d.merge(k, on="id", sort=True),
    'wider(d, names="g", value="x", id="unit")': lambda d, k: d.pivot(index="unit", columns="g", values="x"),
    "describe x ~ g data=d": lambda d, k: d.groupby("g").x.agg(["count", "mean", "std", "median", "min", "max"]),
    f'write(d, "{OUT.as_posix()}")': lambda d, k: d.to_csv(OUT, index=False),
}


def prepared(rows):
    random = np.random.default_rng(4)
    unit, condition = np.divmod(random.permutation(rows), 4)
    d = pd.DataFrame({"id": unit % (rows // 100), "unit": unit, "g": np.array(list("abcd"))[condition]})
    d = d.assign(x=random.normal(size=rows), y=random.normal(size=rows))
    k, session = pd.DataFrame({"id": np.arange(rows // 100), "age": 30.0}), Session()
    session.evaluate("describe d", d=d, k=k)
    return session, d, k


def main():
    (small, _, _), (large, d, k), worst = prepared(100_000), prepared(1_000_000), 0
    print("| job | ms at 100,000 | ms at 1,000,000 | pandas | ours / pandas |\n|---|--:|--:|--:|--:|")
    for script, peer in JOBS.items():
        tenth, ours = (1000 * best(lambda s=session, text=script: list(s.steps(text))) for session in (small, large))
        theirs = 1000 * best(lambda job=peer: job(d, k))
        worst = max(worst, ours / theirs)
        print(f"| {script.partition(';')[0][:42]} | {tenth:.1f} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |")
    return int(worst > 2)


if __name__ == "__main__":
    sys.exit(main())
