"""Three plots for each model and benchmark."""

import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tom_tasks.reports.lines import Line
from tom_tasks.scorers.tally import grouped, mean

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#000000", "#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#999999")
_MARKERS = "os^DvPX"


def colour_of(place: int) -> str:
    """The colour of a series."""
    return _COLOURS[place % len(_COLOURS)]


def series(shown: Sequence[Line], report: Sequence[Line]) -> list[str]:
    """Methods in the order of their colours, which hold across a report that has few enough."""
    methods = list(dict.fromkeys(line.method for line in report))
    if len(methods) <= len(_COLOURS):
        return methods
    return list(dict.fromkeys(line.method for line in shown))


def tidy(panel: Axes) -> None:
    """Give a panel of percentages the look that all share."""
    panel.set_ylim(0, 100)
    panel.grid(alpha=0.25)
    panel.set_axisbelow(True)
    panel.spines[["top", "right"]].set_visible(False)


def rendered(draw: Callable[[], Figure], kind: str) -> bytes:
    """A figure as "png" or "pdf", the same bytes every time. Names stay text, not mathematics."""
    image = io.BytesIO()
    undated = {"Software": None} if kind == "png" else {"CreationDate": None}
    with matplotlib.rc_context({"text.parse_math": False, "pdf.fonttype": 42}):
        draw().savefig(image, format=kind, dpi=110, metadata=undated)
    return image.getvalue()


def _accuracy_by(line: Line, label: str) -> dict[str, float]:
    rows = (row for row in line.run.rows.values() if line.run.scorer.counts_in_accuracy(row))
    return {
        name: 100 * tally.value
        for name, group in grouped(rows, label).items()
        if (tally := mean(group))
    }


def _draw(panels: Sequence[Axes], line: Line, place: int) -> None:
    by_order, beliefs, cost = panels
    colour, marker = colour_of(place), _MARKERS[place % len(_MARKERS)]
    orders = sorted((int(order), value) for order, value in _accuracy_by(line, "order").items())
    by_order.plot(
        [n for n, _ in orders],
        [v for _, v in orders],
        color=colour,
        marker=marker,
        label=line.method,
        alpha=0.85,
        clip_on=False,
    )
    by_order.set_xticks([n for n, _ in orders])
    if len(belief := _accuracy_by(line, "belief")) == 2:
        beliefs.plot(
            belief["true"],
            belief["false"],
            color=colour,
            marker=marker,
            markersize=8,
            alpha=0.85,
            clip_on=False,
        )
    metrics = line.run.metrics
    if tokens := metrics.get("input_tokens_per_item", 0) + metrics.get("output_tokens_per_item", 0):
        error = 196 * metrics.get("accuracy_stderr", 0)
        cost.errorbar(
            tokens,
            100 * metrics.get("accuracy", 0),
            error,
            color=colour,
            marker=marker,
            markersize=8,
            capsize=3,
            alpha=0.85,
        )


def _figure(title: str, lines: Sequence[Line], methods: list[str]) -> Figure:
    figure = Figure(figsize=(11, 4), layout="constrained")
    panels = by_order, beliefs, cost = figure.subplots(1, 3)
    for line in lines:
        _draw(panels, line, methods.index(line.method))
    by_order.set(title="Accuracy by order", xlabel="order of belief", ylabel="accuracy (%)")
    beliefs.set(
        title="True against false belief",
        xlabel="true belief (%)",
        ylabel="false belief (%)",
        xlim=(0, 100),
    )
    beliefs.axline((0, 0), slope=1, color="#bbbbbb", linewidth=1, linestyle=":")
    cost.set(
        title="Accuracy against tokens",
        xlabel="tokens per question",
        ylabel="accuracy (%), 95% interval",
    )
    cost.set_xlim(0, cost.get_xlim()[1] * 1.05)
    for panel in panels:
        tidy(panel)
    figure.suptitle(title, fontsize=11)
    figure.legend(loc="outside lower center", ncols=min(len(lines), 6), frameon=False)
    return figure


def plots(lines: Sequence[Line]) -> dict[str, Callable[[], Figure]]:
    """By title, what draws the figure for each model and benchmark."""
    groups = defaultdict(list)
    for line in lines:
        if line.run.rows:
            groups[f"{line.model} on {line.benchmark}"].append(line)
    return {
        title: partial(_figure, title, group, series(group, lines))
        for title, group in groups.items()
    }
