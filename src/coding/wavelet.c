#include "coding/wavelet.h"

#include <string.h>

/* These are part of the format. The weights are those of Daubechies and Sweldens, 1998. */
enum { LEAST_LENGTH = 8 };
static const double LIFTS[] = {-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971};
static const double GAIN = 1.149604398860241;

/* So many fibres go side by side, which fills the vector units. */
enum { WIDTH = 16 };
typedef double lanes[WIDTH];

/* Adds to every other entry its two neighbours, which are mirrored at the ends. */
static void lift(int64_t length, int64_t first, double weight, lanes *x) {
    for (int64_t i = first; i < length; i += 2) {
        const double *before = x[i > 0 ? i - 1 : 1];
        const double *after = x[i + 1 < length ? i + 1 : i - 1];
#pragma omp simd
        for (int k = 0; k < WIDTH; k++) x[i][k] += weight * (before[k] + after[k]);
    }
}

static void copy_scaled(double factor, const double *from, double *to) {
#pragma omp simd
    for (int k = 0; k < WIDTH; k++) to[k] = factor * from[k];
}

static int64_t place_when_split(int64_t length, int64_t i) {
    return i / 2 + i % 2 * ((length + 1) / 2);
}

static void analyse(int64_t length, lanes *x, lanes *spare) {
    if (length < LEAST_LENGTH) return;
    for (int k = 0; k < COUNT_OF(LIFTS); k++) lift(length, 1 - k % 2, LIFTS[k], x);
    for (int64_t i = 0; i < length; i++) copy_scaled(i % 2 ? 1 / GAIN : GAIN, x[i], spare[place_when_split(length, i)]);
    memcpy(x, spare, (size_t)length * sizeof *x);
    analyse((length + 1) / 2, x, spare);
}

static void synthesise(int64_t length, lanes *x, lanes *spare) {
    if (length < LEAST_LENGTH) return;
    synthesise((length + 1) / 2, x, spare);
    memcpy(spare, x, (size_t)length * sizeof *x);
    for (int64_t i = 0; i < length; i++) copy_scaled(i % 2 ? GAIN : 1 / GAIN, spare[place_when_split(length, i)], x[i]);
    for (int k = COUNT_OF(LIFTS) - 1; k >= 0; k--) lift(length, 1 - k % 2, -LIFTS[k], x);
}

tenfold_status wavelet_transform(const block *x, int mode, bool inverts) {
    SCOPED_POOL(scratch);
    sandwich sides = block_around(x, mode);
    int64_t count = sides.left * sides.right;
    lanes *panel = NULL;
    if (sides.depth < LEAST_LENGTH) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, 2 * sides.depth, &panel));
    for (int64_t first = 0; first < count; first += WIDTH) {
        double *starts[WIDTH];
        for (int k = 0; k < WIDTH; k++) {
            int64_t fibre = min64(first + k, count - 1);
            starts[k] = (double *)x->data + fibre / sides.right * sides.depth * sides.right + fibre % sides.right;
        }
        for (int64_t i = 0; i < sides.depth; i++)
            for (int k = 0; k < WIDTH; k++) panel[i][k] = starts[k][i * sides.right];
        (inverts ? synthesise : analyse)(sides.depth, panel, panel + sides.depth);
        for (int64_t i = 0; i < sides.depth; i++)
            for (int k = 0; k < WIDTH; k++) starts[k][i * sides.right] = panel[i][k];
    }
    return TENFOLD_OK;
}
