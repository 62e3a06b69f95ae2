"""A stage's reply gives the view that it means, or a counted failure, and never the whole story."""

import json

import pytest
from drive import LEAN, STAGED
from sloppy import sloppy_model

from tom_tasks import Item, Problem, Reply, get_benchmark, get_method
from tom_tasks.core.episode import Episode
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import play

EVENTS = [
    "Ana entered the shed.",
    "Ben entered the shed.",
    "The key is in the tin.",
    "Ana exited the shed.",
    "Ben moved the key to the jar.",
]
SHED = "\n".join(EVENTS)
WITNESSED = "\n".join(f"t{n}: {event}" for n, event in enumerate(EVENTS[:4], 1))
RUN_ON = (
    "Ana and Ben sit in the shed, they find a key in the tin, Ana walks out of the shed, "
    "Ben moves the key to the jar."
)
STICKER = (
    "Ben finds a tin in the shed, the sticker on the tin shows tea, Ben opens it and finds nails, "
    "Ben shuts the tin again, Ana enters the shed and sees the tin."
)
TOLD = f"{SHED}\nBen exited the shed.\nBen privately told Ana that the key is in the jar."
KAYAK = "Ana: I bought a kayak.\nBen: Which colour?\nAna: Green."
ANA = "Where will Ana look for the key?"


def run(method, story=SHED, question=ANA, problem=None, **replies):
    """The episode in which the named stages get these replies, and the others the ideal one."""
    problem = problem or Problem(story, question, "choice", ("tin", "jar"))
    done = Episode(get_method(method), Item("case", problem, "tin"), 1)
    while done.pending:
        done.advance([Reply(replies.get(r.stage) or ideal_reader(r.prompt)) for r in done.pending])
    return done


def fallbacks(done):
    return [stage for stage, fell in done.notes.stages.items() if fell]


def view(done, name="Ana"):
    kept = done.notes.views[name]
    return kept and [index + 1 for index in kept]


def last_prompt(done):
    return done.turns[-1][0].prompt


def triples(*fields):
    return "\n".join(f"E{n}: {each}" for n, each in enumerate(fields, 1))


def tracked(present="(Ana, present, shed)", absent="(Ana, absent, shed)"):
    return triples(*[present] * 4, absent)


def perceivers(last):
    names = [["Ana"], *[["Ana", "Ben"]] * 3, last]
    return json.dumps([{"event": e, "perceivers": n} for e, n in zip(EVENTS, names, strict=True)])


@pytest.mark.parametrize(
    "tail",
    [
        "\n\n(t5 happened after Ana left.)",
        f"\n\nExcluded events:\nt5: {EVENTS[4]}",
        f"\n\n**Not aware of**\nt5: {EVENTS[4]}",
        f"\n\nBeyond her ken\nt5: {EVENTS[4]}",
        f"\n\n---\nt5: {EVENTS[4]}",
        f"\nEnd.\nt5: {EVENTS[4]}",
        "\nt5: none",
        "\nt5: -",
        "\nt5:",
        f"\nt5: {EVENTS[4]} (out of sight)",
        f"\nt5: {EVENTS[4]} ❌",
        f"\n~~t5: {EVENTS[4]}~~",
        f"\n(t5: {EVENTS[4]})",
        f"\n- [ ] t5: {EVENTS[4]}",
        "\nt5: Ben never moved the key to the jar.",
        "\nt9: A dragon landed.",
    ],
)
def test_a_note_never_puts_a_missed_event_back(tail):
    done = run("timetom", belief_chain=WITNESSED + tail)
    assert (view(done), fallbacks(done)) == ([1, 2, 3, 4], [])
    assert EVENTS[4] not in last_prompt(done)


@pytest.mark.parametrize("method", STAGED + LEAN)
@pytest.mark.parametrize("form", ["narrative", "dialogue"])
def test_a_sloppy_model_gets_the_views_of_the_ideal_one(method, form):
    items = get_benchmark("tomi_extend", form=form, stories=4).load().items
    ideal, sloppy = (
        {e.item.id: e for e in play(get_method(method), items, model)}
        for model in (ideal_reader, sloppy_model)
    )
    assert all(sloppy[name].notes.views == ideal[name].notes.views for name in ideal)
    assert not any(map(fallbacks, sloppy.values()))


