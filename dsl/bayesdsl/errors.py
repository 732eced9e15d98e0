"""The one exception that a user's mistake raises, and the words to build its hints."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from bayesdsl.messages import N_, Speaking, language, series, tr

_JOINS = {"and": N_("{most} and {last}"), "or": N_("{most} or {last}")}
_LIKE = 0.7  # difflib's ratio: one slip in a word of four letters passes, and two unrelated short words do not


class Span(NamedTuple):
    """A stretch of source text, as character offsets."""

    start: int
    end: int


def _abridged(text: str) -> str:
    """A message may quote a name or a cell of any length."""
    return text if len(text) <= 1000 else f"{text[:600]} ... {text[-300:]}"


class BayesError(Exception):
    """A mistake in a script or its data. All text is plain: each front end adds its own decoration.

    Layers that know nothing of the source name the `argument` at fault, and the interpreter finds its place.
    """

    def __init__(
        self, message: str, hint: str | None = None, *, span: Span | None = None, argument: str | None = None
    ) -> None:
        self._message = _abridged(message)
        self.hint = hint and _abridged(hint)
        super().__init__(self._message)
        self.span = span
        self.language = language()
        self.argument = argument
        self.row: int | None = None  # of a table of tests, counted from one
        self.line: int | None = None
        self.column: int | None = None
        self.source_line = ""

    @property
    def message(self) -> str:
        """What is wrong, as a sentence."""
        if self.row is None:
            return self._message
        with Speaking(self.language):
            return tr("{sentence} (row {row}).", sentence=self._message.rstrip(".。"), row=self.row)

    def at(self, span: Span | None) -> Self:
        """Gives the error a place, unless it already has a closer one."""
        self.span = self.span or span
        return self

    def locate(self, source: str) -> Self:
        """Turns the span into a line and a column, both counted from one."""
        if self.span is not None and self.line is None:
            start = min(self.span.start, len(source))
            line_start = source.rfind("\n", 0, start) + 1
            self.line = source.count("\n", 0, start) + 1
            self.column = start - line_start + 1
            self.source_line = source[line_start:].partition("\n")[0]
        return self

    def __str__(self) -> str:
        with Speaking(self.language):
            place = tr("line {line}, column {column}", line=self.line, column=self.column)
            lines = [f"{place}: {self.message}" if self.line else self.message]
            return "\n".join([*lines, tr("Hint: {hint}", hint=self.hint)] if self.hint else lines)


def listing(words: Iterable[str], last: str = "and", most: int = 12) -> str:
    """'a, b and c', cut short past `most` words."""
    items = list(words)
    if len(items) > most:
        return tr("{most} and {count:,} more", most=series(items[:most]), count=len(items) - most)
    return tr(_JOINS[last], most=series(items[:-1]), last=items[-1]) if len(items) > 1 else series(items)


def nearest(word: str, choices: Iterable[str], cutoff: float = _LIKE) -> str | None:
    """The choice that the word is most likely a slip for, if any is close."""
    from difflib import get_close_matches

    by_folded = {choice.casefold(): choice for choice in choices}
    matches = get_close_matches(word.casefold()[:100], by_folded, n=1, cutoff=cutoff)
    return by_folded[matches[0]] if matches else None


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = _LIKE) -> str | None:
    """A hint that offers the nearest choice, if any is close."""
    return tr("Did you mean {choice}?", choice=match) if (match := nearest(word, choices, cutoff)) else None


def suggestion(word: str, choices: Iterable[str]) -> str | None:
    """A hint that offers the nearest choice, or else lists them."""
    known = list(choices)
    return did_you_mean(word, known) or (
        tr("The choices are: {choices}.", choices=listing(known, most=20)) if known else None
    )
