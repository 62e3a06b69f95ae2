"""Runs a method as an Inspect solver, with each call in a span named for its stage."""

import logging
from collections import defaultdict
from functools import partial

from inspect_ai.log import transcript
from inspect_ai.model import (
    ChatMessage,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ModelOutput,
    ResponseSchema,
    StopReason,
    get_model,
    model_roles,
)
from inspect_ai.solver import Generate, Solver, TaskState
from inspect_ai.util import JSONSchema, LimitExceededError, span

from tom_tasks.core.calls import Reply, Request
from tom_tasks.core.episode import Episode
from tom_tasks.core.method import Method
from tom_tasks.core.record import MethodRecord, public_name, system_setting
from tom_tasks.core.settings import fault_of, refusal
from tom_tasks.harnesses.inspect import internals, sample
from tom_tasks.harnesses.inspect.collector import rare_collections
from tom_tasks.harnesses.inspect.sharing import SharedStory
from tom_tasks.scorers.rows import Trace

PERCEPTION_ROLE = "perception"
_STOP_REASONS: dict[str | None, StopReason] = {
    fault: reason for reason, fault in sample.FAULTS.items()
}


class _Caller:
    """Makes one sample's calls."""

    def __init__(self, state: TaskState, record: sample.SampleRecord, story: SharedStory) -> None:
        self.story = story
        self.seed, self.options = record.seed(state.epoch), record.call_options
        self.system: list[ChatMessage] = [m for m in state.messages if m.role == "system"]
        self.main = get_model()
        self.given = internals.users_config(self.main)
        self.perceiver = (
            get_model(role=PERCEPTION_ROLE) if PERCEPTION_ROLE in model_roles() else self.main
        )

    async def round(self, requests: list[Request]) -> list[Reply]:
        """Make the calls at once."""
        if len(requests) == 1:
            return [await self._reply(requests[0])]
        return await internals.tg_collect([partial(self._reply, request) for request in requests])

    async def _reply(self, request: Request) -> Reply:
        if not request.shared:
            return await self._call(request)
        key = (request, *(message.text for message in self.system))
        return await self.story.once(key, partial(self._call, request))

    async def _call(self, request: Request) -> Reply:
        model = self.perceiver if request.perception else self.main
        config = self._config(request, model)
        try:
            async with span(request.stage, type="stage"):
                output = await model.generate(
                    [*self.system, ChatMessageUser(content=request.prompt)], config=config
                )
        except Exception as error:
            status, message = _http_error(error)
            if fault := fault_of(status, message):
                return Reply("", fault)
            if 400 <= status < 500 and status not in (408, 429):
                raise refusal(status, message, str(model)) from None
            raise
        return sample.reply_of(output, config.max_tokens)

    def _config(self, request: Request, model: Model) -> GenerateConfig:
        if model is self.main:
            # The set-up step has already given it its seed and temperature.
            given, config = self.given, GenerateConfig()
        else:
            given = model.config
            config = sample.sampling(model, self.given.merge(given), self.seed, self.options)
        reasons = bool(given.reasoning_tokens) or given.reasoning_effort not in (None, "none")
        room = self.options.room(model.name, reasons=reasons) + (given.reasoning_tokens or 0)
        config.max_tokens = given.max_tokens or request.max_tokens + room
        if not request.schema or "schema" in self.options.omit:
            return config
        if str(model).startswith(("vllm/", "openai-api/")):
            # Inspect's own schema type drops `maxItems`, which these servers can enforce.
            whole = {"response_format": request.response_format()}
            config.extra_body = (given.extra_body or {}) | whole
        else:
            schema = JSONSchema.model_validate_json(request.schema)
            config.response_schema = ResponseSchema(
                name=request.stage, json_schema=schema, strict=True
            )
        return config


def _http_error(error: BaseException | None) -> tuple[int, str]:
    """The status and the server's own words, from however deep Inspect has wrapped them."""
    found = (0, "")
    # The innermost is the provider's. Inspect's wrapper quotes the request, story and all.
    while error is not None:
        if isinstance(status := getattr(error, "status_code", None), int):
            found = (status, str(getattr(error, "body", None) or error))
        error = error.__cause__ or error.__context__
    return found


def method_solver(method: Method) -> Solver:
    """The solver that runs `method`."""
    method_record = MethodRecord.of(method)
    stories: dict[tuple[str, int, str], SharedStory] = defaultdict(SharedStory)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        item = sample.item_of(state)
        key = (internals.eval_id(), state.epoch, item.problem.story_id)
        story = stories[key]
        record = sample.SampleRecord.of(state.metadata)
        caller = _Caller(state, record, story)
        extras = system_setting("".join(message.text for message in caller.system))
        if caller.perceiver is not caller.main and method.perceives:
            extras |= {"perception_model": public_name(str(caller.perceiver))}
        save = partial(record.save, state, method=method_record, settings=record.settings | extras)
        episode = Episode(method, item, caller.seed)
        try:
            with rare_collections:
                while episode.pending:
                    episode.advance(await caller.round(episode.pending))
        except Exception as error:
            save(failed=True)
            if internals.errors_stop_the_eval() or isinstance(error, LimitExceededError):
                raise
            # Inspect would leave this sample out of the metrics. It stays in, as an error.
            logging.getLogger(__name__).warning(
                "Item %s failed and counts as wrong: %s", item.id, error
            )
            return state
        story.finished.add(item.id)
        if len(story.finished) >= state.metadata["story_questions"]:
            stories.pop(key, None)
        save(trace=Trace.of(episode))
        _finish(state, episode, caller)
        return state

    return solve


def _finish(state: TaskState, episode: Episode, caller: _Caller) -> None:
    if fallbacks := [stage for stage, fell in episode.notes.stages.items() if fell]:
        transcript().info(f"Fell back at: {', '.join(fallbacks)}", source="tom_tasks")
    answer = episode.answer
    stop_reason = _STOP_REASONS.get(answer.fault, "stop")
    state.output = ModelOutput.from_content(
        answer.model or caller.main.name, answer.text, stop_reason
    )
    if episode.turns:
        state.user_prompt.text = episode.turns[-1][0].prompt
    state.messages = [*caller.system, state.user_prompt, state.output.message]
