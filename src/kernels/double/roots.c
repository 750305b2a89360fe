/* The inverse square roots of many small matrices, one in each lane, by Jacobi's rotations. A lane that has converged
 * is left as it is, so no result depends on its neighbours. */
#include <float.h>

#include "base/sizes.h"
#include "kernels/double/loops.h"

INLINE void rotate(vector *x, vector *y, vector cosine, vector sine) {
    vector first = *x;
    *x = cosine * first - sine * *y;
    *y = sine * first + cosine * *y;
}

/* Clears a[p][q] of the upper triangle, and turns rows p and q of `vectors`. Returns whether any lane needed it. */
INLINE bool clear_entry(int64_t side, vector *a, vector *vectors, int64_t p, int64_t q) {
    vector off = a[p * side + q];
    vector gap = (a[q * side + q] - a[p * side + p]) / 2;
    lane_indices matters =
        off * off > DBL_EPSILON * DBL_EPSILON * magnitude(a[p * side + p] * a[q * side + q]) + DBL_MIN;
    if (sum_of_lanes(pick_lanes(matters, splat(1), splat(0))) == 0) return false;
    vector radius = square_root(gap * gap + off * off);
    vector tangent = pick_lanes(matters, off / (gap + pick_lanes(gap < 0, -radius, radius)), splat(0));
    vector cosine = 1 / square_root(1 + tangent * tangent);
    vector sine = tangent * cosine;
    a[p * side + p] -= tangent * off;
    a[q * side + q] += tangent * off;
    a[p * side + q] = pick_lanes(matters, splat(0), off);
    for (int64_t r = 0; r < p; r++) rotate(&a[r * side + p], &a[r * side + q], cosine, sine);
    for (int64_t r = p + 1; r < q; r++) rotate(&a[p * side + r], &a[r * side + q], cosine, sine);
    for (int64_t r = q + 1; r < side; r++) rotate(&a[p * side + r], &a[q * side + r], cosine, sine);
    for (int64_t r = 0; r < side; r++) rotate(&vectors[p * side + r], &vectors[q * side + r], cosine, sine);
    return true;
}

/* Leaves the result in the upper triangle, and returns the trace of the root. The matrices' traces are 1. */
static vector find_inverse_root(int64_t side, vector *a, vector *vectors) {
    enum { MOST_SWEEPS = 30 };
    const double least_value = 1e-14;
    vector trace = {0};
    bool has_turned = true;
    for (int64_t i = 0; i < side * side; i++) vectors[i] = splat(i % (side + 1) == 0);
    for (int sweep = 0; sweep < MOST_SWEEPS && has_turned; sweep++) {
        has_turned = false;
        for (int64_t p = 0; p < side; p++)
            for (int64_t q = p + 1; q < side; q++) has_turned |= clear_entry(side, a, vectors, p, q);
    }
    for (int64_t k = 0; k < side; k++) {
        vector value = a[k * side + k];
        vector root = square_root(larger(value, splat(least_value)));
        vector by = pick_lanes(value > least_value, 1 / square_root(root), splat(0));
        trace += pick_lanes(value > least_value, root, splat(0));
        for (int64_t r = 0; r < side; r++) vectors[k * side + r] *= by;
    }
    for (int64_t r = 0; r < side; r++)
        for (int64_t s = r; s < side; s++) {
            a[r * side + s] = splat(0);
            for (int64_t k = 0; k < side; k++) a[r * side + s] += vectors[k * side + r] * vectors[k * side + s];
        }
    return trace;
}

void TUNED(inverse_roots)(int count, int64_t side, double *squares, double *traces, double *workspace) {
    vector *a = (vector *)workspace;
    int64_t size = side * side;
    for (int first = 0; first < count; first += LANES) {
        int lanes = (int)min64(LANES, count - first);
        vector scale = splat(DBL_MIN);
        for (int k = 0; k < LANES; k++)
            for (int64_t i = 0; i < size; i++)
                workspace[i * LANES + k] = k < lanes ? squares[(first + k) * size + i] : 0;
        for (int64_t r = 0; r < side; r++) scale += larger(a[r * side + r], splat(0));
        for (int64_t i = 0; i < size; i++) a[i] *= 1 / scale;
        scale = square_root(scale);
        vector trace = find_inverse_root(side, a, a + size) * scale;
        for (int64_t r = 0; r < side; r++)
            for (int64_t s = r; s < side; s++) a[s * side + r] = a[r * side + s] /= scale;
        for (int k = 0; k < lanes; k++) {
            for (int64_t i = 0; i < size; i++) squares[(first + k) * size + i] = workspace[i * LANES + k];
            traces[first + k] = trace[k];
        }
    }
}
