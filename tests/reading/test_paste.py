import json
import random

import pytest

from normalizer.errors import InputError
from normalizer.reading.paste import ELIDED, MAX_CHARACTERS, MAX_DEPTH, read_text
from tests.printers import FORMS, LOSSY


def data_of(text):
    values = read_text(text).values
    assert [value.fault for value in values] == [None] * len(values)
    return [value.data for value in values]


@pytest.mark.parametrize(
    ("text", "form"),
    [
        ('{"a": 1}', "JSON"),
        ('{"a": 1}\r\n{"a": 2}', "JSON Lines"),
        (': ping\nevent: x\ndata: {"a": 1}\n\ndata: [DONE]', "server-sent events"),
        ('event: x\ndata: {"a": 1,}\n\ndata: [DONE]', "server-sent events"),
        (r'"{\"a\": 1}"', "quoted string"),
        ("Usage(a=1)", "Python repr"),
        ("{'a': 1}", "Python dict"),
        ("Chunk { a: 1 }", "Node console output"),
        ("a: 1\nb {\n}", "protobuf text"),
        ("a: 1", "key: value lines"),
        ("a=1", "key=value pairs"),
        ('"a": 1 },', "fragment"),
        ('```\n{"a": 1}\n```', "Markdown fence"),
        ('[INFO] {attempt 1} {"a": 1}', "log prefix"),
    ],
)
def test_names_the_form(text, form):
    assert data_of(text)[0]["a"] == 1
    assert form in read_text(text).forms


@pytest.mark.parametrize(
    "text",
    [
        "a=1,b=2",
        "a:1 b:2",
        "usage: a=1, b=2",
        "INFO:root:a: 1\nINFO:root:b: 2",
        "- **a**: 1\n- **b:** `2`",
        "| a | 1 |\n|---|---|\n| `b` | 2 |",
        "a\t1\nb\t2",
        "a: 1  # was a: 9\nb: 2",
        "Usage{a=1, b=Optional[2]}",
        "Usage[a=1, b=2]",
        "&{a:1 b:2}",
        "\ufeff{ /* } */ a: 1, // b: 9\n b: 2, }",
        "'tis {'a': 1, 'b': 2} isn't it",
        "It's odd, isn't it? {'a': 1, 'b': 2} That's all",
        '> {\n>  "a": 1,\n>  "b": 2\n> }',
        'web | {\nweb |  "a": 1,\nweb |  "b": 2\nweb | }',
        '{"a": 1, "b": 2, "a": 1}',
        '"Usage(a=1, b=2)"',
    ],
)
def test_spellings_of_one_object(text):
    assert data_of(text) == [{"a": 1, "b": 2}]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("<Kind.AUDIO: 'AUDIO'>", "AUDIO"),
        ("Decimal('0.5')", 0.5),
        ("np.int64(7)", 7),
        ("datetime.datetime(2026, 3, 9, 8, 15)", "2026-03-09T08:15:00"),
        ("datetime.datetime(2026, 3, 9, tzinfo=TzInfo(UTC))", "2026-03-09T00:00:00+00:00"),
        ("datetime.datetime(2026, 3, 9, tzinfo=tzlocal())", ELIDED),
        ("(1, 2)", [1, 2]),
        ("{1, 2}", [1, 2]),
        ("[1,234]", [1, 234]),
        ("[None]", [None]),
        (r"b'\x41'", "A"),
        ('"""one\n"two" y=3"""', 'one\n"two" y=3'),
        ("'one' +\n  `two`", "onetwo"),
        (r'"\ud83d\ude00 \ud83d"', "😀 \ufffd"),
        ("'\ud83d'", "?"),
        ('"""said\n"two""""', 'said\n"two"'),
        ("NaN", None),
        ("[Object: null prototype] { y: 1 }", {"y": 1}),
        ("Map(1) { 'y' => 1 }", {"y": 1}),
        ("{ [Symbol(s)]: 1 }", {"[Symbol(s)]": 1}),
        ("{Name: Count:2 Next:<nil>}", {"Name": "", "Count": 2, "Next": None}),
        ("[Object]", ELIDED),
        ("[Function: run]", ELIDED),
        ("{...}", ELIDED),
        ("[…]", ELIDED),
        ("...", ELIDED),
        ("<app.Client object at 0x7f3a>", ELIDED),
        ("[ 1, ... 3 more items ]", [1, ELIDED]),
        ("{ y: 1,\n ...\n z: 2 }", {"y": 1, "z": 2, "...": ELIDED}),
    ],
)
def test_printed_values(printed, expected):
    assert data_of(f"Reply(x={printed}, end=0)") == [{"x": expected, "end": 0}]