@pytest.mark.parametrize("method", [*STAGED, *LEAN, "rectom", "decompose_tom"])
@pytest.mark.parametrize("kind", ["narrative", "dialogue"])
@pytest.mark.parametrize(
    "reply",
    ["banana", "", "{}", f"Ana missed these:\nt5: {EVENTS[4]}", Reply(SHED, "truncated")],
)
def test_no_bad_reply_shows_a_character_what_they_missed(method, kind, reply):
    story = SHED if kind == "narrative" else f"Ana: I am off.\nBen: {EVENTS[4]}"
    problem = Problem(story, ANA, "choice", ("tin", "jar"), kind)
    [done] = play(get_method(method), [Item("1", problem, "tin")], lambda prompt: reply)
    assert fallbacks(done)
    assert EVENTS[4] not in last_prompt(done)


def test_an_unreadable_view_is_asked_for_once_more_and_then_passed_on():
    done = run("timetom", belief_chain="She only knows about a tin.")
    asked = [request for request, _ in done.turns if request.stage == "belief_chain"]
    assert [request.prompt.endswith("form of the examples.") for request in asked] == [False, True]
    assert (view(done), fallbacks(done)) == (None, ["belief_chain"])
    assert "Events:\nShe only knows about a tin.\n" in last_prompt(done)


def test_a_second_try_that_can_be_read_is_no_failure():
    def model(prompt):
        is_first = prompt.startswith("Work out") and "An earlier reply" not in prompt
        return "Hm." if is_first else ideal_reader(prompt)

    [done] = play(get_method("timetom"), [Item("1", Problem(SHED, ANA), "tin")], model)
    assert (view(done), fallbacks(done)) == ([1, 2, 3, 4], [])


@pytest.mark.parametrize(
    ("method", "stage", "reply"),
    [
        ("timetom", "belief_chain", "none"),
        ("simtom_lean", "perspective", '{"stays": []}'),
        ("ssetom", "tracking", tracked(present="(Ana, absent, shed)")),
    ],
)
def test_none_is_the_models_answer(method, stage, reply):
    done = run(method, **{stage: reply})
    assert (view(done), fallbacks(done)) == ([], [])
    assert "Events:\n(nothing)" in last_prompt(done)


def test_a_line_that_is_not_understood_is_counted():
    done = run("timetom", belief_chain=f"t9: A dragon landed.\n{WITNESSED}")
    assert (view(done), done.notes.skipped) == ([1, 2, 3, 4], 1)


@pytest.mark.parametrize("method", ["timetom", "ssetom"])
def test_code_numbers_a_dialogue_with_no_call(method):
    problem = Problem(KAYAK, "Does Ben know this information?", "yes_no", kind="dialogue")
    assert len(run(method, problem=problem).turns) == 2


