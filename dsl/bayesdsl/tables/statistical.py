"""The data files of SPSS, Stata, SAS and R, whose columns already have types."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from bayesdsl.errors import BayesError, listing
from bayesdsl.messages import tr
from bayesdsl.tables.cells import text_of
from bayesdsl.tables.table import Table
from bayesdsl.tables.vector import Vector, number_label

_READERS = {".sav": "read_sav", ".zsav": "read_sav", ".dta": "read_dta", ".sas7bdat": "read_sas7bdat"}


def _column(cells: Sequence[Any], labels: Mapping[Any, str], missing: Collection[str]) -> Vector:
    """Value labels become levels, in the order of their codes. Numbers stay numbers beneath them."""
    if not all(cell is None or isinstance(cell, int | float) for cell in cells):
        texts = (text_of(labels.get(cell, cell)) for cell in cells)
        return Vector.of_text([None if text in ("", "<NA>", "NaT", *missing) else text for text in texts])
    values = np.array(cells, dtype=float)
    codes = np.unique(values[~np.isnan(values)]).tolist() if labels or missing else []
    absent = [code for code in codes if number_label(code) in missing or labels.get(code) in missing]
    values[np.isin(values, absent)] = np.nan
    codes = [code for code in codes if code not in absent]
    if not any(code in labels for code in codes):
        return Vector(values, "logical" if any(isinstance(cell, bool) for cell in cells[:100]) else "number")
    spelled = [labels.get(code, "").strip() or number_label(code) for code in codes]
    levels = (
        [
            f"{label} ({number_label(code)})" if spelled.count(label) > 1 else label
            for code, label in zip(codes, spelled, strict=True)
        ]
        if len(set(spelled)) < len(spelled)
        else spelled
    )
    factor = Vector(
        np.where(np.isnan(values), np.nan, np.searchsorted(codes, values)), "text", tuple(levels), declared=True
    )
    # A scale with only its ends labelled, or an age with a code for "refused", is still a measurement.
    return Vector(values, as_written=factor.itself, is_coded=all(code in labels for code in codes))


def _r_column(series: Any, missing: Collection[str]) -> Vector:
    cells = series.astype(object).where(series.notna(), None).tolist()
    column = _column(cells, {}, missing)
    if not hasattr(series, "cat"):
        return column
    return column.in_order([text_of(level) for level in series.cat.categories if text_of(level) not in missing])


def _read_r(path: Path, shown: str, name: str | int | None, encoding: str | None, missing: Collection[str]) -> Table:
    import rdata

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of classes such as tibble, which it rightly reads as data frames
        found = (rdata.read_rds if path.suffix.lower() == ".rds" else rdata.read_rda)(
            path, default_encoding=encoding or "utf-8"
        )
    objects = found if isinstance(found, dict) else {path.stem: found}
    frames = {str(key): value for key, value in objects.items() if hasattr(value, "columns")}
    if not frames:
        raise BayesError(tr("{path} holds no data frame.", path=shown))
    if name not in frames and (name is not None or len(frames) > 1):
        message = tr("Say which data frame of {path} to read: it holds {names}.", path=shown, names=listing(frames))
        raise BayesError(
            message, tr('For example: read("{path}", sheet="{name}")', path=shown, name=next(iter(frames)))
        )
    frame = frames[str(name)] if name else next(iter(frames.values()))
    return Table({str(key): cache(partial(_r_column, series, missing)) for key, series in frame.items()}, len(frame))


def _read_labelled(path: Path, encoding: str | None, missing: Collection[str]) -> Table:
    import pyreadstat

    columns, about = getattr(pyreadstat, _READERS[path.suffix.lower()])(
        str(path), output_format="dict", encoding=encoding
    )
    lists = {name: cells.tolist() if isinstance(cells, np.ndarray) else cells for name, cells in columns.items()}
    loaders = {
        name: cache(partial(_column, cells, about.variable_value_labels.get(name, {}), missing))
        for name, cells in lists.items()
    }
    return Table(loaders, max(map(len, lists.values()), default=0))


def read_statistical(
    path: Path, shown: str, name: str | int | None, encoding: str | None, missing: Collection[str]
) -> Table:
    """The table in the file, in which declared missing values are missing."""
    is_r = path.suffix.lower() not in _READERS
    if name is not None and not is_r:
        raise BayesError(tr("{path} holds only one table, so it takes no sheet=.", path=shown), argument="sheet")
    try:
        return _read_r(path, shown, name, encoding, missing) if is_r else _read_labelled(path, encoding, missing)
    except (BayesError, ImportError, MemoryError):
        raise
    except Exception as error:  # each library has its own many ways to say that a file is damaged
        raise BayesError(
            tr("Cannot read {path} as a {suffix} file: {reason}.", path=shown, suffix=path.suffix, reason=error)
        ) from None
