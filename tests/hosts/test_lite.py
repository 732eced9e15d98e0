"""The xlwings Lite export, run in a Python that can see only the exported files and their stated requirements."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from xlwings import XlwingsError

from bayesdsl_excel.commands import main
from bayesdsl_excel.functions import FUNCTIONS
from bayesdsl_excel.hosts.lite import REQUIREMENTS
from bayesdsl_excel.hosts.lite_calls import call as lite_call
from hosts.calls import CALLS, DRUG_1, DRUG_2, SLEEP_UNPAIRED, Mistake, coin, column, every_call

# Outside Excel xlwings' decorators do nothing, so xw.arg is replaced by one that records its options.
SCRIPT = """
import json, sys
sys.path += sys.argv[1:]
import xlwings
options = {}
def record(name, **given):
    return lambda function: options.setdefault(function.__name__, []).insert(0, given) or function
xlwings.arg = record
import bayesdsl_functions
def answer(name, arguments):
    try:
        return getattr(bayesdsl_functions, name)(*arguments)
    except xlwings.XlwingsError as error:
        return {"raised": str(error)}
answers = [answer(*call) for call in json.load(sys.stdin)]
file = getattr(sys.modules.get("bayesdsl"), "__file__", None)
print(json.dumps({"answers": answers, "options": options, "file": file}))
"""


def run_export(folder, requirements, calls):
    assert main(["excel", "lite", str(folder)]) == 0
    (packages := folder / "packages").mkdir()
    for name in (*requirements, "xlwings"):
        (packages / name).symlink_to(Path(find_spec(name).origin).parent)
    run = subprocess.run(
        [sys.executable, "-I", "-S", "-c", SCRIPT, folder / "personal", packages],
        input=json.dumps(calls),
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    *printed, last = run.stdout.splitlines()
    return json.loads(last) | {"printed": printed}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return run_export(tmp_path_factory.mktemp("export"), REQUIREMENTS, [(one.function, one.arguments) for one in CALLS])


@pytest.mark.parametrize(("installed", "missing"), [((), "lark, numpy, scipy"), (("numpy", "scipy"), "lark")])
def test_it_loads_without_its_requirements_and_names_them(tmp_path, installed, missing):
    calls = [("BF_BINOM", (65, 100)), ("BF_BINOM", (65, 100, None, None, [["why"]])), ("BAYES_WHY", ("1",))]
    report = run_export(tmp_path, installed, calls)
    advice = f"Add these to requirements.txt, one on each line, then choose Menu > Restart: {missing}."
    assert report["answers"] == [{"raised": advice}, advice, advice]
    assert report["printed"] == [f"bayesdsl: {advice}"]
    assert report["options"].keys() == FUNCTIONS.keys()


def test_the_code_comes_from_the_export(report):
    assert report["file"].endswith("personal/bayesdsl_library.zip/bayesdsl/__init__.py")


@every_call
def test_call_from_the_export(report, number):
    call, answer = CALLS[number], report["answers"][number]
    if isinstance(call.expected, Mistake):
        assert call.expected.words in answer["raised"]
    else:
        call.check(answer)


@pytest.mark.parametrize("padded", [column(*DRUG_2, 0, 0, 0), [[*DRUG_2, 0, 0, 0]], column(*[1, 0] * 9, *[0] * 20)])
def test_blanks_that_arrive_as_zeros_after_the_data_are_refused(padded):
    with pytest.raises(XlwingsError, match="range1 ends in a run of zeros"):
        lite_call("BF_TTEST", [padded])
    assert "run of zeros" in lite_call("BAYES_WHY", [[["mean(y)"]], [["y"]], padded])


def test_real_zeros_are_kept():
    assert lite_call("BF_TTEST", [column(*DRUG_1), column(*DRUG_2)]) == pytest.approx(SLEEP_UNPAIRED)
    assert lite_call("BF_SEQUENTIAL", [column(1, 0, 1, 0, 0, 0)])[-1] == [pytest.approx(coin(2, 6))]
    assert lite_call("BAYES", [[["mean(y)"]], [["y"]], column(*[1] * 15, *[0] * 5, None)]) == 0.75
    assert lite_call("BF_BINOM", [[[0]], [[5]]]) == pytest.approx(coin(0, 5))


def test_a_zero_for_an_option_or_a_line_of_script_is_a_blank():
    assert lite_call("BF_BINOM", [[[65]], [[100]], [[0]], [[0]], [[0]]]) == pytest.approx(coin(65, 100))
    assert lite_call("BAYES", [column("1 + 1", 0)]) == 2


def test_every_argument_keeps_its_shape_its_errors_and_its_help(report):
    assert report["options"] == {
        name: [{"ndim": 2, "err_to_str": True, "doc": parameter.help} for parameter in function.parameters]
        for name, function in FUNCTIONS.items()
    }


def test_the_users_own_modules_are_kept(tmp_path):
    personal = tmp_path / "personal"
    personal.mkdir()
    (personal / "accounts.py").write_text("mine")
    assert main(["excel", "lite", str(tmp_path)]) == main(["excel", "lite", str(personal)]) == 0
    assert {path.name for path in personal.iterdir()} == {
        "accounts.py",
        "bayesdsl_functions.py",
        "bayesdsl_library.zip",
    }
    (personal / "bayesdsl_functions.py").write_text("mine too")
    assert main(["excel", "lite", str(tmp_path)]) == 1
    assert (personal / "bayesdsl_functions.py").read_text() == "mine too"
