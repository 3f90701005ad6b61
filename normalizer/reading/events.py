"""The few events of a whole stream that can hold usage, found without reading the others."""

import re

STREAM = ("data:", "event:")
EVENTS = ("1st event", "2nd event", "3rd event")
# In a reply's text, quotes are escaped.
_A_COUNT = re.compile(r'okens?(?:_?[Cc]ount)?"\s?:\s?[\d{]')


def usage_events(text: str) -> str | None:
    """An object of the first and the last two, by their order. None if there is none."""
    if not (lines := usage_lines(text)):
        return None
    return "{" + ",".join([f'"{k}":{line}' for k, line in zip(EVENTS, lines, strict=False)]) + "}"


def usage_lines(text: str) -> list[str]:
    if not (first := _A_COUNT.search(text)):
        return []
    after = text.find("\n", first.end())
    lines: list[str] = []
    end = len(text)
    while after > 0 and len(lines) < 2 and (end := text.rfind("oken", after, end)) > 0:
        if _A_COUNT.match(text, end):
            lines.append(_line_at(text, end))
            end = text.rfind("\n", 0, end)
    lines.append(_line_at(text, first.start()))
    return lines[::-1]


def _line_at(text: str, position: int) -> str:
    end = text.find("\n", position)
    return text[text.rfind("\n", 0, position) + 1 : end if end > 0 else None].removeprefix("data:")
