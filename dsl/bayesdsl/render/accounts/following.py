"""Sequential and sensitivity analyses in words."""

import numpy as np

from bayesdsl.errors import listing
from bayesdsl.messages import paragraph, tr
from bayesdsl.render import notation
from bayesdsl.render.accounts.tests import hypothesis_lines, hypothesis_values, report_test
from bayesdsl.render.description import Column, Description, Listing, columns
from bayesdsl.results.tests import SensitivityResult, SequentialResult


def _crossing(path: SequentialResult) -> str:
    limit = notation.number(path.threshold)
    if not path.stop:
        return tr("The Bayes factor never passed {limit} in either direction.", limit=limit)
    reached = float(path.log_bf[path.stop - 1])
    return tr(
        "The Bayes factor first passed {limit} in favour of {winner} at n = {n:,}, where BF10 = {bf}.",
        limit=limit,
        winner="H1" if reached > 0 else "H0",
        n=path.stop,
        bf=notation.from_log(reached),
    )


def describe_sequential(path: SequentialResult) -> Description:
    """Where the path first crossed the threshold, where it ended, and a sample of it."""
    about, fields, last = path.test.about, path.fields(), float(path.log_bf[-1])
    lines = [*hypothesis_lines(about), _crossing(path)]
    if (first := int(np.argmax(path.log_bf != 0)) + 1) > 4:
        lines.append(
            tr("Before n = {n:,} there were too few data, or a group was absent, so BF10 counts as 1.", n=first)
        )
    lines.append(
        tr(
            "At n = {n:,}, BF10 = {bf}: {label}.",
            n=len(path.log_bf),
            bf=notation.from_log(last),
            label=notation.label(last),
        )
    )
    return Description(
        tr("sequential analysis of {test}", test=about.heading),
        lines,
        [*hypothesis_values(about), *columns(fields, ["stop"])],
        [Listing("", columns(fields, ["n", "bf10", "log_bf10"]), preview=20, spaced=True)],
    )


def report_sequential(path: SequentialResult) -> str:
    """The test's report, and the first crossing."""
    return paragraph([report_test(path.test), _crossing(path)])


def settings_at(curve: SensitivityResult, row: int, skip: int = 0) -> str:
    """The values of the settings in one row."""
    return ", ".join(f"{name} = {notation.number(float(x[row]), 3)}" for name, x in list(curve.settings.items())[skip:])


def _findings(curve: SensitivityResult) -> list[str]:
    best, worst = int(np.argmax(curve.log_bf)), int(np.argmin(curve.log_bf))
    lines = [
        tr(
            "Over this range of {names}, BF10 is largest at {best} ({largest}) and smallest at {worst} ({smallest}).",
            names=listing(curve.settings),
            best=settings_at(curve, best),
            largest=notation.from_log(float(curve.log_bf[best])),
            worst=settings_at(curve, worst),
            smallest=notation.from_log(float(curve.log_bf[worst])),
        )
    ]
    if curve.holds is not None:
        low, high = (notation.number(float(end), 3) for end in curve.holds)
        label, name = notation.label(float(curve.test.evidence.log_bf[0])), next(iter(curve.settings))
        lines.append(
            tr(
                "The verdict, {label}, holds for {name} from {low} to {high}.",
                label=label,
                name=name,
                low=low,
                high=high,
            )
        )
    return lines


def describe_sensitivity(curve: SensitivityResult) -> Description:
    """The extremes of the curve, the range that keeps the verdict, and a sample of it."""
    about, fields = curve.test.about, curve.fields()
    shown = [
        *(Column(name, fields[name]()) for name in curve.settings),
        *columns(fields, ["bf10", "log_bf10", "evidence"]),
    ]
    return Description(
        tr("sensitivity analysis of {test}", test=about.heading),
        [*hypothesis_lines(about), *_findings(curve)],
        [*hypothesis_values(about), *columns(fields, ["max_log_bf10"])],
        [Listing("", shown, preview=40, spaced=True)],
    )


def report_sensitivity(curve: SensitivityResult) -> str:
    """The test's report, and how it depends on the prior."""
    return paragraph([report_test(curve.test), *_findings(curve)])
