// Adds up each run of 256 values in shared memory, and writes one sum for each block.
//
// Launch with 256 threads in a block.
constexpr unsigned THREADS = 256;

extern "C" __global__ void __launch_bounds__(THREADS)
block_sum(unsigned n, const float *values, float *sums) {
    __shared__ float partial[THREADS];
    unsigned t = threadIdx.x;
    unsigned i = blockIdx.x * THREADS + t;

    // Threads past the end add zero. They cannot leave: every thread must reach each barrier.
    partial[t] = i < n ? values[i] : 0.0f;
    __syncthreads();

    // Each round folds the upper half onto the lower. Unrolling is off so that the PTX has a loop.
#pragma unroll 1
    for (unsigned half = THREADS / 2; half > 0; half /= 2) {
        if (t < half) {
            partial[t] += partial[t + half];
        }
        __syncthreads();
    }

    if (t == 0) {
        sums[blockIdx.x] = partial[0];
    }
}
