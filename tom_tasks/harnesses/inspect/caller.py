"""Makes one sample's calls through Inspect, each in a span named for its stage."""

from functools import partial
from uuid import uuid4

import anyio
from inspect_ai.model import (
    CachePolicy,
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    Model,
    ResponseSchema,
    get_model,
    model_roles,
)
from inspect_ai.solver import TaskState
from inspect_ai.util import JSONSchema, span

from tom_tasks.core.calls import Reply, Request
from tom_tasks.core.settings import fault_of, refusal
from tom_tasks.harnesses.inspect import internals, sample
from tom_tasks.harnesses.inspect.sharing import SharedStory

PERCEPTION_ROLE = "perception"
_ROLES: dict[str, type[ChatMessageSystem | ChatMessageUser | ChatMessageAssistant]] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


class Caller:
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
        replies: dict[int, Reply] = {}

        async def answer(place: int) -> None:
            replies[place] = await self._reply(requests[place])

        # Inspect's `collect` would log one more span for each request, shared ones included.
        try:
            async with anyio.create_task_group() as group:
                for place in range(len(requests)):
                    group.start_soon(answer, place)
        except ExceptionGroup as errors:
            first = errors.exceptions[0]
            raise first from first.__cause__
        return [replies[place] for place in range(len(requests))]

    async def _reply(self, request: Request) -> Reply:
        if not request.shared:
            return await self._call(request)
        key = (request, *(message.text for message in self.system))
        return await self.story.once(key, partial(self._call, request))

    async def _call(self, request: Request) -> Reply:
        model = self.perceiver if request.perception else self.main
        config = self._config(request, model)
        # A shared call is logged under one sample only. Its span's id lets the others find it.
        key = request.shared_key(self.story.id)
        try:
            async with span(request.stage, type="stage", id=key and f"{key}:{uuid4().hex}"):
                sampler = internals.for_temperature(model, request.temperature)
                output = await sampler.generate(self._chat(request, config), config=config)
        except Exception as error:
            status, message = _http_error(error)
            if fault := fault_of(status, message):
                return Reply("", fault)
            if 400 <= status < 500 and status not in (408, 429):
                raise refusal(status, message, str(model)) from None
            raise
        return sample.reply_of(output, config.max_tokens)

    def _chat(self, request: Request, config: GenerateConfig) -> list[ChatMessage]:
        """The request's messages. Its own system message is joined to the user's."""
        if not request.system:
            before, messages = self.system, request.messages()
        else:
            users = (self.given.system_message, *(message.text for message in self.system))
            before, messages = [], request.messages("\n\n".join(filter(None, users)))
            config.system_message = ""
        return [*before, *(_ROLES[each["role"]](content=each["content"]) for each in messages)]

    def _set_sampling(self, request: Request, config: GenerateConfig) -> None:
        if request.temperature is not None and "temperature" not in self.options.omit:
            config.temperature = request.temperature
        if not request.sample:
            return
        if "seed" not in self.options.omit:
            config.seed = request.seed(self.seed)
        if cache := self.given.cache:  # Without a seed, nothing else tells the samples apart.
            policy = cache if isinstance(cache, CachePolicy) else CachePolicy()
            scopes = policy.scopes | {"sample": str(request.sample)}
            config.cache = policy.model_copy(update={"scopes": scopes})

    def _config(self, request: Request, model: Model) -> GenerateConfig:
        if model is self.main:
            # The set-up step has already given it its seed and temperature.
            given, config = self.given, GenerateConfig()
        else:
            given = model.config
            config = sample.sampling(model, self.given.merge(given), self.seed, self.options)
        self._set_sampling(request, config)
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
