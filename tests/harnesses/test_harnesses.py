"""What must hold in both harnesses alike."""

import os
import re
import sys
from collections import Counter
from itertools import cycle

import pytest
from drive import (
    BENCHMARKS,
    LEAN,
    MODEL,
    ROOT,
    WRITING,
    inspect_log,
    lm_eval_results,
    lm_metrics,
    metrics_of,
    scores_in,
)
from processes import finished, program, shell

from tom_tasks import get_benchmark
from tom_tasks.testing.server import Mishap, Server

BOTH = pytest.mark.parametrize("harness", ["inspect", "lm-eval"])


def calls(server):
    fields = ("seed", "temperature", "max_tokens")
    return Counter(
        (body["messages"][0]["content"], str(body.get("response_format")), *map(body.get, fields))
        for body in server.requests
    )


@pytest.mark.parametrize(
    ("benchmark", "method"),
    # Neither harness knows one benchmark or method from another, so each comes up once here.
    # test_methods.py has every pair.
    [
        *zip(BENCHMARKS[::-1], cycle(WRITING), strict=False),
        ("fantom", "ledger"),
        ("fantom", LEAN[0]),
    ],
)
def test_both_harnesses_send_the_same_calls_and_report_the_same_metrics(benchmark, method):
    options = {"data": "sample"} | ({"stories": 1} if benchmark == "tomi_extend" else {})
    seeds = 2 if method == "timetom" else 1
    with Server() as first, Server() as second:
        ours = scores_in("inspect", first, benchmark, method, options, seeds)
        theirs = scores_in("lm-eval", second, benchmark, method, options, seeds)
    assert calls(first) == calls(second)
    assert ours == pytest.approx(theirs)
    # The ideal reader finds no place without a story, or in a paraphrased one.
    assert ours["unreadable_rate"] == 0 or method == "no_story" or benchmark == "tom_suite"
    assert ours.get("fallback_rate", 0) == 0


def test_the_core_imports_neither_harness():
    script = """
import importlib, pkgutil, sys, tom_tasks
for module in pkgutil.walk_packages(tom_tasks.__path__, "tom_tasks."):
    if not module.name.startswith("tom_tasks.harnesses."):
        importlib.import_module(module.name)
print(sorted({name.partition(".")[0] for name in sys.modules} & {"inspect_ai", "lm_eval", "torch"}))
"""
    assert shell(sys.executable, "-c", script).strip() == "[]"


@BOTH
def test_story_level_prompts_are_sent_once_though_many_questions_want_them_at_once(harness):
    with Server(latency=0.05) as server:
        scores_in(harness, server, "fantom", "timetom", seeds=2)
    story_level = Counter(
        (body["seed"], p)
        for body, p in zip(server.requests, server.prompts, strict=True)
        if "Question:" not in p
    )
    assert set(story_level.values()) == {1}
    assert len(story_level) == 2 * 3  # Seeds and speakers.


def scripted(items, seeds):
    """A server whose replies are right under the given seeds, and wrong under the others."""

    def reply(body):
        prompt = body["messages"][0]["content"]
        [item] = [i for i in items if i.problem.question in prompt and i.problem.topic in prompt]
        right = body["seed"] in seeds
        if item.problem.form == "choice":
            return item.answer if right else item.wrong[0]
        if item.problem.form == "list":
            return ", ".join(item.answer) if right else "Nobody."
        return "yes" if (item.answer == "yes") == right else "no"

    return Server(mishap=lambda body: Mishap(finish_reason="eos", message=reply(body)))


@BOTH
def test_set_metrics_and_f1_are_computed_within_a_seed(harness):
    with scripted(get_benchmark("fantom", data="sample").load().items, {1}) as server:
        metrics = scores_in(harness, server, "fantom", "vanilla", seeds=2)
    for name in ("all_star_choice", "info_binary_f1", "control_answerability_all"):
        assert (metrics[f"{name}_seed1"], metrics[f"{name}_seed2"], metrics[name]) == (1, 0, 0.5)
        assert metrics[f"{name}_std"] == pytest.approx(0.5**0.5)


@BOTH
def test_each_seed_reaches_the_model_and_reorders_the_options(harness, server):
    scores_in(harness, server, "hitom", "vanilla", seeds=5)
    assert Counter(body["seed"] for body in server.requests) == dict.fromkeys(range(1, 6), 5)
    assert len({p for p in server.prompts if "Where is the quince really?" in p}) > 2


@BOTH
def test_a_limit_gives_no_set_score_from_half_a_set(harness, server):
    if harness == "inspect":
        metrics = metrics_of(inspect_log(server, "fantom", "vanilla", limit=4))
    else:
        metrics = lm_metrics(lm_eval_results(server, "fantom_vanilla", limit=4))
    assert metrics["incomplete_sets"] == 1
    assert "belief_choice" in metrics
    assert not [name for name in metrics if re.search("all_star|_all$", name)]


def test_a_users_method_runs_in_both_harnesses(server, small_lm_eval):
    example = ROOT / "examples/recap.py"
    assert len(example.read_text().splitlines()) < 40
    env = os.environ | {"TOM_TASKS_PLUGINS": str(example), "LOCAL_BASE_URL": server.url}
    flags = ("--solver", "recap", "-S", "sentences=2", "-T", "data=sample", "--display", "none")
    finished("inspect", "eval", "tom_tasks/tomi", "--model", MODEL, *flags, **env)
    through_inspect = sorted(server.prompts)
    server.requests.clear()
    # This is also the way in without the start-up hook.
    folder = shell(program("tom-tasks"), "lm-eval-path", env=env).strip()
    shell(
        program("lm_eval"),
        "--tasks",
        "tomi_recap",
        "--include_path",
        folder,
        "--metadata",
        '{"data": "sample", "sentences": 2}',
        "--model",
        "local-chat-completions",
        "--model_args",
        f"model=reader,base_url={server.url}/chat/completions",
        env=env | {"TOM_TASKS_NO_HOOK": "1", "PYTHONPATH": small_lm_eval},
    )
    assert sorted(server.prompts) == through_inspect
    assert sum("In 2 sentences" in prompt for prompt in through_inspect) == 2
