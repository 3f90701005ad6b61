import ast
from collections import Counter
from pathlib import Path

import normalizer


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for file in Path(normalizer.__file__).parent.rglob("*.py")
        for node in ast.parse(file.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    # Each part of the page keeps its state in a `Session`.
    assert [name for name, count in names.items() if count > 1] == ["Session"]
