"""Systems and affine forms as values."""

import dataclasses
import gc
import weakref

import numpy as np
import pytest

from sure_core import (
    Affine,
    SpecError,
    evict,
    load,
    map_to_cells,
    search_affine,
    search_linear,
    uniformize,
)  # fmt: skip
from sure_core.views import draw_array, draw_graph, draw_lattice


def test_what_is_derived_lives_outside_a_system_and_dies_with_it():
    system = load("matmul")
    fields, alive = set(vars(system)), weakref.ref(system)
    run_of_array = map_to_cells(uniformize(system).system, search_linear(system).tau, (0, 0, 1)).simulate()
    draw_array(run_of_array), draw_graph(system), evict(system)
    draw_lattice(system, search_affine(system).schedule)
    assert set(vars(system)) == fields == {field.name for field in dataclasses.fields(system)}
    del system, run_of_array
    gc.collect()
    assert alive() is None


def test_affine_forms_take_integers_on_either_side_and_nothing_else():
    k = Affine.of("k")
    assert [str(form) for form in (2 * k, 1 + k, 1 - k, np.int64(3) * k, k * 2.0)] == [
        "2*k",
        "k+1",
        "1-k",
        "3*k",
        "2*k",
    ]
    for make in (
        lambda: k * 0.5,
        lambda: 1.5 * k,
        lambda: k + 0.5,
        lambda: k - np.nan,
        lambda: Affine.of(None),
    ):
        with pytest.raises(SpecError, match="only names and integers"):
            make()
