// A warp-specialised product for the H100: c (64 x 32) = a (64 x k) times b (k x 32).
//
// Warp 4 has the TMA fetch tiles into a ring of three stages, and warps 0-3 multiply them with wgmma.
// a is row-major and b column-major, both of 16-bit floats. Their tensor maps have boxes of 64 along k,
// and the 128-byte swizzle. k is a multiple of 64. Needs sm_90a. Launch with one block of 160 threads.
#include <cuda_fp16.h>

constexpr unsigned M = 64, N = 32, K = 64, STAGES = 3;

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

// A tile's start, 1,024 bytes from each 8 rows to the next, and the 128-byte swizzle.
__device__ __forceinline__ unsigned long long descriptor(const half *tile) {
    return (shared(tile) >> 4 & 0x3fff) | 64ull << 32 | 1ull << 62;
}

// d += a * b, for a of 64 x 16 and b of 16 x 32.
__device__ __forceinline__ void multiply_add(float (&d)[16], const half *a, const half *b) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n32k16.f32.f16.f16 "
                 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, %16, %17, 1, 1, 1, 0, 0;"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7]),
                   "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]), "+f"(d[13]), "+f"(d[14]), "+f"(d[15])
                 : "l"(descriptor(a)), "l"(descriptor(b)));
}

extern "C" __global__ void __launch_bounds__(160)
hopper(unsigned k, const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, float *c) {
    __shared__ alignas(1024) half a_tiles[STAGES][M * K], b_tiles[STAGES][N * K];
    __shared__ unsigned long long full[STAGES], empty[STAGES];
    if (threadIdx.x == 0) {
        for (unsigned stage = 0; stage < STAGES; stage++) {
            init(&full[stage], 1);    // the producer, besides the bytes
            init(&empty[stage], 128); // every thread that multiplies
        }
        asm volatile("fence.proxy.async;" ::: "memory");
    }
    __syncthreads();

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
    } else if (threadIdx.x < 128) {
        float d[16] = {};
#pragma unroll 1
        for (unsigned turn = 0; turn < k / K; turn++) {
            unsigned stage = turn % STAGES;
            wait(&full[stage], turn / STAGES % 2);
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
            for (unsigned at = 0; at < K; at += 16) multiply_add(d, &a_tiles[stage][at], &b_tiles[stage][at]);
            asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
            asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
            asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared(&empty[stage])) : "memory");
        }

        // A warp has 16 rows. In each 8 columns, a lane has two neighbours and the two that lie 8 rows below.
        float *pair = &c[(threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4) * N + threadIdx.x % 4 * 2];
#pragma unroll
        for (unsigned i = 0; i < 16; i += 2) {
            *reinterpret_cast<float2 *>(&pair[i / 4 * 8 + i % 4 * 4 * N]) = {d[i], d[i + 1]};
        }
    }
}
