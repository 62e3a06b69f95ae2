"""Calls lm-eval's OpenAI-style chat backends one request at a time, with every slot kept busy.

lm-eval builds each payload and parses each reply. The calls are sent from here because its
`generate_until` waits for each group of equal settings in turn, and drops what a trustworthy
score needs: why a reply stopped, the tokens it took, and which prompt a server refused.
"""

import asyncio
import json
import re
from dataclasses import asdict
from typing import Any
from urllib.request import getproxies

import aiohttp
from lm_eval.models.api_models import TemplateAPI
from lm_eval.models.openai_completions import LocalChatCompletion
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_random_exponential

from tom_tasks.core.calls import Fault, Reply, Request
from tom_tasks.core.errors import TomTasksError
from tom_tasks.core.problem import digest
from tom_tasks.core.scheduler import Call, Scheduler
from tom_tasks.core.settings import fault_of, refusal
from tom_tasks.harnesses.lm_eval import internals
from tom_tasks.harnesses.lm_eval.backend import Backend

_ATTEMPTS = 10
_ATTEMPTS_BEFORE_ANY_CONTACT = 3
_FIXED_TEMPERATURE = re.compile(r"\bo[134]\b|gpt-5")
_FINISH: dict[str, Fault] = {"length": "truncated", "content_filter": "content_filter"}
_BACK_OFF = wait_random_exponential(multiplier=0.5, max=30)


class _Transient(Exception):
    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.wait = min(float(retry_after), 120) if retry_after.replace(".", "", 1).isdigit() else 0


_FAILURES = (_Transient, aiohttp.ClientError, TimeoutError)


def handles(lm: Any) -> bool:
    """Whether the model is a chat API that is called in lm-eval's standard way."""
    cls = type(getattr(lm, "lm", lm))
    standard = ("generate_until", "model_call", "amodel_call")
    return issubclass(cls, LocalChatCompletion) and all(
        getattr(cls, name) is getattr(TemplateAPI, name) for name in standard
    )


class Streaming(Backend):
    """For local-chat-completions, openai-chat-completions and their relatives."""

    _in_contact = False

    def run(self, scheduler: Scheduler) -> None:
        asyncio.run(self._run(scheduler))

    def sent(self, request: Request, seed: int) -> dict[str, Any]:
        return {
            key: value for key, value in self._payload(request, seed).items() if key != "messages"
        }

    def _payload(self, request: Request, seed: int) -> dict[str, Any]:
        settings, seed = self.gen_kwargs(request), request.seed(seed)
        temperature = settings["temperature"]
        payload = internals.chat_payload(
            self.lm, self.messages(request), gen_kwargs=settings, seed=seed
        )
        payload["seed"] = seed
        # lm-eval forces temperature 1 on any model with a 5 in its name, Qwen2.5 included.
        if "temperature" in self.setup.gen_kwargs or not _FIXED_TEMPERATURE.search(self.name):
            payload["temperature"] = temperature
        omit = self.setup.options.omit
        if request.schema and "schema" not in omit:
            payload["response_format"] = request.response_format()
        return {key: value for key, value in payload.items() if key not in omit and value != []}

    async def _run(self, scheduler: Scheduler) -> None:
        proxied = bool({"http", "https"} & getproxies().keys())
        slots = internals.connections(self.lm)
        connector = aiohttp.TCPConnector(limit=slots, ssl=self.lm.verify_certificate)
        timeout = aiohttp.ClientTimeout(total=self.lm.timeout)
        async with aiohttp.ClientSession(
            connector=connector, timeout=timeout, headers=self.lm.header, trust_env=proxied
        ) as session:
            running: dict[asyncio.Task[Reply], Call] = {}
            try:
                while True:
                    scheduler.fill(2 * slots)
                    while scheduler.ready and len(running) < slots:
                        call = scheduler.ready.popleft()
                        running[asyncio.create_task(self._answer(session, call))] = call
                    if not running:
                        return
                    done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
                    for task in done:
                        scheduler.finish(running[task], task.result())
                        del running[task]
            finally:
                for task in running:
                    task.cancel()
                await asyncio.gather(*running, return_exceptions=True)

    async def _answer(self, session: aiohttp.ClientSession, call: Call) -> Reply:
        body = json.dumps(self._payload(call.request, call.seed))
        cache = self.cache(call.request.seed(call.seed))
        key = digest(body) if cache else ""
        if cache and key in cache:
            return Reply(**cache[key])
        reply = await self._post_with_retries(session, body)
        if cache:
            cache[key] = asdict(reply)
        return reply

    async def _post_with_retries(self, session: aiohttp.ClientSession, body: str) -> Reply:
        retry = retry_if_exception_type(_FAILURES)
        try:
            retrying = AsyncRetrying(retry=retry, stop=self._give_up, wait=_wait, reraise=True)
            reply: Reply = await retrying(self._post, session, body)
        except _FAILURES as error:
            raise TomTasksError(
                f"A call to {self.name} kept failing: {str(error) or type(error).__name__}. Check "
                "base_url and the server. With --use_cache, a second run pays only for what "
                "is left."
            ) from None
        return reply

    def _give_up(self, state: RetryCallState) -> bool:
        # lm-eval's default of three attempts loses a long run to a server that fails now and then.
        default = _ATTEMPTS if self._in_contact else _ATTEMPTS_BEFORE_ANY_CONTACT
        return state.attempt_number >= int(self.setup.model_args.get("max_retries", default))

    async def _post(self, session: aiohttp.ClientSession, body: str) -> Reply:
        async with session.post(
            self.lm.base_url, data=body, headers={"Content-Type": "application/json"}
        ) as response:
            text, status = await response.text(errors="replace"), response.status
        self._in_contact = True
        if (
            status >= 500
            or status in (408, 409)
            or (status == 429 and "insufficient_quota" not in text)
        ):
            raise _Transient(
                f"HTTP {status}: {text[:200]}", response.headers.get("Retry-After", "")
            )
        if fault := fault_of(status, text):
            return Reply("", fault)
        if status >= 400:
            raise refusal(status, text, self.name)
        try:
            output = json.loads(text)
            fault = _FINISH.get(output["choices"][0].get("finish_reason"))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _Transient(f"the reply is no chat completion: {text[:200]}") from None
        usage = output.get("usage") or {}
        said = self.lm.parse_generations(outputs=output)[0] or ""
        return Reply(
            said,
            fault,
            usage.get("prompt_tokens"),
            usage.get("completion_tokens"),
            output.get("model") or "",
        )


def _wait(state: RetryCallState) -> float:
    asked = getattr(state.outcome.exception(), "wait", 0) if state.outcome else 0
    return float(asked or _BACK_OFF(state))
