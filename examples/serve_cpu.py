"""Serves a small chat model on an x86 CPU.

    pip install '.[hf]' llguidance
    python examples/serve_cpu.py HuggingFaceTB/SmolLM3-3B 8000

It answers OpenAI chat requests on loopback, with thinking off and JSON schemas enforced. Weights
and activations are rounded to 8 bits. Calls are batched, a common prefix is read once, and text
that a reply copies is checked several tokens at a time.
"""

import json
import math
import sys
import threading
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import cache, lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import accumulate
from typing import Any

import llguidance
import llguidance.hf
import llguidance.torch
import scipy.linalg
import torch
import transformers

BLOCK, CACHED_BLOCKS, BATCH = 8, 3000, 32
# Without AVX-512, bfloat16 is slow, and sums of 8-bit products overflow.
FAST, LEVELS = (torch.bfloat16, 127) if torch.cpu._is_avx512_bf16_supported() else (torch.float, 63)


def rotated(rows: Any) -> Any:
    """Rows with their outliers spread, which rounding would otherwise spoil."""
    rotation = hadamard(math.gcd(rows.shape[-1], 128))
    return (rows.reshape(-1, len(rotation)).to(FAST) @ rotation).reshape(rows.shape).float()


@cache
def hadamard(size: int) -> Any:
    return torch.tensor(scipy.linalg.hadamard(size)).to(FAST)


@lru_cache(maxsize=1)  # Neighbouring layers read the same tensor.
def rounded(rows: Any) -> tuple[Any, Any]:
    """Activations as unsigned integers, and the scale of each row."""
    rows = rotated(rows)
    largest = torch.maximum(-rows.amin(-1, keepdim=True), rows.amax(-1, keepdim=True))
    scale = largest.clamp_(min=1e-9).div_(LEVELS)
    return rows.div_(scale).add_(LEVELS + 1.5).to(torch.uint8), scale


