"""The tests that the language offers. Everything else that knows of them reads this registry."""

from bayesdsl.interpreter.catalog import categorical, continuous, counted, means, ordered, rates
from bayesdsl.interpreter.study import Family, ParameterFamily

FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        counted.BINOMIAL,
        continuous.Z,
        means.T,
        continuous.ESTIMATE,
        continuous.CORRELATION,
        counted.POISSON,
        counted.AB,
        rates.TWO_RATES,
        rates.MCNEMAR,
        categorical.MULTINOMIAL,
        categorical.CONTINGENCY,
        continuous.REGRESSION,
        continuous.ANOVA,
        continuous.RATIO,
        ordered.RANK,
        ordered.KENDALL,
        ordered.SURVIVAL,
    )
}
STATISTICS = {name: statistic for family in FAMILIES.values() for name, statistic in family.statistics.items()}
OPTIONS = {name: meaning for family in FAMILIES.values() for name, meaning in family.options.items()}
PARAMETERS = {"mu", *(family.parameter for family in FAMILIES.values() if isinstance(family, ParameterFamily))}
