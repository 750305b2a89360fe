#include "coding/stencil.h"

#include <math.h>

#include "linalg/factorise.h"

/* Part of the format: by a field's order, the largest squared distance of a tap. */
static const int SQUARED_RADIUS[FIELD_ORDER + 1] = {0, 9, 10, 6, 4, 2};

int stencil_reach(int order) {
    return (int)sqrt(SQUARED_RADIUS[order]);
}

void stencil_of_edge(int order, unsigned edge, stencil *result) {
    enum { SPAN = 2 * MOST_REACH + 1 };
    int places = 1;
    for (int n = 0; n < order; n++) places *= SPAN;
    result->count = 0;
    for (int place = places / 2 - 1; place >= 0; place--) {
        int *offset = result->offsets[result->count];
        int squares = 0;
        bool exists = true;
        for (int n = order - 1, rest = place; n >= 0; n--, rest /= SPAN) {
            offset[n] = rest % SPAN - MOST_REACH;
            squares += offset[n] * offset[n];
            exists &= offset[n] >= 0 || !(edge >> n & 1U);
        }
        result->count += exists && squares <= SQUARED_RADIUS[order];
    }
}

/* A row for each sampled entry: its taps but the first, and then itself, all less the first tap. */
static tenfold_status sample_edge(pool *owner, const field *x, unsigned edge, const stencil *taps, matrix *result) {
    enum { MOST_SAMPLES = 1 << 14, SHARE = 8, LEAST_SAMPLES = 1 << 11 };
    const double golden = 0.6180339887498949; /* whose multiples spread evenly, whatever the shape */
    const block *values = &x->values;
    const double *data = values->data;
    int order = values->box.order;
    block part = *values;
    for (int n = 0; n < order; n++) part.box.extent[n] = edge >> n & 1U ? 1 : values->box.extent[n] - 1;
    int64_t entries = box_size(&part.box);
    int64_t count = min64(entries, min64(MOST_SAMPLES, LEAST_SAMPLES + entries / SHARE));
    TRY(matrix_create(owner, TENFOLD_FLOAT64, count, taps->count, result));
    result->rows = 0;
    for (int64_t i = 0; i < count; i++) {
        int64_t index[FIELD_ORDER];
        stencil_locate(&part, count == entries ? i : (int64_t)(fmod(golden * (double)i, 1) * (double)entries), index);
        for (int n = 0; n < order; n++) index[n] += !(edge >> n & 1U);
        int64_t place = block_offset(values, index);
        if (!entry_is_coded(x, place)) continue;
        double *row = matrix_at(*result, result->rows++, 0);
        double first = data[stencil_place(values, index, taps->offsets[0])];
        for (int k = 1; k < taps->count; k++) row[k - 1] = data[stencil_place(values, index, taps->offsets[k])] - first;
        row[taps->count - 1] = data[place] - first;
    }
    return TENFOLD_OK;
}

/* Least squares in which row i weighs w[i]², with the covariance noise² (I + 1 1ᵀ) of the taps' differences added. */
static tenfold_status solve_weighted(matrix samples, const double *w, double noise, matrix weights) {
    const double least_ridge = 1e-13; /* over the mean diagonal: as much as rounding leaves of the Gram matrix */
    SCOPED_POOL(scratch);
    int64_t count = weights.rows;
    double total = 0;
    matrix scaled;
    matrix gram;
    matrix root;
    matrix half;
    TRY(matrix_clone(&scratch, samples, &scaled));
    for (int64_t i = 0; i < samples.rows; i++) {
        double *row = matrix_at(scaled, i, 0);
        for (int64_t k = 0; k <= count; k++) row[k] *= w[i];
        total += w[i] * w[i];
    }
    TRY(matrix_product(&scratch, scaled, TRANSPOSED, scaled, PLAIN, &gram));
    TRY(matrix_create(&scratch, gram.type, count, count, &root));
    matrix left = matrix_columns(matrix_rows(gram, 0, count), 0, count);
    matrix_fill(root, total * noise * noise);
    matrix_axpby(1, root, 1, left);
    matrix_add_to_diagonal(left, total * noise * noise + least_ridge * matrix_trace(left) / (double)count);
    TRY(matrix_inverse_root(left, dtype_epsilon(gram.type), root));
    TRY(matrix_product(&scratch, root, TRANSPOSED, matrix_columns(matrix_rows(gram, 0, count), count, 1), PLAIN,
                       &half));
    matrix_multiply(1, root, PLAIN, half, PLAIN, 0, weights);
    return TENFOLD_OK;
}

/* A residual costs the logarithm of its size, so the fit is repeated with less weight on the large ones. */
tenfold_status stencil_fit(const field *x, unsigned edge, const stencil *taps, double noise, double *weights) {
    enum { ROUNDS = 3, SAMPLES_FOR_EACH_TAP = 4 };
    SCOPED_POOL(scratch);
    matrix fitted = matrix_over(TENFOLD_FLOAT64, max64(0, taps->count - 1), 1, weights);
    matrix samples;
    double *w = NULL;
    if (fitted.rows == 0) return TENFOLD_OK;
    matrix_zero(fitted);
    TRY(sample_edge(&scratch, x, edge, taps, &samples));
    if (samples.rows < SAMPLES_FOR_EACH_TAP * taps->count) return TENFOLD_OK;
    TRY(POOL_NEW(&scratch, samples.rows, &w));
    matrix residuals = matrix_over(samples.type, samples.rows, 1, w);
    for (int round = 0; round < ROUNDS; round++) {
        double typical = 0;
        matrix_copy(residuals, matrix_columns(samples, fitted.rows, 1));
        matrix_multiply(-1, matrix_columns(samples, 0, fitted.rows), PLAIN, fitted, PLAIN, 1, residuals);
        for (int64_t i = 0; i < samples.rows; i++) typical += fabs(w[i]) / (double)samples.rows;
        for (int64_t i = 0; i < samples.rows; i++) w[i] = 1 / hypot(w[i], typical + noise);
        TRY(solve_weighted(samples, w, noise, fitted));
    }
    return TENFOLD_OK;
}
