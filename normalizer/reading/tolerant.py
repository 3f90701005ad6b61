"""One grammar for the ways programs print objects and people copy them.

Outside brackets, what is not understood is prose and is passed over. Inside, it is a fault.
Every pattern is possessive or bounded, which keeps the time linear.
"""

import re
from bisect import bisect_right
from typing import Any

from normalizer.errors import InputError
from normalizer.reading import values
from normalizer.reading.values import ELIDED, MAX_DEPTH, TOO_DEEP, KeyValue, Parsed, Value

_NAME = r"[A-Za-z_$][\w.$]*+"
_KEY = r"[A-Za-z_$@][\w.$/-]*+(?:\[\d++\][\w.]*+){0,4}+"
_WORD = r"""[^][\s,;(){}"“”|]"""
STRING = re.compile(r'''(?xs)[bru]?(?:
      """(?P<a>(?:[^"\\]++|\\.|"(?!""(?!")))*+)(?P<A>""")?
    | "(?P<b>(?:[^"\\\n]++|\\.|\n(?!\{"|data:|event:))*+)(?P<B>")?
    | '(?P<c>(?:[^'\\\n]++|\\.|\n(?!\{'))*+)(?P<C>')?
    | `(?!``)(?P<d>(?:[^`\\]++|\\.)*+)(?P<D>`)?
    | [“”„](?P<e>(?:[^“”"\\\n]++|\\.)*+)(?P<E>[“”"])?
    | [‘’](?P<f>(?:[^‘’'\\\n]++|\\.|[’'](?=\w))*+)(?P<F>[‘’'])?)''')
# Node joins the parts of a long string with +, and pprint with a bare line break.
JOINED = re.compile(r"""\s*+\+\s*+(?=["'`])|\n ++(?=(["'])(?:(?!\1)[^\\\n]|\\.)*+\1(?! *+[:=]))""")
SPACE = re.compile(r"(?s)(?:\s++|(?:#(?!<)|//)[^\n]*+|/\*.*?(?:\*/|\Z))*+")
SEPARATOR = re.compile(r"\s*+(=>|[:=])")
MEMBER = re.compile(rf"(?::|(?=\S))({_KEY}|-?\d++|\[[\w$]++(?:\([^()\n]*+\))?\])[ \t]*+(=>|[:=])")
MESSAGE = re.compile(r"([a-z_]\w*+) (?=\{\s*+(?:\}|\w++(?::| \{)))")
OPENER = re.compile(
    rf"(?:<ref \*\d++> )?(?:\[\w++: null prototype\] |\(\d++\) (?=\[)|[&%]?(?P<name>{_NAME})"
    r"(?:(?:\(\d++\))? (?=\{)|\(\d++\) (?=\[))?|&|%(?=\{))?(?P<bracket>[{[(])"
)
DOTS = re.compile(r"(?:\.{3,}+|…)(?: \d++ more \w++)?")
HIDDEN = re.compile(
    r"\[(?:[A-Z]\w*[a-z]\w*+(?<!None)(?<!True)(?<!False)|object \w++|Getter/Setter"
    r"|(?:\w*Function|Circular|class)\b[^][\n]*+|Object: null prototype)\](?! \{)"
    r"|[{[(]\s*+(?:\.{3}|…)\s*+[])}]|\#?<(?!ref \*)(?:[^<>\n]++|<[^<>\n]*+>)*+>"
)
NIL = re.compile(r"<nil>|(?:\(\*[\w.]++\)|(?:\[\]|map\[\w++\])\*?[\w.]++)\(nil\)")
ENUM = re.compile(r"<[\w.]++: (?:'([^']*+)'|(-?\d++))>")
ITEM = re.compile(rf"{_WORD}++")
# A comma between digits belongs to a keyed value, unless what follows it is the next key.
TOKEN = re.compile(rf"(?:{_WORD}++|(?<=\d),(?=\d++(?![ \t]*+[:=])))++")
MORE_WORDS = re.compile(r"(?: ++[^\W_][\w'’./-]*+[!?]?(?![:=({[]| [{=]))*+")
MORE_NUMBER = re.compile(
    r"(?i)(?:[ \t]*+(?:->|[-+*/x×–→|,])?[ \t]*+\d[\w.]*+(?![:=])"
    r"| tokens(?= \([^()\n]{0,40}(?:cach|reason|think))"
    r"| ?\((?=[^()\d\n]{0,40}+\d)[^()%$:=\n]{0,60}+\)"
    r"| (?:[kmb%]|mil|mio|bn|hundred|thousand|[mb]illion)s?(?![\w:=]))*+"
)
BREAK = re.compile(r"""(?m)```|^(?:data: ?(?:\{"|\[DONE)|event: ?\S++\ndata:)""")
NEXT_RECORD = re.compile(r"""(?m)^\{["']""")

