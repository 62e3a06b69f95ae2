"""The leaderboard in words: what its terms mean, and what each board shows."""

import json
import math
import shlex

from tom_tasks.leaderboard.entry import Entry
from tom_tasks.leaderboard.standings import FEWEST, Board, Standing
from tom_tasks.reports.lines import heading
from tom_tasks.reports.table import Figure
from tom_tasks.results.concerns import HIGH_FALLBACK

METRICS = {
    "accuracy": "The percentage of questions answered rightly.",
    "tom_score": "The mean of the suite's ten parts, each scaled so that guessing earns 0 and a "
    "perfect score is 100. So a part's score is lower than its benchmark's own accuracy.",
    "twin_accuracy": "The percentage of pairs in which both stories are answered rightly. A model "
    "that gives both the same answer gets none, so it can score below guessing.",
    "all_star_choice": "The percentage of sets in which every question on one fact is right.",
    "belief_choice": "The percentage right of the questions on what someone believes.",
    "info_binary_f1": "How well the model tells who knows a fact from who does not (F1).",
    "answerability_binary_f1": "How well the model tells who could answer a question (F1).",
    "macro_f1": "The mean, over the possible answers, of how well each is found (F1).",
    "paired": "The percentage of sets in which all versions of a story are answered rightly.",
}
TERMS = {
    "rank": "1 plus the number of entries that are clearly ahead: by a paired test on the same "
    "questions, at the 5% level, with no correction for the number of pairs.",
    "±": "Half of the 95% interval: how far the score could move on other stories.",
    "gain": "Points over the same model when it is simply asked, which is the method vanilla.",
    "tokens": "Read and written, for one question. This is what an API bills.",
    "in papers": "The gain that a paper reports, with its own model, prompts and grader.",
    "guessing": "The score of random answers.",
    "best shortcut": "The best score of a simple rule, such as picking the place named last.",
    "people": "As the benchmark's authors published it, on the whole set.",
    "system": "Code does the reasoning and the model only reads, so this is not the model's own "
    "Theory of Mind.",
    "no reader": "The same code with a reader that reads nothing. The model earned the rest.",
    "fell back": "On these questions a stage's reply could not be used, so the score is partly "
    "not the method's.",
    "lean": "A cheaper form of a paper's method, in which the model lists events by number.",
    "not built in": "The submitter's own code, which this project has not read.",
}
_DECODING = ("temperature", "top_p", "max_tokens", "reasoning_effort")
_CALL_OPTIONS = ("thinking", "omit", "reasoning_room")


def with_margin(value: float, margin: float | None, *, sign: str = "") -> str:
    """A score in points."""
    return f"{100 * value:{sign}.1f}" + ("" if margin is None else f" ± {100 * margin:.1f}")


def score(standing: Standing, metric: str) -> str:
    """An entry's score with its margin, if it rests on enough questions."""
    if standing.sizes.get(metric, 0) < FEWEST:
        return "too few questions"
    return with_margin(standing.entry.metrics[metric], standing.margin(metric))


def fell_back(standing: Standing) -> str:
    """The words that follow a score which is partly not its method's. Otherwise empty."""
    rate = standing.entry.metrics.get("fallback_rate", 0)
    return f" ({rate:.0%} fell back)" if rate >= HIGH_FALLBACK else ""


def gain(board: Board, standing: Standing) -> str:
    """An entry's gain over its baseline. Empty if it has none."""
    baseline = board.baseline(standing) if board.is_large_enough else None
    gap = board.lead(standing, baseline) if baseline else None
    return with_margin(gap.value, gap.margin, sign="+") if gap else ""


def size(board: Board) -> str:
    """How many questions a board has, and what it is ranked by."""
    first = board.standings[0]
    text = f"{first.entry.benchmark.items:,} questions."
    headline = first.run.scorer.headline[0]
    if headline != board.metric and headline in first.sizes:
        text += f" Too few for {heading(headline)}, so ranked by {heading(board.metric)}."
    if len({each.entry.note for each in board.standings}) > 1:
        text += " The entries were not all served alike: open each for its note."
    return text


