"""The submodels of a formula, and the evidence for each term across them. A model is a bit mask of its terms."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from bayesdsl.errors import BayesError
from bayesdsl.messages import tr
from bayesdsl.numerics.arrays import Floats, Ints, Mask
from bayesdsl.numerics.special import log_sum_exp

MOST_MODELS = 2**21
_MOST_TERMS = 62


def submodels(parts: Sequence[int]) -> Ints:
    """Every model that has a term only with all its parts. `parts` holds a mask of earlier terms for each term."""
    models = np.zeros(1, np.int64)
    for term, needed in enumerate(parts):
        eligible = models[models & needed == needed] if term < _MOST_TERMS else models
        if term >= _MOST_TERMS or len(models) + len(eligible) > MOST_MODELS:
            raise BayesError(
                tr(
                    "This formula has too many models: the limit is {most:,}, from at most {most2} terms.",
                    most=MOST_MODELS,
                    most2=_MOST_TERMS,
                ),
                tr("Hold some terms in every model with keep=, or test chosen models against each other with vs."),
            )
        models = np.concatenate([models, eligible | 1 << term])
    return models


def membership(models: Ints, terms: int) -> Mask:
    return np.unpackbits(models.astype("<i8").view(np.uint8).reshape(-1, 8), axis=1, count=terms, bitorder="little") > 0


def log_beta_binomial(models: Ints, terms: int) -> Floats:
    """Weights that make each number of terms equally likely (Scott and Berger 2010)."""
    size = np.arange(terms + 1)
    weights: Floats = special.betaln(size + 1, terms - size + 1)
    return weights[np.bitwise_count(models)]


def log_inclusion(models: Ints, log_prior: Floats, log_bf: Floats, parts: Sequence[int], *, matched: bool) -> Floats:
    """How much the data raise the odds of each term.

    With `matched`, models that hold a higher interaction of the term, or lack one of its parts, are left out, so that
    each model with the term has a twin without it (van den Bergh et al. 2020).
    """
    result, log_posterior = np.empty(len(parts)), log_prior + log_bf
    for term, needed in enumerate(parts):
        above = sum(1 << other for other, its_parts in enumerate(parts) if its_parts >> term & 1)
        counted = (models & (needed | above) == needed) | (not matched)
        having = models >> term & 1 == 1
        sides = [np.flatnonzero(counted & having), np.flatnonzero(counted & ~having)]
        with_term, without = (log_sum_exp(log_posterior[side]) - log_sum_exp(log_prior[side]) for side in sides)
        result[term] = with_term - without
    return result
