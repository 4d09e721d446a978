// Adds up each run of 32 values in registers, and writes one sum for each warp.
//
// The threads of a warp read each other's registers, so there is no shared memory and no barrier.
// Launch with a multiple of 32 threads in a block.
constexpr unsigned WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

extern "C" __global__ void warp_sum(unsigned n, const float *values, float *sums) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = i < n ? values[i] : 0.0f;

    // Each lane adds the value of the lane `distance` above it. Five steps bring it all to lane 0.
#pragma unroll
    for (unsigned distance = WARP / 2; distance > 0; distance /= 2) {
        sum += __shfl_down_sync(ALL_LANES, sum, distance);
    }

    if (i % WARP == 0 && i < n) {
        sums[i / WARP] = sum;
    }
}
