import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from bayesdsl import Session
from bayesdsl.front.cli import main
from support import command

COIN = "test coin k=65 n=100 prior=beta(1,1) vs p=0.5"
HOSTILE = "hypotheses <`=cmd()`: 1, `<script>alert(1)</script>`: 1, `$x^$\x1b[31m`: 2> given e <`=cmd()`: 1, `<script>alert(1)</script>`: 0.5, `$x^$\x1b[31m`: 0.5>"  # noqa: E501
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes, signals and limits")


def test_the_coin(capsys):
    assert main(["-e", COIN]) == 0
    assert capsys.readouterr().out.splitlines() == [
        "coin: binomial test, 65 successes in 100",
        "  H1  p ~ beta(1, 1)",
        "  H0  p = 0.5",
        "  P(data | H1) = 0.009901   P(data | H0) = 0.0008639",
        "  BF10 = 11.46   BF01 = 0.0872   strong evidence for H1",
        "  The data are 11.5 times more likely under H1 than under H0.",
        "  P(H1 | data) = 0.920 at prior odds 1:1     classical p = 0.0035",
        "  p under H1: 0.648, 95% interval [0.552, 0.736]",
    ]


def test_paths_are_relative_to_the_script(workspace):
    (workspace / "data/study.bayes").write_text('x <- test extra ~ group data="sleep.csv"\r\nx$n', encoding="utf-16")
    assert command("data/study.bayes").stdout == "20\n"


def test_exit_codes():
    assert command("-", input="1 + 1").stdout == "2\n"
    mistake = command("-e", "1\nnope")
    assert (mistake.returncode, mistake.stdout) == (1, "1\n") and "line 2" in mistake.stderr
    assert command("nowhere.bayes").returncode == 1
    assert command("--format", "xml", "-e", "1").returncode == 2


def test_json_is_one_strict_object_a_line(capsys):
    main(["--format", "json", "-e", f"{COIN}; test t=50 n1=1000 n2=1000; test t=1:2 n=9; 1:2"])
    coin, huge, table, vector = (
        json.loads(line, parse_constant=pytest.fail) for line in capsys.readouterr().out.splitlines()
    )
    assert coin["bf10"] == pytest.approx(11.461393947690935) and coin["n"] == 100
    assert huge["bf10"] is None and huge["log_bf10"] == pytest.approx(805.6973458005778)
    assert table["tables"][0]["columns"]["t"] == [1, 2] and vector == {"value": [1, 2]}


def test_csv_holds_every_row(capsys):
    main(["--format", "csv", "-e", "test k=0:5000 n=5000"])
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert len(rows) == 5001 and rows[0]["bf10"].endswith("e1501")  # 2^5000 / 5001


def test_labels_stay_text(capsys, workspace):
    outputs = {}
    for format in ("text", "csv", "markdown", "json"):
        assert main(["--format", format, "-e", f"h <- {HOSTILE}; h; plot h", "--report", "out.html"]) == 0
        outputs[format] = capsys.readouterr().out
    page = Path("out.html").read_text(encoding="utf-8")
    assert not any("\x1b" in text for text in [*outputs.values(), page])
    assert "\n'=cmd()," in outputs["csv"] and "<script>" not in outputs["markdown"]
    assert "<script" not in page and "&lt;script&gt;" in page and 'src="data:image/png;base64,' in page
    assert sorted(path.name for path in workspace.iterdir()) == ["data", "out.html"]


def test_a_failed_script_leaves_the_old_report(workspace):
    Path("out.html").write_text("old")
    assert main(["-e", f"{COIN}; nope", "--report", "out.html"]) == 1
    assert Path("out.html").read_text() == "old"


