from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sure_core import RunError, load, run
from sure_core.tile import Tile, taxpy

HALF, FLOAT = np.float16, np.float32
PAIRS = [(HALF, HALF), (FLOAT, FLOAT), (FLOAT, HALF)]
ROUNDINGS = ["fused", "twice"]


def bits(values):
    return values.view(f"u{values.itemsize}").tolist()


def from_bits(patterns, kind):
    return np.array(patterns, f"u{kind().itemsize}").view(kind)


def exact(value):
    return Fraction(float(value))


def nearest(value, kind):
    """Round a fraction in integer arithmetic alone."""
    info = np.finfo(kind)
    exponent = abs(value.numerator).bit_length() - value.denominator.bit_length()
    exponent -= Fraction(2) ** exponent > abs(value)
    step = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    size = round(abs(value) / step) * step
    return kind((-1 if value < 0 else 1) * (np.inf if size > exact(info.max) else float(size)))


def reference(a, x, y, rounding):
    kind, product = type(y), exact(a) * exact(x)
    negative = np.signbit(a) != np.signbit(x)
    if rounding == "twice":
        if np.isinf(rounded := nearest(product, kind)):
            return rounded
        product = exact(rounded)
    if product + exact(y) == 0:
        return kind(-0.0 if negative and np.signbit(y) else 0.0)
    return nearest(product + exact(y), kind)


def model(a, x, y, **options):
    src0, dst = (Tile(np.pad(v, (0, -len(v) % 16))[None], (1, len(v))) for v in (x, y))
    taxpy(dst, src0, a, **options)
    return dst.region[0]


def assert_exact(a, x, y):
    for rounding in ROUNDINGS:
        expected = np.array([reference(a, *pair, rounding) for pair in zip(x, y, strict=True)])
        assert bits(model(a, x, y, rounding=rounding)) == bits(expected)


@pytest.mark.parametrize(
    ("kind", "operands", "fused", "twice"),
    [
        (HALF, [0x3C10, 0x3C10, 0xBC20], 0x0C00, 0x0000),
        (HALF, [0x4200, 0x3C01, 0x9400], 0x4201, 0x4202),
        (FLOAT, [0x3F800800, 0x3F800800, 0xBF801000], 0x33800000, 0x00000000),
        (FLOAT, [0x40400000, 0x3F800001, 0xB4000000], 0x40400001, 0x40400002),
    ],
)
def test_known_bit_patterns_and_each_targets_default(kind, operands, fused, twice):
    a, x, y = from_bits(operands, kind)[:, None]
    assert bits(model(a[0], x, y, rounding="fused")) == bits(model(a[0], x, y, target="a5")) == [fused]
    assert bits(model(a[0], x, y, rounding="twice", target="a5")) == bits(model(a[0], x, y)) == [twice]


@pytest.mark.parametrize(("dst", "src"), PAIRS)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(data=st.data())
def test_any_finite_numbers_agree_with_fractions(dst, src, data):
    def numbers(kind):
        return st.floats(width=8 * kind().itemsize, allow_nan=False, allow_infinity=False)

    x, y = zip(*data.draw(st.lists(st.tuples(numbers(src), numbers(dst)), min_size=1)), strict=True)
    assert_exact(src(data.draw(numbers(src))), np.array(x, src), np.array(y, dst))


@pytest.mark.parametrize(("dst", "src"), PAIRS)
def test_products_that_nearly_cancel(dst, src):
    random = np.random.default_rng(1)
    for a in random.uniform(-8, 8, 5).astype(src):
        x = random.uniform(-100, 100, 64).astype(src)
        y = from_bits(bits(-dst(a) * x) + random.integers(-2, 3, 64), dst)
        assert_exact(a, x, y)