@pytest.mark.parametrize("template", ["x: {}", "x={} y=1", "{{x: {}, y: 1}}", "x_y\t{0}\nx\t{0}"])
class TestNumbers:
    @pytest.mark.parametrize(
        ("token", "number"),
        [("7,477", 7477), ("1_007_477", 1007477), ("7.477", 7.477), ("-3", -3), ("1e3", 1000.0)],
    )
    def test_whole_tokens_are_numbers(self, template, token, number):
        found = data_of(template.format(token))[0]["x"]
        assert (found, type(found)) == (number, type(number))

    @pytest.mark.parametrize(
        "token",
        ["12k", "1.2.3", "1,23", "1,2345", "0,123", "12abc", "0x10", "1e400", "1'234", "9" * 5000],
        ids=lambda token: token[:8],
    )
    def test_others_stay_text(self, template, token):
        assert data_of(template.format(token))[0]["x"] == token


@pytest.mark.parametrize("token", ["12 345", "12 k", "1.2 million", "5 + 3", "7, 477", "5 | 7"])
def test_a_number_that_runs_on_stays_text(token):
    assert data_of(f"x: {token}\ny: 1") == [{"x": token, "y": 1}]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a=1 b=2\nc=3 a=4", [{"a": 1, "b": 2}, {"c": 3, "a": 4}]),
        ("a: 1\nb: 2\n\nc: 3\na: 4", [{"a": 1, "b": 2}, {"c": 3, "a": 4}]),
        ("u={'a': 1}\nu={'a': 2}", [{"u": {"a": 1}}, {"u": {"a": 2}}]),
        ("old: {a: 1}\nnew: {a: 2}", [{"old": {"a": 1}}, {"new": {"a": 2}}]),
        ("sum_use: {a: 3}\nlast_use: {a: 2}", [{"sum_use": {"a": 3}, "last_use": {"a": 2}}]),
        ('"all": {"a": 3}, "last": {"a": 2}', [{"all": {"a": 3}, "last": {"a": 2}}]),
        ("u { a: 1, b: 2 }\nu { a: 3, b: 4 }", [{"u": {"a": 1, "b": 2}}, {"u": {"a": 3, "b": 4}}]),
        ("u { a: 1 }\nu { a: 2 }", [{"u": [{"a": 1}, {"a": 2}]}]),
        ("U(a=1) and then U(a=2)", [{"a": 1}, {"a": 2}]),
        ("span.in\n5\nspan.out   7", [{"span.in": 5, "span.out": 7}]),
        ("Used: Prompt tokens: 5, Reply tokens: 7", [{"Prompt tokens": 5, "Reply tokens": 7}]),
        ("I got n_in: 1 tokens (odd) and n_out: 2.", [{"n_in": 1, "n_out": 2}]),
        ('text: 12, audio: 3\nnote: "a: 9"', [{"text": 12, "audio": 3, "note": "a: 9"}]),
        ("model=small-1 done a=1", [{"model": "small-1", "a": 1}]),
        ("a: 1\n...\nb:", [{"a": 1, "...": ELIDED, "b": ""}]),
    ],
)
def test_loose_pairs_gather(text, expected):
    assert data_of(text) == expected


