"""Reads an xlsx file as its sheet shows it."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

from tom_tasks.benchmarks.custom.cells import BadRow
from tom_tasks.benchmarks.custom.grids import IsHeader, Record, header_row, no_header, records
from tom_tasks.core.errors import TomTasksError, unknown
from tom_tasks.core.files import MAX_BYTES

_MAX_CELLS = 20_000_000
_DIGITS = re.compile(r"(?P<whole>[#,]*0[0,]*)(?:\.(?P<decimals>0*)(?P<optional>#*))?")
_LAYOUT = re.compile(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|[\\\"]")


def read_spreadsheet(
    name: str, content: bytes, is_header: IsHeader, sheet: str | None
) -> Iterator[Record]:
    """The rows of the one sheet that holds questions, or of `sheet`."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise TomTasksError(f"{name} unpacks to over {MAX_BYTES >> 20} MiB. Split it.")
        book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
        formulas = openpyxl.load_workbook(io.BytesIO(content))
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise TomTasksError(
            f"{name} is not a readable xlsx file ({error}). Save it again."
        ) from None
    if sheet is not None and sheet not in book.sheetnames:
        raise unknown("sheet", sheet, book.sheetnames)
    pages = [page for page in book.worksheets if sheet in (None, page.title)]
    grids = {page.title: _grid(name, page, formulas[page.title]) for page in pages}
    headers = {title: row for title, grid in grids.items() if (row := header_row(grid, is_header))}
    if not headers:
        first = next((cells for grid in grids.values() for _, cells in grid if any(cells)), ())
        raise no_header(name, ", ".join(str(cell or "") for cell in first))
    if len(headers) > 1:
        raise TomTasksError(
            f"{name} has questions on the sheets {', '.join(headers)}. Pick one with sheet=NAME."
        )
    [(title, header_at)] = headers.items()
    return records(name, grids[title], header_at)


def _grid(name: str, page: Any, formulas: Any) -> list[tuple[int, Sequence[Any]]]:
    if page.max_row * page.max_column > _MAX_CELLS:
        raise TomTasksError(
            f"{name}, sheet {page.title} spans over {_MAX_CELLS:,} cells. Delete its unused rows "
            "and columns."
        )
    rows = [[_shown(cell, formulas) for cell in cells] for cells in page.iter_rows()]
    # A story merged down over its questions belongs to each of them.
    for merged in page.merged_cells.ranges:
        column = merged.min_col - 1
        for row in rows[merged.min_row : merged.max_row]:
            row[column] = rows[merged.min_row - 1][column]
    return list(enumerate(rows, 1))


def _shown(cell: Any, formulas: Any) -> Any:
    value, place = cell.value, cell.coordinate
    # A formula whose stored value is empty text has the type "str".
    if value is None and cell.data_type == "n" and formulas[place].data_type == "f":
        return BadRow(
            f"{place} has a formula with no stored value. Open the file in a spreadsheet program "
            "and save it"
        )
    if cell.data_type == "e":
        return BadRow(f"{place} shows the error {value}. Correct it")
    if isinstance(value, datetime.datetime | datetime.time):
        return _moment(value, cell.number_format)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _number(value, cell.number_format, place)
    return value


def _moment(value: datetime.datetime | datetime.time, layout: str) -> str:
    """Dates are written as in ISO 8601, because how a sheet shows them depends on its reader."""
    clock = "%H:%M:%S" if "s" in layout.lower() else "%H:%M"
    if "AM/PM" in layout.upper():
        clock = clock.replace("%H", "%I") + " %p"
    time = value.strftime(clock).removeprefix("" if "hh" in layout.lower() else "0")
    if isinstance(value, datetime.time):
        return time
    return value.date().isoformat() + (f" {time}" if "h" in layout.lower() else "")


def _number(value: float, layout: str, place: str) -> float | str | BadRow:
    layout = _LAYOUT.sub(r"\1", layout.partition(";")[0])
    if layout.lower() in ("general", "@"):
        return value
    digits = _DIGITS.search(layout)
    before, after = (layout[: digits.start()], layout[digits.end() :]) if digits else ("", "?")
    if digits is None or re.search(r"[0#?]", before + after):
        return BadRow(f"{place} has the number format {layout!r}. Format it as text, and retype it")
    least, optional = len(digits["decimals"] or ""), len(digits["optional"] or "")
    scaled = abs(Decimal(repr(value))) * (100 if "%" in layout else 1)
    rounded = scaled.quantize(Decimal(10) ** -(least + optional), ROUND_HALF_UP)
    whole, _, fraction = format(rounded, ",f" if "," in digits["whole"] else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(least, "0")
    text = whole.zfill(digits["whole"].count("0")) + (f".{fraction}" if fraction else "")
    return f"{'-' if value < 0 else ''}{before}{text}{after}"