@pytest.mark.parametrize(
    ("method", "replies"),
    [
        ("timetom", {"belief_chain": f"Here, leaving out those Ana did not witness:\n{WITNESSED}"}),
        ("timetom", {"belief_chain": f"```\n{WITNESSED}\n```"}),
        ("timetom", {"belief_chain": "t1, t2–t4"}),
        ("timetom", {"belief_chain": f"Ana enters at t1, so knows t1, t4:\n{WITNESSED}\nEnd."}),
        ("ssetom", {"tracking": f"Ana enters at E1 and exits at E4:\n{tracked()}\nEnd."}),
        ("ssetom", {"tracking": tracked("(Ana, present, shed area)", "(Ana, absent, shed area)")}),
        ("ssetom", {"tracking": tracked("(name: Ana, status: present, place: shed)")}),
        ("ssetom", {"tracking": tracked("Ana, present in the Shed", "Ana, not present")}),
        (
            "ssetom",
            {"locations": triples("shed", "shed", "shed (tin)", "shed", "shed")}
            | {"tracking": tracked()},
        ),
        *(("simtom_lean", {"perspective": f"1{dash}4"}) for dash in ("—", "~", "..", " to ")),
        ("timetom", {"belief_chain": f"t1: {EVENTS[0]}\nt2-t4: all witnessed"}),
        ("timetom", {"belief_chain": f"Missed:\nt5: {EVENTS[4]}\n\nAware of:\n{WITNESSED}"}),
        ("timetom", {"belief_chain": 'Leaves: t4 "exited"\nMissed: t5\nAware of: t1-t4\nEnd.'}),
        ("simtom", {"perspective": "\n".join([*EVENTS[:4], f"Ana is not aware that {EVENTS[4]}"])}),
        ("ssetom", {"tracking": "E1-E4: (Ana, present, shed)\nE5: (Ana, absent, shed)"}),
        ("ssetom", {"tracking": tracked(absent="(Ana, absent, shed) - no longer present")}),
        ("ssetom", {"tracking": tracked(absent="(Ana, present, shed) but asleep")}),
        ("ssetom", {"tracking": tracked(present="(Ana, present, outbuilding)")}),
        ("ssetom", {"tracking": tracked(absent="(Ben, present, shed)")}),
        ("perceptom", {"perception": perceivers(["Ben", "Ana (absent)"])}),
        ("perceptom", {"perception": perceivers(["everyone except Ana"])}),
        ("perceptom", {"perception": perceivers(["both"])}),
        ("simtom_lean", {"perspective": '{"stays": [{"enters": 1, "exits": 4}]}'}),
        ("perceptom", {"perception": perceivers("BEN")}),
    ],
)
def test_other_spellings_give_the_same_view(method, replies):
    done = run(method, **replies)
    assert (view(done), fallbacks(done)) == ([1, 2, 3, 4], [])


def test_a_remark_on_a_perceivers_name_does_not_lose_their_event():
    question = "Where will Ben look for the key?"
    done = run("perceptom", question=question, perception=perceivers(["Ben (actor)"]))
    assert (view(done, "Ben"), fallbacks(done)) == ([2, 3, 4, 5], [])


def test_an_utterance_is_known_by_its_opening_words_and_heard_by_its_speaker():
    reply = [{"Ana: I bought a...": []}, {"Ben: Which...": ["Ben"]}, {"Ana: Green....": ["Ben"]}]
    problem = Problem(KAYAK, "Does Ana know this information?", "yes_no", kind="dialogue")
    done = run("perceptom", problem=problem, perception=json.dumps(reply))
    assert (view(done), fallbacks(done)) == ([1, 3], [])


def test_a_run_on_story_is_not_kept_as_one_moment():
    seen, _, _ = RUN_ON.rpartition(",")
    done = run("timetom", RUN_ON, timeline=f"t1: {RUN_ON}", belief_chain=f"t1: {seen}.")
    assert (view(done), fallbacks(done)) == ([1, 2, 3], [])
    assert "moves the key" not in last_prompt(done)


def test_one_list_of_perceivers_for_a_run_on_story_is_a_fall_back():
    reply = json.dumps([{"event": RUN_ON, "perceivers": ["Ana", "Ben"]}])
    assert fallbacks(run("perceptom", RUN_ON, perception=reply)) == ["perception"]


@pytest.mark.parametrize("method", STAGED + LEAN)
def test_every_stage_is_shown_the_clauses_of_a_run_on_story_apart(method):
    for request, _ in run(method, RUN_ON).turns:
        assert "shed, Ben" not in request.prompt


LABEL_AND_ARRIVAL = '{"stays": [{"enters": 5, "exits": null}], "unnoticed": [], "label": 2}'
NAMES = ["Ben", "Ben, Ana", "Ben", "Ben", "Ben, Ana"]


