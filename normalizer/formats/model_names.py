"""The forms of a model's name, and the names under which to look for a request's rate."""

import re
from collections.abc import Iterator

from msgspec import Struct

from normalizer.formats.providers import PROVIDERS, maker_of, provider_named

_DATE = re.compile(r"[-@]20\d\d(-?)(?:0[1-9]|1[0-2])\1[0-3]\d(?:-v\d+:\d+)?$")
# Each is a host, if it shows one, and a pattern whose group is a shorter form of the name.
_FORMS = (
    ("bedrock", r"arn:aws[\w-]*:bedrock:.*:(?:inference-profile|foundation-model)/(.+)"),
    ("google", r"(?:projects/.+/)?publishers/[^/]+/models/(.+)"),
    (None, r"models/(.+)"),
    (None, r"(?:converse|invoke|responses)/(.+)"),  # LiteLLM's choice of endpoint
    (None, r"(ft:[^:]+):.*"),  # a tuned model has its own rate, and never its base's
    (None, r"(.+)\[1m\]"),  # Claude Code's choice of context window
)
_BEDROCK = re.compile(r"((?:[a-z-]+\.)?[a-z]+\.)(?=[a-z])(.+?)(-v\d+(?::\d+)?|-\d:\d)?")
_VERSION = r"(?:[-@](?:v?\d+|latest|preview|exp))*"
# A reply's format alone suggests these, so a name's own prefix says more.
_ASSUMED = (None, "openai", "anthropic", "google")


class Asked(Struct):
    provider: str | None
    names: list[str]  # the best first
    answered_by: str | None = None  # another model than the one that was sent


def without_date(model: str) -> str:
    return _DATE.sub("", model)


def forms_of(model: str) -> Iterator[tuple[str | None, str]]:
    """Ever shorter forms, each with the host that the part before it shows."""
    host, name = None, model.strip().lower()
    while True:
        yield host, name
        prefix, *rest = re.split("[/:]", name, maxsplit=1)
        found = ((shown, re.fullmatch(pattern, name)) for shown, pattern in _FORMS)
        if shorter := next(((shown, match[1]) for shown, match in found if match), None):
            host, name = shorter
        elif rest and provider_named(prefix) in PROVIDERS and not re.search(r"[\d.]", prefix):
            host, name = provider_named(prefix), rest[0]
        else:
            return


def asked_for(sent: str, served: str | None, provider: str | None) -> Asked:
    """The model that answered, at the host and in the region that the sent name shows."""
    hosts, names = map(list, zip(*forms_of(sent), strict=True))
    if provider in _ASSUMED:
        provider = next(filter(None, hosts), provider) or maker_of(names[-1])
    if not served:
        return Asked(provider, names)
    answered = [name for _, name in forms_of(served)]
    routed = _BEDROCK.fullmatch(names[-1]) if maker_of(names[-1]) == "bedrock" else None
    asked, got = routed[2] if routed else names[-1], answered[-1]
    if _is_one_model(asked, got):
        # A sent name may show more than the model: a region, or a variant such as `:free`.
        return Asked(provider, names + answered if routed or ":" in asked else answered + names)
    if routed and maker_of(got) != "bedrock":
        answered = [routed[1] + got + version for version in ("-v1:0", "-v1", "")] + answered
    # A deployment's or a pointer's own row may stand in. Another model's may not.
    is_a_label = not maker_of(asked) and (not re.search(r"\d", asked) or _bare(got) in _bare(asked))
    if is_a_label or asked.endswith("-latest"):
        return Asked(provider, answered + names)
    return Asked(provider, answered, served)


def alias_of(model: str, provider: str | None) -> Asked:
    """The user's word on the model also overrules a provider that was only assumed."""
    asked = asked_for(model, None, None if provider in _ASSUMED else provider)
    return Asked(asked.provider or provider, asked.names)


def name_to_price(sent: str | None, served: str | None) -> str | None:
    """The name for a row of its own: the sent one, unless another model answered."""
    return (sent and asked_for(sent, served, None).answered_by) or sent or served


def _is_one_model(one: str, other: str) -> bool:
    """Whether they differ at most in a date, a variant, or a version that only one of them has."""
    short, long = sorted(
        (without_date(re.sub(r"(?<!^ft):[a-z]+$|-latest$", "", name)) for name in (one, other)),
        key=len,
    )
    rest = long.replace(".", "-").removeprefix(short.replace(".", "-"))
    # A single digit more is another model, as in claude-opus-4 and claude-opus-4-5.
    return bool(re.fullmatch(_VERSION, rest)) and not re.match(r"-\d(-|$)", rest)


def _bare(name: str) -> str:
    return re.sub(r"\W|_", "", without_date(name))
