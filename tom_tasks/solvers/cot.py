"""Chain of thought (Wei et al. 2022): one call that reasons before it answers."""

from pathlib import Path

from tom_tasks.core.asking import instruction, question_block
from tom_tasks.core.budget import REASONED_ANSWER
from tom_tasks.core.calls import Reply, Request, Steps
from tom_tasks.core.method import Method, Notes
from tom_tasks.core.problem import Problem


class CoT(Method):
    """Reason step by step, then answer."""

    name = "cot"
    title = "CoT"
    citation = "Wei et al. (2022)"
    prompt_files = (Path(__file__).with_suffix(".toml"),)

    def solve(self, problem: Problem, notes: Notes) -> Steps[Reply]:
        closing = instruction(problem, direct=False)
        asked = question_block(problem)
        prompt = self.prompt(
            "answer", problem, story=problem.story, question=asked, instruction=closing
        )
        [reply] = yield [Request("answer", prompt, max_tokens=REASONED_ANSWER, expected_tokens=250)]
        return reply
