"""`tom-tasks report`."""

from pathlib import Path
from typing import Annotated

import typer

from tom_tasks.core.errors import unknown
from tom_tasks.text.labels import slug

_SUFFIXES = {"markdown": ".md", "csv": ".csv", "latex": ".tex", "html": ".html"}
_FRAMES = ("metrics", "items")


def report(
    paths: Annotated[
        list[Path], typer.Argument(help="Folders or files of Inspect logs and lm-eval output.")
    ],
    form: Annotated[
        str | None,
        typer.Option(
            "--format", help="markdown, csv, latex or html; or metrics or items, for tidy CSV."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A file, or a folder for all formats and the plots.")
    ] = None,
    baseline: Annotated[
        str | None, typer.Option(help="The method that others are compared with. Default: vanilla.")
    ] = None,
    items: Annotated[
        int, typer.Option(min=0, help="Single items of each benchmark on the page.")
    ] = 200,
) -> None:
    """Make tables, plots and a page from finished runs."""
    from tom_tasks.harnesses.logs import load_results
    from tom_tasks.reports import layouts, table
    from tom_tasks.reports.tidy import tidy_csv

    if form is not None and form not in (*_SUFFIXES, *_FRAMES):
        raise unknown("format", form, (*_SUFFIXES, *_FRAMES))
    results = load_results(paths)
    lines = layouts.name_runs(results.runs)
    if baseline and baseline not in (methods := {line.method for line in lines}):
        raise unknown("baseline", baseline, methods)
    tables, warnings = layouts.tables(lines, baseline or "vanilla"), layouts.warnings(lines)
    images: list[tuple[str, bytes]] = []

    def text(name: str) -> str:
        if name in _FRAMES:
            return tidy_csv(results.metrics if name == "metrics" else results.items)
        if name != "html":
            return {"markdown": table.to_markdown, "csv": table.to_csv, "latex": table.to_latex}[
                name
            ](tables, warnings)
        from tom_tasks.reports.pages import report_page
        from tom_tasks.reports.plots import plots

        images.extend(plots(lines))
        return report_page(lines, tables, warnings, images, items)

    if out is None:
        if form:
            print(text(form), end="")
        else:
            table.print_tables(tables, warnings)
        return
    named = next((name for name, suffix in _SUFFIXES.items() if suffix == out.suffix), None)
    if (single := form or named) and not out.is_dir():
        files = {out: text(single).encode()}
    else:
        names = {name: f"report{suffix}" for name, suffix in _SUFFIXES.items()}
        names |= {name: f"{name}.csv" for name in _FRAMES}
        files = {out / names[name]: text(name).encode() for name in ([form] if form else names)}
        files |= {
            out / f"plot-{n}-{slug(title)[-60:]}.png": png
            for n, (title, png) in enumerate(images, 1)
        }
    for path, content in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        print(path)
