"""Takes a problem from a sample of anyone's task, and gives the answer back to its scorer."""

from inspect_ai.model import ModelOutput
from inspect_ai.solver import TaskState

from tom_tasks.benchmarks.custom.cells import BadRow
from tom_tasks.benchmarks.custom.questions import plain_problem, story_and_question
from tom_tasks.core.calls import LOST, Reply
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.problem import LETTERS, Item, Problem
from tom_tasks.text.reading import read_reply


def item_of(state: TaskState) -> Item:
    """An item with no answer. Any other metadata is left out, since it could imply the target."""
    given = {str(name).lower(): value for name, value in state.metadata.items()}
    story, question = given.get("story") or given.get("context"), given.get("question")
    try:
        turns = [] if isinstance(state.input, str) else state.input
        if not (story and question) and sum(turn.role != "system" for turn in turns) > 1:
            raise BadRow("its input has several messages")
        text = state.input_text
        if story and not question:
            question = text.rpartition(str(story))[2]
        elif question and not story:
            story = text.partition(str(question))[0]
        row = {"story": story, "question": question} if story or question else None
        choices = {"choices": [choice.value for choice in state.choices]}
        problem = plain_problem((row or story_and_question({"story": text})) | choices)
    except BadRow as error:
        raise TomTasksError(
            f"Cannot find the story and question of sample {state.sample_id}: {error}. Give each "
            'sample metadata={"story": ..., "question": ...}.'
        ) from None
    return Item(str(state.sample_id), problem, "", shuffle=False)


def give_answer(state: TaskState, problem: Problem, reply: Reply) -> None:
    """Make the completion the bare answer. `includes()` would pass a reply that names them all."""
    if reply.fault in LOST:
        raise TomTasksError(f"Sample {state.sample_id} has no answer: {reply.fault}.")
    answer = str(read_reply(reply.text, problem) or "")
    if answer in problem.choices:
        place = problem.choices.index(answer)
        for index in range(len(state.choices)):
            state.choices.mark_choice(index, index == place)
        is_lettered = all(len(each) == 1 and each.isalpha() for each in state.target)
        answer = LETTERS[place] if is_lettered else answer
    state.output = ModelOutput.from_content(state.output.model, answer)
