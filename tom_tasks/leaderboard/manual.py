"""Tables of scores in Markdown, for the leaderboard's README and for the manual.

A page asks for one with `<!-- scores: BOARD -->` and `<!-- /scores -->`, each on a line of its own.
BOARD is a board's label, `summary` or `ssetom`. After a label, `| PATTERN,PATTERN` picks metrics.
"""

import fnmatch
import re
from collections.abc import Sequence

from tom_tasks.leaderboard import papers, words
from tom_tasks.leaderboard.standings import Board, Standing, boards_of_methods
from tom_tasks.reports.lines import heading
from tom_tasks.reports.papers import METHODS
from tom_tasks.reports.table import Cell, Figure, Table
from tom_tasks.reports.text_formats import markdown_text, pipe_table

_BLOCK = re.compile(r"(?ms)^(<!-- scores: ([^\n]+?) -->\n).*?^(<!-- /scores -->)")
_RATES = {"unreadable_rate": "unreadable", "fallback_rate": "fall-back"}


def _share(metrics: dict[str, float] | None, name: str) -> Cell:
    return Figure(metrics[name]) if metrics and name in metrics else None


def _without_empty_columns(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> Table:
    kept = [n for n in range(len(header)) if any(row[n] for row in rows)]
    return Table("", [header[n] for n in kept], [[row[n] or None for n in kept] for row in rows])


def _summary(boards: Sequence[Board]) -> Table:
    """The papers' methods by each benchmark's headline, for the model that has most entries."""
    model, own = boards_of_methods(boards)
    rows = []
    for board in own:
        found = [board.methods_of(model).get(method) for method in METHODS]
        if any(found[2:]):
            scores = (words.cell(each, board.metric) for each in found)
            rows.append([board.label, f"{heading(board.metric)}, {words.size(board)}", *scores])
    return Table("", [model, "score", *METHODS], rows)


def _entries(board: Board) -> list[tuple[str, Standing]]:
    """Every model simply asked, and one model's latest methods, with the model's name if needed.

    A method outside the papers' table is left out once a later reply parser has been used.
    """
    model, _ = boards_of_methods([board])
    own = board.methods_of(model).values()
    latest = max((each.entry.reader for each in own), default=0)
    names = {x: model for x in own if x.method in METHODS or x.entry.reader == latest}
    names |= {each: board.names[each] for each in board.plain}
    several = len(set(names.values())) > 1
    return [(names[each] * several, each) for each in board.standings if each in names]


def of_board(board: Board) -> Table:
    """A row for each entry that the manual shows."""
    rows: list[list[Cell]] = [
        [
            model,
            words.method(each) + " (ours)" * ("ours" in each.marks),
            words.cell(each, board.metric),
            words.gain(board.gain(each)),
            each.entry.tokens_per_item,
            *(_share(each.run.metrics, name) for name in _RATES),
        ]
        for model, each in _entries(board)
    ]
    score = f"{heading(board.metric)}, {words.size(board)}"
    header = ["model", "method", score, "gain", "tokens", *_RATES.values()]
    return _without_empty_columns(header, rows)


def _metrics(board: Board, patterns: str) -> Table:
    """A row for each metric, with how many questions or sets it rests on."""
    known = board.sizes or [name for name in board.first.metrics if not name.endswith("_stderr")]
    names = [name for part in patterns.split(",") for name in fnmatch.filter(known, part.strip())]
    header, rows = ["score", "of"], [list[Cell]([heading(x), board.sizes.get(x)]) for x in names]
    for model, each in _entries(board):
        header += [f"{model}, " * bool(model) + each.method, "code only"]
        for name, row in zip(names, rows, strict=True):
            row += [_share(each.run.metrics, name), _share(each.entry.code_only, name)]
    return _without_empty_columns(header, rows)


def with_scores(page: str, boards: Sequence[Board]) -> str:
    """A page with each of its tables of scores written afresh."""
    oldest_first = sorted(boards, key=lambda b: max(x.entry.benchmark.version for x in b.standings))
    by_label = {board.label: board for board in oldest_first}

    def table(block: re.Match[str]) -> str:
        label, _, patterns = (part.strip() for part in block[2].partition("|"))
        if overview := {"summary": _summary, "ssetom": papers.table_1}.get(label):
            found = overview(boards)
        elif board := by_label.get(label):
            found = _metrics(board, patterns) if patterns else of_board(board)
        else:
            found = Table("", [], [])
        parts = [pipe_table(found) if found.rows else "Not run.", markdown_text(found.note)]
        return "\n\n".join(filter(None, [block[1].rstrip(), *parts, block[3]]))

    return _BLOCK.sub(table, page)
