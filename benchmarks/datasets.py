"""Seeded synthetic data in the shapes that the benchmarks time."""

import itertools

import numpy as np
import pandas as pd


def factorial(levels, replicates, dropped=0.0, seed=1):
    random = np.random.default_rng(seed)
    cells = np.array(list(itertools.product(*map(range, levels), range(replicates))))[:, :-1]
    frame = pd.DataFrame(
        {name: [f"{name}{level}" for level in column] for name, column in zip("abcde", cells.T, strict=False)}
    )
    frame["y"] = (10 + 0.4 * cells[:, 0] + 0.2 * cells[:, 1] + random.normal(size=len(cells))).round(4)
    return frame[random.random(len(frame)) >= dropped]


def repeated(subjects, levels, missing=0.0, seed=1):
    random = np.random.default_rng(seed)
    frame = factorial(levels, subjects, seed=seed)
    subject = np.arange(len(frame)) % subjects
    frame["id"] = [f"s{number}" for number in subject]
    frame["y"] += random.normal(size=subjects)[subject] + 0.5 * random.normal(size=subjects)[subject] * (
        frame.a == "a0"
    )
    return frame[random.random(len(frame)) >= missing]


def crossed(subjects, items, seed=1):
    """Each subject meets each item once, in one of two conditions, and both have their own slopes."""
    random = np.random.default_rng(seed)
    person, item = np.indices((subjects, items)).reshape(2, -1)
    x = (person + item) % 2 - 0.5
    y = 0.1 * x + random.normal(size=len(x))
    for codes, count in ((person, subjects), (item, items)):
        y += random.normal(0, 0.5, count)[codes] + random.normal(0, 0.3, count)[codes] * x
    return pd.DataFrame({"y": y.round(4), "a": np.where(x > 0, "a1", "a0"), "x": x, "id": person, "item": item})


def regression(rows, predictors, seed=1):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, predictors))
    frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(predictors)])
    return frame.assign(y=0.4 * x[:, 0] + 0.2 * x[:, 1] + random.normal(size=rows)).round(4)


def two_groups(rows, seed=1):
    random = np.random.default_rng(seed)
    return pd.DataFrame({"y": random.normal(size=rows).round(5), "g": random.choice(["control", "treated"], rows)})
