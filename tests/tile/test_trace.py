import numpy as np
import pytest

from sure_core.tile import Instruction, Tile, replay, taxpy

HALF, FLOAT = np.float16, np.float32
HH, FF, FH = (HALF, HALF), (FLOAT, FLOAT), (FLOAT, HALF)


def traced(pair, shape, valid, *, src_shape=None, static=False, scalar=1.7, **options):
    """Run TAXPY on random tiles, check all that holds for every trace, and return this one."""
    random = np.random.default_rng(19)
    y = random.uniform(-100, 100, shape).astype(pair[0])
    x = random.uniform(-100, 100, src_shape or shape).astype(pair[1])
    dst, again, src0 = (Tile(array.copy(), valid, static=static) for array in (y, y, x))
    trace = taxpy(dst, src0, scalar, **options).trace
    replay(trace, again, src0)
    inside = np.zeros(shape, bool)
    inside[: valid[0], : valid[1]] = True
    assert again.data.tobytes() == dst.data.tobytes()
    assert np.array_equal(trace.touches(), inside)
    assert np.array_equal(src0.data, x)
    assert np.array_equal(dst.data[~inside], y[~inside])
    assert sum(instruction.elements for instruction in trace) == inside.sum()
    assert all(max(i.strides) <= 255 and (i.mode == "count" or i.repeats <= 255) for i in trace)
    assert all(i.starts[0] * y.itemsize % 32 == i.starts[1] * x.itemsize % 32 == 0 for i in trace)
    a = pair[1](scalar)
    expected = pair[0](a) * src0.region + y[inside].reshape(valid)
    if trace.rounding == "fused":  # float64 is enough this far from a tie
        expected = (np.float64(a) * src0.region + y[inside].reshape(valid)).astype(pair[0])
    assert np.array_equal(dst.region, expected)
    return trace


@pytest.mark.parametrize(
    ("pair", "shape", "valid", "options", "route", "mode", "instructions", "repeats", "tail"),
    [
        (FF, (4, 72), (4, 72), {"static": True}, "S1", "count", 1, 5, 32),
        (HH, (7, 48), (7, 48), {"static": True}, "S2", "norm", 2, 3, 80),
        (FF, (2, 256), (2, 200), {}, "S3", "count", 2, 8, 8),
        (FF, (2, 256), (2, 192), {}, "S4", "norm", 2, 6, 0),
        (HH, (16, 320), (10, 300), {}, "S5", "norm", 3, 30, 44),
        (FF, (300, 72), (260, 70), {}, "S6", "norm", 262, 520, 6),
        (FH, (4, 2048), (4, 100), {}, "W1", "count", 4, 8, 36),
        (FH, (4, 1024), (4, 1023), {}, "W1", "count", 4, 64, 63),
        (FH, (300, 80), (260, 70), {}, "W2", "norm", 4, 520, 6),
        (FH, (4, 208), (3, 200), {"target": "a5"}, "A5", "predicate", 12, 12, 8),
    ],
)
def test_worked_schedules(pair, shape, valid, options, route, mode, instructions, repeats, tail):
    trace = traced(pair, shape, valid, **options)
    assert (trace.route, len(trace), trace.repeats, trace.tail) == (route, instructions, repeats, tail)
    assert {instruction.mode for instruction in trace} == {mode}
    assert not trace.corrected


@pytest.mark.parametrize("target", ["a2a3", "a5"])
@pytest.mark.parametrize(
    ("pair", "shape", "valid", "scalar", "route"),
    [
        (HH, (64, 64), (64, 64), -1.425, "S5"),
        (HH, (64, 64), (63, 63), 4.508, "S5"),
        (HH, (1, 16384), (1, 16384), 6.76, "S2"),
        (HH, (2048, 16), (2048, 16), -2.133, "S6"),
        (FF, (64, 64), (64, 64), 7.7774796, "S5"),
        (FF, (64, 64), (63, 63), 3.9245372, "S5"),
        (FH, (64, 64), (63, 63), 6.94, "W2"),
        (FH, (4, 1024), (4, 1023), -3.68, "W1"),
        (FH, (256, 16), (256, 15), -4.203, "W2"),
        (FF, (8, 8), (8, 8), -4.1262207, "S5"),
        (FF, (16, 16), (15, 15), -4.419021, "S5"),
        (FF, (8, 8), (8, 8), 3.4462118, "S5"),
        (FF, (16, 16), (15, 15), 3.4857042, "S5"),
        (FF, (32, 64), (32, 64), -0.49489647, "S5"),
        (HH, (63, 64), (63, 64), -5.26, "S5"),
        (FF, (7, 448), (7, 448), 1.5488966, "S4"),
        (FF, (256, 16), (256, 16), -2.9086115, "S6"),
    ],
)
def test_shapes_of_the_public_suites(pair, shape, valid, scalar, route, target):
    trace = traced(pair, shape, valid, scalar=scalar, target=target)
    assert trace.route == (route if target == "a2a3" else "A5")


def test_public_cases_with_unequal_tiles_and_a_static_width():
    assert list(traced(FF, (64, 64), (16, 16), src_shape=(32, 32), scalar=6.1902785)) == [
        Instruction("norm", (0, 0), 16, (8, 4), 16)
    ]
    assert list(traced(FF, (2, 8), (2, 8), static=True, scalar=0.5)) == [
        Instruction("norm", (0, 0), 0, (8, 8), 64),
        Instruction("norm", (0, 0), 1, (8, 8), 16),
    ]