def test_output_survives_a_windows_code_page_and_wide_names_line_up():
    script = "hypotheses <コロナ: 1, cold: 3>"
    narrow = command("-e", script, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert narrow.returncode == 0 and "コロナ" in narrow.stdout
    *_, first, second = command("-e", script, env=os.environ | {"PYTHONIOENCODING": "utf-8"}).stdout.splitlines()
    assert len(first) + len("コロナ") == len(second)


def _started(script):
    arguments = [sys.executable, "-m", "bayesdsl", "--format", "csv", "-e", script]
    process = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    process.stdout.readline()
    return process


@posix_only
def test_a_closed_pipe_leaves_no_traceback():
    with _started("1; 1:1e6") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@posix_only
def test_ctrl_c_leaves_no_traceback():
    with _started("1; test t=1:1e6 / 1e5 n=9 prior=normal(1, 1)") as process:
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Interrupted.\n", 130)


def _limited(**limits):
    import resource

    def apply():
        for name, limit in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))

    return {"preexec_fn": apply, "env": os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1"}}


@posix_only
def test_a_full_disk_leaves_no_half_written_file(workspace):
    result = command("-e", COIN, "--report", "out.html", **_limited(FSIZE=500))
    assert result.returncode == 1 and result.stderr.startswith("Error: Cannot write out.html")
    assert [path.name for path in workspace.iterdir()] == ["data"]
    with open("out.txt", "w") as file:
        result = command(
            "-e", "1:1000", capture_output=False, stdout=file, stderr=subprocess.PIPE, **_limited(FSIZE=500)
        )
    assert result.returncode == 1 and result.stderr.startswith("Error: cannot write the output")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory the Linux way")
@pytest.mark.parametrize(
    "script",
    [
        "1:1e12",
        "[" * 10_000,
        "#" * 20_000_001,
        "y <- 1:99; compare y ~ " + " + ".join(f"shuffle(y, seed={seed})" for seed in range(40)),
        "y <- 1:9; test y ~ " + " * ".join(f"I(y + {shift})" for shift in range(40)),
        "y <- 1:9000; test y ~ factor(floor(y / 2))",
        "y <- 1:1001; model m { z[y] ~ normal(0, 1); observe y ~ normal(z[y], 1) }; compare m",
        "model m { z[1:1e6] ~ normal(0, 1); observe 1 ~ normal(z[1], 1) }; compare m",
        "model m { z[1:90] ~ discrete(1:9); observe 1 ~ normal(sum(z), 1) }; compare m",
        "x <- rnorm(9000); y <- rbinom(9000, 1, 0.5); test m y ~ x; sequential m",
        'read("huge.csv")',
    ],
    ids=["vector", "nesting", "script", "models", "terms", "columns", "parameters", "levels", "sums", "refits", "file"],
)
def test_each_limit_refuses_under_a_cap_on_memory_and_time(script, workspace):
    with open("huge.csv", "wb") as sparse:
        sparse.truncate(2_000_000_001)
    result = command("-", input=script, **_limited(AS=2**30, CPU=10))
    assert result.returncode == 1 and ("at most" in result.stderr or "limit" in result.stderr), result.stderr[-300:]


def test_long_work_reports_its_progress():
    messages = []
    Session(progress=messages.append).evaluate("test z=1:1000 / 100 n=9 prior=cauchy(0, 1) method=quadrature")
    assert "Integrating row 129 of 1,000" in messages


def test_the_common_path_loads_nothing_heavy():
    code = f"import sys, bayesdsl.front.cli as cli; cli.main(['-e', {COIN!r}]); print(*sys.modules)"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "lark" in loaded
    assert not loaded & {
        "scipy.stats",
        "matplotlib",
        "prompt_toolkit",
        "jinja2",
        "dynesty",
        "pandas",
        "xlwings",
    }


def test_a_closed_standard_output_is_a_plain_error():
    result = command("-e", "1", preexec_fn=lambda: os.close(1))
    assert result.returncode == 1 and "no standard output" in result.stderr and "Traceback" not in result.stderr


def test_a_report_is_markdown_with_a_closing_section(workspace):
    script = (
        "# # My study\n## Part <b>one</b>\n# Some *stress* ![x](x.png)\n#\n# - a point\ntest k=3 n=9 "
        "method=bridge seed=77  # aside\n# The end."
    )
    (workspace / "s.bayes").write_text(script)
    assert main(["s.bayes", "--report", "s.html"]) == 0
    page = (workspace / "s.html").read_text()
    wanted = [
        "<h1>My study</h1>",
        "<h2>Part &lt;b&gt;one",
        "<em>stress</em>",
        "<li>a point",
        "# aside</pre>",
        "<p>The end.",
    ]
    assert [part for part in wanted if part not in page] == [] and "<img" not in page
    assert all(part in page.partition("Priors, versions and seeds")[2] for part in ("beta(1, 1)", "numpy", ">77<"))
