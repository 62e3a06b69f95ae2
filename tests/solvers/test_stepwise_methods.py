"""RecToM, Decompose-ToM, DWM and self-consistency, as scripted conversations."""

import itertools

import pytest
from drive import cli
from test_methods import episode, prompt_of, stages_of

from tom_tasks import Item, Problem, TomTasksError, get_benchmark, get_method
from tom_tasks.harnesses.grid import Cell
from tom_tasks.results.record import MethodRecord
from tom_tasks.runner.estimate import estimate
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import evaluate, play

TOMI = get_benchmark("tomi", data="sample")
SECOND = "Where does Ivo think Uma looks for the trowel?"


def test_rectom_passes_the_states_through_each_believer_and_answers_from_the_last():
    done = episode("rectom", SECOND)
    assert stages_of(done) == ["changes", "observation", "observation", "reduction", "answer"]
    assert "in(trowel, table)" not in prompt_of(done, "answer")
    assert evaluate(TOMI, get_method("rectom"))["accuracy"] == 1


def test_rectom_asks_twice_for_a_repair_and_then_falls_back():
    replies = iter(["{}", "Hm."])
    done = episode(
        "rectom",
        SECOND,
        lambda p: next(replies, None) or ideal_reader(p.partition("\n\nYour reply")[0]),
    )
    assert (stages_of(done)[:4], done.notes.stages["changes"]) == (
        ["changes"] * 3 + ["observation"],
        False,
    )
    assert "Your reply was:\nHm." in done.turns[2][0].prompt
    done = episode("rectom", SECOND, lambda prompt: "{}")
    assert (stages_of(done).count("changes"), done.notes.stages["changes"]) == (3, True)


def test_rectom_applies_speech_that_is_heard_and_trusted():
    done = play(get_method("rectom"), get_benchmark("hitom", data="sample").load().items)
    assert {"hearing", "update"} <= {stage for each in done for stage in stages_of(each)}


def test_decompose_tom_gives_the_next_believer_only_what_the_last_one_knows():
    done = episode("decompose_tom", "Where does Uma think Ivo looks for the trowel?")
    asked = [r.prompt for r, _ in done.turns if r.stage == "knowledge" and "Is Ivo" in r.prompt]
    assert asked
    assert not any("to the table" in prompt for prompt in (*asked, prompt_of(done, "answer")))
    assert stages_of(done).count("reduction") == 2


def test_decompose_tom_shows_nobody_an_event_after_an_unreadable_reply_and_counts_it():
    done = episode(
        "decompose_tom", SECOND, lambda p: "Hm." if p.startswith("Judge") else ideal_reader(p)
    )
    assert done.notes.stages["knowledge"]
    assert "to the table" not in prompt_of(done, "answer")


def test_dwm_shares_its_notes_and_leaves_an_empty_one_out():
    notes = iter(["First.", "", "Third."])
    done = episode("dwm", SECOND, lambda prompt: next(notes, "Answer: table"))
    assert [(r.stage, r.shared, "Question" in r.prompt) for r, _ in done.turns[:3]] == [
        ("note", True, False)
    ] * 3
    assert prompt_of(done, "answer").count("Note: ") == 2


def voted(replies, form="choice", **options):
    choices = ("box", "bag") if form == "choice" else ()
    problem = Problem("Hm.", "Which?", form, choices, characters=("Ana", "Ben", "Cy"))
    said = itertools.cycle(replies)
    method = get_method("self_consistency", samples=len(replies), **options)
    [done] = play(method, [Item("1", problem, "")], lambda prompt: next(said))
    return done


def test_a_vote_skips_the_unreadable_and_gives_a_tie_to_the_earliest():
    done = voted(["Hm.", "Hm.", "Hm.", "bag", "box"])
    assert (done.answer.text, done.notes.agreement) == ("bag", 0.2)
    assert [(r.sample, r.temperature) for r, _ in done.turns] == [(n, 0.7) for n in range(5)]
    assert voted(["bag", "box", "box"]).answer.text == "box"


def test_a_list_is_voted_on_name_by_name():
    assert voted(["Ana, Ben", "Ana, Cy", "Ben"], "list").answer.text == "Ana, Ben"
    assert voted(["Ana, Ben", "Ben, Cy", "Ana, Cy"], "list").answer.text == "Answer: Ana, Ben, Cy"


@pytest.mark.parametrize(
    ("inner", "sampled"),
    [
        ("timetom", "feedback"),
        ("timetom:belief_solver=prompt", "belief_solver"),
        ("ledger", "records"),
    ],
)
def test_only_the_wrapped_methods_last_stage_is_sampled(inner, sampled):
    [done] = play(get_method("self_consistency", method=inner, samples=3), TOMI.load().items[4:5])
    assert [r.stage for r, _ in done.turns if r.temperature] == [sampled] * 3
    assert done.notes.views
    assert MethodRecord.of(done.method).options["method_version"] == get_method(inner).version


def test_an_oracle_cannot_be_wrapped():
    with pytest.raises(TomTasksError, match="cannot sample"):
        get_method("self_consistency", method="upper_bound_gold_perception")


@pytest.mark.parametrize("name", ["ledger", "rectom", "decompose_tom", "dwm", "self_consistency"])
def test_a_dry_runs_range_holds_the_real_calls(name):
    cell = Cell(TOMI, TOMI.load(), get_method(name))
    calls = 8 * evaluate(TOMI, cell.method)["calls_per_item"]
    low, high = sorted(estimate(cell, at_most=most).calls for most in (False, True))
    assert low <= calls <= high


@pytest.mark.slow
def test_ablations_run_in_one_grid_and_a_range_is_printed():
    methods = "timetom,timetom:belief_solver=off,decompose_tom"
    printed = cli("run", "--dry-run", "-T", "data=sample", "--methods", methods)
    assert all(text in printed for text in ("belief_solver=off", " to "))


def test_votes_on_an_open_question_are_compared_as_the_grader_compares():
    problem = Problem("Ana hid the key.", "Where is the key?", "free", style="phrase")
    for samples in ("box|box|Jar|jar.|JAR", "box|box|the jar|It is in the jar|The key is in a jar"):
        replies = iter(samples.split("|"))
        model = lambda prompt, replies=replies: next(replies)  # noqa: E731
        [done] = play(get_method("self_consistency"), [Item("1", problem, "jar")], model)
        assert ("jar" in done.answer.text.lower(), done.notes.agreement) == (True, 0.6)
