// c = a * b for row-major matrices of n x n, with one thread for each element of c.
//
// A block brings one tile of a and one of b into shared memory, where each value is used 16 times.
// Launch with 16 x 16 threads in a block.
constexpr unsigned TILE = 16;

extern "C" __global__ void __launch_bounds__(TILE * TILE)
matmul(unsigned n, const float *__restrict__ a, const float *__restrict__ b,
       float *__restrict__ c) {
    __shared__ float a_tile[TILE][TILE];
    __shared__ float b_tile[TILE][TILE];
    unsigned x = threadIdx.x;
    unsigned y = threadIdx.y;
    unsigned row = blockIdx.y * TILE + y;
    unsigned col = blockIdx.x * TILE + x;
    float sum = 0.0f;

    for (unsigned start = 0; start < n; start += TILE) {
        // Tiles that hang over the edge are filled with zeros.
        a_tile[y][x] = row < n && start + x < n ? a[size_t(row) * n + start + x] : 0.0f;
        b_tile[y][x] = start + y < n && col < n ? b[size_t(start + y) * n + col] : 0.0f;
        __syncthreads();

#pragma unroll
        for (unsigned k = 0; k < TILE; ++k) {
            sum += a_tile[y][k] * b_tile[k][x];
        }
        // No thread may load the next tiles while another still reads these.
        __syncthreads();
    }

    if (row < n && col < n) {
        c[size_t(row) * n + col] = sum;
    }
}
