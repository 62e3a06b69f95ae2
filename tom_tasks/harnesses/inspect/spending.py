"""What a paid call passes on its way out: the folder's account, and the wait for a whole batch."""

import json
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import anyio
from inspect_ai.model import GenerateConfig, ModelUsage

from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.prices import BATCH_SHARE, Price
from tom_tasks.core.responses import FailedCall, Refused
from tom_tasks.core.room import REASONING_ROOM, Attempts, Room
from tom_tasks.harnesses.account import Account
from tom_tasks.harnesses.inspect import batches
from tom_tasks.harnesses.inspect.outputs import http_error, written
from tom_tasks.harnesses.kept import Kept

_FRAME = 600
"""Tokens that a chat template, or a provider's own instructions for a schema, may add."""
_POLL = 0.05
_PILOTS = 3
_LEAD = 4
"""Under a cap, the calls that one model may begin ahead of another."""
_PAUSE = 2.0
"""Seconds without a call after which a model is taken to have finished."""


class Pace:
    """Keeps models level, so that a cap leaves them with the same items done."""

    def __init__(self) -> None:
        self._begun: Counter[object] = Counter()
        self._open: Counter[object] = Counter()
        self._ended: dict[object, float] = {}

    @asynccontextmanager
    async def turn(self, who: object) -> AsyncIterator[None]:
        """Wait while `who` is too far ahead of another that is still calling."""
        self._open[who] += 1
        try:
            while self._begun[who] > _LEAD + min(map(self._begun.__getitem__, self._calling())):
                await anyio.sleep(_POLL)
            self._begun[who] += 1
            yield
        finally:
            self._open[who] -= 1
            self._ended[who] = time.monotonic()

    def _calling(self) -> set[object]:
        lately = time.monotonic() - _PAUSE
        return {*+self._open, *(who for who, at in self._ended.items() if at > lately)}


@dataclass(frozen=True)
class Terms:
    """Who pays for a model's calls, and how much."""

    account: Account
    price: Price
    workers: int = 1
    pace: Pace = field(default_factory=Pace)


class Payer:
    """Sends one model's calls in one run."""

    def __init__(self, room: Room, kept: Kept, terms: Terms | None = None) -> None:
        self._room, self._kept, self._terms = room, kept, terms
        self._is_capped = terms is not None and terms.account.totals.cap is not None
        self._pilots: int = kept.get("pilots") or 0
        self._alone, self._turn = anyio.Lock(), anyio.Lock()
        self.batches, self._pace = batches.Batches(kept), terms.pace if terms else Pace()

    def turn(self) -> AbstractAsyncContextManager[None]:
        """The wait for slower models under the same cap."""
        return self._pace.turn(self)

    @asynccontextmanager
    async def admitted(self, config: GenerateConfig) -> AsyncIterator[GenerateConfig]:
        """The settings for a call, once it may go.

        Under a cap or before a batch, the first few go one by one and in no batch. They show
        whether the model thinks, and whether its bill keeps to the token limit.
        """
        is_unknown = config.batch and not (self._room.tokens or self._room.is_given)
        if self._pilots < _PILOTS and (self._is_capped or is_unknown):
            async with self._alone:
                if self._pilots < _PILOTS:
                    try:
                        yield config.model_copy(update={"batch": None})
                    except Refused as refused:
                        if not (config.batch and refused.status in (404, 405)):
                            raise
                        self._pilots = _PILOTS
                        raise FailedCall("the server takes batches alone") from None
                    self._pilots += 1
                    self._kept.update({"pilots": self._pilots})
                    if self._room.has_thought:
                        self._room.grow()
                    return
        yield config

    async def send(
        self,
        call: Callable[[], Awaitable[Any]],
        *,
        key: str,
        attempts: Attempts,
        config: GenerateConfig,
    ) -> Any:
        """Make a call. Its cost goes into the account, and into its usage for Inspect's log."""
        terms, share = self._terms, BATCH_SHARE if config.batch else 1.0
        line = self.batches.earlier(key) if config.batch else None
        if line and terms:
            terms.account.reclaim(line.most)
        most = line.most if line else await self._hold(attempts, config, share=share)
        if config.batch:
            batches.take_over()
            line = line or batches.Line(key, attempts.room, most)
            self.batches.record(line)
        token, cost = batches.current.set((self.batches, line) if line else None), None
        try:
            result = await call()
            output = result[0] if isinstance(result, tuple) else result
            if isinstance(output, Exception):
                cost = _cost_of_failure(output)
            elif terms and output.usage and output.usage.total_tokens:
                cost = output.usage.total_cost = share * _cost(terms.price, output.usage)
                self._see_bill(output.usage, config.max_tokens or 0)
            elif output.stop_reason == "model_length":  # A prompt that was refused as too long.
                cost = 0.0
            return result
        except Exception as error:
            cost = _cost_of_failure(error)
            raise
        finally:
            batches.current.reset(token)
            if line and line.done.is_set() and not isinstance(line.result, TomTasksError):
                self.batches.forget(line)
            if terms:
                terms.account.settle(most, cost)

    def _see_bill(self, usage: ModelUsage, limit: int) -> None:
        """Note thinking that the token limit does not bound, as with xAI's models."""
        if written(usage) > min(limit, usage.output_tokens):
            known = self._kept.get("unbounded") or REASONING_ROOM
            self._kept.update({"unbounded": max(known, 2 * written(usage))})

    async def _hold(self, attempts: Attempts, config: GenerateConfig, *, share: float) -> float:
        """Enter the most that a call could cost. No tokenizer makes more tokens than bytes."""
        if self._terms is None:
            return 0.0
        schema = config.response_schema.model_dump_json() if config.response_schema else ""
        text = json.dumps([attempts.request.messages(), config.extra_body], ensure_ascii=False)
        read = _FRAME + len(f"{text}{schema}{config.system_message}".encode(errors="replace"))
        plain, cached = (0, read) if config.cache_prompt else (read, 0)
        async with self._turn:  # One call asks, and the others queue behind it.
            while True:
                limit = max(config.max_tokens or 0, self._kept.get("unbounded") or 0)
                most = share * self._terms.price.of(plain, limit, to_cache=cached)
                is_first = (
                    self._is_capped and self._terms.workers > 1 and not self._kept.get("pilots")
                )
                if (answer := self._terms.account.hold(most, is_alone=is_first)) == "go":
                    return most
                if answer == "stop":
                    raise TomTasksError("The next call could pass the cap.")
                await anyio.sleep(_POLL)


def _cost(price: Price, usage: ModelUsage) -> float:
    from_cache, to_cache = usage.input_tokens_cache_read or 0, usage.input_tokens_cache_write or 0
    return price.of(usage.input_tokens, written(usage), from_cache=from_cache, to_cache=to_cache)


def _cost_of_failure(error: Exception) -> float | None:
    """A refusal is free. A call that timed out or was dropped may have been carried out."""
    return 0.0 if isinstance(error, batches.Unrun) or http_error(error)[0] >= 400 else None
