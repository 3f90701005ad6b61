import json

from normalizer.reading.files import find_files
from normalizer.views.page.open_log import text_at


def test_a_line_of_an_array_opens_with_all_its_entries(tmp_path):
    (tmp_path / "log.json").write_text(json.dumps([{"input_tokens": 1}, {"input_tokens": 2}]))
    [file] = find_files([tmp_path])
    assert text_at(file, 1) == '{"input_tokens": 1}\n{"input_tokens": 2}'
