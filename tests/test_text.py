import pytest

from tom_tasks.text.events import looks_like_dialogue, speakers, split_events


@pytest.mark.parametrize(
    "events",
    [
        ["Dr. Lee met Mrs. Ito at 7:30 a.m. on Monday.", "They paid $3.50."],
        ["She left at 7:30 a.m.", "Tom stayed."],
        ["At 7:30 a.m. Dr. Lee came in.", "J. K. Park was there."],
        ['"Stop. Wait here!" she said.', "He waited."],
        ["Ana said, “I am going. Do not wait.”", "Ben nodded."],
        ['"Where is it?" Ben asked.', "Nobody knew."],
        ["It is 6' tall, e.g. like a door.", "Really?", "Yes."],
        ['A 12" plate fell.', "It broke."],
        ["小明说：“我走了。别等我！”", "小红点点头。", "她在哪？"],
        ["Ana finds a box,", "she sees a pen, a cup, and a hat,", "Ben leaves the room."],
        ["小明进了屋，", "他看到书、笔和本子，", "小红离开了。"],
    ],
)
def test_prose_splits_into_its_events(events):
    assert list(split_events(" ".join(events), "narrative")) == events


def test_line_numbers_go_and_wrapped_lines_join():
    assert split_events("1 Ana came.\n2 Ben left.", "narrative") == ("Ana came.", "Ben left.")
    assert split_events("3 cats came\ninto the yard.\nBen left.", "narrative") == (
        "3 cats came into the yard.",
        "Ben left.",
    )


def test_an_utterance_may_run_over_several_lines():
    story = (
        "Dr. Lee: Two things.\nthe first is this: rest.\nCome at 7:30.\n\nAna & Ben: "
        "Fine.\n小明：好。"
    )
    assert [event[:7] for event in split_events(story, "dialogue")] == [
        "Dr. Lee",
        "Ana & B",
        "小明：好。",
    ]
    assert speakers(story) == ("Dr. Lee", "Ana", "Ben", "小明")
    assert looks_like_dialogue(story)
    assert not looks_like_dialogue("Ana came in at 7:30.\nShe said this: hello.")


@pytest.mark.parametrize(
    "clauses",
    [
        ["Ana, Bo, and Cy sit in the shed,", "Ana leaves,", "and then Bo moves it."],
        ["They see jars, tins, and urns;", "Mei Lan goes out,", "but he stays."],
        ["阿明在厨房；", "小芳离开了，", "阿明移动了苹果。"],
    ],
)
def test_a_run_on_story_is_cut_wherever_a_new_subject_acts(clauses):
    assert list(split_events(" ".join(clauses), "narrative")) == clauses
