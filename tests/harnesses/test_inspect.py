"""Inspect's side, including the undocumented behaviour that we rely on."""

import gc
import json
from collections import Counter
from pathlib import Path

import pytest
from drive import MODEL, inspect_log, load_runs, metrics_of
from inspect_ai import Task, eval_retry
from inspect_ai import eval as inspect_eval
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import chain_of_thought, generate, solver, system_message
from processes import finished

from tom_tasks import TomTasksError
from tom_tasks.harnesses.inspect.sharing import SharedStory
from tom_tasks.testing.server import Mishap, Server


def test_every_stage_is_a_named_span(server):
    log = inspect_log(server, "tomi", "timetom", method_options={"share": False})
    stages = {
        s.id: [e.name for e in s.events if e.event == "span_begin" and e.type == "stage"]
        for s in log.samples
    }
    assert stages["2"] == ["timeline", "belief_chain", "compression", "answer"]
    assert stages["4"] == [
        "timeline",
        "belief_chain",
        "belief_chain",
        "initial_answer",
        "belief_solver",
        "feedback",
    ]


def test_a_sample_logs_only_its_set_up_and_its_stages_beyond_what_a_bare_task_does(server):
    def events(log):
        return Counter(event.event for event in log.samples[0].events)

    ours = inspect_log(server, "tomi", "vanilla")
    bare = Task([Sample("Hello")], scorer=includes())
    [bare] = inspect_eval(bare, model=MODEL, model_base_url=server.url, display="none")
    assert events(ours) - events(bare) == {"span_begin": 2, "span_end": 2, "state": 1}


def test_both_spellings_of_a_solver_are_one_method_in_reports(server):
    inspect_log(server, "tomi", "timetom", limit=(0, 4))
    inspect_log(server, "tomi", "tom_tasks/timetom", limit=(4, 8))
    [run] = load_runs([Path("logs")])
    assert (run.method.name, run.is_complete) == ("timetom", True)


@solver
def shouting():
    async def solve(state, generate):
        state.user_prompt.text += "\nTHINK HARD."
        return await generate(state)

    return solve


@pytest.mark.parametrize("steps", [generate, lambda: [chain_of_thought(), generate()], shouting])
def test_other_solvers_get_a_complete_prompt_and_each_epochs_seed(server, steps):
    metrics = metrics_of(inspect_log(server, "tomi", steps(), epochs=2))
    assert (metrics["true_belief"], metrics["false_belief"], metrics["accuracy_std"]) == (1, 0, 0)
    assert {(body["seed"], body["temperature"]) for body in server.requests} == {(1, 0), (2, 0)}


def test_inspect_score_reproduces_the_metrics(server):
    log = inspect_log(server, "fantom", "timetom", epochs=2, seed=7)
    scored_at = log.samples[0].events[-1].timestamp
    flags = ("--action", "overwrite", "--overwrite", "--display", "none")
    finished("inspect", "score", log.location, *flags, LOCAL_BASE_URL=server.url)
    again = read_eval_log(log.location)
    assert again.samples[0].events[-1].timestamp > scored_at
    assert metrics_of(again) == metrics_of(log)


def test_a_retry_keeps_the_options_of_task_and_solver():
    failing = [True]
    with Server(mishap=lambda body: Mishap(400, "broken") if failing else None) as server:
        log = inspect_log(server, "tomi", "timetom", method_options={"belief_solver": False})
        failing.clear()
        [again] = eval_retry(log.location, display="none")
    assert (log.status, len(again.samples)) == ("error", 8)
    assert 0 < metrics_of(again)["false_belief"] < 1


def test_a_perception_model_takes_the_perception_stages_and_the_temperature(server):
    with Server() as other:
        role = get_model("openai-api/local/eyes", base_url=other.url)
        inspect_log(server, "tomi", "timetom", model_roles={"perception": role}, temperature=0.3)
    assert all("Question:" in prompt for prompt in server.prompts)
    assert other.prompts
    assert not any("Question:" in prompt for prompt in other.prompts)
    assert {(body["temperature"], body["seed"]) for body in other.requests} == {(0.3, 1)}
    assert load_runs([Path("logs")])[0].model.settings["perception_model"].endswith("eyes")


def test_a_users_seed_and_system_message_are_honoured(server):
    from tom_tasks.harnesses.inspect.entry import SOLVERS

    inspect_log(
        server, "tomi", [system_message("Be brief."), SOLVERS["simtom"]()], seed=7, epochs=2
    )
    assert {body["seed"] for body in server.requests} == {7, 8}
    assert {json.dumps(body["messages"][0]) for body in server.requests} == {
        '{"role": "system", "content": "Be brief."}'
    }


def test_shared_replies_are_released_as_stories_finish(server):
    def alive():
        gc.collect()
        return sum(type(thing) is SharedStory for thing in gc.get_objects())

    from tom_tasks.harnesses.inspect.entry import SOLVERS

    held, before = SOLVERS["timetom"](), alive()
    inspect_log(server, "tomi", held)
    assert alive() <= before


def test_a_solver_that_calls_no_model_is_an_error(server):
    assert "followed by generate()" in inspect_log(server, "tomi", chain_of_thought()).error.message


@pytest.mark.parametrize("method", ["timetom", generate()])
def test_a_failed_item_stays_in_the_denominator_when_errors_are_tolerated(method):
    def mishap(body):
        return (
            Mishap(400, "broken") if "at the beginning" in body["messages"][0]["content"] else None
        )

    with Server(mishap=mishap) as server:
        metrics = metrics_of(inspect_log(server, "tomi", method, fail_on_error=False))
    assert metrics["error_rate"] == 1 / 8
    assert metrics["accuracy"] == load_runs("logs")[0].metrics["accuracy"] <= 7 / 8


@pytest.mark.parametrize(
    ("options", "method_options"), [({"splt": "mini"}, {}), ({"data": "sample"}, {"leen": True})]
)
def test_a_misspelt_option_stops_before_any_call(server, options, method_options):
    with pytest.raises(TomTasksError, match=r"Unknown \w+ option '(splt|leen)'. Choose from"):
        inspect_log(server, "tomi", "timetom", options, method_options)
    assert not server.requests
