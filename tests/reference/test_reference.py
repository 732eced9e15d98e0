"""Scripts with known answers. Each line of a .jsonl file names its source: mostly quadrature at 160 bits or more."""

import json
from contextlib import nullcontext, suppress
from pathlib import Path

import pytest

from bayesdsl import BayesError, evaluate
from support import close, refusal

CASES = [
    pytest.param(json.loads(line), id=f"{path.stem}-{number}")
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1)
]


@pytest.mark.parametrize("case", CASES)
def test_known_answer(case, request):
    if "data/" in case["script"]:
        request.getfixturevalue("workspace")
    if "expect" in case:
        with suppress(BayesError) if case.get("or_refuse") else nullcontext():
            close(evaluate(case["script"]), case["expect"], case["tol"])
    else:
        error = refusal(case["script"])
        assert error.line == case["error_line"]
        assert all(word in str(error) for word in case["words"])
