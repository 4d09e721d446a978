// sum = a + b over `count` groups of four floats, with a grid of any size.
//
// A float4 is aligned to 16 bytes, so one instruction moves all of it. `const` with
// `__restrict__` promises that the inputs do not change, which allows the read-only cache.
extern "C" __global__ void vector_add(size_t count, const float4 *__restrict__ a,
                                      const float4 *__restrict__ b, float4 *__restrict__ sum) {
    size_t first = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    size_t stride = size_t(gridDim.x) * blockDim.x;

    // Stepping by the whole grid keeps neighbouring threads on neighbouring addresses.
    for (size_t i = first; i < count; i += stride) {
        float4 u = a[i];
        float4 v = b[i];
        sum[i] = float4{u.x + v.x, u.y + v.y, u.z + v.z, u.w + v.w};
    }
}
