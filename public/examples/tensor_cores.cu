// One warp multiplies a (16 x k) by b (k x 8) on the tensor cores, giving c (16 x 8).
//
// a is row-major and b column-major, both of 16-bit floats and aligned to 16 bytes; c is row-major,
// of 32-bit floats. k is a multiple of 16. Needs sm_80. Launch with one block of 32 threads.
//
// No thread holds a whole matrix. Each holds a fragment: a few elements, two halves to a register.
#include <cuda_fp16.h>

// ldmatrix loads 8 x 8 matrices. Lanes 0-7 give the addresses of the first one's rows, lanes 8-15
// those of the second, and so on, and every lane gets one register of each.
__device__ __forceinline__ void load_fragment(unsigned (&r)[4], const uint4 *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
                 : "r"(unsigned(__cvta_generic_to_shared(row)))
                 : "memory");
}

__device__ __forceinline__ void load_fragment(unsigned (&r)[2], const uint4 *row) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];"
                 : "=r"(r[0]), "=r"(r[1])
                 : "r"(unsigned(__cvta_generic_to_shared(row)))
                 : "memory");
}

// c += a * b, for a of 16 x 16 and b of 16 x 8: 2,048 multiply-adds in one instruction.
__device__ __forceinline__ void multiply_add(float (&c)[4], const unsigned (&a)[4],
                                             const unsigned (&b)[2]) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
                 "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

extern "C" __global__ void __launch_bounds__(32)
tensor_cores(unsigned k, const half *a, const half *b, float *c) {
    // A uint4 holds eight halves: one row of an 8 x 8 matrix. Both tiles are stored in the order of
    // the fragments' registers, so that lane i gives ldmatrix the address of element i.
    __shared__ uint4 a_tile[32]; // top left, bottom left, top right, bottom right
    __shared__ uint4 b_tile[16]; // the columns' top halves, then their bottom halves
    unsigned lane = threadIdx.x;
    float sums[4] = {};

#pragma unroll 1
    for (unsigned start = 0; start < k; start += 16) {
        a_tile[lane] = *reinterpret_cast<const uint4 *>(&a[lane % 16 * k + start + lane / 16 * 8]);
        if (lane < 16) {
            b_tile[lane] = *reinterpret_cast<const uint4 *>(&b[lane % 8 * k + start + lane / 8 * 8]);
        }
        __syncwarp();

        unsigned a_fragment[4], b_fragment[2];
        load_fragment(a_fragment, &a_tile[lane]);
        load_fragment(b_fragment, &b_tile[lane % 16]);
        multiply_add(sums, a_fragment, b_fragment);
        __syncwarp();
    }

    // A lane has two neighbouring elements of one row of c, and the two that lie eight rows below.
    float *pair = &c[lane / 4 * 8 + lane % 4 * 2];
    pair[0] = sums[0];
    pair[1] = sums[1];
    pair[8 * 8] = sums[2];
    pair[8 * 8 + 1] = sums[3];
}
