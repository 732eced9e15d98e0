"""The body of a large delimited file, split into cells by Arrow's compiled reader and left there as text."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import compute, csv

from bayesdsl.numerics.arrays import Floats, Ints, Mask


def _as_numpy(array: pa.ChunkedArray, kind: type) -> np.ndarray:
    """By way of the buffers, since Arrow's own conversion spends longer importing pandas than we do reading."""
    chunks = [chunk for chunk in array.chunks if len(chunk)]
    parts: list[Any] = [
        np.frombuffer(chunk.buffers()[1], kind)[chunk.offset : chunk.offset + len(chunk)] for chunk in chunks
    ]
    return np.concatenate([np.zeros(0, kind), *parts])


def _strings(texts: Collection[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


class ArrowCells:
    """Cells held as Arrow strings."""

    def __init__(self, cells: pa.ChunkedArray, has_spaces: bool) -> None:
        self.cells, self.has_spaces = cells, has_spaces

    def __len__(self) -> int:
        return len(self.cells)

    def _trimmed(self) -> pa.ChunkedArray:
        return compute.utf8_trim_whitespace(self.cells) if self.has_spaces else self.cells

    def texts(self, start: int, stop: int) -> list[str]:
        return [cell.strip() for cell in self.cells[start:stop].to_pylist()]

    def among(self, texts: Collection[str]) -> Mask:
        return _as_numpy(compute.is_in(self._trimmed(), value_set=_strings(texts)).cast(pa.uint8()), np.bool_)

    def take(self, rows: Mask) -> "ArrowCells":
        bits = pa.py_buffer(np.packbits(rows, bitorder="little"))
        return ArrowCells(
            self.cells.filter(pa.Array.from_buffers(pa.bool_(), len(rows), [None, bits])), self.has_spaces
        )

    def distinct(self) -> tuple[list[str], Ints]:
        encoded = self.cells.dictionary_encode()
        codes = _as_numpy(pa.chunked_array([chunk.indices for chunk in encoded.chunks]), np.int32)
        return encoded.chunks[-1].dictionary.to_pylist(), codes

    def plain_numbers(self, missing: Collection[str]) -> Floats | None:
        cells, gaps = self._trimmed(), np.zeros(len(self), dtype=bool)
        try:
            present = _as_numpy(cells.cast(pa.float64()), np.float64)
        except pa.ArrowInvalid:
            gaps = self.among(missing)
            try:
                present = _as_numpy(ArrowCells(cells, False).take(~gaps).cells.cast(pa.float64()), np.float64)
            except pa.ArrowInvalid:
                return None
        if not np.isfinite(present).all():
            return None
        values = np.full(len(self), np.nan) if gaps.any() else present
        if gaps.any():
            values[~gaps] = present
        return values


def read_body(data: bytes, separator: str, skip: int, width: int) -> list[ArrowCells] | None:
    """The columns of UTF-8 text below the skipped lines, or None unless each line is one row of that width."""
    names = [str(column) for column in range(width)]
    try:
        table = csv.read_csv(
            pa.py_buffer(data),
            csv.ReadOptions(skip_rows=skip, column_names=names, block_size=1 << 22),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    if b'"' in data and table.num_rows + skip != data.count(b"\n") + (not data.endswith(b"\n")):
        return None
    return [ArrowCells(column, b" " in data) for column in table.columns]
