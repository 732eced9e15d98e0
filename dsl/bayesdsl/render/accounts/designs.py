"""Designs in words."""

from bayesdsl.messages import paragraph, tr, trn
from bayesdsl.render import notation
from bayesdsl.render.accounts.tests import hypothesis_lines
from bayesdsl.render.description import Description, Listing, columns, text_column
from bayesdsl.results.designs import OUTCOMES, STOPPING_QUANTILES, WORLDS, Aim, DesignResult, SequentialDesign


def size(aim: Aim, n: str) -> str:
    """A sample size, which may be that of each group."""
    return tr("{n} a group", n=n) if aim.per_group else n


def design_title(design: DesignResult) -> str:
    """The kind of design and test, and the sample size."""
    aim, about = design.aim, design.aim.about
    if isinstance(design, SequentialDesign):
        last = size(aim, f"{design.looks[-1]:,.0f}")
        title = tr(
            "sequential design of a {test}, n from {first:,.0f} to {last}",
            test=about.kind,
            first=design.looks[0],
            last=last,
        )
    else:
        title = tr("design of a {test}, n = {n}", test=about.kind, n=size(aim, f"{design.n:,.0f}"))
    return f"{about.label}: {title}" if about.label else title


def _finding(design: DesignResult) -> str:
    aim = design.aim
    slots = {
        "truth": aim.truths[aim.world],
        "limit": notation.number(aim.threshold),
        "chance": notation.chance(float(design.chances[aim.world, 0])),
    }
    if isinstance(design, SequentialDesign):
        return tr(
            "If {truth}, sampling until a Bayes factor of {limit} stops at n = {n} on average, and with the "
            "right answer with probability {chance}.",
            n=size(aim, notation.number(design.n, 3)),
            **slots,
        )
    name, n = ("BF10", "BF01")[aim.world], size(aim, f"{design.n:,.0f}")
    return tr("With n = {n}, if {truth}, {name} reaches {limit} with probability {chance}.", n=n, name=name, **slots)


def describe_design(design: DesignResult) -> Description:
    """The main finding, and the chances of each outcome under each hypothesis."""
    aim, fields, names, note = (
        design.aim,
        design.fields(),
        list(OUTCOMES),
        tr("The chances are computed, not simulated."),
    )
    if isinstance(design, SequentialDesign):
        runs, names = design.stops.shape[1], [*names, "mean_n", *STOPPING_QUANTILES]
        note = tr(
            "From {runs:,} simulated studies each (seed {seed}); a chance is good to about {error:.2g}.",
            runs=runs,
            seed=design.seed,
            error=runs**-0.5,
        )
    shown = [text_column("if", WORLDS), text_column("truth", aim.truths), *columns(fields, names)]
    table = Listing(tr("The chances of BF10 or BF01 reaching {limit}", limit=notation.number(aim.threshold)), shown)
    lines = [*hypothesis_lines(aim.about), _finding(design)]
    if aim.daily:
        days = float(fields["days"]().values[0])
        lines.append(
            trn(
                "At {daily} a day, that takes {count} day.",
                "At {daily} a day, that takes {count} days.",
                days,
                daily=notation.number(aim.daily),
            )
        )
    values = columns(fields, [name for name in ("n", "power", "days") if name in fields])
    return Description(
        design_title(design),
        lines,
        values,
        [table],
        aim.about.notes if aim.about.notes and not isinstance(design, SequentialDesign) else [*aim.about.notes, note],
        values_lead=True,
    )


def report_design(design: DesignResult) -> str:
    """The plan, its power, and its risks of misleading."""
    aim, about = design.aim, design.aim.about
    first, second = (notation.chance(chance) for chance in design.chances[:, 1].tolist())
    sentences = [
        tr(
            "We planned a Bayesian {test} of H1 ({first}) against H0 ({null}).",
            test=about.kind,
            first=about.hypotheses[0],
            null=about.hypotheses[1],
        ),
        _finding(design),
        tr(
            "The chance of misleading evidence is {first} if {truth}, and {second} if {null}.",
            first=first,
            truth=aim.truths[0],
            second=second,
            null=aim.truths[1],
        ),
    ]
    return paragraph(sentences)
