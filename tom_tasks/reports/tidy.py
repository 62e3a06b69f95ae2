"""The data frames of results as CSV."""

import json

from pandas import DataFrame

from tom_tasks.reports.text_formats import csv_text


def _cell(value: object) -> object:
    if isinstance(value, list | tuple):
        value = json.dumps(value, ensure_ascii=False)
    # A model may write half of a surrogate pair, which no file can hold.
    return csv_text(value.encode(errors="replace").decode()) if isinstance(value, str) else value


def tidy_csv(frame: DataFrame) -> str:
    """A frame with its lists as JSON, and with no text that a spreadsheet would run."""
    return frame.map(_cell).rename(columns=csv_text).to_csv(index=False, lineterminator="\n")
