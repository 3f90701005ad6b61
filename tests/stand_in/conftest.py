import json

import pytest

from normalizer.stand_in.server import StandIn


@pytest.fixture
def server(tmp_path):
    with StandIn(tmp_path / "billed.jsonl") as stand_in:
        yield stand_in


@pytest.fixture
def billed(tmp_path):
    """Reads the lines that have been billed so far."""
    return lambda: [json.loads(x) for x in (tmp_path / "billed.jsonl").read_text().splitlines()]
