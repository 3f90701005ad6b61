"""Bytes as text."""

from normalizer.errors import InputError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def encoding_of(data: bytes) -> str | None:
    """None if it is not text."""
    from chardet import detect

    return detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]


def decode(data: bytes) -> str:
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        raise InputError("Only a log can be Parquet. Save this as CSV.")
    if not (encoding := encoding_of(data)):
        raise InputError("The file is not text in a known encoding. Save it as CSV UTF-8.")
    return data.decode(encoding, "replace")