def test_widening_reads_four_blocks_for_every_eight_it_writes():
    assert list(traced(FH, (2, 2048), (2, 100))) == [
        Instruction("count", (0, 0), 2, (8, 4), 100),
        Instruction("count", (2048, 2048), 2, (8, 4), 100),
    ]


def test_the_order_of_bands_and_strips():
    strips = [(divmod(i.starts[0], 80), i.repeats, i.mask) for i in traced(FH, (300, 80), (260, 70))]
    assert strips == [((0, 0), 255, 64), ((0, 64), 255, 6), ((255, 0), 5, 64), ((255, 64), 5, 6)]
    assert [i.repeats for i in traced(FF, (300, 72), (260, 70))] == [1] * 260 + [255, 5]


@pytest.mark.parametrize(
    ("pair", "shape", "src_shape", "valid", "static", "route", "instructions"),
    [
        (FF, (2, 2048), (2, 104), (2, 100), False, "S3", 2),  # both row counts meet dst's K
        (FF, (2, 128), (3, 512), (2, 100), False, "S5", 2),
        (FF, (255, 64), None, (255, 64), True, "S2", 1),
        (FF, (256, 64), None, (1, 64), True, "S1", 1),
        (FF, (4, 72), None, (4, 72), False, "S5", 2),
        (FF, (4, 72), None, (4, 64), True, "S5", 1),
        (FF, (4, 256), None, (4, 256), False, "S4", 4),
        (FF, (4, 256), (5, 256), (4, 256), False, "S5", 4),
        (FF, (2, 2048), (2, 104), (2, 100), False, "S3", 2),  # both row counts meet dst's K
        (FF, (2, 128), (3, 512), (2, 100), False, "S5", 2),
        (FF, (255, 64), None, (2, 8), False, "S5", 1),
        (FF, (4, 128), (4, 2040), (4, 100), False, "S5", 2),
        (FF, (64, 128), (4, 2048), (4, 64), False, "S7", 4),
        (FF, (65, 128), (4, 2048), (4, 100), False, "S6", 8),
        (FH, (4, 320), None, (4, 319), False, "W2", 5),
        (FH, (4, 320), None, (4, 320), False, "W1", 4),
        (FH, (4, 64), (4, 4080), (4, 64), False, "W2", 1),
        (FH, (4, 64), (4, 4096), (4, 64), False, "W1", 4),
    ],
)
def test_each_side_of_each_condition(pair, shape, src_shape, valid, static, route, instructions):
    trace = traced(pair, shape, valid, src_shape=src_shape, static=static)
    assert (trace.route, len(trace), trace.corrected) == (route, instructions, "")


def test_defective_routes_are_corrected_and_say_so():
    missing = traced(FF, (4, 128), (4, 100), src_shape=(4, 2048))
    assert (missing.route, len(missing)) == ("S7", 8)
    assert "Corrected: the library misses every column after the first 64" in str(missing)
    overflowing = traced(FF, (1, 16384), (1, 16384), src_shape=(2, 16384))
    assert (overflowing.route, [i.repeats for i in overflowing]) == ("S4", [255, 1])
    assert "overflows" in overflowing.corrected
    assert not traced(FF, (1, 16384), (1, 16320), src_shape=(2, 16384)).corrected


def test_random_layouts_on_every_route():
    random, routes = np.random.default_rng(0), []
    while len(routes) < 400:
        pair = [HH, FF, FH][random.integers(3)]
        rows = random.choice([1, 2, 3, 9, 70, 140, 300], 2)
        columns = random.choice([16, 48, 64, 128, 144, 512, 2048, 4112], 2)
        if random.random() < 0.3:
            rows[1], columns[1] = rows[0], columns[0]
        if (rows * columns) @ [kind().itemsize for kind in pair] <= 192 * 1024:
            valid = [
                n if random.random() < 0.5 else random.integers(1, n + 1) for n in map(min, (rows, columns))
            ]
            shape, src_shape = zip(rows, columns, strict=True)
            options = {"target": ["a2a3", "a5"][len(routes) % 8 == 0], "static": random.random() < 0.5}
            options["rounding"] = ["fused", "twice"][random.integers(2)]
            routes.append(traced(pair, shape, tuple(valid), src_shape=src_shape, **options).route)
    assert set(routes) == {"S1", "S2", "S3", "S4", "S5", "S6", "S7", "W1", "W2", "A5"}


def test_a5_moves_every_operand_through_a_register():
    operations = traced(FH, (4, 208), (3, 200), target="a5").operations
    assert operations == {"load": 24, "predicate": 12, "convert": 12, "vaxpy": 12, "store": 12}
    assert traced(FF, (4, 208), (3, 200), target="a5").operations["convert"] == 0


def test_a_long_trace_prints_its_two_ends():
    assert str(traced(FF, (300, 72), (260, 70))).splitlines()[1:] == [
        "    #  mode      from        repeats  strides   mask",
        "    1  norm      (0, 0)            1      8/8     64",
        "    2  norm      (1, 0)            1      8/8     64",
        "    3  norm      (2, 0)            1      8/8     64",
        "    4  norm      (3, 0)            1      8/8     64",
        "  ...",
        "  260  norm      (259, 0)          1      8/8     64",
        "  261  norm      (0, 64)         255      9/9      6",
        "  262  norm      (255, 64)         5      9/9      6",
    ]


@pytest.mark.parametrize("target", ["a2a3", "a5"])
@pytest.mark.parametrize("valid", [(0, 8), (2, 0)])
def test_an_empty_region_does_nothing(valid, target):
    trace = traced(FF, (2, 8), valid, target=target)
    assert (len(trace), trace.tail, trace.utilisation) == (0, 0, 0)
