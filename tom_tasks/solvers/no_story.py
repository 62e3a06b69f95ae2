"""A control: what a model scores from the wording of a question and its options alone."""

from pathlib import Path

from tom_tasks.core.asking import instruction, question_block
from tom_tasks.core.budget import ANSWER
from tom_tasks.core.calls import Reply, Request, Steps
from tom_tasks.core.method import Method, Notes
from tom_tasks.core.problem import Problem
from tom_tasks.solvers.stages.common import listed_characters


class NoStory(Method):
    """A control: ask the question without its story."""

    name = "no_story"
    title = "No story"
    prompt_files = (Path(__file__).with_suffix(".toml"),)

    def solve(self, problem: Problem, notes: Notes) -> Steps[Reply]:
        # In alphabetical order, since the order of speaking gives latecomers away.
        names = ", ".join(sorted(listed_characters(problem)))
        asked = (f"The characters are {names}.\n" if names else "") + question_block(problem)
        prompt = self.prompt("answer", problem, question=asked, instruction=instruction(problem))
        [reply] = yield [Request("answer", prompt, max_tokens=ANSWER)]
        return reply
