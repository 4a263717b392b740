import numpy as np
import pytest

from sure_core import SureError
from sure_core.tile import Tile, replay, taxpy, tload, tstore

HALF, FLOAT = np.float16, np.float32


def ones(kind=FLOAT, shape=(4, 16), **options):
    return Tile(np.ones(shape, kind), **options)


def read_only():
    tile = ones()
    tile.data.flags.writeable = False
    return tile


def partly_filled():
    tile = Tile.empty((4, 16))
    tile.data[:3] = 1
    return tile


MEMORY = np.ones((8, 16), FLOAT)


@pytest.mark.parametrize(
    ("dst", "src0", "scalar", "message"),
    [
        (ones(HALF), ones(), 2, "cannot accumulate a float32 src0 into a float16 dst"),
        (ones(np.float64), ones(np.float64), 2, "a float64 src0"),
        (ones(), ones(np.int32), 2, "int32 src0"),
        (ones(">f4"), ones(">f4"), 2, ">f4"),
        (ones(location="Mat"), ones(), 2, "dst is located in 'Mat'"),
        (ones(), ones(location="Acc"), 2, "src0 is located in 'Acc'"),
        (ones(), ones(valid=(4, 15)), 2, "dst has 4×16 and src0 has 4×15"),
        (Tile.empty((4, 16)), ones(), 2, r"dst is not initialised: element \(0, 0\)"),
        (ones(), Tile.empty((4, 16), HALF), 2, "src0 is not initialised"),
        (partly_filled(), ones(), 2, r"element \(3, 0\) was never filled"),
        (read_only(), ones(), 2, "read-only"),
        (ones(shape=(3073, 8), valid=(1, 1)), ones(shape=(3072, 8), valid=(1, 1)), 2, "196,640 .* 196,608"),
        (Tile(MEMORY[:4]), Tile(MEMORY[1:5]), 2, "partly overlap"),
        (Tile(MEMORY, (2, 8)), Tile(MEMORY.reshape(4, 32), (2, 8)), 2, "partly overlap"),
        (Tile(MEMORY), Tile(MEMORY.view(HALF).reshape(16, 16), (8, 16)), 2, "partly overlap"),
        (ones(), ones(HALF), 65520, "the scalar 65520 overflows float16"),
        (ones(HALF), ones(HALF), np.float32(-1e5), "the scalar -100000 overflows float16"),
        (ones(), ones(), 1e39, "overflows float32"),
        (ones(), ones(), 10**400, "overflows float32"),
        (ones(), ones(), "2", "scalar is of type str"),
        (ones(), ones(), 2j, "scalar is of type complex"),
        (ones(), ones(), np.ones(2), "scalar is of type ndarray"),
        (ones(), np.ones((4, 16), FLOAT), 2, r"Wrap it: Tile\(array\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_constraint_is_named_and_nothing_is_written(dst, src0, scalar, message):
    before = dst.data.tobytes()
    with pytest.raises(SureError, match=message):
        taxpy(dst, src0, scalar)
    assert dst.data.tobytes() == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: taxpy(t, t, 2, target="A5"), "Did you mean 'a5'"),
        (lambda t: taxpy(t, t, 2, target=[]), "no target"),
        (lambda t: taxpy(t, t, 2, rounding=""), "Choose from: fused, twice"),
        (lambda t: taxpy(t, t, 2, "a5"), "can wait only on events"),
        (lambda t: tload(t, MEMORY[:4] * 2, None), "can wait only on events"),
        (lambda t: tload(t, MEMORY * 2), r"shape \(4, 16\) and type float32, and got shape \(8, 16\)"),
        (lambda t: tload(t, np.zeros((4, 16))), "got .* type float64"),
        (lambda t: tload(t, [[2]]), "type list"),
        (lambda t: tload(ones(), t.data).trace, "no vector instructions"),
        (lambda t: tstore(t.data, Tile.empty((4, 16))), "not initialised"),
        (lambda t: tstore(read_only().data, t), "read-only"),
        (lambda t: replay(taxpy(ones(), ones(HALF), 2).trace, t, t), "the trace is for 4×16 float16"),
        (lambda t: replay(taxpy(ones(), ones(), 2), t, t), "the trace is of type Event"),
        (lambda _: ones(shape=(4, 15)), r"take 60 bytes.*\nPad each row to 16 elements"),
        (lambda _: ones(HALF, (4, 24)), "Pad each row to 32 elements"),
        (lambda _: ones(valid=(5, 16)), "5×16 does not fit in a 4×16 tile"),
        (lambda _: ones(valid=(4, 17)), "does not fit"),
        (lambda _: ones(valid=(-1, 4)), "cannot be negative"),
        (lambda _: ones(valid=(1.5, 4)), "two integers"),
        (lambda _: ones(valid=3), "two integers"),
        (lambda _: ones(valid=(4, 0), static=True), "static valid width is 0"),
        (lambda _: ones(shape=16), r"2-D .* got shape \(16,\)"),
        (lambda _: Tile([[1.0] * 8]), "got list"),
        (lambda _: Tile(MEMORY.T), "not contiguous"),
        (lambda _: Tile.empty((4, 16), "bfloat16"), "cannot hold 'bfloat16'"),
        (lambda _: Tile.empty((10**6, 10**6)), "fits no buffer"),
    ],
)
def test_other_bad_requests(call, message):
    tile = ones()
    with pytest.raises(SureError, match=message):
        call(tile)
    assert (tile.data == 1).all()