LAYOUT = re.compile(r"(?s)(?:\s++|(?<!\S)(?:#++|//)[ \t][^\n]*+|(?<!\S)/\*\s.*?(?:\*/|\Z))*+")
EVENT = re.compile(
    r"data: ?(?:\[DONE\]|(?=\{))|(?:(?:event|id|retry): ?\S{1,200}+\s++){1,3}+(?=data: ?[{[])"
)
LOOSE_KEY = re.compile(
    rf"""(?x)[*`]{{0,3}}+
    (?: ["'“”‘](?P<quoted>[^"'“”‘’\n]{{1,200}}+)["'“”’]
      | (?P<words>[A-Za-z]++(?:[ ](?:LLM|[A-Za-z][a-z]*+)){{1,3}}+)
        (?=\**+[ ]?[:\t|][*\s]*+\d[\d,.]*+(?![-:]))
      | :?(?P<bare>{_KEY}) )[*`]{{0,3}}+
    (?: [ \t]*+(?P<sign>=>|=(?!=)|:(?!//|:))(?:\*\*)?
      | (?P<cell>[ ]*+[\t|]|(?=[ ]*+\n?[ ]*+-?\d[\d,. ]*+[A-Za-z]?(?:\n|\Z))) )
    (?:[ \t]*+\n(?=\s*+(?:\{{|-?\d[\d,]*+[ ]*+(?:\n|\Z)))\s*+|[ \t]*+)(?:\*\*|`(?!`))?"""
)
NEXT_KEY = re.compile(
    rf"""(["']?){_KEY}\1(?:=|:[\s{{"'])|[A-Za-z_.]++(?::| [a-z]++: )\d++(?![\w.:-])"""
)
NOTHING = re.compile(r" [A-Z]\w*+:|\}|(?<==), ")
MARGIN = re.compile(r"[ \t|*•+-]*+")
LIST_OF_OBJECTS = re.compile(rf"""\[\s*+(?:[{{[]|{_NAME}(?:[(=]| ?\{{))""")
ESCAPED = re.compile(r'(?:[{[](?:\\n| )*+){0,9}+\\"[\w.]++\\":[^\n]*+')
PROSE = re.compile(r"[\w$@][\w.$/'’\"@-]*+|`++|.")
REST_OF_LINE = re.compile(r"[^\n]*+")
WRITTEN_TEXT = re.compile(r"(?:^|[._])(?:text|content|thinking)$")

CLOSERS = {"{": "}", "[": "]", "(": ")"}
# Opening a string rereads it, so only a few layers of quoting fit under the depth limit.
QUOTING_DEPTH = 20


def contents(string: re.Match[str]) -> tuple[str, bool]:
    """A matched string's text, and whether its closing quote was there."""
    group = string.lastgroup or ""
    return values.unescape(string[group.lower()]), group.isupper()


