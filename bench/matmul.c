// The peer of the interpreter: the same product as plain loops. It prints its fastest time in seconds.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void multiply(const float *a, const float *b, float *c, int size) {
    for (int row = 0; row < size; row++)
        for (int column = 0; column < size; column++) {
            float sum = 0;
            for (int k = 0; k < size; k++) sum += a[row * size + k] * b[k * size + column];
            c[row * size + column] = sum;
        }
}

int main(int count, char **arguments) {
    if (count != 2) return 1;
    int size = atoi(arguments[1]), len = size * size;
    float *a = malloc(len * sizeof *a), *b = malloc(len * sizeof *b), *c = malloc(len * sizeof *c);
    for (int index = 0; index < len; index++) a[index] = index % 7, b[index] = index % 5;
    double fastest = 1e9, sum = 0;
    for (int round = 0; round < 10; round++) {
        clock_t start = clock();
        multiply(a, b, c, size);
        double time = (double)(clock() - start) / CLOCKS_PER_SEC;
        fastest = time < fastest ? time : fastest;
        sum += c[round];
    }
    printf("%f\n", fastest);
    return sum <= 0;
}
