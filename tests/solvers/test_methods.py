import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from drive import BENCHMARKS, LEAN, METHODS, STAGED, cli

from tom_tasks import Item, Problem, TomTasksError, get_benchmark, get_method, stages
from tom_tasks.core.episode import Episode
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import evaluate, play

# The worked example of TimeToM's Figure 2 and section 3.4, in our words.
STORY = """Ivo, Uma and Pim entered the shed.
The trowel is in the basket.
Pim left the shed.
Ivo moved the trowel to the box.
Uma left the shed.
Pim entered the shed.
Ivo moved the trowel to the table."""
SECOND = "Where does Ivo think Uma looks for the trowel?"

READING_STAGES = (
    *("timeline", "segmentation", "compression", "records", "changes", "reduction"),
    *("first_roster", "comes_or_goes", "roster"),
)


def episode(method, question=SECOND, model=ideal_reader, story=STORY, **options):
    item = Item(
        "trowel",
        Problem(story, question, "choice", ("basket", "box", "table")),
        "box",
        shuffle=False,
    )
    [done] = play(get_method(method, **options), [item], model)
    return done


def stages_of(done):
    return [request.stage for request, _ in done.turns]


def prompt_of(done, stage):
    return next(request.prompt for request, _ in done.turns if request.stage == stage)


def replying(start, reply):
    return lambda prompt: reply if prompt.startswith(start) else ideal_reader(prompt)


@pytest.mark.parametrize(
    ("question", "shared", "answer"),
    [
        (SECOND, "12345", "box"),
        ("Where does Ivo think Uma thinks Pim looks for the trowel?", "123", "basket"),
    ],
)
def test_the_papers_worked_example(question, shared, answer):
    done = episode("timetom", question)
    times = {name: [index + 1 for index in view] for name, view in done.notes.views.items()}
    assert (
        times.items()
        <= {"Ivo": [1, 2, 3, 4, 5, 6, 7], "Uma": [1, 2, 3, 4, 5], "Pim": [1, 2, 3, 6, 7]}.items()
    )
    solver = prompt_of(done, "belief_solver")
    assert "".join(re.findall(r"(?m)^t(\d):", solver)) == shared
    assert re.search(r"Question: Where does \w+ look for the trowel\?", solver)
    assert "Your first answer: Answer: (C) table" in prompt_of(done, "feedback")
    assert done.answer.text.endswith(answer)


@pytest.mark.parametrize("method", STAGED + LEAN)
def test_the_answer_stage_never_sees_the_unwitnessed_move(method):
    done = episode(method, "Where will Uma look for the trowel?")
    assert "to the box" in prompt_of(done, "answer")
    assert "to the table" not in prompt_of(done, "answer")


@pytest.mark.parametrize(
    ("question", "options", "expected", "answer"),
    [
        (SECOND, {"belief_solver": "off"}, ["timeline", "belief_chain", "answer"], "table"),
        (
            SECOND,
            {"belief_solver": "prompt"},
            ["timeline", "belief_chain", "belief_chain", "belief_solver"],
            "box",
        ),
        (SECOND, {"timeline_only": True}, ["timeline", "answer"], "table"),
        (
            "Where will Uma look for the trowel?",
            {"compression": False},
            ["timeline", "belief_chain", "answer"],
            "box",
        ),
        (
            "Where will Uma look for the trowel?",
            {"lean": True},
            ["belief_chain", "compression", "answer"],
            "box",
        ),
    ],
)
def test_timetoms_ablations(question, options, expected, answer):
    done = episode("timetom", question, **options)
    assert (stages_of(done), done.answer.text.split()[-1]) == (expected, answer)


def test_compression_drops_entries_and_exits():
    assert "kitchen" not in prompt_of(
        episode("timetom", "Where will Uma look for the trowel?"), "answer"
    )


@pytest.mark.parametrize("form", ["narrative", "dialogue"])
@pytest.mark.parametrize(
    "method",
    [
        "timetom",
        "perceptom",
        "ssetom",
        "timetom_lean",
        "perceptom_lean",
        "ssetom_lean",
        "upper_bound_gold_perception",
    ],
)
def test_perfect_perception_solves_every_order(method, form):
    metrics = evaluate(get_benchmark("tomi_extend", form=form, stories=16), get_method(method))
    assert [metrics[f"order_{order}"] for order in range(5)] == [1] * 5


@pytest.mark.parametrize("method", ["vanilla", "timetom", "timetom_lean", "perceptom", "ssetom"])
def test_the_ideal_reader_on_all_of_tomi(real_data, method):
    metrics = evaluate(get_benchmark("tomi"), get_method(method))
    expected = (0.6, 0) if method == "vanilla" else (0.969, 1)
    assert (metrics["accuracy"], metrics["false_belief"]) == expected


