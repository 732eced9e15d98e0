"""Opens a file, and hands it to the reader of its format."""

import codecs
import io
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from bayesdsl.errors import BayesError, suggestion
from bayesdsl.messages import N_, tr
from bayesdsl.tables.layout import Options
from bayesdsl.tables.table import Table

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_STATISTICAL = (".sav", ".zsav", ".dta", ".sas7bdat", ".rds", ".rdata", ".rda")
_LARGEST_FILE = 2_000_000_000
_SIGNATURES = {
    b"PK\x03\x04": N_("zip, xlsx, docx, JASP or jamovi"),
    b"\xd0\xcf\x11\xe0": N_("xls or doc"),
    b"%PDF": "PDF",
    b"PAR1\x15": "Parquet",
    b"ARROW1": "Feather",
    b"SQLite format": "SQLite",
    b"\x1f\x8b": N_("gzip or rds"),
    b"\xfd7zXZ": "xz",
    b"7z\xbc\xaf": "7-Zip",
    b"\x89PNG": "PNG",
    b"\xff\xd8\xff": "JPEG",
    b"\x89HDF": "HDF5",
    b"MATLAB 5": "MATLAB",
    b"\x93NUMPY": "NumPy",
    b"\x80\x04\x95": "pickle",
    b"\x80\x05\x95": "pickle",
    b"$FL2@": "SPSS",
    b"<stata_dta>": "Stata",
}
# The detector gives the web's names, by which each of these means its Windows superset.
_CODECS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950", "windows-874": "cp874"}


def read_bytes(path: Path, shown: str, limit: int = _LARGEST_FILE) -> bytes:
    """The file's content. `shown` is its path as the user wrote it."""
    try:
        if not path.is_file():
            neighbours = [entry.name for entry in islice(path.parent.glob("*.*"), 2000)]
            hint = suggestion(path.name, neighbours) or tr("It was sought in {folder}.", folder=path.parent.resolve())
            raise BayesError(tr("There is no file {path}.", path=shown), hint)
        if path.stat().st_size > limit:
            raise BayesError(tr("{path} is larger than the limit of {size:,} MB.", path=shown, size=limit // 1_000_000))
        return path.read_bytes()
    except (OSError, ValueError) as error:
        raise BayesError(
            tr("Cannot read {path}: {reason}.", path=shown, reason=getattr(error, "strerror", error))
        ) from None


def encoding_of(data: bytes) -> str:
    """The codec that the bytes are most likely in."""
    if data.isascii():
        return "utf-8"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    from chardetng_py import detect

    # The detector reads 14 MB a second, so it gets the whole lines from the first byte that is not ASCII.
    start = data.rfind(b"\n", 0, next(re.finditer(rb"[\x80-\xff]", data)).start()) + 1
    name = detect(data[start : data.find(b"\n", start + 100_000) + 1 or None], allow_utf8=True)
    return codecs.lookup(_CODECS.get(name, name)).name


def decode(data: bytes, shown: str, encoding: str | None = None) -> str:
    """The bytes as text, without a byte-order mark."""
    encoding = encoding or encoding_of(data)
    try:
        if "\0" not in (text := data.decode(encoding)):
            return text.removeprefix("\ufeff")
    except (ValueError, LookupError):
        pass
    raise BayesError(
        tr("{path} is not text in {encoding}.", path=shown, encoding=encoding),
        tr('Save it as CSV or xlsx, or name its encoding, as in read(..., encoding="cp1251").'),
    )


def read_script(path: Path, limit: int) -> str:
    """The script's text, with Unix line ends."""
    return io.StringIO(decode(read_bytes(path, str(path), limit), str(path)), newline=None).read()


def read_table(
    path: Path, shown: str, options: Options, sheet: str | int | None, encoding: str | None, separator: str | None
) -> Table:
    """The table in a file of any format that we read."""
    data, suffix = read_bytes(path, shown), path.suffix.lower()
    if suffix in _STATISTICAL:
        from bayesdsl.tables.statistical import read_statistical

        if separator or options != Options(missing=options.missing):
            raise BayesError(
                tr(
                    "A {suffix} file states its own layout, so read() takes only na=, encoding= and sheet= for it.",
                    suffix=suffix,
                )
            )
        return read_statistical(path, shown, sheet, encoding, options.missing)
    if suffix in _WORKBOOKS:
        from bayesdsl.tables.workbooks import read_workbook

        if encoding or separator:
            raise BayesError(tr("encoding= and sep= are for text files, and this is a workbook."))
        return read_workbook(data, shown, sheet, options)
    if kind := next((tr(name) for start, name in _SIGNATURES.items() if data.startswith(start)), None):
        raise BayesError(
            tr("{path} is a binary file ({kind}), not text.", path=shown, kind=kind),
            tr("Save its data as CSV or xlsx or, if its name has the wrong ending, correct that."),
        )
    if sheet is not None:
        raise BayesError(tr("sheet= is for workbooks, and {path} is a text file.", path=shown), argument="sheet")
    from bayesdsl.tables.delimited import read_delimited

    codec = encoding or encoding_of(data)
    if not (data.isascii() and codec == "utf-8" and b"\0" not in data):
        data = decode(data, shown, codec).encode()
    table = read_delimited(data, shown, separator, options)
    return table if encoding or codec.startswith("utf") else replace(table, guessed_encoding=codec)
