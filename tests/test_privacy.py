"""Saved records and messages carry labels, and never content."""

import json

import pytest

import normalizer
from tests.emitters import Call, chat

USAGE = chat(Call(100, 0, 0, 10, 0))
CONTENT = {
    "a password": ({"config": {"pwd": "otter-9913"}}, "otter"),
    "a password on top": ({"db_pass": "otter-9913"}, "otter"),
    "a connection string": ({"metadata": {"store": "pg://app:otter@db/shop"}}, "otter"),
    "an access key": ({"metadata": {"aws": "AKIAABCDEFGHIJKLMNOP"}}, "AKIA"),
    "template variables": ({"variables": {"customer": "Ada", "illness": "gout"}}, "Ada|gout"),
    "variables as extras": ({"extra": {"illness": "gout"}}, "gout"),
    "a name on top": ({"patient": "Ada Byron"}, "Byron"),
    "an address": ({"user": "ada@example.com"}, "ada@"),
    "a sentence as a key": ({"metadata": {"the safe is behind the map": 1}}, "safe is"),
    "a sentence as a label": ({"task": "tell me where the safe is"}, "safe is"),
    "text in the usage": ({"usage": USAGE | {"context_used": "the safe is open"}}, "safe is"),
    "a key in the usage": ({"usage": USAGE | {"the safe is full of tokens": 7}}, "safe is"),
    "a name in camel case": ({"smtpPass": "otter-9913"}, "otter"),
    "a key after a prefix": ({"user": "apikey:sk-ant-api03-otter0123456789abcd"}, "otter"),
    "variables as metadata": ({"metadata": {"variables": {"illness": "gout"}}}, "gout"),
    "a card": (
        {"card_number": "4000000000009995", "usage": USAGE | {"card": "4000 0000 0000 9995"}},
        "9995",
    ),
    "a question as a title": ({"task": "How To Treat My Gout At Home"}, "Gout"),
    "a login as a model": ({"model": "https://app:otter@host/v1"}, "otter"),
    "text as a time": ({"timestamp": "safe code 4471 east"}, "4471"),
}
LABELS = {
    "team": "Trust and Safety Ops Inc.",
    "experiment_arm": "b-2",
    "metadata": {"desk": "North America", "app": {"flavour": "pro"}},
    "extra": {"feature": "search"},
}


def lines(more):
    """Enough that later ones take the quick way."""
    return [{"id": f"chatcmpl-{n:024}", "usage": USAGE} | more for n in range(40)]


@pytest.mark.parametrize(("more", "secrets"), CONTENT.values(), ids=CONTENT)
def test_content_is_in_no_record_and_no_message(run, write_log, more, secrets):
    log = write_log(*lines(more))
    done = run("records", log, "--flat")
    dumped = json.dumps([usage.to_dict() for usage in normalizer.read(log)])
    assert done.stdout.count("\n") == 40
    assert not [s for s in secrets.split("|") if s in done.stdout + done.stderr + dumped]


def test_labels_are_saved_and_the_other_fields_are_named(run, write_log):
    log = write_log(*lines(LABELS | {"variables": {"illness": "gout"}}))
    done = run("records", log)
    tags = {"team": LABELS["team"], "experiment_arm": "b-2", "desk": "North America"}
    tags |= {"app.flavour": "pro", "feature": "search"}
    assert [json.loads(line)["tags"] for line in done.stdout.splitlines()] == [tags] * 40
    assert "variables.illness" in done.stderr
    assert {usage.tags["variables.illness"] for usage in normalizer.read(log)} == {"gout"}


def test_a_field_that_the_user_names_is_kept(run, write_log):
    note = "is this what you wanted?"
    log = write_log(*lines({"user": "ada@example.com", "note": note}))
    saved = run("records", log, "--tags", "user,note").stdout.splitlines()
    assert json.loads(saved[-1])["tags"] == {"user": "ada@example.com", "note": note}
    assert [row["note"] for row in normalizer.report(log, by="note").rows] == [note]
    project = write_log(*lines({"project": "sk-learn-migration"}), name="b.jsonl")
    assert normalizer.report(project, by="project").rows[0]["project"] == "sk-learn-migration"
    assert run("records", log, "--tags", "usr").returncode == 2


def test_a_copy_brings_no_content_with_its_tags(run, write_log):
    [first] = lines({})[:1]
    done = run("records", write_log(first, first | {"variables": {"illness": "gout"}}, first))
    assert (done.stdout.count("\n"), "gout" in done.stdout) == (1, False)
