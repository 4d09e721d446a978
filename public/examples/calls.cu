// Turns each pixel's brightness, limited to 0..1, into a level from 0 to 255, and reports NaNs.
//
// nvcc inlines small functions unless told not to. Without extern "C", the namespace, the template
// arguments and the parameter types are all encoded ("mangled") in a function's name.
#include <cstdio>

namespace image {

// Each type that a template is used with becomes a function of its own.
template <typename T> __device__ __noinline__ T clamp(T value, T low, T high) {
    return value < low ? low : value > high ? high : value;
}

// Reads `brightness` at `i + shift`, repeating the pixels at its two ends.
template <int Levels>
__global__ void quantise(int n, int shift, const float *brightness, int *levels) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) {
        return;
    }

    int source = clamp(i + shift, 0, n - 1);
    float value = brightness[source];
    if (value != value) { // Only a NaN differs from itself.
        // printf packs its arguments into local memory and calls vprintf.
        printf("pixel %d is not a number\n", source);
        value = 0.0f;
    }
    levels[i] = __float2int_rn(clamp(value, 0.0f, 1.0f) * (Levels - 1));
}

// A template kernel is compiled only when something launches it, or names it like this.
template __global__ void quantise<256>(int, int, const float *, int *);

} // namespace image
