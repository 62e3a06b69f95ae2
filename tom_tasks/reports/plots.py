"""Three plots for each model and benchmark."""

import io
from collections import defaultdict
from collections.abc import Iterator, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tom_tasks.reports.layouts import Line
from tom_tasks.scorers.tally import grouped, mean

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
_COLOURS = ("#000000", "#E69F00", "#56B4E9", "#009E73", "#CC79A7", "#D55E00", "#0072B2", "#999999")
_MARKERS = "os^DvPX"


def _accuracy_by(line: Line, label: str) -> dict[str, float]:
    rows = (row for row in line.run.rows.values() if line.run.scorer.counts_in_accuracy(row))
    return {
        name: 100 * tally.value
        for name, group in grouped(rows, label).items()
        if (tally := mean(group))
    }


def _draw(panels: Sequence[Axes], line: Line, place: int) -> None:
    by_order, beliefs, cost = panels
    colour, marker = _COLOURS[place % len(_COLOURS)], _MARKERS[place % len(_MARKERS)]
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


def _png(title: str, lines: Sequence[Line]) -> bytes:
    figure = Figure(figsize=(11, 4), layout="constrained")
    panels = by_order, beliefs, cost = figure.subplots(1, 3)
    for place, line in enumerate(lines):
        _draw(panels, line, place)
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
        panel.set_ylim(0, 100)
        panel.grid(alpha=0.25)
        panel.spines[["top", "right"]].set_visible(False)
    figure.suptitle(title, fontsize=11)
    figure.legend(loc="outside lower center", ncols=min(len(lines), 6), frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=110, metadata={"Software": None})
    return image.getvalue()


def plots(lines: Sequence[Line]) -> Iterator[tuple[str, bytes]]:
    """A title and a PNG image for each model and benchmark."""
    groups = defaultdict(list)
    for line in lines:
        if line.run.rows:
            groups[f"{line.model} on {line.benchmark}"].append(line)
    for title, group in groups.items():
        with matplotlib.rc_context({"text.parse_math": False}):
            image = _png(title, group)
        yield title, image
