/* With L Lᵀ for the interior's matrix and B for its ties to the ends, eliminating it takes WᵀW from the ends' matrix,
 * where W = L⁻¹ B. A row of W follows from the `band` rows before it, so only those are held. */
#include "linalg/banded.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "kernels/blas_library.h"

typedef struct recurrence {
    double *latest;  /* rows of W, row i at i mod band */
    double *weights; /* a row of L, in that order */
    double *row;
    double *largest; /* of each column so far */
} recurrence;

static double entry(const banded_segment *a, int64_t i, int64_t j) {
    return max64(i, j) - min64(i, j) <= a->band ? a->entries[min64(i, j) * a->band + max64(i, j)] : 0;
}

static int interior_size(const banded_segment *a) {
    return (int)(a->size - banded_ends(a));
}

static double *interior_entries(const banded_segment *a) {
    return a->entries + a->lead * (a->band + 1);
}

int64_t banded_workspace(int64_t size, int64_t band) {
    return size + band * (2 * band + 5);
}

/* The first `width` columns of row i of W. They die away with the distance from their end, and are cut off before they
 * become subnormal, and slow. Returns whether any is left. */
static bool find_row(const banded_segment *a, const recurrence *w, int64_t i, int width) {
    int ends = (int)banded_ends(a);
    bool is_alive = false;
    for (int64_t k = max64(a->lead, i - a->band); k < i; k++) w->weights[k % a->band] = entry(a, k, i);
    for (int k = 0; k < width; k++) w->row[k] = entry(a, banded_end(a, k), i);
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)a->band, width, -1, w->latest, ends, w->weights, 1, 1, w->row, 1);
    for (int k = 0; k < width; k++) {
        w->row[k] /= entry(a, i, i);
        w->largest[k] = fmax(w->largest[k], fabs(w->row[k]));
        if (fabs(w->row[k]) < DBL_EPSILON * DBL_EPSILON * w->largest[k]) w->row[k] = 0;
        is_alive |= w->row[k] != 0;
    }
    memcpy(w->latest + i % a->band * ends, w->row, (size_t)width * sizeof *w->row);
    return is_alive;
}

static void eliminate_interior(const banded_segment *a, double *equations, double *workspace) {
    int ends = (int)banded_ends(a);
    int64_t first_joint = a->size - a->joints;
    int64_t last_alive = a->lead - 1;
    double *forward = workspace; /* L⁻¹ times the right-hand side */
    recurrence w = {.weights = forward + a->size};
    w.row = w.weights + a->band;
    w.largest = w.row + ends;
    w.latest = w.largest + ends;
    memset(w.weights, 0, (size_t)(a->band + (2 + a->band) * ends) * sizeof *workspace);
    memcpy(forward, a->x, (size_t)a->size * sizeof *forward);
    cblas_dtbsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, interior_size(a), (int)a->band,
                interior_entries(a), (int)a->band + 1, forward + a->lead, 1);
    for (int64_t i = a->lead; i < first_joint; i++) {
        bool nears_joints = i + a->band >= first_joint;
        int width = nears_joints ? ends : (int)a->lead;
        if (width == 0 || (i > last_alive + a->band && !nears_joints) || !find_row(a, &w, i, width)) continue;
        last_alive = i;
        cblas_dsyr(CblasRowMajor, CblasUpper, width, -1, w.row, 1, equations, ends);
        cblas_daxpy(width, -forward[i], w.row, 1, equations + ends * ends, 1);
    }
}

bool banded_condense(const banded_segment *a, double *equations, double *workspace) {
    int64_t ends = banded_ends(a);
    for (int64_t l = 0; l < ends; l++) {
        bool is_own = l >= a->lead;
        for (int64_t k = 0; k <= l; k++)
            equations[k * ends + l] = is_own ? entry(a, banded_end(a, k), banded_end(a, l)) : 0;
        equations[ends * ends + l] = is_own ? a->x[banded_end(a, l)] : 0;
    }
    if (interior_size(a) == 0) return true;
    if (LAPACKE_dpbtrf_work(LAPACK_COL_MAJOR, 'L', interior_size(a), (int)min64(a->band, interior_size(a) - 1),
                            interior_entries(a), (int)a->band + 1) != 0)
        return false;
    if (ends > 0) eliminate_interior(a, equations, workspace);
    return true;
}

void banded_complete(const banded_segment *a) {
    int size = interior_size(a);
    if (size == 0) return;
    for (int64_t k = 0; k < banded_ends(a); k++) {
        int64_t j = banded_end(a, k);
        for (int64_t i = max64(a->lead, j - a->band); i < min64(a->lead + size, j + a->band + 1); i++)
            a->x[i] -= entry(a, i, j) * a->x[j];
    }
    LAPACKE_dpbtrs_work(LAPACK_COL_MAJOR, 'L', size, (int)min64(a->band, size - 1), 1, interior_entries(a),
                        (int)a->band + 1, a->x + a->lead, size);
}
