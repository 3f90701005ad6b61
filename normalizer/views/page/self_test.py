"""The self-test in short steps, so that a paste never waits long behind it."""

from collections.abc import Iterator
from itertools import islice

from normalizer.views.html import render
from normalizer.views.page.messages import Ask, Reply
from normalizer.views.self_test.checks import Check, checks, has_passed, self_test_document

_STEP = 6
_running: Iterator[Check] = iter(())
_done: list[Check] = []


def start(ask: Ask) -> Reply:
    global _running
    _running = checks()
    _done.clear()
    return Reply(then="self_test.step")


def step(ask: Ask) -> Reply:
    if more := list(islice(_running, _STEP)):
        _done.extend(more)
        return Reply(then="self_test.step")
    passed = has_passed(_done)
    document = self_test_document(_done, every=True)
    regions = {
        "self-test-badge": render("self_test_badge.html", passed=passed),
        "self-test-result": render("self_test.html", document=document),
    }
    return Reply(regions, self_test="pass" if passed else "fail")
