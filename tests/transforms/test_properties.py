"""A transform is made at one size. At every size where the original runs, the outputs must be the same."""

import os
from contextlib import suppress
from itertools import product
from random import Random

import numpy as np
import pytest

from sure_core import (
    Affine,
    RefusedError,
    SpecError,
    dependency_graph,
    parse,
    pipeline,
    rewrite_tap,
    run,
    split_reduction,
    unfold,
    uniformize,
)
from sure_core.execution import random_tensors
from sure_core.polyhedra import Constraint
from sure_core.polyhedra.elimination import bounds, covered
from tests.random_systems import random_text

SEEDS = range(int(os.environ.get("SURE_SEEDS", "16")))
SIZES = [{"N": 1, "M": 1}, {"N": 2, "M": 3}, {"N": 3, "M": 3}, {"N": 4, "M": 2}, {"N": 5, "M": 5}]
PLANES = ["i = j", "i = j", "j = 0", "i = N-1", "i+j = N-1", "j = i+1", "j = 1"]


def is_valid(system):
    try:
        run(system, random_tensors(system, 0))
    except SpecError:
        return False
    return True


def assert_same(before, after, sizes=SIZES, numbers="float64"):
    """Compare at the system's own size, and at each other where it is valid. Returns how many others."""
    assert parse(str(after)) == after
    sizes = [size for size in sizes if is_valid(before.with_parameters(**size))]
    for size in [*sizes, {}]:
        tensors = random_tensors(before.with_parameters(**size), 0)
        old, new = (run(s.with_parameters(**size), tensors, numbers=numbers) for s in (before, after))
        assert str({name: a.tolist() for name, a in new.items()}) == str(
            {n: a.tolist() for n, a in old.items()}
        )
    return len(sizes)


def valid(make, seed):
    """The first system from a seeded stream that has no fault."""
    random = Random(seed)
    while True:
        with suppress(SpecError):
            system = parse(make(random))
            run(system, random_tensors(system, 0))
            return system


def gathering(random, landing=None):
    """Reads, from anywhere, of a variable that is made everywhere, on one plane, or only by a face."""
    rows, plane = random.choice("NNM"), random.choice(list(landing or PLANES))
    box = f"0 <= i < {rows}, 0 <= j < N" + random.choice(["", "", ", j <= i"])

    def tap():
        if landing:
            at = random.choice(["i", "j", "j", "N-1-j", "0"])
            return f"v({landing[plane].replace('#', f'({at})')},{random.choice(['k', 'k', 'k-1'])})"
        row, column = (random.choice(["i", "j", "j", "0", "N-1", "N-1-j", "j-1", "i-j"]) for _ in "ij")
        return f"v({row},{random.choice([column, row])},{random.choice(['k', 'k-1', '-1', '0'])})"

    made = random.choice(["v(i,j,k)", f"v(i,j,k | {plane})", f"v(i,j,k | {plane})", None])
    made = f"v(i,j,k | {plane})" if landing else made
    parts = random.choice([[""], [plane.replace("=", relation) for relation in "<=>"]])
    equations = [f"{made} = v(i,j,k-1) * 3 + y(i,j,k-1) + j;"] * bool(made)
    for part in parts:
        term = random.choice([tap(), f"{tap()} * {tap()}", "i"])
        equations.append(f"y(i,j,k{' | ' * bool(part)}{part}) = y(i,j,k-1) / 2 + {term};")
    result = "y(i,j,k)" + random.choice(["", f" + {tap()}"])
    return f"""N = 4; M = 4;
        system ((i,j,k) | {box}, 0 <= k < 2) {{ {" ".join(equations)} }}
        input A[{rows}][N] ((i,j,k) | {box}, j < 2, k = -1) : v(i,j,k) = A[i][j] + i - 2 * j;
        input ((i,j,k) | {box}, j >= 2, k = -1) : v(i,j,k) = A[i][j] * k;
        input ((i,j,k) | {box}, k = -1) : y(i,j,k) = A[i][0];
        output R[{rows}][N] ((i,j,k) | {box}, k = 1) : R[i][j] = {result};"""


def reducing(random):
    """A reduction along j, in either direction, whose total is read at one point of each row."""
    steps = random.choice(
        [
            ["S + T", "T + S - 1", "S - T * T", "S"],
            ["S * T", "T * S", "S / T"],
            ["min(S, T)"],
            ["max(T, S)", "S"],
        ]
    )
    previous, start, end = random.choice([("j-1", "-1", "N-1"), ("j+1", "N", "0")])
    plane = random.choice([each for each in PLANES if "j" in each])
    parts = random.choice([[""], [f" | {random.choice(PLANES).replace('=', '#')}"] * 3])
    equations = [
        f"s(i,j{part.replace('#', relation)}) = {random.choice(steps)};"
        for part, relation in zip(parts, "<=>", strict=False)
    ]
    body = " ".join(equations).replace("S", f"s(i,{previous})").replace("T", "t(i,j)")
    return f"""N = 4; M = 4;
        system ((i,j) | 0 <= i < M, 0 <= j < N) {{
            t(i,j) = t(i-1,j) * (j - 1.5) + i; {body}
            y(i,j | {plane}) = y(i-1,j) - s(i,{end});
            y(i,j | {plane.replace("=", "<")}) = y(i-1,j); y(i,j | {plane.replace("=", ">")}) = y(i-1,j);
        }}
        input X[N] ((i,j) | i = -1, 0 <= j < N) : t(i,j) = X[j];
        input ((i,j) | i = -1, 0 <= j < N) : y(i,j) = 0;
        input F[M] ((i,j) | 0 <= i < M, j = {start}) : s(i,j) = F[i] + j / 9;
        output R[N] ((i,j) | i = M-1, 0 <= j < N) : R[j] = y(i,j);"""