def test_a_list_question_sees_every_speaker_and_a_yes_no_question_the_named_one():
    done = {
        e.item.id: e
        for e in play(get_method("timetom"), get_benchmark("fantom", data="sample").load().items)
    }
    assert list(done["0-0-0/info_list/0"].notes.views) == ["Marit", "Yusuf", "Pilar"]
    assert list(done["0-0-0/info_binary/2"].notes.views) == ["Pilar"]
    assert stages_of(done["0-0-0/belief_choice/0"]) == ["belief_chain", "answer"]


@pytest.mark.parametrize("method", [name for name in METHODS + LEAN if name != "no_story"])
def test_every_prompt_that_reasons_about_people_carries_hitoms_assumptions(method):
    done = play(get_method(method), get_benchmark("hitom", data="sample").load().items)
    prompts = [r.prompt for e in done for r, _ in e.turns if r.stage not in READING_STAGES]
    assert all("People may lie" in prompt for prompt in prompts)


@pytest.mark.parametrize(
    ("reply", "views", "fell_back"),
    [("Uma > Pim", ["Uma", "Pim"], False), ("None.", [], False), ("Zed", [], True)],
)
def test_the_model_is_asked_once_when_the_wording_leaves_the_chain_open(reply, views, fell_back):
    done = episode("perceptom", "Why is he surprised?", replying("Decide whose", reply))
    assert stages_of(done).count("whose_belief") == 1
    assert (list(done.notes.views), done.notes.stages["whose_belief"]) == (views, fell_back)


@pytest.mark.parametrize("method", STAGED)
def test_an_answer_prompt_has_no_rule_that_the_baselines_lack(method):
    done = episode(method, "Where will Uma look for the trowel?")
    opening = prompt_of(done, "answer").partition("\n\n")[0]
    assert opening == "Answer a question from the events that people have witnessed."


EVERY_PAIR = [
    (benchmark, method)
    for benchmark in BENCHMARKS
    for method in METHODS + LEAN
    if benchmark != "tom_briefs" or get_method(method).writes_messages
]


@pytest.mark.parametrize(("benchmark", "method"), EVERY_PAIR)
def test_every_method_answers_every_benchmark(benchmark, method):
    metrics = evaluate(get_benchmark(benchmark, data="sample"), get_method(method))
    assert metrics["calls_per_item"] > 0
    assert metrics["unreadable_rate"] < 0.5 or method == "no_story"


@pytest.mark.parametrize(("benchmark", "method"), EVERY_PAIR)
def test_changing_the_gold_answer_and_labels_changes_no_prompt(benchmark, method):
    items = get_benchmark(benchmark, data="sample").load().items[:4]
    altered = [
        replace(
            item,
            id=f"x{item.id}",
            answer="other",
            wrong=("another",),
            labels={"belief": "true", "order": "7"},
            perceivers=((),),
            cluster="c",
            reality="another",
            problem=replace(item.problem, choices=item.problem.choices[::-1]),
            ordered_as=item.ordered_as[:2] + item.ordered_as[:1:-1],
        )
        for item in items
    ]
    before, after = (
        [[request for request, _ in e.turns] for e in play(get_method(method), each)]
        for each in (items, altered)
    )
    assert before == after


@pytest.mark.parametrize("method", [name for name in METHODS + LEAN if name != "no_story"])
def test_braces_and_template_marks_in_a_story_stay_text(method):
    story = "Uma wrote {story} and {0!r} and {{ x }} and $prompt on a card. Uma left."
    done = episode(method, "Where will Uma look for the trowel?", lambda prompt: "", story)
    assert any("{story} and {0!r} and {{ x }} and $prompt" in r.prompt for r, _ in done.turns)


def test_budgets_follow_the_length_of_the_story():
    short, long = (episode("timetom", story=STORY + "\nBob hummed." * n).turns for n in (0, 300))
    assert short[0][0].max_tokens < 200
    assert long[0][0].max_tokens > len(long[0][1].text) / 2.5
    assert long[-1][0].max_tokens == short[-1][0].max_tokens == 256


