"""From a frame to linear models: types each variable, adds the terms that `subject=` implies, and reads the priors."""

import itertools

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.inference.generalised.model import GeneralisedModel
from bayesdsl.inference.linear.formula_model import FormulaModel
from bayesdsl.inference.linear.frame import ModelFrame
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.inference.linear.priors import SCALE, TermPriors
from bayesdsl.inference.linear.terms import Covariate, Factor, TermName, Variable, distinct
from bayesdsl.interpreter.arguments import DEFAULT_SEED, Arguments
from bayesdsl.interpreter.formulas import terms as algebra
from bayesdsl.interpreter.formulas.frame import Frame
from bayesdsl.interpreter.formulas.subjects import is_condition, within_subjects
from bayesdsl.messages import N_, paragraph, tr
from bayesdsl.render import notation

_MOST_WITHIN_FACTORS = 6
_FACTOR_PRESETS = {"medium": 0.5, "wide": 0.5**0.5, "ultrawide": 1.0}
_PRESETS: dict[str, dict[str, float]] = {
    "fixed_scale": _FACTOR_PRESETS,
    "random_scale": _FACTOR_PRESETS | {"nuisance": 1.0},
    "covariate_scale": {name: scale * 0.5**0.5 for name, scale in _FACTOR_PRESETS.items()},
}


_MEANINGS = {
    ("fixed", False): N_("Under them, two levels are as likely as not to differ by over {size} in {name}."),
    ("covariate", False): N_("Under them, one SD of a covariate is as likely as not to move {name} by over {size}."),
    ("fixed", True): N_("Under them, two levels are as likely as not to differ by a ratio over {size}."),
    ("covariate", True): N_("Under them, one SD of a covariate is as likely as not to give a ratio over {size}."),
}


def term_name(frame: Frame, labels: algebra.Term) -> TermName:
    """A variable that groups on its own is random wherever else it appears."""
    alone = {label for model in frame.models for term in model if len(term) == 1 for label in term}
    groups = {
        label for label in labels if label[0] == algebra.BAR or algebra.BAR + label in alone or label == frame.subject
    }
    return TermName(
        tuple(frame.terms.ordered(labels - groups)),
        tuple(frame.terms.ordered({label.lstrip(algebra.BAR) for label in groups})),
    )


def _factor(frame: Frame, label: str, may_be_unique: bool) -> Factor:
    column = frame.columns[label].as_factor()
    if len(column.levels) == 1:
        message = tr(
            "{name} has only one level, {level}, so it can have no effect.", name=label, level=column.levels[0]
        )
        raise BayesError(message)
    if len(column.levels) == len(column) and not may_be_unique:
        hint = tr("A column of names or identifiers cannot explain anything: leave it out.")
        raise BayesError(tr("{name} has a different value in every row.", name=label), hint)
    return Factor(label, column.codes(), column.levels)


def _variable(frame: Frame, label: str, two_make_a_factor: bool, has_counts: bool) -> Variable:
    column = frame.columns[label]
    if column.kind != "number" or (is_condition(column) and two_make_a_factor):
        return _factor(frame, label, has_counts)
    if not np.ptp(column.values):
        raise BayesError(tr("{name} is constant, so it can have no effect.", name=label))
    return Covariate(label, column.values)


def _subject_terms(
    subject: Factor, within: dict[str, Variable], written: list[TermName], has_counts: bool
) -> list[TermName]:
    """An intercept; a slope for the factors within subjects and their interactions; and one for each number's terms."""
    factors = [variable for variable in within.values() if isinstance(variable, Factor)]
    if len(factors) > _MOST_WITHIN_FACTORS:
        raise BayesError(tr("subject= can take {most} within-subject factors at most.", most=_MOST_WITHIN_FACTORS))
    names = [factor.name for factor in factors]
    one_row_a_cell = distinct(subject.codes, *(factor.codes for factor in factors)) == len(subject.codes)
    sizes = range(len(names) + (has_counts or not one_row_a_cell))  # the highest slope is then the error term itself
    slopes = [slope for size in sizes for slope in itertools.combinations(names, size)]
    parts = (tuple(name for name in term.variables if name in within) for term in written if not term.groups)
    slopes += [part for part in parts if not set(part) <= set(names)]
    return [TermName(slope, (subject.name,)) for slope in slopes]


def _refuse_duplicates(factors: list[Factor]) -> None:
    for first, second in itertools.combinations(factors, 2):
        if len(first.levels) == len(second.levels) == distinct(first.codes, second.codes):
            names = listing([first.name, second.name])
            message = tr(
                "{names} divide the rows in the same way, so the data cannot tell their effects apart.", names=names
            )
            raise BayesError(message, tr("Leave one of them out."))


def model_frame(
    frame: Frame, *, binary_is_factor: bool = False, is_generalised: bool = False, has_counts: bool = False
) -> tuple[ModelFrame, list[tuple[TermName, ...]]]:
    """The typed variables, and each formula's terms with the random ones last."""
    assert frame.response is not None
    written = [[term_name(frame, term) for term in model] for model in frame.models]
    every, within = [term for model in written for term in model], within_subjects(frame)
    variables = {
        name: _variable(frame, name, name in within or binary_is_factor or is_generalised, has_counts)
        for name in dict.fromkeys(n for t in every for n in t.variables)
    }
    groups = dict.fromkeys([*filter(None, [frame.subject]), *(name for term in every for name in term.groups)])
    groupings, implied = {name: _factor(frame, name, is_generalised) for name in groups}, []
    if frame.subject:
        varying = {name: variables[name] for name in within if name in variables}
        implied = _subject_terms(groupings[frame.subject], varying, every, has_counts)
    models = [tuple(sorted(dict.fromkeys([*model, *implied]), key=lambda term: bool(term.groups))) for model in written]
    terms = tuple(dict.fromkeys(term for model in models for term in model))
    typed = ModelFrame(frame.response, frame.columns[frame.response].values, variables, groupings, terms)
    for model in models:
        _refuse_duplicates([factor for name, factor in typed.factors.items() if TermName((name,)) in model])
    return typed, models