LANDING = {"i = j": "#,#", "j = 0": "#,0", "i = N-1": "N-1,#", "i+j = N-1": "N-1-#,#"}


def assert_enough(compared, cases):
    """A property counts only if it met enough cases, and those at most of the sizes."""
    assert len(compared) >= cases and sum(compared) >= 0.6 * len(SIZES) * len(compared)


@pytest.mark.parametrize("transform", [pipeline, rewrite_tap])
def test_a_transform_of_one_tap_keeps_every_bit(transform):
    compared = []
    for system in (valid(gathering, seed) for seed in range(40 * len(SEEDS))):
        for arc in dependency_graph(system).affine_arcs:
            with suppress(RefusedError):
                after = transform(system, arc.tap)
                assert after != system
                compared.append(assert_same(system, after))
        if len(compared) >= len(SEEDS):
            break
    assert_enough(compared, len(SEEDS))


def test_a_variable_made_on_one_plane_is_extended_without_changing_a_bit():
    extended = []
    for system in (valid(lambda random: gathering(random, LANDING), seed) for seed in SEEDS):
        after = uniformize(system).system
        sizes = assert_same(system, after)
        extended += [sizes] * ("v" not in after.variables)
    assert_enough(extended, len(SEEDS) // 4)


def test_splitting_keeps_exact_values_and_leaves_taps_that_rewrite():
    compared = []
    for system in (valid(reducing, seed) for seed in SEEDS):
        after = split_reduction(system, "s")
        for arc in dependency_graph(after).affine_arcs:
            after = rewrite_tap(after, arc.tap)
        assert dependency_graph(after).kind == "SURE"
        compared.append(assert_same(system, after, numbers="fraction"))
    assert_enough(compared, len(SEEDS))


def test_uniformize_keeps_every_bit_and_accounts_for_every_arc():
    changed = []
    for seed in SEEDS:
        wild = parse(random_text(Random(seed), ranks=(1, 2, 3), exact=True, longest=4))
        for system, sizes in (valid(gathering, seed), SIZES), (wild, []):
            result = uniformize(system)
            assert tuple(arc for arc, _ in result.remaining) == dependency_graph(result.system).affine_arcs
            assert unfold(result.system).work >= unfold(system).work
            others = assert_same(system, result.system, sizes)
            changed += [others] * bool(result.steps and sizes)
    assert_enough(changed, len(SEEDS) // 2)


@pytest.mark.parametrize("spare", ["", "input Z[N] ((i,j) | 0 <= i < N, j = -2) : w(i,j) = Z[i];"])
def test_a_variable_with_several_faces_leaves_none_behind(spare):
    system = parse(f"""N = 3; M = 3;
        system ((i,j) | 0 <= i,j < N) {{ p(i,j) = w(i,-1) * w(-1,j); }}
        input  X[N] ((i,j) | 0 <= i < N, j = -1) : w(i,j) = X[i];
        input  Y[N] ((i,j) | i = -1, 0 <= j < N) : w(i,j) = Y[j]; {spare}
        output R[N] ((i,j) | 0 <= i < N, j = N-1) : R[i] = p(i,j);""")
    after = uniformize(system).system
    assert after.input_tensors == system.input_tensors and dependency_graph(after).kind == "SURE"
    assert assert_same(system, after) == len(SIZES)


def test_the_proofs_about_domains_agree_with_brute_force():
    random, names, proofs = Random(0), "ijN", 0
    points = np.array(list(product(range(-4, 5), repeat=3)))
    box = tuple(Constraint(Affine.of(name) * sign + 4) for name in names for sign in (1, -1))

    def form():
        return Affine.dot([random.randint(-2, 2) for _ in names], names) + random.randint(-3, 3)

    def values(form):
        return points @ [form.coefficient(name) for name in names] + form.constant

    def inside(domain):
        return np.all([values(c.form) == 0 if c.equality else values(c.form) >= 0 for c in domain], axis=0)

    for _ in range(300):
        domain, *pieces = [(Constraint(form()), Constraint(form(), random.random() < 0.3)) for _ in range(4)]
        seen = values(probe := form())[inside(domain)]
        if len(seen):
            low, high = bounds(probe, box + domain)
            assert low <= seen.min() and seen.max() <= high
        if covered(box + domain, pieces):
            assert np.any([inside(piece) for piece in pieces], axis=0)[inside(domain)].all()
            proofs += 1
    assert proofs > 20
