import gzip
import json

import pytest

from normalizer.views.page.dropped import sort_out

USAGE = {"prompt_tokens": 5, "completion_tokens": 1}
PRICES = {"input_cost_per_token": 1e-6}
SUMS = "date,model,input_tokens,output_tokens\n2026-09-01,m,5,1\n"


def purposes(folder, beside_a_log=False):
    found = sort_out(str(folder), "", beside_a_log=beside_a_log)
    return {file.name: purpose for purpose, files in found.items() for file in files}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("text", "purpose"),
    [
        ("My rates\nModel;Input;Output\nm;1,5;2\n", "rates"),
        (json.dumps({"m": PRICES}, indent=2), "rates"),
        ('{"openai": {"npm": "@ai-sdk/openai", "models": {}}}', "rates"),
        ("date,cost\n2026-09-01,3\n", "statement"),
        ("Month,Amount,input_fresh\n2026-09,3,4\n", "statement"),
        ('{"data": [{"starting_at": "2026-09-01", "results": []}]}', "statement"),
        ('{"object":"page","data":[{"object":"bucket","results":[]}]}', "statement"),
        ("Invoice Date,Vendor,Total\nSep-26,OpenAI,$3\n", "statement"),
        ("lineItem/UsageStartDate,lineItem/UnblendedCost\n2026-09-01,3\n", "statement"),
        ("UsageDateTime,MeterName,PreTaxCost\n2026-09-01,In tokens,3\n", "statement"),
        ("Currency,CHF\nSKU ID,Usage start date,Cost (CHF)\nA,2026-09-01,3\n", "statement"),
        ("date,tokens_in,tokens_out,total\n2026-09-01,2,1,3\n", "log"),
        ("sku,model\nA1,m\n", "skus"),
        (SUMS, "statement"),
        ("timestamp,model,input,output\n2026-09-01,m,5,1\n", "log"),
        ("date,request_id,input_tokens,amount\n2026-09-01,r,5,1\n", "log"),
        ("date,team,input_tokens,output_tokens\n2026-09-01,t,5,1\n", "log"),
        (json.dumps({"model_map": PRICES, "usage": USAGE}), "log"),
        ('{"tool": {"npm": "install"}}\n{"type": "user"}\n', "log"),
    ],
)
def test_a_file_is_taken_for_what_it_is(tmp_path, text, purpose, encoding):
    (tmp_path / "file").write_text(text, encoding)
    assert purposes(tmp_path, beside_a_log=True) == {"file": purpose}


def test_token_sums_are_a_log_only_where_there_is_no_other(tmp_path):
    (tmp_path / "sums.csv").write_text(SUMS)
    assert purposes(tmp_path) == {"sums.csv": "log"}
    (tmp_path / "log.gz").write_bytes(gzip.compress(json.dumps(USAGE).encode()))
    assert purposes(tmp_path) == {"sums.csv": "statement", "log.gz": "log"}