@pytest.mark.parametrize(
    "text", ["text='{\"a\": 9}' a=1", "text: Say a=9\na: 1", "text: |\n  a: 9\n\n  a: 8\na: 1"]
)
def test_written_text_stays_a_string(text):
    [data] = data_of(text)
    assert data["a"] == 1
    assert "9" in data["text"]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ('{"a": 5,\n "b": }', "A value is missing (line 2, column 7)."),
        ('{"a": 1 2}', "Expected a key and its value (line 1, column 9)."),
        ('{"a": 1, "b"}', "Expected a key and its value (line 1, column 10)."),
        ("U(a=12 345)", "Expected a key and its value (line 1, column 8)."),
        ('INFO {"a": [1}}', "Expected ] but found } (line 1, column 14)."),
    ],
)
def test_broken_syntax_is_a_fault_with_its_place(text, fault):
    [value] = read_text(text).values
    assert (value.fault, value.cut) == (fault, False)


@pytest.mark.parametrize("broken", ['{"a": 12', '{"a": 12, "b": "hal', '{"a": 12,'])
@pytest.mark.parametrize("lead", ["", "data: "])
def test_a_cut_line_spares_the_next(lead, broken):
    first, second = read_text(f'{lead}{broken}\n{lead}{{"a": 3}}').values
    assert (first.data["a"], first.line, first.cut) == (12, 1, True)
    assert "breaks off" in first.fault
    assert (second.data, second.line, second.cut) == ({"a": 3}, 2, False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "empty"),
        ("Why so many (really)?", "holds no"),
        ('{"u": {"a": 1,\n"a": 2}}', "'a' comes twice .*line 2, column 1"),
        ("U(a=1, a=2)", "'a' comes twice"),
        ("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "levels deep"),
        ("U(a=" * 100_000, "levels deep"),
        ("".join(" " * n + "a:\n" for n in range(2 * MAX_DEPTH)), "levels deep"),
        ("1" * (MAX_CHARACTERS + 1), "limit"),
    ],
    ids=lambda text: text[:12],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        read_text(text)


def test_nesting_up_to_the_limit_is_read():
    text = '{"a":' * MAX_DEPTH + "1" + "}" * MAX_DEPTH
    assert data_of(text) == data_of(text.replace('"', "'")) == [json.loads(text)]


KEYS = ["a", "b2", "usage", "input_tokens", "outputTokens", "text", "data", "id", "event"]
PIECES = [*"\"'`\\{}[]()<>,:=#|\n\t é😀“”", "a=1", "x: 2", "//", "...", "INFO ", "data: ", "```"]


def random_dict(rng, lossy, depth=0, keys=None):
    def random_value():
        kind = rng.randrange(7 if depth < 3 else 4)
        if kind < 2:
            return rng.randrange(-9, 10 ** rng.randrange(1, 10))
        if kind == 2:
            return rng.choice([None, True, False, 0.25, 1e-07])
        if kind == 3:
            return "".join(rng.choices(PIECES, k=rng.randrange(6)))
        if kind == 4:
            return random_dict(rng, lossy, depth + 1)
        if kind == 5 or lossy:
            shared = rng.sample(KEYS, 2)
            return [random_dict(rng, lossy, depth + 1, shared) for _ in range(2)]
        return rng.choice([{}, [], [1, 234], [[None], "x"]])

    return {key: random_value() for key in keys or rng.sample(KEYS, rng.randint(1, 4))}


@pytest.mark.parametrize("form", FORMS)
def test_random_data_reads_back(form):
    rng = random.Random(form)
    for _ in range(150):
        data = {"count": 1} | random_dict(rng, form in LOSSY)
        text = FORMS[form](data)
        assert data_of(text) == [data], text


def test_damaged_text_gives_a_result_or_a_refusal():
    rng = random.Random(0)
    read = refused = 0
    for _ in range(3000):
        text = rng.choice(list(FORMS.values()))(random_dict(rng, lossy=True, depth=2))
        for _ in range(rng.randint(1, 6)):
            at = rng.randint(0, len(text))
            junk = rng.choice([*PIECES, "\ud800", r"\ud800", "\0", "²", "datetime(", ""])
            text = text[:at] + junk + text[at + rng.choice([0, 1, 5, 500]) :]
        try:
            values = read_text(text).values
        except InputError:
            refused += 1
            continue
        read += 1
        for value in values:
            assert isinstance(value.data, dict | list)
            assert value.fault or not value.cut
            json.dumps(value.data, default=str, ensure_ascii=False).encode()  # no lone surrogate
    assert read > refused > 0
