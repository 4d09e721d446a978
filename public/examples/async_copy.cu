// Copies `tiles` tiles of 128 float4s, reversing the order of the float4s within each tile.
//
// cp.async moves data from global to shared memory without passing through registers, while the
// thread goes on. With two buffers, the next tile arrives while this one is written out.
// Needs sm_80. Launch with 128 threads in a block and a grid of any size.
constexpr unsigned TILE = 128;

// Starts a copy of 16 bytes.
__device__ __forceinline__ void start_copy(float4 *shared, const float4 *global) {
    unsigned to = unsigned(__cvta_generic_to_shared(shared));
    size_t from = __cvta_generic_to_global(global);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

// Makes one group of the copies that this thread has started since the last group.
__device__ __forceinline__ void commit_group() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

// Waits for all of this thread's groups but the newest.
__device__ __forceinline__ void wait_for_older_groups() {
    asm volatile("cp.async.wait_group 1;" ::: "memory");
}

extern "C" __global__ void __launch_bounds__(TILE)
async_copy(size_t tiles, const float4 *in, float4 *out) {
    __shared__ float4 buffers[2][TILE];
    unsigned t = threadIdx.x;
    unsigned current = 0;
    size_t tile = blockIdx.x;
    if (tile >= tiles) {
        return;
    }

    start_copy(&buffers[current][t], &in[tile * TILE + t]);
    commit_group();

    for (; tile < tiles; tile += gridDim.x) {
        size_t next = tile + gridDim.x;
        if (next < tiles) {
            start_copy(&buffers[current ^ 1][t], &in[next * TILE + t]);
        }
        // The last group is empty, so the current tile is always the second newest.
        commit_group();
        wait_for_older_groups();

        // A thread waits only for its own copies. The barrier covers those of the others.
        __syncthreads();
        out[tile * TILE + t] = buffers[current][TILE - 1 - t];

        // The next round refills this buffer.
        __syncthreads();
        current ^= 1;
    }
}
