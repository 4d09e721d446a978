// Transposes a row-major matrix of `rows` x `cols`, one 32 x 32 tile for each block.
//
// The tile is turned in shared memory, so a warp both reads and writes along a row of global
// memory. Launch with 32 x 32 threads in a block; x runs along the columns of the input.
constexpr unsigned TILE = 32;

extern "C" __global__ void __launch_bounds__(TILE * TILE)
transpose(unsigned rows, unsigned cols, const float *in, float *out) {
    // Shared memory has 32 banks. With 32 floats in a row, a whole column would lie in one bank and
    // take 32 turns to read. One float of padding spreads the column over all of them.
    __shared__ float tile[TILE][TILE + 1];
    unsigned top = blockIdx.y * TILE;
    unsigned left = blockIdx.x * TILE;

    unsigned row = top + threadIdx.y;
    unsigned col = left + threadIdx.x;
    if (row < rows && col < cols) {
        tile[threadIdx.y][threadIdx.x] = in[size_t(row) * cols + col];
    }
    __syncthreads();

    // Each thread writes the element that its mirror image in the block has read.
    row = top + threadIdx.x;
    col = left + threadIdx.y;
    if (row < rows && col < cols) {
        out[size_t(col) * rows + row] = tile[threadIdx.x][threadIdx.y];
    }
}
