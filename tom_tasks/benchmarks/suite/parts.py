"""Which questions each part of the suite takes. A change here needs a new version of the suite.

Wherever reality is an option, it is the answer exactly as often as a guess would be right. With
two options, each false belief therefore has a true one beside it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import Any

from tom_tasks.benchmarks.adv_csfb import AdvCSFB
from tom_tasks.benchmarks.base import Benchmark
from tom_tasks.benchmarks.bigtom import BigToM
from tom_tasks.benchmarks.fantom.benchmark import FANToM
from tom_tasks.benchmarks.mmtom_qa import MMToMQA
from tom_tasks.benchmarks.opentom.benchmark import OpenToM
from tom_tasks.benchmarks.tomato import ToMATO
from tom_tasks.benchmarks.tombench import MAIN_TASKS, ToMBench
from tom_tasks.benchmarks.tomi import ToMi
from tom_tasks.benchmarks.tomi_extend import ToMiExtend
from tom_tasks.core.problem import Item, digest

Unit = Sequence[Item]
"""Questions that are taken together."""


@dataclass(frozen=True)
class Part:
    """A benchmark, and its units in the order in which they are taken."""

    benchmark: type[Benchmark]
    units: Callable[[list[Item]], list[Unit]]
    options: dict[str, Any] = field(default_factory=dict)


def _groups(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Groups in a fixed order that has nothing to do with the data's."""
    groups: dict[Hashable, list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: digest("suite", item.id)):
        groups[key(item)].append(item)
    return list(groups.values())


def _in_turn(strata: Iterable[Sequence[Unit]]) -> list[Unit]:
    return [unit for unit in chain.from_iterable(zip_longest(*strata)) if unit]


def _pairs(items: Iterable[Item]) -> list[Unit]:
    items = list(items)
    true = [item for item in items if item.answer == item.reality]
    false = [item for item in items if item.reality not in (None, item.answer)]
    return list(zip(true, false, strict=False))


def _pair_in_each(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[Unit]:
    return [pair for group in _groups(items, key) for pair in _pairs(group)[:1]]


def _singles(items: Iterable[Item], label: str) -> list[Unit]:
    return _in_turn([(i,) for i in group] for group in _groups(items, lambda i: i.labels[label]))


def _beliefs(items: Iterable[Item]) -> list[Item]:
    return [item for item in items if "belief" in item.labels]


def _by_order(items: Iterable[Item]) -> list[Unit]:
    return _in_turn(map(_pairs, _groups(_beliefs(items), lambda item: item.labels["order"])))


def _bigtom(items: list[Item]) -> list[Unit]:
    return _pair_in_each(items, lambda item: item.cluster)


def _adversarial(items: list[Item]) -> list[Unit]:
    return _pair_in_each(_beliefs(items), lambda item: (item.cluster, item.labels["question"]))


def _opentom(items: list[Item]) -> list[Unit]:
    return _by_order(item for item in items if item.labels["genre"] == "location_fine")


def _fantom(items: list[Item]) -> list[Unit]:
    polar = (item for item in items if item.problem.form == "yes_no")
    return _pair_in_each(polar, lambda item: item.labels["set"])


def _false_belief_task(items: list[Item]) -> list[Unit]:
    """Two of the four options are never right, so a pair keeps only its own two answers."""
    units: list[Unit] = []
    for pair in _pair_in_each(_beliefs(items), lambda item: (item.cluster, item.labels["order"])):
        both = tuple(sorted(str(item.answer) for item in pair))
        if all(set(both) <= set(item.problem.choices) for item in pair):
            units.append([replace(i, problem=replace(i.problem, choices=both)) for i in pair])
    return units


def _social(items: list[Item]) -> list[Unit]:
    tasks = set(MAIN_TASKS) - {"false_belief_task"}
    return _singles((item for item in items if item.labels["task"] in tasks), "task")


def _certified(items: list[Item]) -> list[Unit]:
    """One control in as many questions as there are options."""
    strata = []
    for group in _groups(items, lambda item: item.labels["order"]):
        false, true = ([i for i in group if i.labels["belief"] == x] for x in ("false", "true"))
        step = len(group[0].problem.choices) - 1
        runs = (false[start : start + step] for start in range(0, len(false), step))
        strata.append([[control, *run] for control, run in zip(true, runs, strict=False)])
    return _in_turn(sorted(strata, key=lambda units: len(units[0])))


PARTS = {
    "tomi": Part(ToMi, _by_order, {"variant": "paraphrased"}),
    "bigtom": Part(BigToM, _bigtom),
    "tombench_belief": Part(ToMBench, _false_belief_task, {"tasks": "false_belief_task"}),
    "adv_csfb": Part(AdvCSFB, _adversarial),
    "opentom": Part(OpenToM, _opentom),
    "fantom": Part(FANToM, _fantom, {"subset": True}),
    "high_order": Part(
        ToMiExtend,
        _certified,
        {"certified": True, "controls": True, "orders": (2, 3, 4), "stories": 50},
    ),
    "mmtom_qa": Part(MMToMQA, lambda items: _singles(items, "type")),
    "tomato": Part(ToMATO, lambda items: _singles(items, "mental_state")),
    "tombench_social": Part(ToMBench, _social),
}
