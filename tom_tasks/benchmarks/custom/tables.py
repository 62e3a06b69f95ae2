"""Reads a user's file or data set into records, each with the place it came from."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tom_tasks.benchmarks.custom.cells import BadRow
from tom_tasks.benchmarks.custom.grids import Grid, IsHeader, Record, header_row, no_header, records
from tom_tasks.benchmarks.custom.spreadsheets import read_spreadsheet
from tom_tasks.core.errors import TomTasksError, unknown
from tom_tasks.core.files import MAX_BYTES, decode, parse_json, read_bytes

MAX_ROWS = 200_000
MAX_DEPTH = 32
_DELIMITED = (".csv", ".tsv", ".txt", ".tab")
_JSON = (".json", ".jsonl", ".ndjson")


@dataclass(frozen=True)
class Reader:
    """Reads files under one set of options."""

    is_header: IsHeader
    sheet: str | None
    encoding: str | None

    def file(self, path: str, content: bytes) -> Iterator[Record]:
        """The rows of a JSON Lines, JSON, CSV, TSV, Parquet or xlsx file."""
        name, suffix = Path(path).name, Path(path).suffix.lower()
        if suffix in (".xlsx", ".xlsm"):
            return read_spreadsheet(name, content, self.is_header, self.sheet)
        if suffix in (".parquet", ".pq"):
            return _parquet(name, content)
        if suffix not in _DELIMITED + _JSON:
            raise TomTasksError(
                f"Cannot tell the format of {name}. Save it as .jsonl, .json, .csv, .tsv, .parquet "
                "or .xlsx."
            )
        text = decode(content, name, encoding=self.encoding)
        return _json(name, text) if suffix in _JSON else _delimited(name, text, self.is_header)

    def data_set(self, name: str, config: str | None, split: str | None) -> Iterator[Record]:
        """The rows of a Hugging Face data set, on the Hub or in a folder."""
        import datasets

        try:
            if any(Path(name, file).is_file() for file in ("state.json", "dataset_dict.json")):
                found = datasets.load_from_disk(name)
            else:
                splits = datasets.load_dataset_builder(name, config).config.data_files
                files = [str(file) for file in _split(splits, split)] if splits else []
                # Its own readers take "None" for a gap and "007" for a number.
                if files and all(file.lower().endswith(_DELIMITED + _JSON) for file in files):
                    local = datasets.DownloadManager().download(files)
                    for file, path in zip(files, local, strict=True):
                        yield from self.file(file, read_bytes(Path(path)))
                    return
                found = datasets.load_dataset(name, config)
        except (OSError, ValueError, datasets.exceptions.DatasetsError) as error:
            raise TomTasksError(f"Cannot load the data set {name!r}: {error}") from None
        rows = _split(found, split) if isinstance(found, dict) else found
        if len(rows) > MAX_ROWS:
            raise too_many_rows(name)
        yield from (_record(f"{name}, row {number}", row) for number, row in enumerate(rows, 1))


def _split(splits: dict[str, Any], split: str | None) -> Any:
    split = split or (next(iter(splits)) if len(splits) == 1 else "test")
    if split not in splits:
        raise unknown("hf_split", split, map(str, splits))
    return splits[split]


def too_many_rows(name: str) -> TomTasksError:
    """The error for data over `MAX_ROWS`."""
    return TomTasksError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Split it.")


def _record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        return place, BadRow("it must be an object with story, question and answer")
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        inner = (
            x.values() if isinstance(x, dict) else x for x in level if isinstance(x, dict | list)
        )
        if not (level := [member for members in inner for member in members]):
            return place, list(value.items())
    return place, BadRow(f"it is nested more than the limit of {MAX_DEPTH} levels deep")


def _json(name: str, text: str) -> Iterator[Record]:
    try:
        whole = json.loads(text)
    except (ValueError, RecursionError):
        first = text.strip().partition("\n")[0].strip()
        if first[:1] + first[-1:] == "{}" or not name.lower().endswith(".json"):
            yield from _json_lines(name, text)
            return
    whole = parse_json(text, name)
    if isinstance(whole, dict):
        lists = [v for v in whole.values() if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(lists) > 1:
            raise TomTasksError(f"{name} holds {len(lists)} lists of rows. Keep one in the file.")
        whole = lists[0] if lists else [whole]
    rows = whole if isinstance(whole, list) else [whole]
    yield from (_record(f"{name}, row {number}", row) for number, row in enumerate(rows, 1))


def _json_lines(name: str, text: str) -> Iterator[Record]:
    for number, line in enumerate(text.split("\n"), 1):
        place = f"{name}, line {number}"
        try:
            yield from [_record(place, parse_json(line, "it"))] if line.strip() else []
        except TomTasksError as error:
            yield place, BadRow(str(error).rstrip("."))


def _parquet(name: str, content: bytes) -> Iterator[Record]:
    from pyarrow import ArrowException, parquet

    try:
        file = parquet.ParquetFile(io.BytesIO(content))
        facts = file.metadata
        if facts.num_rows > MAX_ROWS:
            raise too_many_rows(name)
        if sum(facts.row_group(n).total_byte_size for n in range(facts.num_row_groups)) > MAX_BYTES:
            raise TomTasksError(f"{name} unpacks to over {MAX_BYTES >> 20} MiB. Split it.")
        rows = (row for batch in file.iter_batches(256) for row in batch.to_pylist())
        yield from (_record(f"{name}, row {number}", row) for number, row in enumerate(rows, 1))
    except (ArrowException, OSError) as error:
        raise TomTasksError(f"{name} is not a readable Parquet file ({error}).") from None


def _delimited(name: str, text: str, is_header: IsHeader) -> Iterator[Record]:
    csv.field_size_limit(MAX_BYTES)

    def grid(delimiter: str, *, strict: bool) -> Grid:
        lines, number = io.StringIO(text), 0
        reader = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)
        while True:
            number, start = number + 1, lines.tell()
            try:
                cells: list[Any] = next(reader)
            except StopIteration:
                return
            except csv.Error:
                lines.seek(start)
                line = lines.readline().rstrip("\n")
                # Tab-separated files are often written with no quoting at all.
                cells = line.split("\t") if delimiter == "\t" else [_stray_quote()]
            if delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                cells = [_stray_quote()]
            yield number, cells

    for delimiter in ",;\t|":
        if (header_at := header_row(grid(delimiter, strict=False), is_header)) is not None:
            return records(name, grid(delimiter, strict=True), header_at)
    raise no_header(name, text.strip().partition("\n")[0])


def _stray_quote() -> BadRow:
    return BadRow("it has a stray or unclosed quote. Put the cell in quotes, and double its own")
