"""Source text to statements."""

import re
import sys
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple, cast

from lark import Lark, Token
from lark.exceptions import UnexpectedCharacters, UnexpectedToken
from lark.lark import PostLex

from bayesdsl.errors import BayesError, Span
from bayesdsl.messages import tr
from bayesdsl.syntax.builder import Builder
from bayesdsl.syntax.mistakes import explain
from bayesdsl.syntax.nodes import Item, Statement

MOST_CHARACTERS = 20_000_000
MOST_BYTES = 4 * MOST_CHARACTERS  # in any encoding that a script may have
DEEPEST_BRACKETS = 100

# What word processors and East Asian keyboards make of ASCII. Each maps to one character, so positions hold.
_PLAIN = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F) if chr(code) not in "＂＇＃｀"}
    | dict.fromkeys("−–‐‑", "-")
    | dict.fromkeys("\u00a0\u2009\u202f\u3000\u200b\ufeff\r\f", " ")
    | {"×": "*", "∼": "~", "〜": "~", "、": ",", "。": ".", "≧": "≥", "≦": "≤", "÷": "/", "⟨": "<", "⟩": ">"}
)
_QUOTED = re.compile(
    r"""("[^"\n]*"|'[^'\n]*'|[“„”][^“”\n]*[”“]|[‘’][^’\n]*’|「[^」\n]*」|＂[^＂\n]*＂|＇[^＇\n]*＇"""
    r"|`[^`\n]*`|｀[^｀\n]*｀|[#＃][^\n]*)"
)
_MINUS_KEY = re.compile(
    r"(?<![^\W\dA-Za-z_])ー"
)  # which an input method makes a long vowel, even with no kana before it
_CONTINUING = {
    "PLUS",
    "MINUS",
    "TIMES",
    "DIVIDE",
    "TILDE",
    "COMMA",
    "LESS",
    "VS",
    "AND",
    "OR",
    "_ASSIGN",
    "_GIVEN",
    "_END",
}


_TARGET = {"NAME", "STRING", "_DOLLAR", "OPEN", "OPEN_SQUARE"}  # what may come before an assignment's arrow


class Vocabulary(NamedTuple):
    """The words that begin statements: with a name and then items, with items alone, and with rules of their own."""

    labelled: tuple[str, ...]
    with_items: tuple[str, ...]
    others: tuple[str, ...]


class UnfinishedInput(BayesError):
    """The text ends in mid-statement, so a REPL may ask for another line."""


class _Lines(PostLex):
    """Lets a statement run on inside brackets and after an operator, and limits nesting."""

    always_accept = ("_END",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        opened: list[Token] = []
        previous, may_assign = "", True
        for token in stream:
            if token.type == "_ASSIGN" and token == "<-" and (opened or not may_assign):  # as in (d$x<-1)
                yield from (Token.new_borrow_pos(kind, text, token) for kind, text in (("LESS", "<"), ("MINUS", "-")))
                previous = "MINUS"
                continue
            if not opened and token.type not in _TARGET:
                may_assign = token.type in ("_END", "_OPEN_BLOCK")
            if token.type in ("OPEN", "OPEN_SQUARE"):
                opened.append(token)
                if len(opened) > DEEPEST_BRACKETS:
                    raise BayesError(
                        tr("Brackets may be nested {most} deep at most.", most=DEEPEST_BRACKETS), span=_span(token)
                    )
            elif token.type in ("CLOSE", "CLOSE_SQUARE") and opened:
                opened.pop()
            elif token.type == "_END" and token == "\n" and (opened or previous in _CONTINUING):
                continue
            previous = token.type
            yield token
        if opened:
            raise UnfinishedInput(tr("This {opened} is never closed.", opened=opened[-1]), span=_span(opened[-1]))


def _span(token: Token) -> Span:
    return Span(token.start_pos or 0, token.end_pos or 0)


@cache
def _parser(vocabulary: Vocabulary) -> Lark:
    grammar = files("bayesdsl_grammar").joinpath("bayes.lark").read_text(encoding="utf-8")
    for place, words in (("LABELLED_WORDS", vocabulary.labelled), ("OTHER_WORDS", vocabulary.with_items)):
        grammar = grammar.replace(place, "|".join(words))
    # Kept beside the bytecode, and on the same terms. Lark builds the tables afresh if it cannot read or write them.
    kept = Path(cache_from_source(__file__)).with_suffix(".lark")
    return Lark(
        grammar,
        parser="lalr",
        start=["start", "items"],
        postlex=_Lines(),
        transformer=Builder(),
        cache=str(kept) if kept.exists() or not sys.dont_write_bytecode else False,
    )


def _plain(source: str) -> str:
    """Translate everything but strings, quoted names and comments."""
    if source.isascii() and "\r" not in source and "\f" not in source:
        return source
    parts = _QUOTED.split(source)
    parts[::2] = [_MINUS_KEY.sub("-", part.translate(_PLAIN)) for part in parts[::2]]
    return "".join(parts)


def parse(source: str, vocabulary: Vocabulary) -> list[Statement]:
    """A script's statements."""
    return cast(list[Statement], _parse(source, "start", vocabulary))


def parse_items(source: str, vocabulary: Vocabulary) -> tuple[Item, ...]:
    """Part of a statement, such as `delta>0 vs delta=0`."""
    return cast(tuple[Item, ...], _parse(source, "items", vocabulary))


def _parse(source: str, start: str, vocabulary: Vocabulary) -> object:
    if len(source) > MOST_CHARACTERS:
        raise BayesError(
            tr("A script may hold 20 MB at most."),
            tr('Keep the data in a file, and use read("data.csv").'),
            span=Span(0, 1),
        )
    text, words = _plain(source), sum(vocabulary, ())
    try:
        return _parser(vocabulary).parse(text, start)
    except UnexpectedCharacters as error:
        raise explain(
            text, Span(error.pos_in_stream or 0, (error.pos_in_stream or 0) + 1), error.allowed, words
        ) from None
    except UnexpectedToken as error:
        if error.token.type != "$END":
            raise explain(text, _span(error.token), error.expected, words) from None
        end = len(text.rstrip())
        mistake = explain(text, Span(end, end), error.expected, words)
        raise UnfinishedInput(mistake.message, mistake.hint, span=mistake.span) from None