def _scale(arguments: Arguments, name: str, default: float) -> float:
    word = str(getattr(arguments.given[name].value, "text", "")) if name in arguments else ""
    if word in _PRESETS[name] and word not in arguments.scope.names:
        return _PRESETS[name][arguments.word(name, _PRESETS[name]) or ""]
    return arguments.number(name, SCALE, default)


def read_priors(frame: ModelFrame, arguments: Arguments, random_prior: str | None = None) -> TermPriors:
    """The scales of the kinds of term that the frame has, and the form of its random terms' prior unless that is
    given.
    """
    kinds, priors = {frame.term(term).kind for term in frame.terms}, TermPriors()
    scales = {f"{kind}_scale": _scale(arguments, f"{kind}_scale", priors.of(kind).scale) for kind in kinds}
    if random_prior:
        priors = priors._replace(random_prior=random_prior)
    elif "random" in kinds:
        # Rouder's prior all but rules out an SD under half the residual's. Among a subject's single scores that is
        # harmless, but among trials or pupils, whose own noise is large, it would swamp every effect.
        usual = "half_cauchy" if frame.subjects is None else "rouder"
        priors = priors._replace(random_prior=arguments.word("random_prior", ("rouder", "half_cauchy")) or usual)
    return priors._replace(**scales)  # type: ignore[arg-type]


def linear_models(frame: Frame, arguments: Arguments) -> list[LinearModel]:
    """One for each formula."""
    if frame.response is None:
        raise BayesError(tr("A linear model needs a response to the left of ~."))
    name, column = frame.response, frame.columns[frame.response]
    if column.kind == "text":
        hint = tr(
            'For two labels, say which counts, as in success="yes". For ordered ones, add family=ordinal. For '
            "others, test a table: ~ {name} + GROUP",
            name=name,
        )
        raise BayesError(tr("A linear model needs a numeric response, but {name} is text.", name=name), hint)
    if not np.ptp(column.values):
        raise BayesError(tr("{name} is constant, so there is nothing to explain.", name=name))
    typed, models = model_frame(frame)
    priors, seed = read_priors(typed, arguments), arguments.seed()
    return [LinearModel(typed, terms, priors, seed) for terms in models]


def default_model(frame: Frame) -> LinearModel:
    """The model of a formula that a simpler test has answered."""
    if frame.response is None or frame.columns[frame.response].kind == "text" or frame.response_is_binary:
        raise BayesError(tr("This needs a model of a measured response, such as y ~ group."))
    typed, (terms,) = model_frame(frame, binary_is_factor=True)
    return LinearModel(typed, terms, TermPriors(), DEFAULT_SEED)


def variable_notes(frame: ModelFrame, has_counts: bool) -> list[str]:
    """How each variable was typed, and any level that may be a slip."""

    def sized(factors: list[Factor]) -> str:
        return listing((tr("{name} ({count:,} levels)", name=f.name, count=len(f.levels)) for f in factors), most=30)

    factors, sentences = list(frame.factors.values()), []
    if factors:
        sentences.append(tr("Factors: {names}.", names=sized(factors)))
    if covariates := frame.covariates:
        sentences.append(tr("Covariates: {names}.", names=listing(covariates, most=30)))
    if frame.groupings:
        sentences.append(tr("Random: {names}.", names=sized(list(frame.groupings.values()))))
    notes = [paragraph(sentences)]
    if not has_counts and (
        lone := [
            f'{f.name} "{f.levels[code]}"'
            for f in factors
            for code in np.flatnonzero(np.bincount(f.codes) == 1).tolist()
        ]
    ):
        notes.append(tr("Only one row has {levels}: check for a slip in typing.", levels=listing(lone, "or")))
    return notes


def prior_settings(model: FormulaModel) -> str:
    """The arguments that would give the priors in use."""
    kinds = {model.frame.term(term).kind for term in model.frame.terms}
    settings = [
        f"{k}_scale = {notation.number(model.priors.of(k).scale)}"
        for k in ("fixed", "random", "covariate")
        if k in kinds
    ]
    settings += [f"random_prior = {model.priors.random_prior}"] if "random" in kinds else []
    if isinstance(model, GeneralisedModel):
        settings.append(f"baseline = {notation.distribution(model.baseline)}")
        settings += (
            [f"dispersion = {notation.distribution(model.dispersion)}"] if model.family == "negative_binomial" else []
        )
    return ", ".join(settings)


def prior_notes(model: FormulaModel) -> list[str]:
    """The priors, and what they mean in the response's units."""
    notes, kinds = (
        [tr("Priors: {settings}.", settings=prior_settings(model))],
        {model.frame.term(term).kind for term in model.terms},
    )
    sd = model.residual_sd() if isinstance(model, LinearModel) else 1
    for kind, scale in (("fixed", 2**0.5 * model.priors.fixed_scale), ("covariate", model.priors.covariate_scale)):
        if sd and kind in kinds:
            size = notation.from_log(scale, 3) if model.ratio else notation.number(scale * sd, 3)
            notes.append(tr(_MEANINGS[kind, bool(model.ratio)], size=size, name=model.frame.name))
    return notes
