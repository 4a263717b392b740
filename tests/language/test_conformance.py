"""Public `.sure` files with recorded results, from the folder that SURE_CONFORMANCE names."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from sure_core import load, parse
from sure_core.cli import command

FOLDER = os.environ.get("SURE_CONFORMANCE")
pytestmark = pytest.mark.skipif(not FOLDER, reason="SURE_CONFORMANCE names no folder")
EXPECTED = json.loads(Path(FOLDER, "expected.json").read_text(encoding="utf-8")) if FOLDER else {}


@pytest.mark.parametrize("name", EXPECTED)
def test_kind_arcs_outputs_and_figures(name, tmp_path, capsys):
    expected, path, graph = EXPECTED[name], str(Path(FOLDER, f"{name}.sure")), tmp_path / "graph.json"
    assert parse(str(load(path))) == load(path)
    for schedule in ["free", "linear"][: 1 + ("linear" in expected)]:
        for route in [], ["--evict"]:
            assert command([path, "--json", "--schedule", schedule, "--emit-rdg", str(graph), *route]) == 0
            result = json.loads(capsys.readouterr().out)
            assert result["kind"] == expected["kind"]
            assert len(json.loads(graph.read_text())["arcs"]) == expected["arcs"]
            figures = result | result["schedule"]
            assert {key: figures[key] for key in expected[schedule]} == expected[schedule]
            assert result["outputs"].keys() == expected["outputs"].keys()
            for tensor, values in expected["outputs"].items():
                found = np.array(result["outputs"][tensor], float)
                np.testing.assert_allclose(found, np.array(values, float), 1e-9, 1e-9, strict=True)
