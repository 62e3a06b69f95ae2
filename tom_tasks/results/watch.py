"""Stops a run whose first replies show that its score would say nothing about the model."""

from collections import Counter

from tom_tasks.core.episode import Episode
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.room import is_cut_in_thinking
from tom_tasks.core.settings import how_to_set
from tom_tasks.text.reading import read_reply

TRIAL_ITEMS = 24
_GOOD_START = 6
_MOST_LOST = 0.9
_MOST_CUT = 1 / 3
_CAUSES: dict[str | None, str] = {
    "truncated": (
        "were cut off before an answer, as when a model thinks. Raise or drop --max-tokens, "
        f"enlarge the server's window, give more room ({how_to_set('reasoning_room', 16000)}), or "
        "switch thinking off with thinking=false."
    ),
    "context_overflow": "were over the context window. Start the server with a larger one.",
    "content_filter": "were blocked by a content filter. Check the provider's settings.",
    "empty": "got an empty reply. Check the model's chat template and any stop strings.",
    None: "got a reply with no readable answer. For a base model, use the method `likelihood`.",
}


class Watch:
    """Is shown each finished item of one run, and judges the first few dozen."""

    def __init__(self, *, is_on: bool) -> None:
        self.is_open = not is_on
        """Whether items beyond the first `TRIAL_ITEMS` may start."""
        self._is_on, self._seen, self._cut = is_on, 0, 0
        self._lost: Counter[str | None] = Counter()
        self._verdict = ""

    def admits(self, begun: int) -> bool:
        """Whether another item may start, after so many."""
        return self.is_open or begun < TRIAL_ITEMS

    def check(self) -> None:
        """Raise if the run has been stopped."""
        if self._verdict:
            raise TomTasksError(self._verdict)

    def see(self, episode: Episode) -> None:
        """Count an item, and raise if the run is to stop."""
        if not self._is_on or self._verdict or self._seen >= 2 * TRIAL_ITEMS:
            return
        answer, item = episode.answer, episode.item
        self._seen += 1
        # A chat template may open the thinking itself, and then a cut reply shows no mark of it.
        unanswered = answer.fault == "truncated" and "answer:" not in answer.text.lower()
        self._cut += unanswered or any(is_cut_in_thinking(reply) for _, reply in episode.turns)
        if read_reply(answer.text, item.shown(episode.seed), item.names) is None:
            self._lost[answer.fault if answer.fault in _CAUSES else None] += 1
        started_well = self._seen - self._lost.total() >= _GOOD_START and not self._cut
        self.is_open |= started_well or self._seen >= TRIAL_ITEMS
        judged = max(self._seen, TRIAL_ITEMS)
        if self._cut >= _MOST_CUT * judged:
            self._stop(self._cut, "truncated")
        if self._lost.total() >= _MOST_LOST * judged:
            self._stop(self._lost.total(), self._lost.most_common(1)[0][0])

    def _stop(self, items: int, cause: str | None) -> None:
        self.is_open = True
        self._verdict = (
            f"Stopped early: {items} of the first {self._seen} items {_CAUSES[cause]}\n"
            f"To run on all the same: {how_to_set('early_stop', 'false')}."
        )
        self.check()
