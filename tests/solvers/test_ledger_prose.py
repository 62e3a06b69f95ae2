"""The ledger on ordinary prose, given faithful readings."""

import json
import re
from collections import Counter

import pytest

from tom_tasks import Item, Problem, get_benchmark, get_method, read_reply
from tom_tasks.benchmarks.twins.plot import EVIDENT
from tom_tasks.solvers.ledger.versions import HOLDS, Version
from tom_tasks.solvers.stages.events import number_events
from tom_tasks.testing.ideal_reader import stage_of
from tom_tasks.testing.offline import play

MOVED = "While the house was quiet, Pim carried the marble from the basket over to the box."
START = "Noor and Pim agreed at breakfast that the marble would live in the basket from then on."
LOOK = "Where will Noor look for the marble?"


def last(label, prompt):
    return re.findall(rf"(?m)^{label}: (.*)", prompt)[-1]


def way_reply(way):
    return json.dumps({"answer": "yes" if way in HOLDS else "no", "way": way})


def solve(story, question=LOOK, choices=("basket", "box"), **replies):
    """Each reply is a function of the prompt, or a value to be sent as JSON."""

    def model(prompt):
        reply = replies.get(stage_of(prompt), "")
        return reply(prompt) if callable(reply) else json.dumps(reply)

    problem = Problem(story, question, choices=choices)
    [done] = play(get_method("ledger"), [Item("1", problem, "", shuffle=False)], model)
    return read_reply(done.answer.text, problem), done


@pytest.mark.parametrize(
    ("ways", "held"),
    [
        ("was told", True),
        ("doubted it", False),
        ("said it", False),
        ("only seemed to know", False),
        ("was there, did it, was there", True),
        ("was there, missed it", False),
        ("spied on it, was there", True),
        ("was there, spied on it", False),
        ("worked it out, did it", True),
        ("said it, was told", True),
        ("said it, doubted it", False),
        ("was told, said it", True),
        ("was told, was told", None),
        ("did it, worked it out", None),
        ("did it, only seemed to know", None),
    ],
)
def test_what_a_chain_holds(ways, held):
    people = dict(zip("abc", ways.split(", "), strict=False))
    assert Version("box", 1, people).supports(list(people)) is held


def test_the_model_is_shown_the_events_paragraph_and_the_answer_cites_it():
    uma = "Uma, whom Pim trusts, stood by."
    story = f"{START} {MOVED} {uma} Noor was far away at the market just then."
    change = {"change": MOVED, "afterwards": "box"}
    answer, done = solve(story, change=change, ways=lambda _: way_reply("missed it"))
    assert (answer, done.notes.answered_by) == ("basket", "code")
    assert last("About Noor", done.turns[-1][0].prompt).endswith(
        f"[the event] {uma} Noor was far away at the market just then."
    )
    assert "far away at the market" in done.notes.steps[1]


@pytest.mark.parametrize(
    ("quoted", "afterwards"),
    [(MOVED, "box"), ("It rained.", "box"), (START, "box"), ("Pim put it in the box.", "basket")],
)
def test_an_option_and_a_sentence_that_disagree_give_the_later_change(quoted, afterwards):
    moved = MOVED if quoted == MOVED else "Pim put it in the box."
    change = {"change": quoted, "afterwards": afterwards}
    story = f"{START} It rained. {moved} Noor watched."
    answer, done = solve(story, change=change, ways=lambda _: way_reply("was there"))
    assert (answer, done.notes.steps[0]) == ("box", f'Event 3 gives "box": {moved}')


def test_news_in_a_later_paragraph_counts_only_if_it_is_about_the_event():
    away = f"{START} {MOVED} Noor was far away at the market just then."
    story = (
        f"{away}\nThe evening came on slowly over the hills. Pim rang Noor and owned up to it all."
    )
    replies = {
        "change": {"change": MOVED, "afterwards": "box"},
        "ways": lambda p: way_reply("was told" if "owned up" in p else "missed it"),
    }
    found = [
        solve(story, sequel={"about": about}, **replies)[0]
        for about in ("the same event", "a different event")
    ]
    assert found == ["box", "basket"]


def test_a_story_told_out_of_order_is_not_taken_in_the_order_of_telling():
    story = (
        "At noon, with Noor looking on from the doorway, Pim dropped the marble into the box. "
        "An hour earlier the two of them had put the marble in the basket together."
    )
    change = {"change": story.partition(". ")[0], "afterwards": "box"}
    assert solve(story, change=change, ways=lambda _: way_reply("was there"))[0] == "box"


@pytest.mark.parametrize("values", [{"values": ["basket", "box"]}, ["basket", "box"]])
def test_a_list_of_values_is_read_with_or_without_its_name(values):
    change, ways = {"change": MOVED, "afterwards": "box"}, lambda _: way_reply("missed it")
    _, done = solve(f"{START} {MOVED}", choices=(), values=values, change=change, ways=ways)
    assert (done.notes.answered_by, done.answer.text) == ("code", "Answer: basket")


def test_a_story_that_leaves_the_cache_in_a_long_run_is_read_just_the_same():
    story = f"{START} Noor then went off to the market for the whole of the day. {MOVED}"
    prompts = []

    def ways(prompt):
        prompts.append(prompt)
        return way_reply("missed it")

    for _ in range(2):
        number_events.cache_clear()
        assert solve(story, change={"change": MOVED, "afterwards": "box"}, ways=ways)[0] == "basket"
    first, second = prompts
    assert first == second
    assert last("About Noor", second).endswith("[the event]")


