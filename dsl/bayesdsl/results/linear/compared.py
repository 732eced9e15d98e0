"""The result of `compare FORMULA`: every submodel, best first, and the evidence for each term."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from bayesdsl.errors import listing, plural
from bayesdsl.inference.linear import averaging
from bayesdsl.inference.linear.model import LinearModel
from bayesdsl.inference.linear.terms import TermName
from bayesdsl.numerics.arrays import Ints
from bayesdsl.numerics.special import normalised
from bayesdsl.results import wording
from bayesdsl.results.chart import MOST_BARS, Chart, Panel, Series
from bayesdsl.results.description import Charts, Column, Description, Fields, Listing, Outcome, text_column
from bayesdsl.results.linear.tested import ModelTest
from bayesdsl.tables.vector import Names, Vector, term_key

NULL = "null"


class _ModelNames(Names):
    """Spelled out only on demand, since there may be a million."""

    def __init__(self, models: Ints, labels: Sequence[str], held: Sequence[str]) -> None:
        self.models, self.labels, self.held = models, labels, held

    def __len__(self) -> int:
        return len(self.models)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice):
            return [self[i] for i in range(*position.indices(len(self)))]
        model = int(self.models[position])
        return " + ".join(label for bit, label in enumerate(self.labels) if model >> bit & 1) or NULL

    def find(self, name: str) -> int | None:
        bits = {key: 1 << bit for bit, label in enumerate(self.labels) for key in term_key(label)}
        wanted = term_key(name) - term_key(" + ".join([*self.held, "1", *[NULL] * (NULL not in self.labels)]))
        found = np.flatnonzero(self.models == (sum(bits[key] for key in wanted) if wanted <= bits.keys() else -1))
        return int(found[0]) if len(found) else None


class Compared(Outcome):
    noun = "a comparison of linear models"

    def __init__(
        self,
        label: str | None,
        first: LinearModel,
        held: Sequence[TermName],
        by_size: bool,
        notes: Sequence[str],
        dropped: int,
        priors: str,
    ) -> None:
        self.label, self.first, self.held, self.by_size = label, first, tuple(held), by_size
        self.notes, self.dropped, self.priors = notes, dropped, priors
        self.terms = [term for term in first.terms if term not in held]
        self._parts = [
            sum(1 << bit for bit, part in enumerate(self.terms) if part.is_margin_of(term)) for term in self.terms
        ]
        models = averaging.submodels(self._parts)
        values, errors, self.method = first.submodels(self.terms, averaging.membership(models, len(self.terms)))
        order = np.argsort(-values, kind="stable")
        self.models, self.log_bf = models[order], (values - values[0])[order]
        self.log_error = np.where(self.models == 0, 0, errors[order] + errors[0])
        self.log_prior = averaging.log_beta_binomial(self.models, len(self.terms)) if by_size else np.zeros(len(models))
        self.names = _ModelNames(self.models, [term.label for term in self.terms], [term.label for term in held])
        self._inclusions: dict[bool, Vector] = {}

    def _inclusion(self, matched: bool) -> Vector:
        if matched and not any(self._parts):
            return self._inclusion(False)
        if matched not in self._inclusions:
            logs = averaging.log_inclusion(self.models, self.log_prior, self.log_bf, self._parts, matched=matched)
            self._inclusions[matched] = Vector.of(logs, self.names.labels)
        return self._inclusions[matched]

    def _inclusion_factors(self, matched: bool) -> Vector:
        return Vector.of_logs(self._inclusion(matched).values, self.names.labels)

    @cached_property
    def _best_test(self) -> ModelTest:
        """The best model that has any term, against the null."""
        model = int(self.models[int(self.models[0] == 0)])
        chosen = {term for bit, term in enumerate(self.terms) if model >> bit & 1} | set(self.held)
        pair = [
            replace(self.first, terms=terms) for terms in (tuple(t for t in self.first.terms if t in chosen), self.held)
        ]
        return ModelTest(
            self.label,
            pair[0],
            pair[1],
            np.zeros(1),
            [self._formula(m.terms) for m in pair],
            self.notes,
            self.dropped,
            self.priors,
        )

    def _formula(self, terms: Sequence[TermName]) -> str:
        return f"{self.first.frame.name} ~ {' + '.join(term.label for term in terms) or '1'}"

    def main_test(self) -> Outcome:
        return self._best_test

    def fields(self) -> Fields:
        return {
            "log_bf": lambda: Vector.of(self.log_bf, self.names),
            "bf": lambda: Vector.of_logs(self.log_bf, self.names),
            "bf_to_best": lambda: Vector.of_logs(self.log_bf - self.log_bf[0], self.names),
            "prior": lambda: Vector.of(normalised(self.log_prior), self.names),
            "posterior": lambda: Vector.of(normalised(self.log_prior + self.log_bf), self.names),
            "log_error": lambda: Vector.of(self.log_error, self.names),
            "log_inclusion": partial(self._inclusion, False),
            "log_inclusion_matched": partial(self._inclusion, True),
            "inclusion": partial(self._inclusion_factors, False),
            "inclusion_matched": partial(self._inclusion_factors, True),
            "best": lambda: Vector.of_text([self.names[0]]),
            "n": lambda: Vector.of(self.first.frame.size),
            "dropped": lambda: Vector.of(self.dropped),
            "method": lambda: Vector.of_text([self.method]),
        }

    def heading(self) -> str:
        sizes = (
            f"{plural(len(self.models), 'model')} of {self.first.frame.name}, {plural(self.first.frame.size, 'row')}"
        )
        return wording.labelled(self.label, f"comparison of {sizes}")

    def _findings(self) -> list[str]:
        lead = wording.from_log(float(self.log_bf[0] - self.log_bf[1]), 3)
        against = f" and {wording.from_log(float(self.log_bf[0]), 3)} times better than the null" * bool(
            self.models[:2].all()
        )
        return [
            f"The best model is {self.names[0]}: it predicted the data {lead} times better than the next{against}.",
            f"The null model is {self._formula(self.held)}" + ", and every model holds its terms." * bool(self.held),
        ]

    def _model_prior(self) -> str:
        return (
            "The model prior is beta-binomial(1, 1)." if self.by_size else "All models are equally likely beforehand."
        )

    def describe(self) -> Description:
        models = [
            Column("model", Vector(np.arange(len(self.models), dtype=float), "text", self.names)),
            *(Column(name, self.field(name)) for name in ("bf", "log_bf", "bf_to_best")),
            Column("posterior", self.field("posterior"), "probability"),
            Column("log_error", self.field("log_error"), "error"),
        ]
        names = ("inclusion", "inclusion_matched", "log_inclusion", "log_inclusion_matched")
        terms = [text_column("term", self.names.labels), *(Column(name, self.field(name)) for name in names)]
        return Description(
            self.heading(),
            self._findings(),
            tables=[
                Listing("Models, best first; bf is against the null", models, preview=20),
                Listing("Inclusion Bayes factors, over all models and over matched ones", terms),
            ],
            notes=[*self.notes, self._model_prior()],
        )

    def sentence(self) -> str:
        matched = zip(self.names.labels, self._inclusion(True).values.tolist(), strict=True)
        factors = listing((f"{wording.from_log(log)} for {label}" for label, log in matched), most=62)
        return (
            f"A Bayesian {self.heading().removeprefix(f'{self.label}: ')}, used the priors of Rouder et al. "
            f"(2012), with {self.priors} "
            f"({self.method}, error {wording.error(float(self.log_error.max()))}). "
            f"{self._model_prior()} {self._findings()[0]} "
            f"Over matched models, the inclusion Bayes factor was {factors}."
        )

    def _bars(self, axis: str, names: Sequence[str], logs: Any) -> Chart:
        series = Series("", np.arange(len(names), dtype=float), logs, "bars")
        return Chart(self.heading(), [Panel("", axis, [series], "log", categories=names)])

    def charts(self) -> Charts:
        part = f", for the best {MOST_BARS} of {len(self.models):,}" * (len(self.models) > MOST_BARS)
        return {
            "models": lambda: self._bars(
                f"Bayes factor against the null{part}", self.names[:MOST_BARS], self.log_bf[:MOST_BARS]
            ),
            "inclusion": lambda: self._bars(
                "inclusion Bayes factor, matched models", self.names.labels, self._inclusion(True).values
            ),
            "posterior": lambda: self._best_test.charts()["posterior"](),
        }
