"""A rate table or a statement: a small file, or the one sheet or file in it that fits."""

import io
from collections.abc import Callable, Iterator
from typing import IO, TypeVar

from normalizer.errors import InputError
from normalizer.reading.archives import expanded
from normalizer.reading.sheets import NoHeaderError
from normalizer.reading.texts import decode
from normalizer.reading.unpacking import unpack

T = TypeVar("T")


def read_one(name: str, data: bytes | str, largest: int, read: Callable[[str, str], T]) -> T:
    """`read` takes a name and a text, and raises NoHeaderError for one that is something else."""
    if isinstance(data, str):
        return read(name, data)
    found, refusals = [], []
    for inner, text in _texts(name, data, largest):
        try:
            found.append((inner, read(inner, text)))
        except NoHeaderError as refusal:
            refusals.append((len(text), refusal))
    if found[1:]:
        names = " and ".join(inner for inner, _ in found)
        raise InputError(f"{names} each have the columns needed. Give them as files of their own.")
    if not found:
        raise max(refusals, key=lambda refusal: refusal[0])[1]
    return found[0][1]


def _texts(name: str, data: bytes, largest: int) -> Iterator[tuple[str, str]]:
    def text_in(file: IO[bytes]) -> str:
        whole = bytearray()
        for chunk in expanded(file):
            whole += chunk
            check(len(whole))
        return decode(bytes(whole)).lstrip("\ufeff")

    def check(size: int) -> None:
        if size > largest:
            raise InputError(f"It is over {largest // 10**6} MB. Export fewer services or days.")

    inner = name
    try:
        check(len(data))
        if (members := unpack(io.BytesIO(data))) is None:
            yield name, text_in(io.BytesIO(data))
        for member in members or ():
            inner = f"{name}/{member.name}" if member.name else name
            if member.fault:
                raise member.fault
            with member.path.open("rb") as file:
                yield inner, text_in(file)
    except InputError as error:
        raise InputError(f"{inner}: {error}") from None
