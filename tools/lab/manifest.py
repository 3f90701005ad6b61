"""What tests/programs/NAME/manifest.toml declares about a program and its outputs."""

from typing import Literal

import msgspec
from msgspec import Struct

from tools.lab import FIXTURES

# Picks billed calls by their tags, `dialect`, `model` or `tier`. Each key lists its allowed values.
Calls = dict[str, list[str]]


class Gap(Struct, forbid_unknown_fields=True):
    """One way in which an output differs from the bill, for the calls that it picks."""

    says: str
    calls: Calls = {}
    times: int = 1  # how often it holds each of them
    lacks: Literal["requests", "model", "tier"] | None = None
    moves: dict[str, str] = {}  # a bucket or detail, and the bucket that it shows in, or "nowhere"
    adds: dict[str, int] = {}  # tokens that it then adds to a bucket, for each call


class Output(Struct, forbid_unknown_fields=True):
    title: str
    path: str
    calls: Calls = {}  # the calls that were made while it was switched on
    cannot_tell: list[Gap] = []
    misreports: list[Gap] = []


class Manifest(Struct, forbid_unknown_fields=True):
    program: str
    registry: Literal["npm", "pypi"]
    packages: dict[str, str]  # with their versions; the first is the program itself
    outputs: list[Output]

    @property
    def version(self) -> str:
        return next(iter(self.packages.values()))


def manifests() -> dict[str, Manifest]:
    return {
        path.parent.name: msgspec.toml.decode(path.read_bytes(), type=Manifest)
        for path in sorted(FIXTURES.glob("*/manifest.toml"))
    }