@pytest.mark.parametrize(
    ("method", "replies"),
    [
        ("simtom", {"perspective": "the sticker on the tin shows tea\n" + STICKER.split(", ")[4]}),
        ("timetom", {"belief_chain": "t2, t5"}),
        (
            "ssetom",
            {"tracking": triples(*(f"(Ana, {['absent', 'present']['Ana' in n]})" for n in NAMES))},
        ),
        ("simtom_lean", {"perspective": LABEL_AND_ARRIVAL}),
        ("timetom_lean", {"belief_chain": LABEL_AND_ARRIVAL}),
        ("ssetom_lean", {"tracking": LABEL_AND_ARRIVAL}),
        ("perceptom_lean", {"perception": json.dumps(dict(enumerate(NAMES, 1)))}),
    ],
)
def test_a_label_described_before_the_arrival_reaches_the_answer(method, replies):
    done = run(method, STICKER, "What does Ana expect to find in the tin?", **replies)
    assert (view(done), fallbacks(done)) == ([2, 5], [])
    assert "shows tea" in last_prompt(done)
    assert "finds nails" not in last_prompt(done)


@pytest.mark.parametrize("method", STAGED + LEAN)
def test_the_rule_on_labels_is_in_the_prompt_that_builds_the_view(method):
    assert any("label or sign" in request.prompt for request, _ in run(method).turns[:-1])


@pytest.mark.parametrize(
    ("method", "replies"),
    [
        ("timetom", {"belief_chain": "t1, t5", "compression": "none"}),
        ("timetom_lean", {"belief_chain": "1, 5", "compression": '{"1": "enters", "5": "enters"}'}),
    ],
)
def test_compression_never_leaves_nothing(method, replies):
    done = run(method, STICKER, "What does Ana expect to find in the tin?", **replies)
    assert "t5: Ana enters" in last_prompt(done)


@pytest.mark.parametrize("method", ["timetom", "timetom_lean"])
@pytest.mark.parametrize(
    "problem",
    [
        Problem(TOLD, "Where does Ana really think the key is?"),
        Problem(SHED, ANA, rules="People trust whoever left later."),
    ],
)
def test_compression_keeps_the_order_of_leaving_where_trust_may_need_it(method, problem):
    done = run(method, problem=problem, compression=f"t3: {EVENTS[2]}")
    assert f"t3: {EVENTS[2]}\nt4: {EVENTS[3]}" in last_prompt(done)
    assert ("t7: Ben privately told" in last_prompt(done)) == (problem.story == TOLD)


def test_a_private_thought_is_a_place_at_which_its_thinker_is_present():
    done = run(
        "ssetom",
        "Mei Lan enters the shed. Mei Lan hopes for rain. Mei Lan leaves.",
        "What does Mei Lan want?",
        locations=triples("shed", "Mei Lan's private thoughts", "shed"),
        tracking=triples(*["(Mei Lan, present, shed)"] * 3),
    )
    assert (view(done, "Mei Lan"), fallbacks(done)) == ([1, 2, 3], [])


def test_a_stay_elsewhere_does_not_reveal_the_shed():
    story = "\n".join([*EVENTS[:4], "Ana entered the yard.", EVENTS[4]])
    stays = '{"stays": [{"enters": 1, "exits": 4}, {"enters": 5, "exits": null}]}'
    assert view(run("ssetom_lean", story, tracking=stays)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("reply", "kept"),
    [("None. Cleo is not part of this conversation.", []), ("None, except t3.", None)],
)
def test_none_with_a_reason_for_someone_who_never_joined(reply, kept):
    problem = Problem(KAYAK, "Does Cleo know this information?", "yes_no", kind="dialogue")
    done = run("timetom", problem=problem, belief_chain=reply)
    assert (view(done, "Cleo"), bool(fallbacks(done))) == (kept, kept is None)


def test_knowing_that_someone_wants_something_is_a_first_order_question():
    story = "Ben writes that he wants the lead role. Ana joins Ben at lunch. Ana sighs."
    done = run("timetom", story, "Does Ana know that Ben wants the lead role?")
    assert list(done.notes.views) == ["Ana"]
    assert "belief_solver" not in [request.stage for request, _ in done.turns]


STAYS = '{"stays": [{"enters": 1, "exits": 4}], "unnoticed": [], "label": null}'


def answered(method, stage, reply, question=ANA):
    done = Episode(
        get_method(method), Item("1", Problem(SHED, question, choices=("a", "b")), ""), 1
    )
    while done.pending:
        done.advance(
            [reply if r.stage == stage else Reply(ideal_reader(r.prompt)) for r in done.pending]
        )
    return done


