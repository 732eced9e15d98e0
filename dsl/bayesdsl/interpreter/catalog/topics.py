"""The statements: what each does, the arguments that it takes, and an example. Checking and help both read this."""

from typing import NamedTuple

from bayesdsl.interpreter.catalog.statistics import STATISTICS

METHODS = ("exact", "quadrature", "savage_dickey", "bridge", "nested")


class Topic(NamedTuple):
    handler: str | None  # module and function, imported on first use so that start-up stays quick
    usage: str
    summary: str
    arguments: dict[str, str]
    example: str


_SUMMARIES = {name: statistic.meaning for name, statistic in STATISTICS.items()}
_RAW_DATA = {
    "data": "a table, or the path of one, for the formula",
    "subject": "the column that says whose each row is",
    "success": "the label that counts as a success",
    "family": "the test to use, where the data would choose another",
}
_SCALES = {
    "fixed_scale": "prior scale of fixed effects (0.5)",
    "random_scale": "prior scale of random effects (1)",
    "covariate_scale": "prior scale of slopes (sqrt(2)/4)",
    "random_prior": "rouder (the default with one row a subject and cell) or half_cauchy",
    "keep": "terms to hold in every model, as in keep=age + sex",
}
_VARIANTS = {
    "units": "raw, to put a t test's prior and hypotheses in the data's own units",
    "variance": "for two groups: equal, unequal, or auto (the default), which pools unless that misstates the error",
    "baseline": "the normal prior of an A/B test's grand logit: normal(0, 10)",
}
_SEED = {"seed": "for anything random (1)"}
_COMPUTING = {"odds": "prior odds of H1 to H0 (1)", "method": ", ".join(METHODS), **_SEED}
_TWO_WAY = """y <- [4.1, 5.0, 6.2, 5.1, 6.3, 7.9, 3.8, 5.4, 6.6, 5.5, 6.1, 7.2]
a <- rep(c("x", "y"), each=3, times=2); b <- rep(c("low", "mid", "high"), 4)
"""

