"""Makes a story-level call once, however many samples want it and whenever they do."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field

import anyio

from tom_tasks.core.calls import Reply


@dataclass
class SharedStory:
    """The shared replies of one story, under one model and seed."""

    id: str
    finished: set[str] = field(default_factory=set)
    _replies: dict[Hashable, Reply] = field(default_factory=dict)
    _locks: dict[Hashable, anyio.Lock] = field(default_factory=lambda: defaultdict(anyio.Lock))

    async def once(self, key: Hashable, call: Callable[[], Awaitable[Reply]]) -> Reply:
        """The reply, from the first sample that asks for it.

        A lock and not a shared future: if the caller fails or is cancelled, the next sample in
        line makes the call itself.
        """
        if key not in self._replies:
            async with self._locks[key]:
                if key not in self._replies:
                    self._replies[key] = await call()
        return self._replies[key]
