"""OpenToM's authors' grading rule, restated so that published figures can be compared."""

from collections.abc import Sequence
from dataclasses import replace

from tom_tasks.benchmarks.slices import ORDERS
from tom_tasks.core.problem import Item, Problem
from tom_tasks.scorers.rows import Row
from tom_tasks.scorers.tally import Tallies, macro_f1, mean, where

CLASSES = {
    "fullness": ("less full", "more full", "equally full"),
    "accessibility": ("more accessible", "less accessible", "equally accessible"),
    "attitude": ("positive", "neutral", "negative"),
}
"""Each genre's answers, in the order in which the authors try and number them."""
_ALSO = {"less full": ("emptier", "more empty"), "more full": ("fuller",)}


def official_reading(item: Item, shown: Problem, reply: str) -> str | None:
    """The class that substring tests find in a reply's last line."""
    lines = reply.strip().split("\n")
    text = (lines[-1] if lines[1:] else lines[0].rpartition("Therefore")[2]).lower()
    genre = item.labels["genre"]
    if genre == "location_coarse":
        return _only([word for word in ("yes", "no") if word in text])
    if genre == "location_fine":
        first, new = (_share(place, text) for place in item.problem.choices)
        return "tie" if first == new else "original" if first > new else "new"
    if genre == "attitude":
        text = reply.lower().rpartition("\n\n")[2].rpartition(":")[2].partition(".")[0].strip()
        by_letter = dict(zip("abc", shown.choices, strict=True))
        return by_letter.get(text) or _only([name for name in CLASSES[genre] if name in text])
    found = (c for c in CLASSES[genre] if any(word in text for word in (c, *_ALSO.get(c, ()))))
    return next(found, None)


def _only(found: list[str]) -> str | None:
    return found[0] if len(found) == 1 else None


def _share(place: str, text: str) -> float:
    words = place.lower().replace("_", " ").split()
    return sum(word in text for word in words) / len(words)


def _numbered(row: Row) -> Row:
    """Fullness and accessibility share three class numbers."""
    classes = CLASSES[row.labels["genre"]]
    gold, said = (str(classes.index(str(name))) for name in (row.labels["gold"], row.reading))
    return replace(row, labels=row.labels | {"gold": gold}, reading=said)


def official_metrics(rows: Sequence[Row]) -> Tallies:
    """Macro-F1 with unreadable replies removed, and the narrator's questions at first order."""
    read = [row for row in rows if row.reading is not None]
    metrics = {"attitude_f1": macro_f1(where(read, genre="attitude"))}
    for name, order in ORDERS.items():
        of_order = [row for row in read if max(row.labels["order"], "1") == order]
        for genre in ("location_coarse", "location_fine"):
            metrics[f"{genre}_{name}_f1"] = macro_f1(where(of_order, genre=genre))
        hops = [*where(of_order, genre="fullness"), *where(of_order, genre="accessibility")]
        metrics[f"multihop_{name}_f1"] = macro_f1([_numbered(row) for row in hops])
    return metrics | {
        "accuracy": mean(read),
        "removed_rate": mean(rows, lambda r: r.reading is None),
    }
