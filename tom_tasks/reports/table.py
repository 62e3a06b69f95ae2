"""A table, and its forms in the terminal, Markdown, CSV and LaTeX. In each, text stays text."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text


@dataclass(frozen=True)
class Figure:
    """A fraction, shown in percentage points, with its standard deviation over seeds."""

    value: float
    std: float | None = None

    def __str__(self) -> str:
        return f"{100 * self.value:.1f}" + ("" if self.std is None else f" ± {100 * self.std:.1f}")


Cell = str | int | Figure | None


@dataclass(frozen=True)
class Table:
    """Rows under a header, with a title above and a note below."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def is_numeric(self, column: int) -> bool:
        """Whether a column holds figures."""
        return any(isinstance(row[column], int | Figure) for row in self.rows)


def shown(cell: Cell) -> str:
    """A cell as one line of text."""
    if cell is None:
        return "–"
    return (
        f"{cell:,}" if isinstance(cell, int) else re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(cell))
    )


def print_tables(tables: Sequence[Table], warnings: Sequence[str] = ()) -> None:
    """Print to the terminal. No figure is ever cut to fit."""
    console = Console(highlight=False)
    for table in tables:
        view = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for column, name in enumerate(table.header):
            numeric = table.is_numeric(column)
            heading = shown(name).replace(" ", "\n") if numeric else shown(name)
            view.add_column(Text(heading), justify="right" if numeric else "left", no_wrap=True)
        for row in table.rows:
            view.add_row(*(Text(shown(cell)) for cell in row))
        console.print(Text(f"\n{shown(table.title)}", "bold"), soft_wrap=True)
        Console(width=10_000, highlight=False).print(view)
        if table.note:
            console.print(Text(table.note, "dim"), soft_wrap=True)
    for warning in warnings:
        console.print(Text(f"Warning: {shown(warning)}", "yellow"), soft_wrap=True)


def markdown_text(cell: Cell) -> str:
    """A cell with everything that Markdown or HTML would act on escaped."""
    text = shown(cell).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", text)


def to_markdown(tables: Sequence[Table], warnings: Sequence[str] = ()) -> str:
    """Pipe tables under second-level headings."""
    blocks = []
    for table in tables:
        rule = [
            "---:" if table.is_numeric(column) else "---" for column in range(len(table.header))
        ]
        head, *body = ([markdown_text(cell) for cell in row] for row in (table.header, *table.rows))
        lines = (f"| {' | '.join(cells)} |" for cells in (head, rule, *body))
        blocks += [f"## {markdown_text(table.title)}", "\n".join(lines), markdown_text(table.note)]
    blocks += [f"**Warning:** {markdown_text(warning)}" for warning in warnings]
    return "\n\n".join(filter(None, blocks)) + "\n"


def csv_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def to_csv(tables: Sequence[Table], warnings: Sequence[str] = ()) -> str:
    """All tables in one rectangle, with a figure and its deviation as two numbers."""
    records: list[dict[str, object]] = []
    for table in tables:
        for row in table.rows:
            record: dict[str, object] = {"table": csv_text(shown(table.title))}
            for heading, cell in zip(table.header, row, strict=True):
                name = csv_text(shown(heading))
                if isinstance(cell, Figure):
                    record[name] = round(100 * cell.value, 4)
                    record |= {} if cell.std is None else {f"{name} std": round(100 * cell.std, 4)}
                else:
                    record[name] = csv_text(shown(cell)) if isinstance(cell, str) else cell
            records.append(record)
    records += [{"table": "Warnings", "warning": csv_text(shown(warning))} for warning in warnings]
    text = io.StringIO()
    writer = csv.DictWriter(
        text, list({name: None for record in records for name in record}), lineterminator="\n"
    )
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "–": "--",
    }
)


def to_latex(tables: Sequence[Table], warnings: Sequence[str] = ()) -> str:
    """Floats that need the booktabs and graphicx packages."""
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}",
        *(f"% Warning: {shown(w).translate(_LATEX)}" for w in warnings),
    ]
    for table in tables:
        align = "".join(
            "r" if table.is_numeric(column) else "l" for column in range(len(table.header))
        )
        head, *body = (
            " & ".join(shown(c).translate(_LATEX) for c in row) + r" \\"
            for row in (table.header, *table.rows)
        )
        caption = shown(f"{table.title}. {table.note}").translate(_LATEX).strip()
        lines += [
            r"\begin{table*}",
            r"\centering",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{align}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            rf"\caption{{{caption}}}",
            r"\end{table*}",
            "",
        ]
    return "\n".join(lines)
