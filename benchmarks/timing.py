"""Clocks for us and for the peers. Each figure is the best of a few runs, in seconds."""

import os
import subprocess
import sys
import time

# An installed package has its bytecode, so let the first run write it.
_AS_INSTALLED = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


def best(job, runs=3):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def process(*command, runs=3):
    return best(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=_AS_INSTALLED), runs)


def bayesdsl_command(*arguments, runs=3):
    return process(sys.executable, "-m", "bayesdsl", *arguments, runs=runs)


_PREAMBLE = "suppressMessages(library(BayesFactor)); options(BFprogress = FALSE); set.seed(1)"


def rscript(code, runs=3):
    """A whole process, start-up included."""
    return process("Rscript", "-e", f"{_PREAMBLE}; {code}", runs=runs)


def in_r(code, setup="", runs=2, with_bayes_factor=True):
    """Inside a running R, after the first run has warmed it up."""
    timed = f"cat(min(replicate({runs}, system.time(suppressWarnings(suppressMessages({{ {code} }})))[[3]])))"
    script = "\n".join([_PREAMBLE if with_bayes_factor else "set.seed(1)", setup, timed])
    return float(subprocess.run(["Rscript", "-"], input=script, check=True, capture_output=True, text=True).stdout)


def with_memory(code):
    """The seconds that Python code takes in a fresh process, and its peak memory in MB. It may call start()."""
    script = (
        "import time, numpy as np, bayesdsl\nrandom = np.random.default_rng(1)\n"
        "bayesdsl.evaluate('test k=1 n=2')\n"
        "def start():\n    global began; began = time.perf_counter()\n"
        f"start()\n{code}\n"
        "peak = next(line for line in open('/proc/self/status') if line.startswith('VmHWM')).split()[1]\n"
        "print(time.perf_counter() - began, int(peak) / 1024)"
    )
    output = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    return tuple(map(float, output.split()))
