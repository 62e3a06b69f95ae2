"""The ledger, given records: what code makes of them."""

import json

import pytest
from drive import MODEL, ROOT, cli, load_runs

from tom_tasks import Conventions, Item, Problem, get_benchmark, get_method, read_reply
from tom_tasks.benchmarks.world.generator import question_about
from tom_tasks.results.concerns import closing_note
from tom_tasks.testing.ideal_reader import ideal_reader, stage_of
from tom_tasks.testing.offline import evaluate, play

START = ["Ana | enters | hall", "Ben | enters | hall", "Cy | enters | hall", "key | is in | jar"]
MOVE = "Ana | moves | key | tin"
CLOSED = Conventions(closed_containers=True)
TRUST = get_benchmark("hitom").conventions


def run(records, question, rules=CLOSED, told=None, **options):
    """Each record is also the story's wording of it, unless `told` has another."""
    story = "\n".join(f"{line.replace(' |', '')}." for line in told or records)
    problem = Problem(story, question, choices=("jar", "tin", "urn"), conventions=rules)
    reply = json.dumps({str(n): record for n, record in enumerate(records, 1)})
    model = lambda prompt: reply if stage_of(prompt) == "records" else "Answer: urn"  # noqa: E731
    [done] = play(get_method("ledger", route="records", **options), [Item("1", problem, "")], model)
    return done


def beliefs(records, *chains, **settings):
    found = []
    for chain in chains:
        question = question_about(chain.split(), "key")
        done = run(records, question, **settings)
        assert done.notes.answered_by == "code"
        found.append(read_reply(done.answer.text, done.item.shown(1)))
    return " ".join(found)


def test_a_chain_believes_what_all_of_it_last_saw():
    records = [*START, "Ben | exits | hall", "Ben | enters | yard", MOVE]
    assert beliefs(records, "Ana", "Ben", "Ana Cy", "Ana Cy Ben") == "tin jar tin jar"


def stages(done):
    return [request.stage for request, _ in done.turns]


@pytest.mark.parametrize(
    ("told", "record"),
    [
        ("Ben dozes off", "Ben | misses it"),
        ("Ben peeps in", "Ben | spies"),
        ("The lights go out", "lights | is not in | hall"),
        ("While Ben is out, Cy leaves", "Cy | exits | hall"),
        ("Ben is in a hurry", "Ben | is in | hurry"),
        ("Ben slips off", "Ben | slips | off"),
    ],
)
def test_what_the_records_cannot_say_of_the_chain_goes_to_the_prose_reader(told, record):
    story = {"records": [*START, record, MOVE], "told": [*START, told, MOVE]}
    assert "change" in stages(run(question="Where will Ben look for the key?", **story))


def test_more_about_someone_else_leaves_the_records_good():
    assert beliefs([*START, "Cy | misses it", MOVE], "Ben") == "tin"


def test_coming_back_may_show_something_unless_containers_are_declared_closed():
    records = [*START, "Ben | exits | hall", MOVE, "Ben | enters | hall"]
    asked = ("Where will Ben look for the key?", "Where will Cy look for the key?")
    assert [stages(run(records, q, Conventions()))[1:2] for q in asked] == [["change"], []]


def test_a_public_claim_reaches_those_in_the_room():
    records = [*START, "Ben | exits | hall", "Ana | tells | all | key | urn"]
    assert beliefs(records, "Ben", "Cy") == "jar urn"


def test_the_room_of_a_container_may_be_given_after_it():
    records = [*START[:2], "Cy | enters | yard", "key | is in | jar", "jar | is in | hall"]
    assert beliefs([*records, "Ben | exits | hall", MOVE], "Ben") == "jar"


def test_what_is_said_reaches_its_hearers_and_does_not_change_the_speaker_or_the_facts():
    records = [*START, "Ana | tells | Ben | key | urn"]
    assert beliefs(records, "Ben", "Ana", "Cy", "Ana Ben") == "urn jar jar urn"
    assert "jar" in run(records, "Where is the key really?").answer.text


