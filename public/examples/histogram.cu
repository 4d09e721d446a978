// Counts how often each byte value occurs.
//
// Each block counts in shared memory, where atomics are cheap, and then adds its counts to the
// global ones. Zero `counts` first, and launch with 256 threads in a block: one for each bin.
constexpr unsigned BINS = 256;

extern "C" __global__ void __launch_bounds__(BINS)
histogram(size_t n, const unsigned char *bytes, unsigned *counts) {
    __shared__ unsigned block_counts[BINS];
    unsigned bin = threadIdx.x;

    block_counts[bin] = 0;
    __syncthreads();

    // Two threads may see the same byte at once, and a plain += would lose one of them.
    size_t stride = size_t(gridDim.x) * BINS;
    for (size_t i = size_t(blockIdx.x) * BINS + threadIdx.x; i < n; i += stride) {
        atomicAdd(&block_counts[bytes[i]], 1);
    }
    __syncthreads();

    if (block_counts[bin] != 0) {
        atomicAdd(&counts[bin], block_counts[bin]);
    }
}
