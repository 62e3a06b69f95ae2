"""The ledger in a dialogue, given what the model reads in each utterance."""

import json

import pytest

from tom_tasks import Item, Problem, get_benchmark, get_method, read_reply
from tom_tasks.testing.ideal_reader import ideal_reader
from tom_tasks.testing.offline import play

SECRET = "Ana: The key is under the blue pot."
OPENING = ["Ana: Nice day.", "Ben: It is.", "Cy: Warm, too."]


def run(lines, quote="the key is under the blue pot", garbled=(), question="", options=()):
    def model(prompt):
        if prompt.startswith("Find where"):
            return json.dumps({"quote": quote})
        line = prompt.split("\n\n")[-1]
        said = "arrives" if "Hello" in line else "leaves" if "Bye" in line else "Talks"
        return "Hm." if line in garbled else json.dumps({"speaker": said})

    story, topic = "\n".join(lines), "Target: Where is the key?"
    problem = Problem(story, "Who knows the answer?", "list", kind="dialogue", topic=topic)
    if options:
        problem = Problem(story, question, "choice", options, kind="dialogue")
    [done] = play(get_method("ledger"), [Item("1", problem, options[0] if options else ())], model)
    return done


@pytest.mark.parametrize(
    ("lines", "knowing"),
    [
        ([*OPENING, SECRET], "Ana, Ben, Cy"),
        ([*OPENING, "Cy: Bye.", SECRET, "Cy: What news?"], "Ana, Ben"),
        ([*OPENING, SECRET, "Cy: Hello again."], "Ana, Ben"),
        ([*OPENING, "Cy: Bye.", "Ben: Go on.", "Cy: I will.", SECRET, "Cy: Hello."], "Ana, Ben"),
        ([*OPENING, "Cy: Bye.", "Ben: So.", "Cy: Hello.", SECRET], "Ana, Ben, Cy"),
        ([*OPENING, "Cy: Bye.", "Ben: Bye, Cy.", SECRET], "Ana, Ben"),
        ([*OPENING, "Cy: Bye.", "Ben: Bye, all.", SECRET], "Ana"),
        ([*OPENING, SECRET, "Di: Hello.", "Ben: Hello, Di."], "Ana, Ben, Cy"),
        ([*OPENING, SECRET, "Di: What a crowd.", "Ben: Hello, Di."], "Ana, Ben, Cy"),
        ([*OPENING, "Ben: Di is quiet.", SECRET, "Di: I am listening."], "Ana, Ben, Cy, Di"),
        ([SECRET, "Ben: Good.", "Cy: Noted."], "Ana, Ben, Cy"),
    ],
)
def test_who_hears_an_utterance(lines, knowing):
    done = run(lines)
    assert done.notes.steps[-1].endswith(f"known to: {knowing}")
    assert not any(done.notes.stages.values())


@pytest.mark.parametrize("quote", [SECRET, "THE KEY is under a blue pot", "pot"])
def test_a_quotation_is_placed_where_it_is_first_said(quote):
    done = run([*OPENING, SECRET, "Ben: The key is under the blue pot?"], quote)
    assert done.notes.steps[-1].startswith("Told in event 4")


@pytest.mark.parametrize("quote", ["", "…", "The spade hangs in the barn", 4, None])
def test_a_quotation_that_no_utterance_holds_is_a_counted_fall_back(quote):
    done = run([*OPENING, SECRET], quote)
    assert (done.notes.answered_by, done.notes.stages["sources"]) == ("view", True)


def test_code_goes_on_past_one_unreadable_turn_but_not_past_many():
    few, many = (run([*OPENING, SECRET], garbled=OPENING[:count]) for count in (1, 2))
    assert (few.notes.answered_by, few.notes.stages["turns"]) == ("code", True)
    assert (many.notes.answered_by, many.notes.stages["turns"]) == ("story", True)


def test_a_whole_set_shares_its_calls():
    def model(prompt):
        quote = '{"quote": "I have ordered a cedar bench"}'
        return quote if prompt.startswith("Find where") else ideal_reader(prompt)

    items = get_benchmark("fantom", data="sample").load().items
    asked = [i for i in items if i.id.startswith("0-0-0") and i.problem.form != "choice"]
    done = play(get_method("ledger"), asked, model)
    assert all(set(read_reply(e.answer.text, e.item.problem)) == set(e.item.answer) for e in done)
    stages = [request.stage for request in {request for e in done for request, _ in e.turns}]
    assert sorted(stages) == ["sources", *["turns"] * 9]


def test_someone_who_is_told_again_later_knows():
    away = [*OPENING, "Cy: Bye.", SECRET, "Cy: Hello."]
    again, vague = "Ben: Ana left the key under the blue pot.", "Ben: We talked about the key."
    assert run([*away, again]).notes.steps[-1].endswith("Ana, Ben, Cy")
    assert run([*away, vague]).notes.steps[-1].endswith("Ana, Ben")


AWAY = [*OPENING, "Cy: Bye.", SECRET, "Cy: Hello."]
DETAILS, DENIAL = "It is under the blue pot.", "Cy does not know."


@pytest.mark.parametrize(
    ("lines", "options", "by_code"),
    [
        (AWAY, (DENIAL, DETAILS), True),
        (AWAY, ("Cy has not heard of the blue pot.", "It is under a pot, a blue one."), True),
        ([*AWAY, "Ben: It is under the blue pot."], (DETAILS, DENIAL), False),
        ([*AWAY, "Ben: Try the blue pot."], (DETAILS, DENIAL), False),
        (AWAY, ("Cy does not know that it is under the blue pot.", "Cy knows where."), False),
        (AWAY, (DENIAL, DETAILS, "It is in the shed."), False),
        (AWAY, ("It is in the shed.", DETAILS), False),
    ],
)
def test_nobody_believes_details_that_were_given_only_in_their_absence(lines, options, by_code):
    done = run(lines, question="Where does Cy think the key is?", options=options)
    assert (done.notes.answered_by == "code") == by_code
    assert not by_code or read_reply(done.answer.text, done.item.shown(1)) == options[0]