def test_trust_goes_by_who_left_later_only_where_that_is_declared():
    exits = [f"{name} | exits | hall" for name in ("Ben", "Ana", "Cy")]
    records, chains = (
        [*START, *exits, "Ana | tells | all | key | urn"],
        ("Ben", "Cy", "Ana Cy", "Cy Ana", "Ben Cy"),
    )
    assert beliefs(records, *chains) == "jar jar jar jar jar"
    heard = Conventions(claims_reach_everyone=True)
    assert beliefs(records, *chains, rules=heard) == "urn urn urn urn urn"
    assert beliefs(records, *chains, rules=TRUST) == "urn jar urn jar jar"
    assert beliefs(records, "Cy", rules=TRUST, trust_later_leavers=False) == "urn"
    assert beliefs(records, "Ben", rules=TRUST, conventions=False) == "jar"


def test_entering_reveals_nothing_unless_asked():
    records = [*START, "Ben | exits | hall", MOVE, "Ben | enters | hall"]
    assert (beliefs(records, "Ben"), beliefs(records, "Ben", entering_reveals=True)) == (
        "jar",
        "tin",
    )


def test_a_label_is_believed_by_those_who_have_not_seen_inside():
    records = [
        "Ana | finds | box | shed",
        "box | is labelled | jar",
        "Ana | finds | tin | box",
        "Ben | enters | shed",
    ]
    asked = (f"What does {name} expect to find in the box?" for name in ("Ana", "Ben"))
    assert [run(records, question).answer.text[-3:] for question in asked] == ["tin", "jar"]


def test_a_move_that_the_records_pass_over_goes_to_a_call_from_the_view():
    told = [*START, "Ben | exits | hall", MOVE]
    done = run([*told[:-1], "Ana | other"], "Where will Ben look for the key?", told=told)
    assert (done.notes.answered_by, any(done.notes.stages.values())) == ("view", False)
    assert "moves" not in done.turns[-1][0].prompt


@pytest.mark.parametrize(
    "question",
    [
        "Where will Ben not look for the key?",
        "Where did Ben think the key was before?",
        "Why will Ben look for the key?",
        "Where will Ben eventually find the key?",
        "Where is the key when Ben leaves?",
        "Where does Ben want the key?",
        "After Ben enters the hall, where does Ben think the key is?",
    ],
)
def test_code_answers_only_a_plain_look_up(question):
    assert run([*START, "Ben | exits | hall", MOVE], question).notes.answered_by != "code"


@pytest.mark.parametrize("record", ["Ana | shoves | key | tin", "Zed | exits | hall", "Ana left."])
def test_a_record_that_is_not_understood_is_counted(record):
    done = run([*START, record], "Where will Ben look for the key?", told=[*START, MOVE])
    assert (done.notes.answered_by, done.notes.skipped) == ("view", 1)


def test_code_goes_on_past_one_such_record_but_not_past_many():
    question, odd = "Where will Ben look for the key?", "Ana | likes | plums"
    few, many = (run([*START, *[odd] * count], question) for count in (1, 4))
    assert (few.notes.answered_by, few.notes.skipped) == ("code", 1)
    assert (many.notes.answered_by, many.notes.stages["records"]) == ("story", True)


@pytest.mark.parametrize("options", [{"stories": 30}, {"certified": True, "stories": 12}])
def test_perfect_records_give_every_generated_answer_in_one_call(options):
    metrics = evaluate(get_benchmark("tomi_extend", **options), get_method("ledger"))
    assert [metrics[n] for n in ("accuracy", "answered_by_code_rate", "calls_per_item")] == [
        1,
        1,
        1,
    ]


@pytest.mark.parametrize(
    ("name", "options", "right"),
    [("tomi", {}, 0.969), ("hitom", {}, 580 / 600), ("hitom", {"variant": "autotom"}, 582 / 600)],
)
def test_perfect_records_reach_the_known_ceilings(real_data, name, options, right):
    metrics = evaluate(get_benchmark(name, **options), get_method("ledger"))
    assert metrics["accuracy"] == pytest.approx(right, abs=0.004)