@pytest.mark.parametrize(("target", "rows"), [("a2a3", 3072), ("a5", 4096)])
def test_the_buffer_may_be_filled_exactly(target, rows):
    dst = ones(shape=(rows, 8))
    taxpy(dst, ones(shape=(rows, 8)), 2, target=target)
    assert (dst.data == 3).all()
    with pytest.raises(SureError, match="buffer holds"):
        taxpy(dst, ones(shape=(rows + 1, 8), valid=(rows, 8)), 2, target=target)


@pytest.mark.parametrize("rounding", ["fused", "twice"])
def test_one_tile_may_be_both_operands_and_is_counted_once(rounding):
    y = np.arange(2 * 16384, dtype=FLOAT).reshape(2, -1)
    tile, again = Tile(y.copy()), Tile(y.copy())
    trace = taxpy(tile, Tile(tile.data), 2, rounding=rounding).trace
    replay(trace, again, again)
    assert trace.route == "S4" and trace.corrected  # two separate tiles of this shape would not fit
    assert np.array_equal(tile.data, 3 * y)
    assert np.array_equal(again.data, 3 * y)


def test_neighbours_in_one_allocation_do_not_overlap():
    memory = np.ones((8, 16), FLOAT)
    taxpy(Tile(memory[:4]), Tile(memory[4:]), 2)
    assert memory[:, 0].tolist() == [3] * 4 + [1] * 4


@pytest.mark.parametrize("kind", [HALF, FLOAT])
def test_writing_the_valid_region_fills_an_empty_tile(kind):
    dst = Tile.empty((4, 16), kind, valid=(1, 2))
    dst.data[0, :2] = 1, np.nan
    taxpy(dst, ones(kind, valid=(1, 2)), 2)
    np.testing.assert_array_equal(dst.region, [[3, np.nan]])


def test_load_compute_and_store_are_ordered_by_their_events_alone():
    x, y, result = np.arange(45, dtype=FLOAT).reshape(3, 3, 5)
    src0, dst = Tile.empty((4, 8), valid=(3, 5)), Tile.empty((4, 8), valid=(3, 5))
    loaded_x, loaded_y = tload(src0, x), tload(dst, y)
    computed = taxpy(dst, src0, 2, loaded_x)
    stored = tstore(result, dst, computed)
    assert np.array_equal(result, 2 * x + y)
    assert stored.follows(computed) and stored.follows(loaded_x)
    assert not any([stored.follows(loaded_y), loaded_x.follows(stored), stored.follows(stored)])
    assert [event.pipe for event in (loaded_x, computed, stored)] == ["MTE2", "V", "MTE3"]
    assert repr(computed) == "TAXPY on pipe V waits for TLOAD"


def test_a_long_chain_of_events():
    dst, src0 = ones(), ones()
    first = last = taxpy(dst, src0, 1)
    for _ in range(3000):
        last = taxpy(dst, src0, 1, last, last)
    assert last.follows(first)
