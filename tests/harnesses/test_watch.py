"""A run that is not measuring the model is stopped, with the cause and the fix."""

import json
import math
from types import SimpleNamespace

import pytest
from drive import cli, lm_eval_results, lm_metrics, write_lines
from test_faults import BOTH
from test_likelihood import Completions
from test_lm_eval import Local, locally
from test_thinking import stop_of

from tom_tasks import TomTasksError, get_benchmark, get_method
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import play
from tom_tasks.testing.server import Mishap, Server


@pytest.mark.parametrize("score", [0.0, -math.inf])
def test_equal_likelihoods_stop_lm_eval(score):
    model = Local()
    model.loglikelihood = lambda requests: [(score, False)] * len(requests)
    with pytest.raises(TomTasksError, match=r"same log-probability.*`echo`"):
        locally(model, "tomi_likelihood")


def test_equal_likelihoods_stop_a_grid(monkeypatch):
    monkeypatch.setattr("test_likelihood.score", lambda text: 0.0)
    grid = ("--methods", "likelihood", "--benchmarks", "tomi_extend", "-T", "stories=12")
    with Completions() as server, pytest.raises(TomTasksError, match="same log-probability"):
        cli("run", "--model", "openai-api-completions/local/m", "--base-url", server.url, *grid)
    assert len(server.requests) <= 24 * 4


def test_a_tie_for_the_best_option_is_no_answer():
    item = get_benchmark("tomi_extend", data="sample").load().items[0]
    best = item.shown(1).choices[:2]
    [done] = play(get_method("likelihood"), [item], lambda prompt: " or ".join(best))
    assert done.answer.text == ""


def json_as_thinking(body):
    if "response_format" not in body:
        return None
    said = ideal_reader(body["messages"][-1]["content"])
    message = {"role": "assistant", "content": "", "reasoning_content": said}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    head = {"id": "1", "object": "chat.completion", "created": 0, "model": "m"}
    return Mishap(body=json.dumps(head | {"choices": [choice]}))


@BOTH
def test_a_run_whose_stages_all_fall_back_is_stopped(harness):
    with Server(mishap=json_as_thinking) as server:
        message = stop_of(harness, server, "timetom_lean")
    assert all(text in message for text in ("fell back at every stage", "omit=schema"))
    assert len(server.requests) <= 150


def test_the_fix_that_it_names_works():
    options = {"stories": 4, "omit": "schema"}
    with Server(mishap=json_as_thinking) as server:
        results = lm_eval_results(server, "tomi_extend_timetom_lean", options)
    assert lm_metrics(results)["fallback_rate"] == 0


@BOTH
def test_a_server_that_answers_other_questions_is_stopped(harness):
    with Server(lambda prompt: "Answer: (A) jar") as server:
        assert "option of another item" in stop_of(harness, server)


def exported(*flags):
    return [json.loads(line) for line in cli("items", "tomi_extend", *flags).splitlines()]


def lettered(line):
    return f"({'ABCD'[line['choices'].index(line['answer'])]})"


def scored(replies, *flags):
    printed = cli("score", "tomi_extend", write_lines("replies.jsonl", replies), *flags, "--json")
    return json.loads(printed)["metrics"]["accuracy"]


FEW, OTHER = ("-T", "stories=8"), ("-T", "story_seed=7")


@pytest.mark.parametrize(
    "reply",
    [
        lambda line: {"id": line["id"], "reply": lettered(line)},
        # Exports of earlier releases have the same ids under every seed.
        lambda line: {"id": line["id"].partition("@")[0], "reply": line["answer"]},
        lambda line: line | {"id": line["id"].partition("@")[0], "reply": lettered(line)},
    ],
)
def test_replies_to_other_stories_are_refused(reply):
    replies = [reply(line) for line in exported(*FEW, *OTHER)]
    assert scored(replies, *FEW, *OTHER) == 1
    with pytest.raises(TomTasksError, match="same -T options"):
        scored(replies, *FEW)


def test_replies_to_another_order_of_options_are_refused_unless_the_user_insists():
    lines = exported(*FEW, "--seed", 2)
    replies = [{"id": x["id"], "reply": f"Answer: {lettered(x)} {x['answer']}"} for x in lines]
    assert scored(replies, *FEW, "--seed", 2) == 1
    with pytest.raises(TomTasksError, match="another order of options"):
        scored(replies, *FEW)
    assert scored(replies, *FEW, "-T", "early_stop=false") < 0.5


def test_lm_evals_own_mock_runs_without_its_tokenizer(monkeypatch):
    monkeypatch.setattr("lm_eval.models.dummy.DummyLM.tokenizer_name", "/no/such/folder")
    options = {"stories": 10}
    results = lm_eval_results(SimpleNamespace(url=""), "tomi_extend_cot", options, model="dummy")
    assert lm_metrics(results)["unreadable_rate"] == 1