@pytest.mark.parametrize(
    "reply",
    [
        Reply(f"Here it is [as asked].\n```json\n{STAYS}\n```"),
        Reply(f"As in [1], the reply is:\n```\n{STAYS}\n```\nSee {{above}}."),
        Reply(f"Here it is [as asked]: {STAYS}"),
        Reply(STAYS + "]}\n" * 40, "truncated"),
    ],
)
def test_whole_json_is_used_whatever_stands_round_it(reply):
    assert answered("simtom_lean", "perspective", reply).notes.views == {"Ana": [0, 1, 2, 3]}


def test_json_that_was_cut_off_is_not_mended():
    done = answered("simtom_lean", "perspective", Reply(STAYS[:35], "truncated"))
    assert fallbacks(done) == ["perspective"]


@pytest.mark.parametrize(
    ("reply", "names"),
    [
        (Reply("Point of view: Ana\n\nNote: the question is on what she expects."), ["Ana"]),
        (Reply("Point of view: Ana\n\nThis is because the", "truncated"), ["Ana"]),
        (Reply("Point of view: Ana\nAna believes that Ben", "truncated"), ["Ana"]),
        (Reply("Point of view: Ben", "truncated"), []),
        (Reply("Point of view: Ana\n\nOr rather, point of view: Ben"), []),
    ],
)
def test_a_remark_after_the_line_that_was_asked_for_is_passed_over(reply, names):
    done = answered("simtom", "whose_belief", reply, "What surprises Ana about the tin?")
    assert (list(done.notes.views), done.notes.stages["whose_belief"]) == (["Ana"], not names)


ERRAND = "Ben: So.\nAna: Yes.\n" * 2 + "Ben: So.\nCy: Well.\nBen: So.\nAna: Yes.\nBen: So.\nCy: Oh."


@pytest.mark.parametrize(("method", "stage"), [("timetom", "belief_chain"), ("ssetom", "tracking")])
@pytest.mark.parametrize(
    ("reply", "missed"),
    [
        ("Hears from: the start\nGoes away: never", []),
        ('Hears from: t2\nGoes away: t4 "Bye"\nComes back: t8 "Hello"', [1, 5, 6, 7]),
        ("**Hears from:** t1\n**Goes away:** t4", [5, 6, 7]),
        ("Hears from: t1\nGoes away: t2\nComes back: t9", [5, 6, 7]),
        ("Hears from: t1\nGoes away: t8\nComes back: never", [9, 10]),
        ("Hears from: t1\nGoes away: t2\nComes back: t4\nGoes away: t8", [3, 9, 10]),
        ("Hears from: t99\nGoes away: never", [1]),
    ],
)
def test_comings_and_goings_bound_a_view_of_a_dialogue(method, stage, reply, missed):
    problem = Problem(ERRAND, "Does Ana know this information?", "yes_no", kind="dialogue")
    done = run(method, problem=problem, **{stage: reply})
    assert (view(done), fallbacks(done)) == ([n for n in range(1, 11) if n not in missed], [])


def test_seeing_that_something_is_so_is_no_speech():
    done = run("timetom", SHED.replace("The key is", "Ana sees that the key is"))
    assert "compression" in done.notes.stages


def test_feedback_quotes_the_earlier_answers_as_they_were_written():
    replies = {"initial_answer": "Hard to say.", "belief_solver": "The tin, I guess."}
    done = run("timetom", question="Where does Ben think Ana looks for the key?", **replies)
    assert all(reply in last_prompt(done) for reply in replies.values())


def test_a_latecomer_who_is_in_no_list_still_hears_their_own_words():
    story = f"{KAYAK}\nCleo: Hello, what is new?"
    problem = Problem(story, "Does Cleo know this information?", "yes_no", kind="dialogue")
    lists = json.dumps(dict.fromkeys("1234", "Ana, Ben"))
    done = run("perceptom_lean", problem=problem, perception=lists)
    assert (done.notes.views, fallbacks(done)) == ({"Cleo": [3]}, [])
