"""The self-test in short steps, so that a paste never waits long behind it."""

import time
from collections.abc import Iterator

from normalizer.views.html import render
from normalizer.views.page.messages import Ask, Reply
from normalizer.views.self_test.checks import Check, checks, has_passed, self_test_document

_STEP_SECONDS = 0.01


class Session:
    def __init__(self) -> None:
        self.running: Iterator[Check] = iter(())
        self.done: list[Check] = []
        self.runs = 0

    def start(self, ask: Ask) -> Reply:
        self.running, self.done = checks(), []
        self.runs += 1
        regions = {"self-test-badge": "Self-test running…", "self-test-result": "<p>Running…</p>"}
        return Reply(regions, then="self_test.step")

    def step(self, ask: Ask) -> Reply:
        pause = time.monotonic() + _STEP_SECONDS
        for check in self.running:
            self.done.append(check)
            if time.monotonic() > pause:
                return Reply(then="self_test.step")
        passed = has_passed(self.done)
        document = self_test_document(self.done, every=True)
        regions = {
            "self-test-badge": render("self_test_badge.html", passed=passed),
            "self-test-result": render("self_test.html", document=document, run=self.runs),
        }
        return Reply(regions, self_test="pass" if passed else "fail")
