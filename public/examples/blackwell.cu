// A warp-specialised product for the B200: c (128 x 32) = a (128 x k) times b (k x 32).
//
// Warp 4 has the TMA fetch tiles into a ring of three stages, warp 5 multiplies them into tensor memory,
// and warps 0-3 store the result. a is row-major and b column-major, both of 16-bit floats. Their tensor
// maps have boxes of 64 along k, and the 128-byte swizzle. k is a multiple of 64, and not 0.
// Needs sm_100a. Launch with one block of 192 threads, and 61,440 bytes of dynamic shared memory.
#include <cuda_fp16.h>

constexpr unsigned M = 128, N = 32, K = 64, STAGES = 3;

// What cuTensorMapEncodeTiled fills in.
struct alignas(64) TensorMap { unsigned char bytes[128]; };

__device__ __forceinline__ unsigned shared(const void *pointer) { return __cvta_generic_to_shared(pointer); }

__device__ __forceinline__ void init(unsigned long long *mbarrier, unsigned count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared(mbarrier)), "r"(count) : "memory");
}

// Waits while the mbarrier's phase has this parity.
__device__ __forceinline__ void wait(unsigned long long *mbarrier, unsigned parity) {
    asm volatile("{ .reg .pred ready;\n"
                 "WAIT: mbarrier.try_wait.parity.shared::cta.b64 ready, [%0], %1;\n"
                 "\t@!ready bra WAIT; }" ::"r"(shared(mbarrier)), "r"(parity) : "memory");
}

// The TMA fetches the box that starts at a column, and counts its bytes off at the mbarrier.
__device__ __forceinline__ void fetch(half *tile, const TensorMap *map, unsigned column, unsigned long long *full) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, 0}], [%3];"
                 ::"r"(shared(tile)), "l"(map), "r"(column), "r"(shared(full)) : "memory");
}

// A tile's start, 1,024 bytes from each 8 rows to the next, a bit that is always set, and the 128-byte swizzle.
__device__ __forceinline__ unsigned long long descriptor(const half *tile) {
    return (shared(tile) >> 4 & 0x3fff) | 64ull << 32 | 1ull << 46 | 2ull << 61;
}

// One thread starts the product of a (128 x 16) and b (16 x 32). The shape and the type of the sums are data.
__device__ __forceinline__ void multiply(unsigned sums, const half *a, const half *b, unsigned adds) {
    asm volatile("{ .reg .pred adds;\n\tsetp.ne.u32 adds, %4, 0;\n"
                 "\ttcgen05.mma.cta_group::1.kind::f16 [%0], %1, %2, %3, adds; }"
                 ::"r"(sums), "l"(descriptor(a)), "l"(descriptor(b)), "r"(M / 16 << 24 | N / 8 << 17 | 1 << 4), "r"(adds));
}

// Arrives at the mbarrier once the products that this thread has started are complete.
__device__ __forceinline__ void commit(unsigned long long *mbarrier) {
    asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];" ::"r"(shared(mbarrier)) : "memory");
}

__device__ __forceinline__ void sync_tensor_memory() {
    asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
    __syncthreads();
    asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

extern "C" __global__ void __launch_bounds__(192)
blackwell(unsigned k, const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, float *c) {
    extern __shared__ __align__(1024) half tiles[];
    auto a_tiles = reinterpret_cast<half(*)[M * K]>(tiles);
    auto b_tiles = reinterpret_cast<half(*)[N * K]>(a_tiles + STAGES);
    __shared__ unsigned long long full[STAGES], empty[STAGES], done;
    __shared__ unsigned slot;
    if (threadIdx.x < 32) {
        asm volatile("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], %1;" ::"r"(shared(&slot)), "n"(N) : "memory");
    } else if (threadIdx.x == 32) {
        for (unsigned stage = 0; stage < STAGES; stage++) {
            init(&full[stage], 1);
            init(&empty[stage], 1);
        }
        init(&done, 1);
        asm volatile("fence.proxy.async;" ::: "memory");
    }
    sync_tensor_memory();
    unsigned sums = slot;

    if (threadIdx.x == 128) {
#pragma unroll 1
        for (unsigned turn = 0; turn < k / K; turn++) {
            unsigned stage = turn % STAGES;
            wait(&empty[stage], turn / STAGES % 2 ^ 1); // passes at once on the first lap
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                         ::"r"(shared(&full[stage])), "n"((M + N) * K * sizeof(half)) : "memory");
            fetch(a_tiles[stage], &a, turn * K, &full[stage]);
            fetch(b_tiles[stage], &b, turn * K, &full[stage]);
        }
    } else if (threadIdx.x == 160) {
#pragma unroll 1
        for (unsigned turn = 0; turn < k / K; turn++) {
            unsigned stage = turn % STAGES;
            wait(&full[stage], turn / STAGES % 2);
            asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
#pragma unroll
            for (unsigned at = 0; at < K; at += 16) multiply(sums, &a_tiles[stage][at], &b_tiles[stage][at], turn | at);
            commit(&empty[stage]);
        }
        commit(&done);
    } else if (threadIdx.x < 128) {
        wait(&done, 0);
        asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
        // Row t of c is in lane t of tensor memory, and a warp names the first of its 32 lanes.
#pragma unroll
        for (unsigned column = 0; column < N; column += 4) {
            float4 four;
            asm volatile("tcgen05.ld.sync.aligned.32x32b.x4.b32 {%0, %1, %2, %3}, [%4];\n\ttcgen05.wait::ld.sync.aligned;"
                         : "=f"(four.x), "=f"(four.y), "=f"(four.z), "=f"(four.w)
                         : "r"(sums + (threadIdx.x / 32 * 32 << 16) + column));
            *reinterpret_cast<float4 *>(&c[threadIdx.x * N + column]) = four;
        }
    }
    __syncwarp();
    sync_tensor_memory();
    if (threadIdx.x < 32) asm volatile("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, %1;" ::"r"(sums), "n"(N));
}
