"""Theory of Mind benchmarks and prompting methods for Inspect AI and lm-evaluation-harness."""

from tom_tasks.benchmarks.base import Benchmark, Files
from tom_tasks.benchmarks.sources import Source
from tom_tasks.core.asking import instruction, question_block
from tom_tasks.core.calls import Message, Reply, Request, Steps
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.files import decode, json_lines
from tom_tasks.core.method import Method, Notes
from tom_tasks.core.problem import Item, Problem
from tom_tasks.harnesses.logs import load_results
from tom_tasks.registry import get_benchmark, get_method, register
from tom_tasks.results.frames import Results
from tom_tasks.scorers.rows import Row
from tom_tasks.scorers.tally import (
    Tallies,
    Tally,
    all_right,
    confusion,
    count,
    grouped,
    macro_f1,
    macro_mean,
    mean,
    mean_of,
    slices,
    weighted_f1,
    where,
)
from tom_tasks.text.reading import read_reply

__all__ = [
    "Benchmark",
    "Files",
    "Item",
    "Message",
    "Method",
    "Notes",
    "Problem",
    "Reply",
    "Request",
    "Results",
    "Row",
    "Source",
    "Steps",
    "Tallies",
    "Tally",
    "TomTasksError",
    "all_right",
    "confusion",
    "count",
    "decode",
    "get_benchmark",
    "get_method",
    "grouped",
    "instruction",
    "json_lines",
    "load_results",
    "macro_f1",
    "macro_mean",
    "mean",
    "mean_of",
    "question_block",
    "read_reply",
    "register",
    "slices",
    "weighted_f1",
    "where",
]
