"""lm-eval's side: the multi-turn contract, and the traps that we keep users out of."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import pytest
from drive import lm_eval_results, lm_metrics
from lm_eval.api.model import LM
from processes import program, shell

from tom_tasks import TomTasksError, get_benchmark, get_method
from tom_tasks.harnesses.lm_eval.task import TomTask
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import evaluate

NO_SERVER = SimpleNamespace(url="")


class Local(LM):
    """Stands in for hf and vllm: a window, a tokenizer and whole batches."""

    tokenizer = SimpleNamespace(chat_template=None)

    def __init__(self, name="local", reply=ideal_reader, window=4096):
        super().__init__()
        self.pretrained, self.reply, self.max_length, self.batches = name, reply, window, []

    def tok_encode(self, text):
        return text.split()

    def generate_until(self, requests):
        self.batches.append([request.args for request in requests])
        return [self.reply(request.args[0]) for request in requests]

    def loglikelihood(self, requests):
        raise NotImplementedError

    loglikelihood_rolling = loglikelihood


def locally(model, task="tomi_timetom", **settings):
    return lm_metrics(lm_eval_results(NO_SERVER, task, model=model, **settings))


def test_every_stage_is_a_logged_turn(server):
    sample = lm_eval_results(server, "tomi_timetom")["samples"]["tomi_timetom"][2]
    assert [settings["stage"] for _, settings in sample["arguments"]] == [
        "timeline",
        "belief_chain",
        "compression",
        "answer",
    ]
    assert sample["resps"][0][0].startswith("t1: Wren entered")
    assert (sample["accuracy"], json.loads(sample["doc"]["tom_tasks"])[0]["row"]["id"]) == (
        None,
        "2",
    )


def test_a_local_model_gets_one_batch_for_each_round_and_no_stop_string():
    model = Local()
    assert locally(model)["accuracy"] == 1
    assert len(model.batches) == 4
    assert all(settings["until"] == [] for batch in model.batches for _, settings in batch)


def test_a_prompt_over_a_local_window_is_counted_and_not_silently_cut():
    model = Local(window=40)
    metrics = locally(model, "tomi_vanilla")
    assert (metrics["context_overflow_rate"], metrics["accuracy"], model.batches) == (1, 0, [])


def test_a_local_reply_that_fills_its_budget_is_truncated():
    model, options = Local(reply=lambda _: "um " * 256), {"data": "sample", "early_stop": False}
    assert locally(model, "tomi_vanilla", metadata=options)["truncated_rate"] == 1


def test_a_local_models_cache_is_its_own():
    locally(Local("first"), use_cache="cache")
    same, other = Local("first"), Local("second", lambda _: "")
    assert (locally(same, use_cache="cache")["accuracy"], same.batches) == (1, [])
    assert locally(other, use_cache="cache")["accuracy"] == 0


class VLLM(Local):
    """Hands settings on as lm-eval's backend of this name does."""

    def generate_until(self, requests):
        params = [SimpleNamespace(**{"structured_outputs": None} | r.args[1]) for r in requests]
        self._model_generate(requests=requests, generate=True, sampling_params=params)
        return super().generate_until(requests)

    def _model_generate(self, requests, generate, sampling_params):
        self.params += sampling_params


@pytest.mark.parametrize(("omit", "expected"), [([], True), (["schema"], False)])
def test_in_process_vllm_gets_seeds_and_schemas_also_through_the_cache(monkeypatch, omit, expected):
    module = SimpleNamespace(StructuredOutputsParams=SimpleNamespace)
    monkeypatch.setitem(sys.modules, "vllm.sampling_params", module)
    model = VLLM()
    model.params = []
    metadata = {"data": "sample", "omit": omit}
    metrics = locally(model, "tomi_timetom_lean", metadata=metadata, use_cache="cache")
    schemas = [json.loads(p.structured_outputs.json) for p in model.params if p.structured_outputs]
    assert any("stays" in schema["required"] for schema in schemas) == bool(schemas) == expected
    assert ({p.seed for p in model.params}, metrics["accuracy"]) == ({1}, 1)


def test_ranks_take_whole_stories_and_all_get_every_result():
    posted, barrier = {}, threading.Barrier(2)

    def on_rank(rank):
        model = Local()
        model._rank, model._world_size = rank, 2

        def gather_object(mine, dst):
            posted[rank] = mine
            barrier.wait(30)
            return [posted[0], posted[1]] if dst == rank else None

        model.gather_object = gather_object
        task = TomTask({"task": "tomi_timetom", "metadata": {"data": "sample"}})
        scope = {"__name__": "lm_eval.evaluator"}
        exec("def evaluate(lm, eval_tasks): eval_tasks['t'].build_all_requests()", scope)
        scope["evaluate"](model, {"t": task})
        task.apply_filters()
        return task.aggregation()["accuracy"](None), sum(map(len, model.batches))

    with ThreadPoolExecutor(2) as pool:
        (first, first_calls), (second, second_calls) = pool.map(on_rank, (0, 1))
    alone = evaluate(get_benchmark("tomi", data="sample"), get_method("timetom"))
    assert first == second == alone["accuracy"]
    assert first_calls + second_calls == 8 * alone["calls_per_item"]


def test_a_version_in_which_the_model_is_out_of_reach_gets_a_clear_error():
    task = TomTask({"task": "tomi_vanilla", "metadata": {"data": "sample"}})
    with pytest.raises(TomTasksError, match="cannot reach the model under lm-eval"):
        task.build_all_requests()


@pytest.mark.parametrize(("model", "temperature"), [("Qwen2.5-7B", 0), ("gpt-5", 1)])
def test_temperature_is_not_forced_on_any_name_with_a_five(server, model, temperature):
    results = lm_eval_results(
        server, "tomi_vanilla", model_args={"model": model}, model="openai-chat-completions"
    )
    assert {body["temperature"] for body in server.requests} == {temperature}
    recorded = results["configs"]["tomi_vanilla"]["metadata"]["tom_tasks"]["model"]
    assert recorded["settings"] == {"temperature": temperature}


def test_a_misspelt_option_stops_before_any_call(server):
    with pytest.raises(TomTasksError, match="Unknown --metadata option 'seed_count'"):
        lm_eval_results(server, "tomi_vanilla", {"data": "sample", "seed_count": 5})
    assert not server.requests


def test_chosen_samples_and_seeds(server):
    results = lm_eval_results(
        server,
        "tomi_vanilla",
        {"data": "sample", "seeds": [3, 9]},
        samples={"tomi_vanilla": [0, 2]},
    )
    assert [sample["doc"]["id"] for sample in results["samples"]["tomi_vanilla"]] == ["0", "2"]
    assert lm_metrics(results)["accuracy_seed9"] == 0.5


def test_a_papers_group_runs_its_grid_and_prints_a_short_summary(small_lm_eval, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", small_lm_eval)
    settings = ["--model", "scripted", "--metadata", '{"data": "sample"}', "--output_path", "out"]
    printed = shell(program("lm_eval"), "--tasks", "ssetom_paper", *settings)
    [results] = (json.loads(path.read_text()) for path in Path("out").rglob("results*.json"))
    assert len(results["configs"]) == 18
    fantom = results["configs"]["fantom_ssetom"]["metadata"]["tom_tasks"]
    assert fantom["benchmark"]["options"]["kinds"] == ["belief_choice"]
    assert "accuracy_seed5,none" in results["results"]["tomi_ssetom"]
    assert len(printed.splitlines()) < 60
    assert "is a mock" in printed