class TolerantReader:
    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.depth = depth
        self.at = 0
        self.line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self.forms: dict[str, None] = {}
        self.found: list[Value] = []
        self.pairs: list[KeyValue] = []
        self.passed: list[tuple[int, int]] = []
        self.current = Value(None, 1)  # takes the faults of whatever is being read
        self.last_line = self.indent = self.margin_end = self.commas = self.no_string_before = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def line(self) -> int:
        return bisect_right(self.line_starts, self.at)

    def place(self, at: int) -> str:
        line = bisect_right(self.line_starts, at)
        return f"line {line}, column {at - self.line_starts[line - 1] + 1}"

    def fault(self, cause: str, at: int) -> None:
        self.current.fault = self.current.fault or f"{cause} ({self.place(at)})."

    def break_off(self, what: str) -> None:
        self.current.cut = True
        self.fault(f"The text breaks off inside {what}", self.at)

    # Outside brackets

    def read(self) -> Parsed:
        line = 0
        while self.take(LAYOUT) and self.at < len(self.text):
            self.current = Value(None, self.line())
            if line != self.current.line:
                line = self.current.line
                margin = MARGIN.match(self.text, self.line_starts[line - 1])
                self.indent, self.margin_end = (len(margin[0]), margin.end()) if margin else (0, 0)
            if self.take(EVENT):
                self.forms["server-sent events"] = None
            elif escaped := self.take(ESCAPED):
                self.open_string(values.unescape(escaped[0]))
            elif self.at <= self.margin_end and self.take(DOTS):
                self.add_pair("...", ELIDED)
            elif not (self.loose_pair() or self.lone_object() or self.lone_string()):
                if self.text.startswith("```", self.at):
                    self.forms["Markdown fence"] = None
                if word := self.take(PROSE):
                    self.passed.append(word.span())
        self.flush()
        return Parsed(self.found, list(self.forms))

    def prose(self) -> str:
        """What was passed over, with a line break in place of whatever was read."""
        parts, last = [], 0
        for start, end in self.passed:
            gap = self.text[last:start]
            parts += ["\n" if gap.strip() else gap, self.text[start:end]]
            last = end
        return "".join(parts)

    def flush(self) -> None:
        for value in values.gather(values.nest(self.pairs)):
            if any(key != "..." and data != "" for key, data in value.data.items()):
                self.found.append(value)
        self.pairs = []

    def add_pair(self, key: str, data: Any, repeats: bool = False, caption: bool = False) -> None:
        self.current.data = data
        apart = min(self.current.line - self.last_line, 2)
        self.pairs.append(KeyValue(key, self.current, self.indent, apart, repeats, caption))
        self.last_line = self.line()

    def loose_pair(self) -> bool:
        start, commas = self.at, self.commas
        first = start <= self.margin_end
        if first and (message := self.take(MESSAGE)):
            data = self.value(protobuf=True)
            if self.commas == commas:
                self.forms["protobuf text"] = None
            self.add_pair(message[1], data, repeats=self.commas == commas)
            return True
        found = LOOSE_KEY.match(self.text, start)
        if not found:
            return False
        key = found["quoted"] or found["words"] or found["bare"]
        if not found["sign"] and not (
            first and (found["cell"] or re.search("[._a-z][._A-Z]", key))
        ):
            return False
        self.at = found.end()
        printed = bool(found["quoted"]) or found["sign"] == "="
        written = first and not printed and bool(WRITTEN_TEXT.search(key))
        if not written and found["sign"] != "=" and NEXT_KEY.match(self.text, self.at):
            return True  # only a caption for the pairs after it
        data = self.loose_value(printed, written)
        if found["quoted"]:
            self.forms["fragment"] = None
        elif data != "" and not isinstance(data, dict):
            self.forms["key=value pairs" if found["sign"] == "=" else "key: value lines"] = None
        caption = not printed and isinstance(data, dict) and not re.search(".[._A-Z]", key)
        self.add_pair(key, data, caption=caption)
        return True

    def loose_value(self, printed: bool, written: bool) -> Any:
        text, start = self.text, self.at
        if ESCAPED.match(text, start):
            return ""
        if STRING.match(text, start, start + 2):
            return self.value() if printed or self.whole_string() else ""
        if any(pattern.match(text, start) for pattern in (OPENER, HIDDEN, DOTS)):
            return self.value()
        token = TOKEN.match(text, start)
        written = written and (not token or isinstance(values.scalar(token[0]), str))
        if written or text.startswith(("|\n", "|-\n", ">\n", ">-\n"), start):
            return self.written_text()
        if text.startswith(("# ", "// "), start) or not token:
            return ""
        self.at = token.end()
        if token[0].lstrip("+-")[:1].isdigit():
            self.take(MORE_NUMBER)
        elif not printed:
            self.take(MORE_WORDS)
        return values.scalar(text[start : self.at].rstrip("*`>").removesuffix(".").rstrip("?!"))

    def written_text(self) -> str:
        """Unquoted text runs to the end of its line, and over the lines indented beneath it."""
        start = self.at
        self.take(REST_OF_LINE)
        if self.text[start : self.at].strip():
            self.take(re.compile(rf"(?:\n++[ ]{{{self.indent + 1}}}[^\n]*+)*+"))
        return self.text[start : self.at].strip()

    def lone_object(self) -> bool:
        start = self.at
        opener = OPENER.match(self.text, start)
        if not opener or ESCAPED.match(self.text, opener.end() - 1):
            return False
        certain = opener["bracket"] == "{" or opener["name"]
        if not (certain or LIST_OF_OBJECTS.match(self.text, opener.end() - 1)):
            return False
        data = self.current.data = self.value()
        holds_objects = isinstance(data, list) and any(isinstance(x, dict | list) for x in data)
        meant_as_json = self.text[start : self.at].lstrip("{ \n").startswith('"')
        if holds_objects or (isinstance(data, dict) and (data or meant_as_json)):
            self.flush()
            self.found.append(self.current)
        return True

    def whole_string(self) -> re.Match[str] | None:
        """The string that starts here, unless its quote is only an apostrophe or a stray."""
        string = STRING.match(self.text, self.at) if self.at >= self.no_string_before else None
        if not string:
            return None
        if contents(string)[1] and not self.text[string.end() : string.end() + 1].isalnum():
            return string
        self.no_string_before = string.end() - 1
        return None

    def lone_string(self) -> bool:
        string = None if self.text[self.at] == "`" else self.whole_string()
        if string:
            self.at = string.end()
            if re.search("[{=]", string[0]) or len(string[0]) == len(self.text.strip()):
                self.open_string(contents(string)[0])
        return bool(string)

    def open_string(self, text: str) -> None:
        line = self.current.line
        if self.depth + QUOTING_DEPTH >= MAX_DEPTH:
            raise InputError(f"{TOO_DEEP} in quotes.")
        inner = TolerantReader(text, self.depth + QUOTING_DEPTH).read()
        if inner.values:
            self.flush()
            self.forms |= dict.fromkeys(["quoted string", *inner.forms])
        for value in inner.values:
            fault = value.fault and f"In the string on line {line}: {value.fault}"
            self.found.append(Value(value.data, line, value.cut, fault))

    # Inside brackets

    def value(self, keyed: bool = True, protobuf: bool = False) -> Any:
        start = self.at
        if enum := self.take(ENUM):
            return values.scalar(enum[2]) if enum[2] else enum[1]
        if self.take(NIL):
            return None
        if self.take(HIDDEN) or self.take(DOTS):
            return ELIDED
        if STRING.match(self.text, start, start + 2):
            return self.string()
        if opener := self.take(OPENER):
            self.depth += 1
            if self.depth > MAX_DEPTH:
                raise InputError(f"{TOO_DEEP} ({self.place(start)}).")
            data = self.members(opener["name"] or "", opener["bracket"], protobuf)
            self.depth -= 1
            return data
        if not (token := self.take(TOKEN if keyed else ITEM)):
            self.fault("A value is missing", start)
            return ELIDED
        data = values.scalar(token[0])
        if keyed and isinstance(data, str):
            self.take(MORE_WORDS)
            return self.text[start : self.at]
        return data

    def string(self) -> str:
        parts = []
        while found := self.take(STRING):
            part, closed = contents(found)
            parts.append(part)
            if not closed:
                self.break_off("a string")
            if not (closed and self.take(JOINED)):
                break
        return "".join(parts)

    def members(self, name: str, opener: str, protobuf: bool) -> Any:
        fields: dict[str, Any] = {}
        items: list[Any] = []
        opened, stray, comma = self.at - 1, None, True
        while not self.closes(opener):
            start = self.at
            if self.text[start] in ",;|":
                self.at += 1
                self.commas += 1
                comma = True
                continue
            if message := self.take(MESSAGE) if protobuf else None:
                key = message[1]
            elif member := self.take(MEMBER):
                key = member[1]
                if not protobuf:
                    self.forms["Node console output" if member[2] == ":" else "Python repr"] = None
            else:
                item = self.value(keyed=False)
                if item is ELIDED or self.current.cut or not self.take(SEPARATOR):
                    if item is not ELIDED and (fields or not comma) and stray is None:
                        stray = start
                    items.append(item)
                    comma = item is ELIDED
                    continue
                key = item if isinstance(item, str) else self.text[start : self.at - 1][:200]
                self.forms["Python dict" if self.text[start] == "'" else "JSON"] = None
            self.put(fields, key, self.member_value(protobuf), start, protobuf)
            comma = False
        if name.endswith("datetime") and opener == "(":
            return values.moment(items, fields.get("tzinfo"))
        if not fields and opener != "{":
            return values.constructed(name, items) if name else items
        if not fields and items and all(map(values.is_an_entry, items)):
            return dict(items)  # as .NET prints a dictionary
        if not fields and items and stray is None and all(isinstance(x, str | int) for x in items):
            return {} if self.current.cut else items  # a set
        if stray is not None or (opener == "{" and any(item is not ELIDED for item in items)):
            self.fault("Expected a key and its value", stray or opened + 1)
        for index, item in enumerate(items):
            if item is ELIDED or isinstance(item, dict | list):
                fields.setdefault("..." if item is ELIDED else str(index), item)
        return fields

    def closes(self, opener: str) -> bool:
        if self.current.cut:
            return True
        self.take(SPACE)
        here = self.text[self.at : self.at + 1]
        next_record = opener == "{" and NEXT_RECORD.match(self.text, self.at)
        if not here or next_record or BREAK.match(self.text, self.at):
            self.break_off("a list" if opener == "[" else "an object")
            return True
        if here in ")]}":
            if here != CLOSERS[opener]:
                self.fault(f"Expected {CLOSERS[opener]} but found {here}", self.at)
            self.at += 1
        return here in ")]}"

    def member_value(self, protobuf: bool) -> Any:
        if self.text[self.at - 2 : self.at - 1].isalnum() and NOTHING.match(self.text, self.at):
            # Go prints an empty string as nothing, and Java an absent field.
            return "" if self.text[self.at - 1] == ":" else None
        self.take(SPACE)
        if self.at == len(self.text) or BREAK.match(self.text, self.at):
            return ELIDED
        return self.value(protobuf=protobuf)

    def put(self, fields: dict[str, Any], key: str, data: Any, at: int, protobuf: bool) -> None:
        if key not in fields:
            fields[key] = data
        elif protobuf:
            fields[key] = values.repeated(fields[key], data)
        elif fields[key] != data:
            raise InputError(
                f"The key {key[:80]!r} comes twice with different values ({self.place(at)})."
            )
