"""The clocked array against the evaluator, and with a register missing."""

from collections import Counter
from random import Random

import numpy as np
import pytest

from sure_core import RefusedError, evaluate, load, map_to_cells, parse, search_affine, search_linear, unfold
from sure_core.execution import evaluator
from tests.random_systems import random_text


def random_designs(count, search):
    """Seeded. A projection, or one row that folds the domain onto a line."""
    for seed in range(count):
        random = Random(seed)
        system = parse(random_text(random, uniform=True, longest=5))
        found = search(system)
        if not found.schedule:
            continue
        schedule = found.schedule
        if found.tau:  # any multiple of a legal τ is legal, and most nudges of a large one are
            schedule = tuple(random.choice([1, 3, 7]) * t + random.choice([0, 0, 1]) for t in found.tau)
        for _ in range(3):
            vector = tuple(random.choice([-2, -1, 0, 0, 1, 1, 3]) for _ in system.indices)
            if any(vector):
                yield system, schedule, random.choice([vector, vector, [vector]])


@pytest.mark.parametrize(
    ("count", "search"),
    [(160, lambda s: search_linear(s, flux=False)), (40, search_affine)],
    ids=["τ", "affine"],
)
def test_the_array_computes_what_the_evaluator_does(count, search):
    seen = Counter()
    for system, schedule, allocation in random_designs(count, search):
        try:
            design = map_to_cells(system, schedule, allocation, flux=False)
        except RefusedError:
            continue
        run = design.simulate()
        assert np.array_equal(run.trace, evaluate(system).array, equal_nan=True), (
            system,
            schedule,
            allocation,
        )
        assert run.matches
        seen.update(arrays=1, memories=design.memory > 0, moving=bool(design.moving))
    assert seen["arrays"] >= count / 2 and min(seen["memories"], seen["moving"]) >= 5, seen


def test_a_mapping_is_refused_exactly_when_an_equation_clashes():
    verdicts = Counter()
    for system, tau, allocation in random_designs(100, lambda s: search_linear(s, flux=False)):
        try:
            map_to_cells(system, tau, allocation, flux=False)
            refused = False
        except RefusedError as error:
            if "is refused" in str(error):
                continue
            refused = True
        clash = False
        for block in unfold(system).equations:
            points = block.points.coordinates()
            gaps = (points[:, None] - points)[np.triu_indices(len(points), 1)]
            if isinstance(allocation, list):
                together = gaps @ allocation[0] == 0
            else:  # parallel to the direction, by Cauchy and Schwarz
                together = (gaps @ allocation) ** 2 == (gaps**2).sum(1) * np.dot(allocation, allocation)
            clash |= bool((together & (gaps @ tau == 0)).any())
        assert refused == clash
        verdicts[clash] += 1
    assert min(verdicts[True], verdicts[False]) >= 10


@pytest.mark.parametrize(
    ("kernel", "tau", "allocation"),
    [
        ("matmul", (1, 1, 1), (1, 1, 1)),
        ("matmul", (2, 3, 1), (0, 0, 1)),
        ("matmul", (1, 1, 3), [(1, 0, 0)]),
        ("convolution_y_reversed", (1, 2), (1, 0)),
    ],
)
def test_every_register_is_needed(kernel, tau, allocation):
    design = map_to_cells(load(kernel), tau, allocation, flux=False)
    assert design.simulate().matches
    assert [design.without_register(link).simulate().matches for link in design.links] == [False] * 3


def test_the_array_never_asks_the_evaluator(monkeypatch):
    monkeypatch.delattr(evaluator.Values, "__init__")
    outputs = map_to_cells(load("axpy"), (1, 1), (0, 1)).simulate().outputs
    assert outputs["R"].tolist() == [12, 24, 36, 48]


def test_the_array_runs_on_symbols():
    run = map_to_cells(load("dot", N=2), (1, 1), (1, 0)).simulate(numbers="symbol")
    assert (str(run.outputs["S"][0]), run.matches) == ("x_0*y_0 + x_1*y_1", True)
