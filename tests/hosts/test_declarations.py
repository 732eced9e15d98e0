"""What every host needs of a function's declaration."""

import pytest

from bayesdsl_excel import udfs
from bayesdsl_excel.declaration import CellFunction, Parameter
from bayesdsl_excel.functions import FUNCTIONS
from bayesdsl_excel.hosts.names import objections
from hosts.calls import CALLS, Mistake, every_call
from hosts.programs import CHECKOUT


def test_every_function_has_a_sample_call_with_a_known_answer():
    assert {call.function for call in CALLS if not isinstance(call.expected, Mistake)} == FUNCTIONS.keys()


def test_every_function_is_in_the_manual():
    manual = (CHECKOUT / "docs/spreadsheets.md").read_text(encoding="utf-8")
    assert [name for name in FUNCTIONS if f"`{name}(" not in manual] == []


@every_call
def test_call_from_python(number):
    call = CALLS[number]
    call.check(getattr(udfs, call.function)(*call.arguments))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_names_and_help_suit_vba(name):
    assert list(objections(FUNCTIONS[name])) == []


@pytest.mark.parametrize(
    ("name", "signature", "words"),
    [
        *(("BF_NEW", word, "VBA does not allow") for word in ("scale", "Type", "string", "to", "currency", "_x")),
        ("BF_NEW", "caller", "already uses"),
        ("BF_NEW", "bf_new", "already uses"),
        ("BF_NEW", "k *rest", "already uses"),
        ("BF_NEW", "prior? *rest", "cannot go with"),
        ("BF10", "k", "cell address"),
        ("BF_NEW", "x" * 200 + " " + "y" * 200, "at most 255"),
    ],
)
def test_unsuitable_declaration(name, signature, words):
    parameters = tuple(Parameter(one.strip("*?"), "Help.", "?" in one, "*" in one) for one in signature.split())
    (objection,) = objections(CellFunction(name, "Help.", parameters, print))
    assert words in objection
