"""The scripts of each release still run, and their JSON still has what it had. Calc's tests open the workbooks."""

import json
import shutil
from pathlib import Path

import pytest

from bayesdsl.front.cli import main

CASES = [
    pytest.param(path.parent, case, id=f"{path.parent.name}/{case['script']}")
    for path in sorted(Path(__file__).parent.glob("*/output.jsonl"))
    for case in map(json.loads, path.read_text("utf-8").splitlines())
]


@pytest.mark.parametrize(("folder", "case"), CASES)
def test_a_released_script(folder, case, workspace, capsys):
    assert main([str(shutil.copy(folder / case["script"], workspace)), "--format", "json"]) == 0
    results = list(map(json.loads, capsys.readouterr().out.splitlines()))
    for result, keys, log_bf10 in zip(results, case["keys"], case["log_bf10"], strict=True):
        assert set(keys) <= set(result)
        assert log_bf10 is None or result["log_bf10"] == pytest.approx(log_bf10, abs=0.004)
