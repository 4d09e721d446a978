"""Triton kernels, as a project that tests them would have them."""

import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl


@triton.jit
def add(x, y, out, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    tl.store(out + offsets, tl.load(x + offsets, mask) + tl.load(y + offsets, mask), mask)


@triton.jit
def scale(x, out, factor, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    tl.store(out + offsets, tl.load(x + offsets).to(tl.float32) * factor)


@triton.jit
def softmax(x, out, row_stride, column_stride, columns, BLOCK: tl.constexpr):
    row, offsets = tl.program_id(0), tl.arange(0, BLOCK)
    mask = offsets < columns
    values = tl.load(x + row * row_stride + offsets * column_stride, mask, -float("inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(out + row * columns + offsets, powers / tl.sum(powers), mask)


@triton.jit
def matmul(a, b, c, k, a_strides, b_strides, c_stride, TILE: tl.constexpr):
    steps = tl.arange(0, TILE)
    rows, columns = tl.program_id(0) * TILE + steps, tl.program_id(1) * TILE + steps
    a += rows[:, None] * a_strides[0] + steps[None, :] * a_strides[1]
    b += steps[:, None] * b_strides[0] + columns[None, :] * b_strides[1]
    total = tl.zeros((TILE, TILE), tl.float32)
    for _ in range(0, k, TILE):
        total = tl.dot(tl.load(a), tl.load(b), total)
        a += TILE * a_strides[1]
        b += TILE * b_strides[0]
    tl.store(c + rows[:, None] * c_stride + columns[None, :], total)


@triton.jit
def matmul_of_descriptors(a, b, c, k, SPECIALISE: tl.constexpr = False):
    row, column = tl.program_id(0) * c.block_shape[0], tl.program_id(1) * c.block_shape[1]
    total = tl.zeros(c.block_shape, tl.float32)
    for step in tl.range(0, k, a.block_shape[1], warp_specialize=SPECIALISE):
        total = tl.dot(a.load([row, step]), b.load([step, column]), total)
    c.store([row, column], total)


@triton.jit
def matmul_making_descriptors(a, b, c, m, n, k, TILE: tl.constexpr):
    matmul_of_descriptors(
        tl.make_tensor_descriptor(a, [m, k], [k, 1], [TILE, TILE]),
        tl.make_tensor_descriptor(b, [k, n], [n, 1], [TILE, TILE]),
        tl.make_tensor_descriptor(c, [m, n], [n, 1], [TILE, TILE]),
        k,
    )


@triton.jit
def accumulate(x, total):
    before = tl.load(total)
    tl.store(total, before + tl.load(x + tl.program_id(0)))


@triton.jit
def is_blackwell(out):
    tl.store(out, 1 if tl.target_info.cuda_capability_geq(10) else 2)


@gluon.jit
def count(out):
    offsets = gl.arange(0, 128, gl.BlockedLayout([1], [32], [4], [0]))
    gl.store(out + offsets, offsets)
