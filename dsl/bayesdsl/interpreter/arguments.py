"""The key=value arguments of a statement. Each must be known, given once, and used."""

from collections.abc import Collection, Iterable

from bayesdsl.errors import BayesError, Span, did_you_mean
from bayesdsl.inference.domains import COUNT, Domain
from bayesdsl.interpreter.expressions import Evaluator
from bayesdsl.interpreter.functions.files import read
from bayesdsl.interpreter.scope import Scope, Value
from bayesdsl.interpreter.values import as_flag, as_number, as_table, as_text, one_of
from bayesdsl.messages import N_, tr
from bayesdsl.results.record import LEVEL
from bayesdsl.syntax import nodes
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

DEFAULT_SEED = 1
_LEVELS = Domain(N_("from 0.01 to 0.9999"), lambda x: (x >= 0.01) & (x <= 0.9999))
_HABITS = {
    "alternative": N_("Write the hypothesis itself, such as delta>0 or p<0.5. With none, the test is two-sided."),
    "paired": N_("Name the column that links the pairs, as in subject=id, or test the differences: after - before ~ 1"),
    "rscale": N_("Write prior=cauchy(0, 1), or prior=medium, wide or ultrawide."),
    "rscaleFixed": N_("Write fixed_scale=."),
    "rscaleRandom": N_("Write random_scale=."),
    "rscaleCont": N_("Write covariate_scale=."),
    "whichRandom": N_("Write the random term in the formula, as in (1 | id), or give subject=id."),
    "nullInterval": N_("Write the region itself: delta>0, or vs delta in [-0.1, 0.1]."),
    "var.equal": N_("Write variance=equal or variance=unequal."),
    "formula": N_("Write the formula on its own: test y ~ group data=d"),
    "sampleType": N_("Write sampling=rows, columns, joint, poisson or hypergeometric."),
    "conf.level": N_("Write level=0.89."),
    "x": N_("For counts write k= and n=. For raw data write a formula, such as: test y ~ 1"),
    "y": N_("For raw data write a formula, such as: test y ~ group, or test ~ x + y"),
    "subset": N_("Choose the rows first: data=subset(d, condition)"),
    "iterations": N_("There is no need: every method runs until its error is small."),
}


class Arguments:
    def __init__(self, scope: Scope, items: Iterable[nodes.Item], known: Collection[str], verb: str) -> None:
        self.scope, self.evaluate = scope, Evaluator(scope)
        self.given: dict[str, nodes.Argument] = {}
        hint: str | None
        for item in items:
            if not isinstance(item, nodes.Argument):
                is_number = isinstance(item, nodes.Number)
                hint = (
                    tr("Write numbers as 2.5 and 1000, with no comma.")
                    if is_number
                    else tr("Arguments are written key=value.")
                )
                raise BayesError(tr("{verb} has no use for this.", verb=verb), hint, span=item.span)
            name = item.name.text
            if name not in known:
                hint = tr(_HABITS[name]) if name in _HABITS else did_you_mean(name, known)
                raise BayesError(
                    tr("{verb} has no argument {name}.", verb=verb, name=name),
                    hint or tr("See: help {verb}", verb=verb),
                    span=item.name.span,
                )
            if name in self.given:
                raise BayesError(tr("{name} is given twice.", name=name), span=item.span)
            self.given[name] = item
        self.unused = dict.fromkeys(self.given)

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def span(self, name: str) -> Span:
        return self.given[name].span

    def node(self, name: str) -> nodes.Expression:
        self.unused.pop(name, None)
        return self.given[name].value

    def value(self, name: str) -> Value:
        return self.evaluate(self.node(name))

    def number(self, name: str, domain: Domain, default: float) -> float:
        return as_number(name, self.value(name), domain) if name in self else default

    def flag(self, name: str, default: bool) -> bool:
        return as_flag(name, self.value(name)) if name in self else default

    def text(self, name: str) -> str | None:
        return as_text(name, self.value(name)) if name in self else None

    def word(self, name: str, choices: Collection[str]) -> str | None:
        """One of a few choices, with or without quotes."""
        if name not in self:
            return None
        node = self.node(name)
        if name == "family" and getattr(node, "text", "").casefold() == "spearman":
            raise BayesError(
                tr("There is no test of Spearman's correlation."),
                tr("For a correlation of ranks, use family=kendall."),
                span=node.span,
            )
        bare = isinstance(node, nodes.Name) and (node.text in choices or node.text not in self.scope.names)
        return one_of(name, node.text if bare and isinstance(node, nodes.Name) else self.text(name) or "", choices)

    def seed(self) -> int:
        return int(self.number("seed", COUNT, DEFAULT_SEED))

    def level(self, usual: float = LEVEL) -> float:
        """`level=`, of intervals."""
        if "level" in self and not {"ci", "lower"}.isdisjoint(self.given):
            message = tr("level could be meant for the interval given, which is read as 95%, or for the result's.")
            hint = tr("Give the standard error in its place: estimate= and se=, on the log scale for a ratio.")
            raise BayesError(message, hint, span=self.span("level"))
        return self.number("level", _LEVELS, usual)

    def table(self) -> Table | None:
        """`data=`, as a table or a path."""
        if "data" not in self:
            return None
        value = self.value("data")
        try:
            if isinstance(value, Vector) and value.kind == "text" and not value.heading:
                return read(self.scope.host, as_text("data", value))
            return as_table("data", value)
        except BayesError as error:
            raise error.at(self.given["data"].value.span) from None

    def finish(self, *still_to_read: str) -> None:
        """Refuses any argument that nothing has read."""
        for name in self.unused:
            if name not in still_to_read:
                raise BayesError(tr("{name} has no effect here.", name=name), tr("Leave it out."), span=self.span(name))