@pytest.mark.parametrize("thing", ["door_key", "door-key"])
def test_a_thing_of_two_words_is_found_and_not_taken_for_one_of_them(thing):
    done = run([*START, f"{thing} | is in | tin"], f"Where is the {thing} really?")
    assert done.answer.text.endswith("tin")


def test_an_answer_by_code_does_not_hide_a_mock():
    from tom_tasks import Reply

    items = get_benchmark("tomi", data="sample").load().items
    done = play(get_method("ledger"), items, lambda p: Reply(ideal_reader(p), model="mock"))
    assert {e.answer.model for e in done} == {"mock"}


def test_no_method_shares_code_with_the_tracker():
    sources = (ROOT / "tom_tasks/solvers").rglob("*.py")
    assert not [path for path in sources if "tom_tasks.benchmarks" in path.read_text("utf-8")]


def test_to_be_in_another_room_is_to_have_gone_there():
    assert beliefs([*START, "Ben | is in | yard", "Cy | enters | yard", MOVE], "Ben") == "jar"


def test_under_the_rule_of_trust_a_claim_reaches_order_two_and_no_further():
    leaving = [f"{name} | exits | hall" for name in ("Ben", "Cy", "Ana")]
    records = [*START, *leaving, "Ana | tells | all | key | urn"]
    assert beliefs(records, "Ben", "Ben Ana", "Ben Ana Cy", rules=TRUST) == "urn urn jar"
    assert beliefs(records, "Ana Ben", "Ana Ben Cy", rules=TRUST) == "urn jar"


def test_a_question_without_options_is_answered_from_the_storys_own_values():
    story = (
        "Ana entered the hall. Ben entered the hall. The key is in the jar. Ben exited the hall. "
    )
    story += "Ana moved the key to the tin."
    item = Item("1", Problem(story, "Where will Ben look for the key?"), "jar")
    [done] = play(get_method("ledger", route="records"), [item])
    assert (read_reply(done.answer.text, item.problem), done.notes.answered_by) == ("jar", "code")


def test_a_report_gives_each_route_the_control_and_the_conventions(server):
    cli(
        "run",
        "--model",
        MODEL,
        "--base-url",
        server.url,
        "--methods",
        "ledger",
        "-T",
        "data=sample",
    )
    [found] = load_runs("runs")
    assert found.metrics["answered_by_code_accuracy"] == found.metrics["accuracy"] == 1
    assert found.no_reader["accuracy"] == pytest.approx(0.5)
    printed = " ".join(cli("report", "runs", "--all").split())
    assert "(ledger, code only) 50.0" in printed
    assert all(text in printed for text in ("containers are closed", "What answered"))
    assert "reads nothing, its code gets 50.0" in closing_note(found)


@pytest.mark.parametrize(("rules", "stage"), [(CLOSED, "records"), (Conventions(), "change")])
def test_the_route_follows_what_is_declared_and_not_the_wording(rules, stage):
    story = "Ben came in. The key is in the jar. Ben left. Ana moved the key to the tin."
    problem = Problem(
        story, "Where will Ben look for the key?", choices=("jar", "tin"), conventions=rules
    )
    [done] = play(get_method("ledger"), [Item("1", problem, "")])
    assert stages(done)[0] == stage


def test_a_dialogue_is_answered_as_timetom_answers_it():
    items = get_benchmark("fantom", data="sample").load().items[:6]
    ours, papers = (play(get_method(name), items) for name in ("ledger", "timetom"))
    assert [done.turns for done in ours] == [done.turns for done in papers]


def test_a_question_on_what_someone_will_find_is_answered_from_the_whole_story():
    done = run([*START, "Ben | exits | hall", MOVE], "Where will Ben eventually find the key?")
    assert done.notes.answered_by == "story"
