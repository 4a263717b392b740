"""Readers keep links, and a link names a page, an explorer and its controls. None may be dropped."""

import json
from pathlib import Path

import pytest

RELEASED = json.loads(Path(__file__).with_name("released_links.json").read_bytes())


@pytest.mark.parametrize("page", RELEASED)
def test_every_released_name_is_still_there(site, page):
    states = json.loads(next(site.folder.glob(f"_static/_live/app.*/pages/{page}.json")).read_bytes())[
        "states"
    ]
    for explorer, controls in RELEASED[page].items():
        assert set(controls.split()) <= set(states[explorer]), explorer