class Rounded(torch.nn.Module):  # type: ignore[misc]
    """A linear layer in integers."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        weight = rotated(linear.weight).div_(math.gcd(linear.in_features, 128))
        scales = weight.abs().amax(1) / 127
        integers = weight.div_(scales[:, None]).round_().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(integers, None)
        self.packed, self.bias = (packed, scales, torch.zeros(len(scales)).long()), linear.bias

    def forward(self, rows: Any) -> Any:
        integers, scale = rounded(rows)
        product = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, LEVELS + 1, *self.packed, None, 1.0, 0, torch.float32, "none", [], ""
        ).mul_(scale)
        return product if self.bias is None else product + self.bias


@dataclass(eq=False)
class Call:
    """A request, with the keys and values of the first `read` of its tokens."""

    body: dict[str, Any]
    tokens: list[int]
    blocks: list[int]
    """A hash of the prompt up to the end of each block."""
    grammar: Any
    random: Any
    memory: Any = None
    read: int = 0
    written: int = 0
    finish: str = ""
    done: threading.Event = field(default_factory=threading.Event)

    @property
    def limit(self) -> int:
        return int(self.body.get("max_completion_tokens") or self.body.get("max_tokens") or 1024)

    def guess(self) -> list[int]:
        """What followed the latest tokens before. Checking a token costs a third of writing one."""
        text = "".join(map(chr, self.tokens))
        for size in (16, 8, 4, 2) if self.written else ():
            if (start := text.rfind(text[-size:], 0, -1)) >= 0:
                return self.tokens[start + size :][: min(size, self.limit - self.written - 1)]
        return []

    def pick(self, logits: Any) -> int:
        if self.grammar:
            mask = llguidance.torch.allocate_token_bitmask(1, len(logits))
            llguidance.torch.fill_next_token_bitmask(self.grammar, mask)
            allowed = (mask[0, :, None] >> torch.arange(32)).flatten()[: len(logits)] & 1
            logits = logits.masked_fill(allowed == 0, -math.inf)
        if not (temperature := self.body.get("temperature")):
            return int(logits.argmax())
        chances, tokens = (logits / temperature).softmax(0).sort(descending=True)
        chances[chances.cumsum(0) - chances >= (self.body.get("top_p") or 1)] = 0
        return int(tokens[torch.multinomial(chances, 1, generator=self.random)])


class Engine:
    """Each step writes for every running call, and reads one waiting prompt."""

    def __init__(self, name: str) -> None:
        transformers.AttentionInterface.register("packed", self.attend)
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        self.vocabulary = llguidance.hf.from_tokenizer(self.tokenizer)
        load = transformers.AutoModelForCausalLM.from_pretrained
        self.model: Any = load(name, dtype="auto", attn_implementation="packed")
        for path, module in list(self.model.named_modules()):
            if isinstance(module, torch.nn.Linear):
                self.model.set_submodule(path, Rounded(module))
        self.model.float()
        self.cache: OrderedDict[int, Any] = OrderedDict()
        self.waiting: list[Call] = []
        self.running: list[Call] = []

    def complete(self, body: dict[str, Any]) -> dict[str, Any]:
        options = {"enable_thinking": False} | body.get("chat_template_kwargs", {})
        prompt = self.tokenizer.apply_chat_template(
            body["messages"], add_generation_prompt=True, return_dict=False, **options
        )
        ends = range(BLOCK, len(prompt), BLOCK)
        grammar = None
        if schema := body.get("response_format", {}).get("json_schema", {}).get("schema"):
            spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
            rules = llguidance.LLMatcher.grammar_from_json_schema(schema, spacing)
            grammar = llguidance.LLMatcher(self.vocabulary, rules)
        random = torch.Generator().manual_seed(hash((body.get("seed") or 0, *prompt)))
        call = Call(body, [*prompt], [hash(tuple(prompt[:end])) for end in ends], grammar, random)
        self.waiting.append(call)
        call.done.wait()
        text = self.tokenizer.decode(call.tokens[len(prompt) :], skip_special_tokens=True)
        message = {"role": "assistant", "content": text}
        usage = {"prompt_tokens": len(prompt), "completion_tokens": call.written}
        return {
            "id": str(id(call)),
            "model": body["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": call.finish}],
            "usage": usage | {"total_tokens": len(call.tokens)},
        }

    def attend(self, layer: Any, query: Any, key: Any, value: Any, *_: Any, **given: Any) -> Any:
        """Attention over a row that holds the unread tokens of all running calls."""
        parts, start = [], 0
        for call in self.running:
            count, end = len(call.tokens) - call.read, len(call.tokens)
            own, start = slice(start, start + count), start + count
            keys, values = call.memory[layer.layer_idx, :, :, :end]
            keys[:, call.read :], values[:, call.read :] = key[0, :, own], value[0, :, own]
            # The heads that share keys are stacked, so that those are read once.
            stacked = (query[0, :, own] * given["scaling"]).reshape(len(keys), -1, key.shape[3])
            queries, attention = stacked.to(FAST), torch.nn.functional.scaled_dot_product_attention
            if count == 1:  # The fused kernel is faster for one token, and slower for many.
                mixed = attention(queries[None], keys[None], values[None], scale=1)
            else:
                later = torch.full((count, count), -math.inf, dtype=FAST).triu_(1)
                scores = torch.stack([q @ k.T for q, k in zip(queries, keys, strict=True)])
                scores.view(-1, count, end)[..., call.read :] += later
                mixed = scores.softmax(-1) @ values
            parts.append(mixed.reshape(1, -1, count, key.shape[3]))
        return torch.cat(parts, 2).transpose(1, 2).float(), None

    def cached(self, call: Call) -> int:
        missing = (place for place, key in enumerate(call.blocks) if key not in self.cache)
        return next(missing, len(call.blocks))

    def admit(self) -> None:
        call = min(self.waiting, key=lambda each: len(each.blocks) - self.cached(each))
        self.waiting.remove(call)
        config = self.model.config
        width = config.hidden_size // config.num_attention_heads
        room = len(call.tokens) + call.limit
        call.memory = torch.empty(
            config.num_hidden_layers, 2, config.num_key_value_heads, room, width, dtype=FAST
        )
        for key in call.blocks[: self.cached(call)]:
            call.memory[..., call.read : call.read + BLOCK, :] = self.cache[key]
            call.read += BLOCK
        self.running.append(call)

    def remember(self, call: Call) -> None:
        for place, key in reversed(list(enumerate(call.blocks))):
            if key not in self.cache:
                self.cache[key] = call.memory[..., place * BLOCK : (place + 1) * BLOCK, :].half()
            self.cache.move_to_end(key)
        while len(self.cache) > CACHED_BLOCKS:
            self.cache.popitem(last=False)

    def step(self) -> None:
        guesses = [call.guess() for call in self.running]
        for call, guess in zip(self.running, guesses, strict=True):
            call.tokens += guess
        unread = [call.tokens[call.read :] for call in self.running]
        ends, counts = accumulate(map(len, unread)), [len(guess) + 1 for guess in guesses]
        wanted = [row for end, n in zip(ends, counts, strict=True) for row in range(end - n, end)]
        places = [n for call in self.running for n in range(call.read, len(call.tokens))]
        logits = self.model(
            torch.tensor([[token for tokens in unread for token in tokens]]),
            position_ids=torch.tensor([places]),
            logits_to_keep=torch.tensor(wanted),
            use_cache=False,
        ).logits[0]
        for call, guess, rows in zip([*self.running], guesses, logits.split(counts), strict=True):
            del call.tokens[len(call.tokens) - len(guess) :]
            if not call.written:
                self.remember(call)
            for row, guessed in zip(rows, [*guess, None], strict=True):
                if self.write(call, row) != guessed or call.finish:
                    break

    def write(self, call: Call, logits: Any) -> int:
        token, call.read = call.pick(logits), len(call.tokens)
        call.tokens.append(token)
        call.written += 1
        if call.grammar:
            call.grammar.consume_token(token)
        if token == self.tokenizer.eos_token_id or call.written == call.limit:
            call.finish = "stop" if token == self.tokenizer.eos_token_id else "length"
            call.memory = None
            self.running.remove(call)
            call.done.set()
        return token


def main(name: str, port: str) -> None:
    engine = Engine(name)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply = json.dumps(engine.complete(body)).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(reply)

    ThreadingHTTPServer.request_queue_size = 512
    server = ThreadingHTTPServer(("127.0.0.1", int(port)), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"Serving {name} at http://127.0.0.1:{port}/v1", flush=True)
    while True:
        if engine.waiting and len(engine.running) < BATCH:
            engine.admit()
        if engine.running:
            engine.step()
        else:
            threading.Event().wait(0.05)


if __name__ == "__main__":
    with torch.inference_mode():
        main(*sys.argv[1:])