def test_a_value_that_comes_round_again_is_still_held_by_whoever_missed_both_changes():
    back = "Much later on, Pim thought better of it and returned the marble to the basket."
    story = f"{START} Noor then went off to the market for the whole of the day. {MOVED} {back}"

    def change(prompt):
        is_first = "- basket" in prompt
        return json.dumps(
            {"change": back if is_first else MOVED, "afterwards": "basket" if is_first else "box"}
        )

    assert solve(story, change=change, ways=lambda _: way_reply("missed it"))[0] == "basket"


@pytest.mark.parametrize(
    ("change", "ways", "fell_back"),
    [
        ({"change": "", "afterwards": "box"}, "", False),
        (
            {"change": MOVED, "afterwards": "box"},
            {"answer": "no", "way": "it never happened"},
            False,
        ),
        ({"change": "A line from some other tale.", "afterwards": "box"}, "", True),
        ({"change": MOVED, "afterwards": "the attic"}, "", True),
        ({"change": MOVED, "afterwards": "box"}, {"answer": "perhaps"}, True),
    ],
)
def test_a_reading_in_doubt_goes_to_a_call(change, ways, fell_back):
    _, done = solve(f"{START} {MOVED}", change=change, ways=ways)
    assert (done.notes.answered_by, any(done.notes.stages.values())) == ("story", fell_back)


def faithful_reader(teller, item):
    """Knows the plot, but credits people only with what the prompt says of them."""
    plot, people = teller.plot, {name: person for person, name in teller.names.items()}
    texts = [" ".join(s.text for s in paragraph) for paragraph in teller.paragraphs]

    def model(prompt):
        stage = stage_of(prompt)
        if stage == "ways":
            name = re.findall(r"\nAbout (\w+):", prompt)[-1]
            event = last("Event", prompt).removeprefix(f"{teller.names['teller']}: ")
            place = next(n for n, text in enumerate(texts) if event in text)
            if (
                not place
                or name
                not in prompt.rpartition("\nEvent: ")[2]
                .replace(f" {name}:", "")
                .rpartition("\n")[0]
            ):
                return way_reply("missed it" if place else "was there")
            change = plot.changes[place - 1]
            learns = "was there" if change.kind in (*EVIDENT, "watching") else "was told"
            ways = {"learns": learns, "secretly": "spied on it", "doubts": "doubted it"}
            way = ways.get(change.roles.get(people[name]), "missed it")
            return way_reply("said it" if change.liar == people[name] else way)
        if stage in ("change", "statement"):
            offered = (v.value for v in plot.versions[::-1] if f"- {v.value}\n" in prompt)
            value = next(offered, plot.deciding.value)
            fact = plot.deciding.sort, value
            place = next((n for n, c in enumerate(plot.changes, 1) if (c.sort, c.value) == fact), 0)
            words = teller.fact(*fact)
            told = (s.text for s in teller.paragraphs[place] if words["thing"] in s.text)
            return json.dumps(
                dict.fromkeys(("change", "quote"), next(told)) | {"afterwards": value}
            )
        if stage == "whose_belief":
            return " > ".join(teller.names[person] for person in plot.chain)
        return '{"about": "a different event"}' if stage == "sequel" else f"Answer: {item.answer}"

    return model


@pytest.mark.parametrize("form", ["narrative", "dialogue"])
@pytest.mark.parametrize("level", [1, 2, 3, 4, 5])
def test_faithful_readings_solve_the_twins_and_nearly_all_by_code(level, form):
    pairs = 20 if level < 5 else 8
    twins, outcomes = get_benchmark("tom_twins", split="dev", level=level, form=form), Counter()
    for index in range(pairs):
        tellers = twins._tellers(level, index)
        for teller, item in zip(tellers, twins._pair(level, index, tellers), strict=True):
            [done] = play(get_method("ledger"), [item], faithful_reader(teller, item))
            is_right = read_reply(done.answer.text, item.shown(1)) == item.answer
            outcomes[done.notes.answered_by == "code", is_right] += 1
            assert is_right, (item.problem.question, done.notes.steps)
    assert outcomes[True, True] >= 0.9 * 2 * pairs


def test_later_news_may_call_someone_by_a_pronoun():
    away = f"{START} {MOVED} Noor was far away at the market just then."
    story = (
        f"{away}\nThe evening came on slowly over the hills. She read of it in a note on the door."
    )
    answer, _ = solve(
        story,
        change={"change": MOVED, "afterwards": "box"},
        ways=lambda prompt: way_reply("was told" if "a note on" in prompt else "missed it"),
        sequel={"about": "the same event"},
    )
    assert answer == "box"


@pytest.mark.parametrize(
    ("question", "route"),
    [
        ("What does Noor believe about the marble?", "code"),
        ("What does Noor think about the marble?", "story"),
        ("What does Noor believe about Pim?", "story"),
    ],
)
def test_a_belief_about_a_thing_is_looked_up_but_not_an_opinion(question, route):
    change = {"change": MOVED, "afterwards": "box"}
    replies = {"change": change, "ways": lambda _: way_reply("missed it")}
    _, done = solve(f"{START} {MOVED}", question, whose_belief=lambda _: "Noor", **replies)
    assert done.notes.answered_by == route


def test_a_question_with_many_options_takes_one_call_and_not_one_for_each():
    choices = ("basket", "box", *(f"urn {number}" for number in range(7)))
    _, done = solve(f"{START} {MOVED}", choices=choices)
    assert [request.stage for request, _ in done.turns] == ["answer"]
