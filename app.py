"""The page's Python: a JSON message in, a JSON reply out. It runs in the worker."""

import msgspec

from normalizer.views.html import environment


def handle(message: str) -> str:
    """Answer one message from the page."""
    return msgspec.json.encode({"html": _answer(msgspec.json.decode(message)["text"])}).decode()


def first_page() -> dict[str, str]:
    """The HTML that index.html shows before Python has loaded."""
    return {"answer": _answer('{"input_tokens": 5, "output_tokens": 7}')}


def _answer(text: str) -> str:
    return environment().get_template("answer.html").render(usage=msgspec.json.decode(text))