@pytest.mark.parametrize(
    ("method", "template"), [("timetom", "belief_chain"), ("ssetom", "tracking")]
)
def test_a_view_of_a_long_dialogue_has_a_small_budget_unless_the_prompt_is_replaced(
    method, template, tmp_path
):
    talk = "Ana: I bought a kayak today.\nBen: Which colour is it?\n" * 100
    item = Item("talk", Problem(talk, "Does Ana know this?", "yes_no", kind="dialogue"), "yes")
    own = tmp_path / "own.toml"
    own.write_text(f'{template}_dialogue = "Copy what {{character}} hears: {{events}}"')

    def limit(**options):
        return Episode(get_method(method, **options), item, 1).pending[0].max_tokens

    assert limit() == 512
    assert limit(prompts=str(own)) > len(talk) / 4


def test_sharing_can_be_switched_off_and_changes_no_score():
    tomi = get_benchmark("tomi", data="sample")
    on, off = (evaluate(tomi, get_method("timetom", share=share)) for share in (True, False))
    assert (on.pop("calls_per_item"), off.pop("calls_per_item")) == (23 / 8, 34 / 8)
    assert on == off


def test_a_file_replaces_one_stages_template():
    Path("mine.toml").write_text('timeline = "Number {{these}}: {story}"')
    done = episode("timetom", model=lambda prompt: "", prompts="mine.toml")
    assert prompt_of(done, "timeline") == f"Number {{these}}: {STORY}"
    assert done.method.templates.fingerprint


@pytest.mark.parametrize("method", METHODS)
def test_the_printed_templates_are_a_valid_file_and_not_a_variant(method):
    Path("all.toml").write_text(cli("prompts", method), encoding="utf-8")
    assert episode(method, prompts="all.toml").turns == episode(method).turns
    assert get_method(method, prompts="all.toml").templates.fingerprint is None


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        ({"timelime": "{story}"}, "Unknown template in mine.json: 'timelime'"),
        ({"timeline": "{story} {answer}"}, r"uses \{answer\}"),
        ({"timeline": "{story.__class__}"}, "which this stage does not have"),
        ({"timeline": "Number it."}, r"lacks \{story\}"),
        ({"timeline": "{story} {"}, "malformed"),
        ({"timeline": 3}, "must be text"),
    ],
)
def test_a_bad_template_is_refused_when_the_method_is_made(templates, message):
    Path("mine.json").write_text(json.dumps(templates))
    with pytest.raises(TomTasksError, match=message):
        get_method("timetom", prompts="mine.json")


def test_a_list_question_shows_each_event_once_under_who_knows_it():
    story = "Ana: Hello.\nBen: Hello to you.\nCleo: I have just come."
    problem = Problem(story, "List all who know this.", "list", kind="dialogue")

    def model(prompt):
        if "Question:" in prompt:
            return "Answer: Ana"
        lean, late = '"stays"' in prompt, "Cleo" in prompt.rpartition("\n")[2]
        return {(True, True): "3", (True, False): "1-3"}.get(
            (lean, late), "t3" if late else "t1-t3"
        )

    paper, lean = (
        prompt_of(play(get_method(name), [Item("list", problem, ("Ana",))], model)[0], "answer")
        for name in ("timetom", "timetom_lean")
    )
    assert paper == lean
    assert paper.split("\n\n")[1:3] == [
        "Events known to Ana and Ben, and not to Cleo:\nt1: Ana: Hello.\nt2: Ben: Hello to you.",
        "Events known to Ana and Ben and Cleo:\nt3: Cleo: I have just come.",
    ]


class Mixed(stages.StagedMethod):
    """TimeToM's timeline, then SSEToM's tracking, from exported names alone."""

    name = "mixed"
    label = "E"
    prompt_files = (*stages.TimeToM.prompt_files, *stages.SSEToM.prompt_files)
    last_stage: str = "answer"

    def solve(self, problem, notes):
        work = stages.Work(self, problem, notes)
        chain = yield from stages.whose_belief(work)
        events = yield from stages.construct_timeline(work)
        units = yield from stages.form_event_units(work, events)
        views = yield from stages.track_perception(work, chain.names, events=events, units=units)
        shared = work.listing(stages.intersect(views))
        [reply] = yield [work.question("answer", self.last_stage, events=shared, chain="them")]
        return reply


@pytest.mark.parametrize("lean", [False, True])
def test_a_plugin_can_compose_the_stages_of_several_methods(lean):
    benchmark = get_benchmark("tomi_extend", orders=2, stories=4)
    metrics = evaluate(benchmark, Mixed(lean=lean))
    assert (metrics["accuracy"], metrics["fallback_rate"]) == (1, 0)


def test_the_ideal_reader_fails_on_a_stage_that_it_does_not_know():
    with pytest.raises(TomTasksError, match="does not know the stage 'verdict'"):
        evaluate(get_benchmark("tomi_extend", orders=2, stories=1), Mixed(last_stage="verdict"))
