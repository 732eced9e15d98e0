"""What a running script can see: its names, and the little that its host lets it do to the outside world."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from bayesdsl.analysis.outcome import Outcome
from bayesdsl.errors import BayesError
from bayesdsl.inference.priors import Distribution
from bayesdsl.messages import tr
from bayesdsl.render.chart import Chart
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector

Value: TypeAlias = Vector | Table | Distribution | Outcome


@dataclass
class Host:
    folder: Path | None  # that paths are relative to; None forbids all use of files
    draw: Callable[[Chart, Path, bool], list[str]]  # given a file or a folder; says where it went, and any flaw
    inputs: set[Path] = field(default_factory=set)  # the files that have been read
    random: "np.random.Generator | None" = None  # the stream of the r functions, once one has been called

    def path(self, written: str) -> Path:
        if self.folder is None:
            raise BayesError(
                tr("Files cannot be read or written from here."), tr("In a spreadsheet, pass the data as a range.")
            )
        try:
            return self.folder / Path(written).expanduser()
        except RuntimeError:
            raise BayesError(tr("There is no home folder for {written}.", written=written)) from None

    def check_output(self, path: Path) -> Path:
        """The path, unless writing to it would replace a file that has been read."""
        if path.is_file() and any(read.exists() and path.samefile(read) for read in self.inputs):
            raise BayesError(
                tr("{path} was read in this run, so it will not be replaced.", path=path.name),
                tr("Choose another name."),
            )
        return path


@dataclass
class Scope:
    host: Host
    source: str = ""  # the text now running
    names: dict[str, Value] = field(default_factory=dict)
    likelihoods: dict[str, dict[str, float]] = field(default_factory=dict)
