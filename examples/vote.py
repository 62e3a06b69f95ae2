"""A method with a system message, a worked example as history, and a vote over samples.

export TOM_TASKS_PLUGINS=examples/vote.py
inspect eval tom_tasks/tomi --solver vote -S samples=5
lm_eval --tasks tomi_vote --metadata '{"samples": 5}'
"""

from collections import Counter

from pydantic import Field

from tom_tasks import (
    Message,
    Method,
    Notes,
    Problem,
    Reply,
    Request,
    Steps,
    instruction,
    question_block,
    read_reply,
    register,
)

SYSTEM = "Keep what each person has seen apart from what is true."
EXAMPLE = (
    Message("user", "Pim hides a flute in a keg. Zora, unseen, takes it. Where will Pim look?"),
    Message("assistant", "Answer: in the keg"),
)


@register
class Vote(Method):
    """Sample several answers, and keep the most frequent."""

    name = "vote"
    samples: int = Field(5, ge=1, description="How many answers to sample")

    def solve(self, problem: Problem, notes: Notes) -> Steps[Reply]:
        story = f"{problem.rules}\n{problem.story}".strip()
        prompt = f"{story}\n\n{question_block(problem)}\n{instruction(problem)}"
        replies = yield [
            Request("answer", prompt, system=SYSTEM, history=EXAMPLE, sample=n, temperature=0.7)
            for n in range(self.samples)
        ]
        readings = [read_reply(reply.text, problem) for reply in replies]
        votes = Counter(reading for reading in readings if reading is not None)
        return replies[readings.index(votes.most_common(1)[0][0]) if votes else 0]
