"""The pages of help that no table of arguments can supply."""

from typing import NamedTuple

from bayesdsl.messages import N_


class Guide(NamedTuple):
    title: str
    rows: dict[str, str]
    example: str


GUIDES = {
    "regions": Guide(
        N_("Each side of vs is a prior, a region, or both. The prior is renormalised on the region."),
        {
            "vs p=0.5": N_("H1 is every other value"),
            "p>0.5": N_("one-sided; H0 is the boundary"),
            "p>0.5 vs p<0.5": N_("one direction against the other"),
            "p=0.7 vs p=0.5": N_("one value against another"),
            "vs delta in [-0.1, 0.1]": N_("equivalence; H1 is the outside"),
            "prior=wide vs prior=medium": N_("one prior against another"),
            "p>0.5 vs p<0.5 vs p=0.5": N_("three or more, each against the last"),
            "vs mu=100": N_("a t test against a value in the data's units"),
            "treated > control": N_("a direction, by the names of the groups"),
            "high > medium > low": N_("an order among a factor's levels"),
        },
        "test t=0.4 n=200 vs delta in [-0.2, 0.2]",
    ),
    "formulas": Guide(
        N_(
            "A formula takes its columns from data=, and then from the script. Incomplete rows are dropped and counted."
        ),
        {
            "y ~ 1": N_("one-sample t test; binomial if y is 0/1, logical, or has success="),
            "after - before ~ 1": N_("paired t test"),
            "y ~ g": N_("two groups: t test (paired with subject=), or A/B test if y is binary"),
            "~ x + y": N_("correlation of two numbers, or contingency table of two factors"),
            "~ a + b + c": N_(
                "every pair's correlation; partial= holds other variables, and family=kendall uses ranks"
            ),
            "y ~ g family=rank": N_("rank sum test; signed rank for y ~ 1 or with subject="),
            "Surv(time, event) ~ g": N_("two groups' survival"),
            "~ g": N_("multinomial test"),
            "y ~ a * b + x": N_("linear model, against the intercept alone"),
            "y ~ a + (1 | id)": N_("mixed model, against its random terms alone"),
            "k ~ a trials=n": N_("logistic regression, as is any model of a binary y"),
            "y ~ a family=poisson": N_("counts, with exposure=; also negative_binomial and ordinal"),
            "y ~ a * b vs y ~ a + b": N_("one linear model against another"),
        },
        'y <- [5.1, 4.8, 6.0, 7.2, 6.9, 7.7]\ng <- rep(c("a", "b"), each=3)\ntest y ~ g b > a',
    ),
    "fields": Guide(
        N_("Read a field of a result with $."),
        {
            "bf10, bf01": N_("the Bayes factor for H1, and for H0"),
            "log_bf10": N_("its natural logarithm, which is never too large to hold"),
            "p_h1, p_h0": N_("posterior probabilities, at the prior odds given by odds="),
            "marginal_h1, marginal_h0": N_("for counts and z, the probability of the data under each hypothesis"),
            "p_value": N_("the classical p value, with H1's sidedness"),
            "median, lower, upper, mean": N_("the posterior under H1, with its central interval"),
            "evidence": N_("the verdict in words; it changes at 3, 10, 30 and 100"),
            "n, dropped": N_("the sample size, and the incomplete rows left out"),
            "method, log_error": N_("how log_bf10 was computed, and its numerical error"),
        },
        "test coin k=65 n=100\ncoin$bf10",
    ),
}

FUNCTION_EXAMPLES = {
    "seq": "seq(0, 1, by=0.25)",
    "rep": 'rep(c("a", "b"), each=2)',
    "shuffle": "shuffle(rep(c(1, 0), c(6, 4)))",
    "ifelse": 'ifelse(c(12, 40) >= 18, "adult", "child")',
    "cut": "table(cut(c(12, 40, 31, 70), c(0, 30, 50, Inf)))",
    "factor": 'factor(c(1, 2, 2), levels=1:2, labels=c("control", "treated"))',
    "ave": 'ave(c(1, 3, 10, 20), c("a", "a", "b", "b"), FUN=sd)',
    "aggregate": 'aggregate(y ~ g, data=data.frame(y=[1, 3, 10], g=["a", "a", "b"]), FUN=mean)',
    "merge": 'merge(data.frame(id=1:3, y=[4, 6, 5]), data.frame(id=[3, 1], age=[20, 31]), by="id")',
    "wider": 'wider(data.frame(id=[1, 1, 2, 2], cond=["a", "b", "a", "b"], rt=[5, 6, 4, 7]), names="cond", value="rt")',
    "subset": "subset(data.frame(age=[12, 40, 31]), age >= 18)",
    "longer": 'wide <- data.frame(id=["a", "b"], pre=[4, 6], post=[5, 9])\n'
    'longer(wide, columns=c("pre", "post"), value="score", time=c("before", "after"))',
}
