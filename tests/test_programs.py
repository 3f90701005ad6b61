"""What real programs wrote reads as what they were billed. `build.py lab --save` renews it."""

import pytest

from tools.lab import FIXTURES
from tools.lab.compare import differences
from tools.lab.manifest import manifests

OUTPUTS = [
    pytest.param(FIXTURES / name, output, id=f"{name}/{output.path}")
    for name, manifest in manifests().items()
    for output in manifest.outputs
]


@pytest.mark.parametrize(("folder", "output"), OUTPUTS)
def test_the_output_reads_as_its_bill(folder, output):
    assert differences(folder, output) == []
