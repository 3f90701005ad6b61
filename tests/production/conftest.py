import pytest

from tests.production.sdks import Unsteady


@pytest.fixture
def server(tmp_path):
    with Unsteady(tmp_path / "billed.jsonl") as stand_in:
        yield stand_in
