"""Turns many episodes into a stream of calls, with each story-level call made once.

Stories are opened only when more work is wanted and dropped when their last question is
answered, so memory follows the work in flight and not the size of the benchmark.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tom_tasks.core.calls import Reply, Request
from tom_tasks.core.episode import Episode
from tom_tasks.core.method import Method
from tom_tasks.core.problem import Item


@dataclass(slots=True, eq=False)
class Call:
    """A request under a seed, with the episodes that wait for it."""

    request: Request
    seed: int
    reply: Reply | None = None
    waiting: list["_Slot"] = field(default_factory=list)


@dataclass(slots=True)
class _Slot:
    episode: Episode
    shared: dict[Request, Call]
    calls: list[Call] = field(default_factory=list)


def by_story(items: Iterable[Item]) -> list[list[Item]]:
    """Items grouped by their story's text, in order of first appearance."""
    stories: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        stories[item.problem.story].append(item)
    return list(stories.values())


class Scheduler:
    """Take calls from `ready` and report each reply to `finish`, in any order."""

    def __init__(
        self,
        method: Method,
        items: Sequence[Item],
        seeds: Sequence[int],
        done: Callable[[Episode], None],
        *,
        may_open: Callable[[int], bool] = lambda items: True,
    ) -> None:
        """`may_open` is told how many items have begun, and may hold further stories back."""
        self.ready: deque[Call] = deque()
        self._method, self._done, self._may_open = method, done, may_open
        self._begun = 0
        stories = by_story(items)
        self._unopened: Iterator[tuple[int, list[Item]]] = (
            (seed, story) for seed in seeds for story in stories
        )

    def fill(self, calls: int) -> None:
        """Open stories until this many calls are ready, or none is left."""
        while len(self.ready) < calls and self._may_open(self._begun):
            if not (opened := next(self._unopened, None)):
                return
            seed, story = opened
            self._begun += len(story)
            shared: dict[Request, Call] = {}
            for item in story:
                self._step(_Slot(Episode(self._method, item, seed), shared))

    def finish(self, call: Call, reply: Reply) -> None:
        """Record a reply, and move on every episode that waited for it alone."""
        call.reply = reply
        waiting, call.waiting = call.waiting, []
        for slot in waiting:
            self._step(slot)

    def drain(self, generate: Callable[[list[Call]], list[Reply]], batch: int = 4096) -> None:
        """Run to the end with a backend that takes whole batches."""
        self.fill(batch)
        while self.ready:
            calls = list(self.ready)
            self.ready.clear()
            for call, reply in zip(calls, generate(calls), strict=True):
                self.finish(call, reply)
            self.fill(batch)

    def _step(self, slot: _Slot) -> None:
        episode = slot.episode
        while episode.pending:
            slot.calls = slot.calls or [self._call(slot, request) for request in episode.pending]
            for call in slot.calls:
                if call.reply is None:
                    call.waiting.append(slot)
                    return
            episode.advance([call.reply for call in slot.calls if call.reply is not None])
            slot.calls = []
        self._done(episode)

    def _call(self, slot: _Slot, request: Request) -> Call:
        if request.shared and request in slot.shared:
            return slot.shared[request]
        call = Call(request, slot.episode.seed)
        self.ready.append(call)
        if request.shared:
            slot.shared[request] = call
        return call
