"""What a table's columns and counts mean."""

import warnings

import pytest

from normalizer import LogWarning, read

HEADER = "model,prompt_tokens,completion_tokens"


@pytest.mark.parametrize(
    "columns",
    [
        "response.model,response.usage.prompt_tokens,response.usage.completion_tokens,"
        "response.usage.prompt_tokens_details.cached_tokens",
        "request.model,usage.input_tokens,usage.output_tokens,usage.input_tokens_details.cached_tokens",
        "r.modelVersion,r.usageMetadata.promptTokenCount,r.usageMetadata.candidatesTokenCount,"
        "r.usageMetadata.cachedContentTokenCount",
        "attributes.gen_ai.request.model,attributes.gen_ai.usage.input_tokens,"
        "attributes.gen_ai.usage.output_tokens,attributes.gen_ai.usage.cache_read.input_tokens",
        "Response.Model,Response.Usage.Prompt_Tokens,Response.Usage.Completion_Tokens,"
        "Response.Usage.Cached_Tokens",
    ],
)
def test_dotted_columns(write_log, columns):
    [record] = read(write_log(f"{columns},metadata.team\nm,1000.0,100,800,a\n"))
    assert (record.model, record.buckets) == ("m", (200, 800, 0, 100, 0))
    assert record.tags == {"metadata.team": "a"}


@pytest.mark.parametrize(
    ("rows", "inputs"),
    [
        ("m,950.000,100.000\nm,1200.000,80.000", [950, 1_200]),
        ("m,950.000,0.000", [950]),
        ("m,950.000,10\nm,1.200,10", [950_000, 1_200]),
        ("m,950.000,10\nm,12,10", [950_000, 12]),
        ('m,"950,000",10', [950_000]),
        ('m,"950,000",10\nm,"1200,000",10', [950, 1_200]),
        ("m,950.000,10\n" * 600 + "m,1200.000,10", [950] * 600 + [1_200]),
    ],
    ids=range(7),
)
def test_three_decimals_or_thousands(write_log, rows, inputs):
    assert [r.total_input for r in read(write_log(f"{HEADER}\n{rows}\n"))] == inputs


@pytest.mark.parametrize(("delimiter", "count"), [(",", 950), (";", 950_000)])
def test_where_nothing_shows_which_there_is_a_warning(write_log, delimiter, count):
    with pytest.warns(LogWarning, match="may be 950 or 950,000"):
        [record] = read(write_log(f"{HEADER}\nm,950.000,10\n".replace(",", delimiter)))
    assert record.total_input == count


@pytest.mark.parametrize(
    ("text", "is_cut"),
    [
        (f"{HEADER}\nm,1000,100\nm,1200,8", True),
        (f"{HEADER}\nm,1000,100\nm,1200,8\n", False),
        (f"{HEADER}\nm,1000,100\nm,1200,800", False),
        (f"{HEADER},team\nm,1000,100,a\nm,1200,8\nm,5,5,b\n", True),
        (f"{HEADER},team\nm,1000,100,a\nm,1200,8", True),
        (f"{HEADER},team\nm,1000,100\nm,1200,8\nm,5,5,b\n", False),
    ],
)
def test_a_row_that_stops_in_a_count(write_log, text, is_cut):
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        list(read(write_log(text)))
    assert [str(one.message).endswith(":3)") for one in said] == [True] * is_cut


def test_dicts_as_pandas_writes_them(write_log):
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    [record] = read(write_log(f"""model,metadata,usage\nm,{{'team': 'a'}},"{usage}"\n"""))
    assert (record.model, record.tags, record.total) == ("m", {"team": "a"}, 15)


def test_rows_under_a_second_header_with_other_columns_are_not_misread(write_log):
    text = f"{HEADER}\nm,90,1\nmodel,completion_tokens,prompt_tokens\nm,1,90\n{HEADER}\nm,80,1\n"
    with pytest.warns(LogWarning, match="the header on line 3 has other columns"):
        assert [record.total_input for record in read(write_log(text))] == [90, 80]


def test_a_call_that_happens_to_be_a_sum_is_kept(write_log):
    rows = zip(("fizz", "buzz", "two sum"), (100, 200, 300), strict=True)
    text = "".join(f"2026-09-01T10:00:0{n // 100}Z,{task},m,{n},{n}\n" for task, n in rows)
    assert len(list(read(write_log(f"timestamp,task,{HEADER}\n{text}")))) == 3