STATEMENTS = {
    "test": Topic(
        "testing.run_test",
        "test [NAME] DATA [H1] [vs H0]",
        "How strongly the data favour H1 over H0. See also: help priors, help regions, help formulas.",
        {
            **_SUMMARIES,
            **_RAW_DATA,
            "draws": "posterior draws of one parameter, with the prior= that they were drawn under",
            "weights": "a column of counts, for ~ g and ~ x + y",
            "sampling": (
                "what was fixed: rows (as for table=), columns, joint (as for ~ x + y), poisson or hypergeometric"
            ),
            **_VARIANTS,
            **_SCALES,
            **_COMPUTING,
        },
        "test coin k=65 n=100 prior=beta(1, 1) vs p=0.5",
    ),
    "meta": Topic(
        "testing.run_test",
        "meta [NAME] DATA [H1] [vs H0]",
        "Tests the mean effect of several studies, and whether they differ. Multiplying Bayes factors does neither.",
        {
            **_SUMMARIES,
            "effects": "averaged (the default), common or random",
            "tau": "the prior of the standard deviation among the studies' effects",
            "family": _RAW_DATA["family"],
            **_VARIANTS,
            **_COMPUTING,
        },
        "meta t=[2.1, 1.4, 2.6] n=[30, 42, 25] delta>0",
    ),
    "posterior": Topic(
        "testing.run_test",
        "posterior [NAME] DATA [prior=]",
        "What to believe about a continuous parameter: its median, mean and central 95% interval.",
        {**_SUMMARIES, **_RAW_DATA, **_VARIANTS},
        "posterior k=65 n=100 prior=beta(2, 2)",
    ),
    "update": Topic(
        "testing.run_update",
        "update NAME COUNTS, or update NAME given EVIDENCE",
        "Adds counts to a test, or evidence to a set of hypotheses, and rebinds the name.",
        {},
        "test coin k=40 n=60\nupdate coin k=25 n=40",
    ),
    "hypotheses": Topic(
        None,
        "hypotheses <NAME: CREDENCE, ...> given [not] EVIDENCE, ...",
        "Bayes' rule over a list of hypotheses. Credences sum to 1, or are whole numbers taken as odds.",
        {},
        "hypotheses <covid: 0.3, cold: 0.7> given taste_loss <covid: 0.4, cold: 0.05>",
    ),
    "likelihood": Topic(
        None,
        "likelihood EVIDENCE <NAME: PROBABILITY, ...>",
        "States how probable a piece of evidence is under each hypothesis.",
        {},
        "likelihood fever <covid: 0.8, cold: 0.3>\nhypotheses <covid: 0.3, cold: 0.7> given not fever",
    ),
    "sequential": Topic(
        "exploring.run_sequential",
        "sequential NAME [threshold=10]",
        "The Bayes factor after every row of raw data, and where it first passed a threshold.",
        {"threshold": "the Bayes factor, in either direction, that counts as enough (10)"},
        "flips <- shuffle(rep(c(1, 0), c(65, 35)))\ntest coin flips ~ 1\nsequential coin threshold=6",
    ),
    "sensitivity": Topic(
        "exploring.run_sensitivity",
        "sensitivity NAME [PARAMETER=VALUES ...]",
        "How the Bayes factor depends on the prior. Name one or two of its parameters, or none for a sensible range.",
        {},
        "test coin k=65 n=100\nsensitivity coin\nsensitivity coin a=[1, 2, 5] b=[1, 2]",
    ),
    "plot": Topic(
        "exploring.run_plot",
        "plot NAME [KIND] [file=]",
        "Draws a result. For a test, KIND is posterior, likelihood, sequential, sensitivity or pvalue.",
        {"file": "a .png, .svg or .pdf file; with none, a window opens", "title": 'in place of the usual; "" for none'},
        'test coin k=65 n=100\nplot coin likelihood file="coin.png"',
    ),
    "report": Topic(
        "exploring.run_report",
        "report NAME",
        "A sentence ready for a paper, with the prior and the numerical error.",
        {},
        "test coin k=65 n=100\nreport coin",
    ),
    "compare": Topic(
        "comparing.run_compare",
        "compare FORMULA, or compare FORMULA, FORMULA ..., or compare MODEL, MODEL ...",
        "Weighs every submodel of a formula, or else several formulas or model blocks against the last.",
        {
            **{name: _RAW_DATA[name] for name in ("data", "subject")},
            "family": "linear, to allow a response that is only ever 0 or 1",
            "model_prior": "uniform (the default) or beta_binomial, over a formula's submodels",
            **_SCALES,
            "odds": "a prior weight for each listed model",
            "method": "for model blocks: quadrature, bridge or nested",
            **_SEED,
        },
        _TWO_WAY + "compare y ~ a * b",
    ),
    "pairwise": Topic(
        "pairwise.run_pairwise",
        "pairwise NAME [FACTOR]",
        "Compares all pairs of a factor's levels, with prior odds corrected for their number.",
        {},
        _TWO_WAY + "test m y ~ b\npairwise m",
    ),
    "model": Topic(
        None,
        "model NAME { ... }",
        "Any model, for compare. ~ declares a parameter, <- names an intermediate, and observe marks the data.",
        {},
        "y <- [1.2, 0.4, 2.1, 1.7, 0.9]\n"
        "model shifted {\n  mu ~ normal(0, 1)\n  observe y ~ normal(mu, 1)\n}\n"
        "model centred { observe y ~ normal(0, 1) }\ncompare shifted, centred",
    ),
    "design": Topic(
        "planning.run_design",
        "design family= [truth=] [threshold=] power= | n= | max_n= [H1] [vs H0]",
        "Plans a study. It gives the n for a power, the chances at an n, or those of sampling up to max_n.",
        {
            "family": "t, z, binomial or correlation",
            "groups": "1 (the default) or 2, for t and z; n is then for each group",
            "truth": "the true value of the parameter, or a distribution of it (H1's prior)",
            "threshold": "the Bayes factor, in either direction, that counts as enough (10)",
            "power": "the wanted chance of reaching it",
            "n": "a fixed sample size",
            "max_n": "the largest sample of a sequential design",
            "min_n": "its first look (10)",
            "step": "the observations between its looks (1)",
            "runs": "the studies to simulate for it (10,000)",
            **_SEED,
        },
        "design family=t groups=2 truth=0.5 threshold=6 power=0.95 delta>0",
    ),
    "help": Topic("helping.run_help", "help [TOPIC]", "Explains a statement, test, prior or function.", {}, "help t"),
}
