// y = a * x + y, with one thread for each element.
//
// extern "C" keeps the kernel's name in the PTX as it is written here.
extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;

    // The last block may have more threads than there are elements left.
    if (i < n) {
        y[i] = a * x[i] + y[i];
    }
}
