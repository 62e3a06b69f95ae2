"""Reads a user's file or data set into records, each with the place it came from."""

import csv
import io
import json
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from tom_tasks.core.errors import TomTasksError, unknown
from tom_tasks.core.files import MAX_BYTES, decode, json_lines, parse_json

MAX_ROWS = 200_000
MAX_DEPTH = 32
_MAX_CELLS = 20_000_000
_HEADER_WITHIN = 50

Record = tuple[str, list[tuple[str, Any]]]
"""Where a row stands, for errors, and its cells by column name."""
IsHeader = Callable[[Sequence[str]], bool]
_Grid = Iterable[tuple[int, Sequence[Any]]]


def read_file(
    path: str, content: bytes, is_header: IsHeader, sheet: str | None
) -> Iterator[Record]:
    """The rows of a JSON Lines, JSON, CSV, TSV or xlsx file."""
    name, suffix = Path(path).name, Path(path).suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _spreadsheet(name, content, is_header, sheet)
    if suffix in (".csv", ".tsv", ".txt", ".tab"):
        return _delimited(name, decode(content), is_header)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _json(name, decode(content))
    raise TomTasksError(
        f"Cannot tell the format of {name}. Save it as .jsonl, .json, .csv, .tsv or .xlsx."
    )


def read_dataset(name: str, config: str | None, split: str | None) -> list[Record]:
    """The rows of a Hugging Face data set, on the Hub or in a folder."""
    import datasets

    try:
        saved = any(Path(name, file).is_file() for file in ("state.json", "dataset_dict.json"))
        found = datasets.load_from_disk(name) if saved else datasets.load_dataset(name, config)
    except (OSError, ValueError, datasets.exceptions.DatasetsError) as error:
        raise TomTasksError(f"Cannot load the data set {name!r}: {error}") from None
    if isinstance(found, dict):
        split = split or (next(iter(found)) if len(found) == 1 else "test")
        if split not in found:
            raise unknown("hf_split", split, found)
        found = found[split]
    if len(found) > MAX_ROWS:
        raise too_many_rows(name)
    return [_record(f"{name}, row {number}", row) for number, row in enumerate(found, 1)]


def too_many_rows(name: str) -> TomTasksError:
    """The error for data over `MAX_ROWS`."""
    return TomTasksError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Split it.")


def _record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise TomTasksError(f"{place} must be an object with story, question and answer.")
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        inner = (
            x.values() if isinstance(x, dict) else x for x in level if isinstance(x, dict | list)
        )
        if not (level := [member for members in inner for member in members]):
            return place, list(value.items())
    raise TomTasksError(f"{place} is nested more than the limit of {MAX_DEPTH} levels deep.")


def _json(name: str, text: str) -> Iterator[Record]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        first = text.strip().partition("\n")[0].strip()
        if first[:1] + first[-1:] == "{}" or not name.lower().endswith(".json"):
            yield from (_record(f"{name}, line {n}", value) for n, value in json_lines(text, name))
            return
    whole = parse_json(text, name)
    if isinstance(whole, dict):
        lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) > 1:
            raise TomTasksError(f"{name} holds {len(lists)} lists of rows. Keep one in the file.")
        whole = lists[0] if lists else [whole]
    rows = whole if isinstance(whole, list) else [whole]
    yield from (_record(f"{name}, row {number}", row) for number, row in enumerate(rows, 1))


def _text(cell: Any) -> str:
    return "" if cell is None else str(cell).strip()


def _header_row(grid: _Grid, is_header: IsHeader) -> int | None:
    for number, cells in grid:
        if is_header([_text(cell) for cell in cells]):
            return number
        if number >= _HEADER_WITHIN:
            break
    return None


def _no_header(name: str, first: str) -> TomTasksError:
    return TomTasksError(
        f"{name} has no header row with story, question and answer; it starts with "
        f"{first[:120]!r}. "
        "Rename the columns, or map them with columns=story:YOURS,question:YOURS,answer:YOURS."
    )


def _rows(name: str, grid: _Grid, header_row: int) -> Iterator[Record]:
    header: list[str] = []
    for number, cells in grid:
        texts = [_text(cell) for cell in cells]
        if number == header_row:
            header = texts
            while not header[-1]:
                header.pop()
        elif number > header_row and any(texts) and texts[: len(header)] != header:
            if any(texts[len(header) :]):
                raise TomTasksError(
                    f"{name}, row {number} has more cells than the header has names. Name every "
                    "column, and put quotes round text that holds the separator."
                )
            yield (
                f"{name}, row {number}",
                [(key, cell) for key, cell in zip(header, cells, strict=False) if key],
            )


def _delimited(name: str, text: str, is_header: IsHeader) -> Iterator[Record]:
    csv.field_size_limit(MAX_BYTES)

    def grid(delimiter: str, strict: bool) -> _Grid:
        number = 0
        reader = csv.reader(
            io.StringIO(text), delimiter=delimiter, strict=strict, skipinitialspace=True
        )
        try:
            for number, cells in enumerate(reader, 1):
                yield number, cells
        except csv.Error as error:
            raise TomTasksError(
                f"{name}, row {number + 1} has a stray or unclosed quote ({error})."
            ) from None

    for delimiter in ",;\t|":
        if (header_row := _header_row(grid(delimiter, False), is_header)) is not None:
            # In tab-separated files a quote is usually just part of the text.
            return _rows(name, grid(delimiter, delimiter != "\t"), header_row)
    raise _no_header(name, text.strip().partition("\n")[0])


def _spreadsheet(
    name: str, content: bytes, is_header: IsHeader, sheet: str | None
) -> Iterator[Record]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise TomTasksError(f"{name} unpacks to over {MAX_BYTES >> 20} MiB. Split it.")
        book = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError) as error:
        raise TomTasksError(
            f"{name} is not a readable xlsx file ({error}). Save it again."
        ) from None
    if sheet is not None and sheet not in book.sheetnames:
        raise unknown("sheet", sheet, book.sheetnames)
    grids = {
        page.title: _grid(name, page) for page in book.worksheets if sheet in (None, page.title)
    }
    headers = {title: row for title, grid in grids.items() if (row := _header_row(grid, is_header))}
    if not headers:
        first = next((cells for grid in grids.values() for _, cells in grid if any(cells)), ())
        raise _no_header(name, ", ".join(_text(cell) for cell in first))
    if len(headers) > 1:
        raise TomTasksError(
            f"{name} has questions on the sheets {', '.join(headers)}. Pick one with sheet=NAME."
        )
    [(title, header_row)] = headers.items()
    return _rows(name, grids[title], header_row)


def _grid(name: str, page: Any) -> list[tuple[int, Sequence[Any]]]:
    if page.max_row * page.max_column > _MAX_CELLS:
        raise TomTasksError(
            f"{name}, sheet {page.title} spans over {_MAX_CELLS:,} cells. Delete its unused rows "
            "and columns."
        )
    rows = [list(cells) for cells in page.iter_rows(values_only=True)]
    # A story merged down over its questions belongs to each of them.
    for merged in page.merged_cells.ranges:
        column = merged.min_col - 1
        for row in rows[merged.min_row : merged.max_row]:
            row[column] = rows[merged.min_row - 1][column]
    return list(enumerate(rows, 1))