def near_ties(kind, random):
    """Operands whose exact result is on, or a hair from, the midpoint of two neighbours."""
    info, signs = np.finfo(kind), lambda: random.choice([-1, 1], 64)
    # The product is the tie, and y the hair.
    x = signs() * (1 + (2 * random.integers(0, 100, 64) + 1) * float(info.eps))
    yield kind(3), x.astype(kind), (signs() * 2.0 ** random.integers(info.minexp - 14, -12, 64)).astype(kind)
    # The product is a hair under half a step of y: ordinary, subnormal, or the largest there is.
    for exponent in 0, info.minexp - info.nmant, info.maxexp - 1 - info.nmant:
        steps = random.integers(2**info.nmant, 2 ** (info.nmant + 1), 64) // (2 if exponent < 0 else 1)
        steps[:4] = 2 ** (info.nmant + 1) - 1
        a = kind((1 + float(info.eps)) * 2.0 ** (exponent // 2 - 1))
        x = signs() * (1 - float(info.eps)) * 2.0 ** (exponent - exponent // 2)
        yield a, x.astype(kind), (signs() * steps * 2.0**exponent).astype(kind)


@pytest.mark.parametrize("kind", [HALF, FLOAT])
@pytest.mark.parametrize("seed", range(3))
def test_near_ties_agree_with_fractions(kind, seed):
    for a, x, y in near_ties(kind, np.random.default_rng(seed)):
        assert_exact(a, x, y)


@np.errstate(over="ignore")
def test_going_through_float64_fails_every_family_of_near_ties():
    for a, x, y in near_ties(FLOAT, np.random.default_rng(0)):
        assert bits((np.float64(a) * x + y).astype(FLOAT)) != bits(model(a, x, y, rounding="fused"))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize(("dst", "src"), PAIRS)
@pytest.mark.parametrize(
    ("a", "x", "y", "result"),
    [
        (2, np.inf, 1, np.inf),
        (2, 1, -np.inf, -np.inf),
        (-np.inf, 1, 1, -np.inf),
        (0, np.inf, 1, np.nan),
        (1, np.inf, -np.inf, np.nan),
        (np.nan, 0, 1, np.nan),
        (1, -np.nan, np.nan, np.nan),
        (1, -0.0, -0.0, -0.0),
        (-0.0, 1, -0.0, -0.0),
        (1, -1, 1, 0.0),
        (1, 2.0**-24, 2.0**-24, 2.0**-23),
    ],
)
def test_special_values(dst, src, rounding, a, x, y, result):
    assert bits(model(a, src([x]), dst([y]), rounding=rounding)) == bits(dst([result]))


def test_only_the_rounded_product_overflows():
    x, y = HALF([40000]), HALF([-40000])
    assert model(2, x, y, rounding="fused") == [40000]
    assert model(2, x, y, rounding="twice") == [np.inf]


@pytest.mark.parametrize(("dst", "src"), PAIRS)
@pytest.mark.parametrize("scalar", [0.1, 65519.9, 1e-50, 3, np.int8(-128), np.float32(0.1), np.float64(0.1)])
def test_the_scalar_is_first_rounded_to_the_type_of_src0(dst, src, scalar):
    assert model(scalar, src([1]), dst([0])) == [nearest(exact(scalar), src)]


@pytest.mark.parametrize("hair", [-1, 0, 1])
@pytest.mark.parametrize("tie", [2**80 + 2**56, -(2**80) - 3 * 2**56])
def test_an_exact_scalar_is_rounded_only_once(tie, hair):
    for scalar in tie + hair, Fraction(tie + hair, 2**80):
        assert model(scalar, FLOAT([1]), FLOAT([0])) == [nearest(Fraction(scalar), FLOAT)]


@pytest.mark.parametrize("kind", [HALF, FLOAT])
def test_the_recurrence_has_the_bits_of_the_twice_rounded_model(kind):
    random = np.random.default_rng(2)
    x, y = random.uniform(-100, 100, (2, 7, 48)).astype(kind)
    x[0, :4], y[0, :4] = [0.0, -0.0, 0.0, -0.0], [0.0, 0.0, -0.0, -0.0]
    x[1], y[1] = random.integers(-99, 99, (2, 48)) * np.finfo(kind).smallest_subnormal
    for a in 4.508, -1.425:
        flowed = run(load("taxpy", M=7, N=48), Alpha=a, X=x, Y=y, numbers=kind.__name__)["R"].ravel()
        assert bits(flowed) == bits(model(a, x.ravel(), y.ravel(), rounding="twice"))
        assert bits(flowed) != bits(model(a, x.ravel(), y.ravel(), rounding="fused"))


@pytest.mark.parametrize("kind", [HALF, FLOAT])
@settings(derandomize=True, deadline=None, max_examples=60)
@given(data=st.data())
def test_the_recurrence_agrees_on_any_finite_numbers_or_reports_the_overflow(kind, data):
    number = st.floats(width=8 * kind().itemsize, allow_nan=False, allow_infinity=False)
    a, x, y = kind(data.draw(st.tuples(number, number, number)))[:, None]
    expected = model(a[0], x, y, rounding="twice")

    def flowed():
        return run(load("taxpy", M=1, N=1), Alpha=a, X=[x], Y=[y], numbers=kind.__name__)["R"][0]

    if np.isfinite(expected):
        assert bits(flowed()) == bits(expected)
    else:
        with pytest.raises(RunError, match="inf although every input is finite"):
            flowed()


@pytest.mark.parametrize(("kind", "a"), [(HALF, 0.001), (FLOAT, 1e-30)])
def test_the_recurrence_agrees_when_products_underflow(kind, a):
    x = (np.arange(-32, 32) * float(np.finfo(kind).smallest_subnormal) / a / 4).astype(kind)
    y = np.full(64, -0.0, kind)
    flowed = run(load("taxpy", M=1, N=64), Alpha=a, X=[x], Y=[y], numbers=kind.__name__)["R"][0]
    assert bits(flowed) == bits(model(a, x, y, rounding="twice"))