def about_models(board: Board) -> str:
    """Whether a board tells its models apart, and from guessing."""
    (best, *others), metric = board.in_order, board.metric
    if not board.is_large_enough:
        return f"On {board.title}, there are too few questions to tell models apart."
    said = f"On {board.title}, {best.model} scores {score(best, metric)}"
    guessing = board.references["guessing"]
    is_above = best.entry.metrics[metric] - (best.margin(metric) or 0) > guessing
    said += f", {'above' if is_above else 'no better than'} guessing ({Figure(guessing)})."
    if others and best.entry.metrics[metric] <= guessing:
        return f"{said} No model scores more, so their order tells little."
    pairs = math.comb(len(board.standings), 2)
    behind = [other for other in others if board.is_ahead(best, other, comparisons=pairs)]
    level = [other.model for other in others if other not in behind]
    if behind:
        said += f" It is clearly ahead of {' and '.join(other.model for other in behind)}."
    if level:
        said += f" These questions cannot tell it apart from {' or '.join(level)}."
    return said if others else f"{said} No other model has an entry, so none can be told apart."


def about_methods(board: Board) -> str:
    """The method that adds most to a model. Empty if no entry has a baseline."""
    pairs = [(each, base) for each in board.standings if (base := board.baseline(each))]
    if not pairs or not board.is_large_enough:
        return ""
    metric = board.metric
    best, base = max(pairs, key=lambda p: p[0].entry.metrics[metric] - p[1].entry.metrics[metric])
    if not board.is_ahead(best, base, comparisons=len(pairs)):
        allowed = f", allowing for the {len(pairs)} that were tried" if pairs[1:] else ""
        return f"On {board.title}, no method is clearly better than simply asking{allowed}."
    method = best.entry.method.label + (f" ({best.mark})" if best.mark else "")
    before, after = (Figure(each.entry.metrics[metric]) for each in (base, best))
    change = f"from {before} to {after}{fell_back(best)}"
    blank = best.run.no_reader.get(metric)
    alone = "" if blank is None else f" Its code alone gets {Figure(blank)}."
    return f"On {board.title}, {method} takes {best.model} {change}.{alone}"


def command(entry: Entry) -> str:
    """A command that repeats an entry, but for the address of its server."""
    settings, method = entry.model.settings, entry.method
    options = entry.benchmark.options | {k: settings[k] for k in _CALL_OPTIONS if k in settings}
    own = {name: value for name, value in method.options.items() if name != "method_version"}
    decoding = {name: settings[name] for name in _DECODING if settings.get(name)}
    if entry.harness == "lm-eval":
        metadata = options | own | ({"seeds": len(entry.seeds)} if entry.seeds[1:] else {})
        words = ["lm_eval", "--tasks", f"{entry.benchmark.name}_{method.name}"]
        words += ["--model", "BACKEND", "--model_args", f"model={entry.model.name}"]
        words += ["--metadata", json.dumps(metadata)] * bool(metadata)
        words += ["--gen_kwargs", ",".join(_pairs(decoding))] * bool(decoding)
        return shlex.join(words)
    words = ["inspect", "eval", f"tom_tasks/{entry.benchmark.name}", "--solver", method.name]
    words += [
        "--model",
        entry.model.name,
        *["--epochs", str(len(entry.seeds))] * bool(entry.seeds[1:]),
    ]
    for flag, values in (("-T", options), ("-S", own)):
        words += [word for pair in _pairs(values) for word in (flag, pair)]
    return shlex.join([*words, *(f"--{k.replace('_', '-')}={v}" for k, v in decoding.items())])


def _pairs(values: dict[str, object]) -> list[str]:
    def text(value: object) -> str:
        if isinstance(value, list):
            return ",".join(map(str, value))
        return str(value).lower() if isinstance(value, bool) else str(value)

    return [f"{name}={text(value)}" for name, value in values.items()]
