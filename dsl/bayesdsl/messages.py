"""Translates messages with gettext, and fills their named slots. Every message is one whole sentence or label."""

import re
from collections.abc import Iterable
from contextvars import ContextVar
from functools import cache, reduce
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gettext import GNUTranslations

ENGLISH = "en"
LANGUAGES = (ENGLISH, "ja")
_language = ContextVar("language", default=ENGLISH)
_GAP = "\ufdd0"  # stands for a space beside a slot, which Japanese keeps only next to Latin text


class Translation(str):
    """A message in the reader's language that keeps its English, which fields, JSON and CSV always use."""

    english: str

    def __format__(self, spec: str) -> str:
        return format(self.english if _language.get() == ENGLISH else str(self), spec)


def translation(text: str, original: str) -> str:
    """The text, which remembers that English."""
    both = Translation(text)
    both.english = english(original)
    return both


def english(text: str) -> str:
    """The original of a translated message, or any other text as it is."""
    return text.english if isinstance(text, Translation) else text


def language() -> str:
    """The one that messages are now in."""
    return _language.get()


class Speaking:
    """Sets the language for as long as it lasts, in this thread."""

    def __init__(self, code: str) -> None:
        self._code = code

    def __enter__(self) -> None:
        self._token = _language.set(self._code)

    def __exit__(self, *_: object) -> None:
        _language.reset(self._token)


@cache
def _catalog(code: str) -> "GNUTranslations":
    from gettext import GNUTranslations
    from importlib.resources import files

    with files("bayesdsl").joinpath(f"locale/{code}.mo").open("rb") as file:
        return GNUTranslations(file)


def _filled(translated: str, message: str, slots: dict[str, object]) -> str:
    if not slots:
        return translation(translated, message)
    with Speaking(ENGLISH):
        original = message.format(**slots)
    filled = translated.replace(" {", _GAP + "{").replace("} ", "}" + _GAP).format(**slots)
    return translation(re.sub(f"(?<=[^\0-~]){_GAP}(?=[^\0-~])", "", filled).replace(_GAP, " "), original)


def tr(message: str, /, **slots: object) -> str:
    """The message in the present language, with its {slots} filled."""
    if (code := _language.get()) == ENGLISH or not message:
        return message.format(**slots) if slots else message
    return _filled(_catalog(code).gettext(message), message, slots)


def trn(singular: str, plural: str, count: float, /, **slots: object) -> str:
    """The form that suits the count, which also fills the slot {count}."""
    message, slots = singular if count == 1 else plural, slots | {"count": f"{count:,.0f}"}
    if (code := _language.get()) == ENGLISH:
        return message.format(**slots)
    return _filled(_catalog(code).ngettext(singular, plural, int(count)), message, slots)


def N_(message: str) -> str:
    """The message unchanged: this marks one in a table, which `tr` fills when it is used."""
    return message


def _joined(pattern: str, parts: Iterable[str]) -> str:
    items = list(parts)
    return reduce(lambda first, second: tr(pattern, first=first, second=second), items) if items else ""


def paragraph(sentences: Iterable[str]) -> str:
    """The sentences, one after another."""
    return _joined(N_("{first} {second}"), sentences)


def series(phrases: Iterable[str]) -> str:
    """The phrases, with commas between them."""
    return _joined(N_("{first}, {second}"), phrases)
