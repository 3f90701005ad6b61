"""Logs in the forms that people have. Each writer returns the buckets that it planted."""

import csv
import json
import random
import uuid
from collections import Counter
from datetime import UTC, datetime

from tests import logs
from tests.emitters import Call, chat, emit
from tools.lab import FIXTURES

# By dialect: some models, and what the host puts around its usage.
HOSTS = {
    "deepseek": ("deepseek-chat deepseek-reasoner", {"system_fingerprint": "fp_8802369eaa"}),
    "mistral": ("mistral-large-latest codestral-2508", {}),
    "groq": ("llama-3.3-70b-versatile openai/gpt-oss-120b", {"x_groq": {"id": "req_01k"}}),
    "xai": ("grok-4 grok-4-fast", {"system_fingerprint": "fp_1944a19e1f"}),
    "openrouter": ("anthropic/claude-sonnet-4.5 google/gemini-2.5-pro", {"provider": "Google"}),
    "perplexity": ("sonar sonar-pro", {"citations": ["https://example.com/a"]}),
    "litellm": ("gpt-5 claude-haiku-4-5", {"service_tier": None}),
}


class Writer:
    def __init__(self, seed):
        self.rng, self.truth, self.number = random.Random(seed), Counter(), 0
        rng = self.rng
        self.texts = [" ".join(rng.choices(logs.WORDS, k=rng.randint(5, 200))) for _ in range(500)]

    def text(self):
        return self.rng.choice(self.texts)

    def name(self):
        return str(uuid.UUID(int=self.rng.getrandbits(128)))

    def time(self):
        self.number += 1
        return logs.START + 11.3 * self.number + self.rng.random()

    def stamp(self):
        return datetime.fromtimestamp(self.time(), UTC).isoformat(timespec="milliseconds")

    def usage(self, dialect):
        rng = self.rng
        maybe = [rng.choice((0, rng.randint(1, most))) for most in (90_000, 4_000, 2_000)]
        call = Call(rng.randint(1, 6_000), *maybe[:2], rng.randint(2, 900), maybe[2])
        call, usage = emit(dialect, call)
        self.truth.update(dict(zip(logs.BUCKETS, call, strict=True)), requests=1)
        return call, usage

    def reply(self):
        """One of 15 hosts and formats."""
        rng = self.rng
        if rng.random() < 0.5:
            model = rng.choice(list(logs.SHAPES))
            counts = logs.call(rng, model, self.truth)
            return logs.SHAPES[model](rng.getrandbits(90), model, self.text(), *counts)
        dialect = rng.choice([*HOSTS, "bedrock-converse", "cohere", "ollama", "langchain"])
        usage, message = self.usage(dialect)[1], {"role": "assistant", "content": self.text()}
        if dialect in HOSTS:
            models, more = HOSTS[dialect]
            choice = {"index": 0, "message": message, "finish_reason": "stop"}
            head = {"id": self.name(), "object": "chat.completion", "created": int(self.time())}
            return (
                head
                | {"model": rng.choice(models.split()), "choices": [choice], "usage": usage}
                | more
            )
        return {
            "bedrock-converse": {
                "output": {"message": message},
                "stopReason": "end_turn",
                "usage": usage,
            }
            | {"metrics": {"latencyMs": rng.randint(90, 9_000)}},
            "cohere": {
                "id": self.name(),
                "message": message,
                "finish_reason": "COMPLETE",
                "usage": usage,
            },
            "ollama": {"model": "llama3", "message": message, "done": True, "total_duration": 5}
            | usage,
            "langchain": {"content": self.text(), "type": "ai", "id": f"run-{self.name()}"}
            | {"response_metadata": {"model_name": "gpt-5"}, "usage_metadata": usage},
        }[dialect]

    def about(self):
        return {"timestamp": self.stamp(), "team": self.rng.choice(logs.TEAMS)}

    def hosts(self):
        return self.about() | {"request_id": self.name(), "response": self.reply()}

    def optional_keys(self):
        rng = self.rng
        names = "user env region feature attempt cached trace_id status route plan locale level"
        line = {name: f"{name}-{rng.randrange(50)}" for name in names.split() if rng.random() < 0.5}
        line["scores"] = {
            f"doc-{rng.getrandbits(32)}": rng.random() for _ in range(rng.randrange(5))
        }
        line["metadata"] = {"build": rng.randrange(9), f"flag_{rng.randrange(10**6)}": True}
        return self.about() | line | {"response": self.reply()}

    def strings(self):
        return self.about() | {"response": json.dumps(self.reply())}

    def streams(self):
        words, name = self.rng.choices(logs.WORDS, k=48), f"{self.rng.getrandbits(96):024x}"
        if self.rng.random() < 0.5:
            head = {"id": f"chatcmpl-{name}", "object": "chat.completion.chunk", "model": "gpt-5"}
            head |= {"created": int(self.time()), "usage": None}
            events = [
                head | {"choices": [{"index": 0, "delta": {"content": word}, "finish_reason": end}]}
                for word, end in (*((word, None) for word in words), ("", "stop"))
            ]
            events.append(head | {"choices": [], "usage": self.usage("openai-chat")[1]})
            body = (
                "".join(f"data: {json.dumps(event)}\n\n" for event in events) + "data: [DONE]\n\n"
            )
        else:
            usage = self.usage("anthropic")[1]
            early = usage | {"output_tokens": 1, "output_tokens_details": None}
            message = {"id": f"msg_{name}", "role": "assistant", "model": "claude-haiku-4-5"}
            deltas = ({"type": "text_delta", "text": word} for word in words)
            events = [
                {"type": "message_start", "message": message | {"content": [], "usage": early}},
                *({"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas),
                {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage},
                {"type": "message_stop"},
            ]
            body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        return self.about() | {"body": body}

    def spans(self):
        def attributes(values):
            boxes = {int: "intValue", str: "stringValue"}
            return [{"key": k, "value": {boxes[type(v)]: str(v)}} for k, v in values.items()]

        def span(trace, parent, name, values):
            about = {"traceId": trace, "spanId": f"{self.rng.getrandbits(64):016x}", "name": name}
            start = int(self.time() * 1e9)
            times = {"startTimeUnixNano": str(start), "endTimeUnixNano": str(start + 10**9)}
            rest = {"kind": 3, "attributes": attributes(values), "status": {"code": 1}}
            return about | ({"parentSpanId": parent} if parent else {}) | times | rest

        found = []
        for _ in range(self.rng.randint(1, 9)):
            trace = f"{self.rng.getrandbits(128):032x}"
            found.append(root := span(trace, None, "POST /chat", {"http.route": "/chat"}))
            for _ in range(self.rng.randint(1, 3)):
                model = self.rng.choice(list(logs.SHAPES))
                values = {"gen_ai.operation.name": "chat", "gen_ai.request.model": model}
                values |= {"gen_ai.response.id": self.name(), "team": self.rng.choice(logs.TEAMS)}
                values |= {"gen_ai.output.messages": self.text()} | self.usage("opentelemetry")[1]
                found.append(span(trace, root["spanId"], f"chat {model}", values))
            found.append(span(trace, root["spanId"], "SELECT", {"db.system": "postgresql"}))
        resource = {"attributes": attributes({"service.name": "shop"})}
        return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": found}]}]}

    def users(self):
        call = self.usage("openai-chat")[0]
        reply = {"id": f"chatcmpl-{self.name()}", "model": "gpt-5", "usage": chat(call)}
        return {
            "timestamp": self.stamp(),
            "user": f"user-{self.number % 200_000}",
            "response": reply,
        }


def write_lines(path, form, count, seed=1):
    writer = Writer(seed)
    with path.open("w") as file:
        file.writelines(json.dumps(getattr(writer, form)()) + "\n" for _ in range(count))
    return writer.truth


def write_table(path, count, seed=1):
    writer = Writer(seed)
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        counts = "prompt_tokens cached_tokens cache_write_tokens completion_tokens reasoning_tokens"
        rows.writerow(f"timestamp request_id team model {counts} total_tokens latency_ms".split())
        for _ in range(count):
            call, rng = writer.usage("openai-chat")[0], writer.rng
            about = (
                writer.stamp(),
                writer.name(),
                rng.choice(logs.TEAMS),
                rng.choice(list(logs.SHAPES)),
            )
            counts = call.sent, call.read, call.write, call.made, call.reasoning, call.total
            rows.writerow([*about, *counts, rng.randrange(9_000)])
    return writer.truth


def write_rollouts(folder, count, seed=1):
    """Codex's own lines from the lab, in sessions of turns with several calls each."""
    writer, kinds = Writer(seed), {}
    for file in sorted(FIXTURES.glob("codex/sessions/**/*.jsonl")):
        for line in map(json.loads, file.read_text().splitlines()):
            kinds.setdefault(line["payload"].get("type") or line["type"], line)

    def line(kind, **payload):
        like = kinds[kind]
        return (
            json.dumps(like | {"timestamp": writer.stamp(), "payload": like["payload"] | payload})
            + "\n"
        )

    folder.mkdir()
    while writer.truth["requests"] < count:
        session, total = writer.name(), Counter()
        lines = [line("session_meta", id=session, forked_from_id=None, source="exec")]
        for _ in range(writer.rng.randint(1, 12)):
            model = writer.rng.choice(("gpt-5.4", "gpt-5.5"))
            lines += line("task_started"), line("turn_context", model=model), line("message")
            for _ in range(writer.rng.randint(1, 15)):
                total.update(usage := writer.usage("codex")[1])
                totals = {"thread_token_usage": total, "turn_token_usage": total, "usage": usage}
                lines += [
                    line("function_call", arguments=writer.text()),
                    line(
                        "token_usage_record",
                        response_id=f"resp_{writer.name()}",
                        model=model,
                        **totals,
                    ),
                    line("function_call_output", output=writer.text() * writer.rng.randint(1, 4)),
                    line(
                        "token_count", info={"total_token_usage": total, "last_token_usage": usage}
                    ),
                ]
            lines.append(line("task_complete"))
        (folder / f"rollout-{session}.jsonl").write_text("".join(lines))
    return writer.truth
