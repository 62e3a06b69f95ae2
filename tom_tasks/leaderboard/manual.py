"""Tables of scores in Markdown, for the leaderboard's README and for the manual.

A page asks for one with `<!-- scores: BOARD -->` and `<!-- /scores -->`, each on a line of its own.
BOARD is a board's title, or `summary`. After it, `| PATTERN,PATTERN` asks for those metrics.
"""

import fnmatch
import re
from collections.abc import Sequence

from tom_tasks.leaderboard import papers, words
from tom_tasks.leaderboard.standings import Board, Standing
from tom_tasks.reports.lines import heading
from tom_tasks.reports.table import Cell, Figure, Table
from tom_tasks.reports.text_formats import pipe_table

_BLOCK = re.compile(r"(?ms)^(<!-- scores: ([^\n]+?) -->\n).*?^(<!-- /scores -->)")
_SUMMARY_METHODS = ("vanilla", "cot", "timetom", "ledger")


def _share(standing: Standing, name: str) -> Cell:
    return Figure(standing.entry.metrics[name]) if name in standing.entry.metrics else None


def _no_reader(board: Board, standing: Standing | None, metric: str) -> Cell:
    blank = standing.run.no_reader.get(metric) if standing and board.is_large_enough else None
    return None if blank is None else Figure(blank)


def _without_empty_columns(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table:
    kept = [n for n in range(len(header)) if any(row[n] for row in rows)]
    return Table("", [header[n] for n in kept], [[row[n] or None for n in kept] for row in rows])


def summary(boards: Sequence[Board]) -> Table:
    """The main methods, for the model that has most entries. `vanilla` alone makes no row."""
    models = [each.model for board in boards for each in board.standings]
    model, rows = max(sorted(models), key=models.count, default=""), []
    for board in boards:
        own = {each.entry.method.label: each for each in board.standings if each.model == model}
        found = (own.get(method) for method in _SUMMARY_METHODS)
        scores = [words.score(x, board.metric) + words.fell_back(x) if x else None for x in found]
        if any(scores[1:]):
            blank = _no_reader(board, own.get("ledger"), board.metric)
            rows.append([board.title, heading(board.metric), *scores, blank])
    return _without_empty_columns([model, "score", *_SUMMARY_METHODS, "ledger, no reader"], rows)


def _methods(board: Board) -> Table:
    rates = {
        "unreadable_rate": "unreadable",
        "fallback_rate": "fall-back",
        "answered_by_code_rate": "by code",
        "answered_by_code_accuracy": "code right",
    }
    several = len({each.model for each in board.standings}) > 1
    rows: list[list[Cell]] = [
        [
            each.model * several,
            each.entry.method.label,
            words.score(each, board.metric),
            _no_reader(board, each, board.metric),
            words.gain(board, each),
            "; ".join(
                papers.gains(each.entry.benchmark.name, each.entry.method.name, board.metric)
            ),
            each.entry.tokens_per_item,
            *(_share(each, name) for name in rates),
        ]
        for each in board.standings
    ]
    header = ["model", "method", heading(board.metric), "no reader", "gain", "gain in papers"]
    return _without_empty_columns([*header, "tokens", *rates.values()], rows)


def _metrics(board: Board, patterns: str) -> Table:
    """A row for each metric, with how many questions or sets it rests on."""
    sizes = board.standings[0].sizes
    names = [name for part in patterns.split(",") for name in fnmatch.filter(sizes, part.strip())]
    several = len({each.model for each in board.standings}) > 1
    header, rows = ["score", "of"], [list[Cell]([heading(name), sizes[name]]) for name in names]
    for each in board.standings:
        header += [f"{each.model}, " * several + each.entry.method.label, "no reader"]
        for name, row in zip(names, rows, strict=True):
            row += [_share(each, name), _no_reader(board, each, name)]
    return _without_empty_columns(header, rows)


def with_scores(page: str, boards: Sequence[Board]) -> str:
    """A page with each of its tables of scores written afresh."""
    by_title = {board.title: board for board in boards}

    def table(block: re.Match[str]) -> str:
        title, _, patterns = (part.strip() for part in block[2].partition("|"))
        if title == "summary":
            found = summary(boards)
        elif board := by_title.get(title):
            found = _metrics(board, patterns) if patterns else _methods(board)
        else:
            found = Table("", [], [])
        text = pipe_table(found) if found.rows else "There is no current entry."
        return f"{block[1]}\n{text}\n\n{block[3]}"

    return _BLOCK.sub(table, page)
