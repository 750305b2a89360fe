/* Coordinate descent finds out which unknowns are zero, and Newton's method solves for the others, so that the work
 * does not grow with H's condition. */
#include "linalg/quadratic.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "kernels/blas_library.h"
#include "linalg/banded.h"

enum { MOST_ROUNDS = 15, MOST_HALVINGS = 30 };

tenfold_status quadratic_create(pool *owner, int64_t size, int64_t band, int64_t parts, quadratic *result) {
    quadratic q = {.size = size, .band = band, .parts = parts};
    double **vectors[] = {&q.linear, &q.slope, &q.step, &q.trial, &q.trial_slope};
    for (int i = 0; i < COUNT_OF(vectors); i++) TRY(POOL_NEW(owner, size, vectors[i]));
    TRY(POOL_NEW(owner, size_times(size, band + 1), &q.hessian));
    TRY(POOL_NEW(owner, size_times(size, band + 1), &q.reduced));
    TRY(POOL_NEW(owner, size, &q.support));
    *result = q;
    return TENFOLD_OK;
}

double quadratic_bytes(int64_t size, int64_t band) {
    return (double)size * (6 + 2 * (double)(band + 1)) * sizeof(double);
}

/* The equations of a segment's ends come first. */
static int64_t equations_size(int64_t band) {
    return 2 * band * (2 * band + 1);
}

int64_t quadratic_ties_workspace(int64_t size, int64_t band) {
    return equations_size(band) + banded_workspace(size, band);
}

static int64_t own_first(const quadratic *q) {
    return q->ties ? q->ties->lead : 0;
}

static int64_t own_end(const quadratic *q) {
    return q->size - (q->ties ? q->ties->trail : 0);
}

static void share(const quadratic *q, const double *x, double *copies, double *sums) {
    if (q->ties) q->ties->share(q->ties->context, x, copies, sums);
}

static double magnitude(const quadratic *q, const double *number) {
    return q->parts == 1 ? fabs(number[0]) : sqrt(number[0] * number[0] + number[1] * number[1]);
}

/* slope = H x − g */
static void find_slope(const quadratic *q, const double *x, double *slope) {
    memcpy(slope, q->linear, (size_t)q->size * sizeof *slope);
    cblas_dsbmv(CblasColMajor, CblasLower, (int)q->size, (int)q->band, 1, q->hessian, (int)q->band + 1, x, 1, -1, slope,
                1);
}

static void move_unknown(const quadratic *q, double *x, int64_t j, double value) {
    double change = value - x[j];
    if (change == 0) return;
    x[j] = value;
    for (int64_t i = max64(0, j - q->band); i < j; i++) q->slope[i] += change * *quadratic_entry(q, i, j);
    for (int64_t i = j; i < min64(q->size, j + q->band + 1); i++) q->slope[i] += change * *quadratic_entry(q, j, i);
}

/* Minimises over each number in turn, and adds to the squares of the moves and of the values. */
static void descend_through(const quadratic *q, double *x, int64_t first, int64_t end, double *squares) {
    for (int64_t j = first; j < end; j += q->parts) {
        double curvature = *quadratic_entry(q, j, j);
        double best[2] = {0};
        for (int64_t k = 0; k < q->parts; k++) best[k] = x[j + k] - q->slope[j + k] / curvature;
        double size = q->nonneg ? best[0] : magnitude(q, best);
        double kept = size - q->l1 / curvature;
        for (int64_t k = 0; k < q->parts; k++) {
            double value = kept > 0 ? best[k] * (kept / size) : 0;
            squares[0] += (value - x[j + k]) * (value - x[j + k]);
            squares[1] += value * value;
            move_unknown(q, x, j + k, value);
        }
    }
}

/* Rows that lie three apart are not tied, so all the segments can take every third at once. */
static void descend_by_thirds(const quadratic *q, double *x, double *squares) {
    int64_t row = q->ties->row;
    for (int third = 0; third < 3; third++) {
        double sums[QUADRATIC_SUMS] = {0};
        for (int64_t j = own_first(q); j < own_end(q); j += row)
            if ((q->ties->first_row + j / row) % 3 == third) descend_through(q, x, j, j + row, sums);
        share(q, x, q->trial, sums);
        for (int64_t j = 0; j < own_first(q); j++) move_unknown(q, x, j, q->trial[j]);
        for (int64_t j = own_end(q); j < q->size; j++) move_unknown(q, x, j, q->trial[j]);
        for (int k = 0; k < QUADRATIC_SUMS; k++) squares[k] += sums[k];
    }
}

/* Returns whether that changed more than the last digits. */
static bool descend_coordinates(const quadratic *q, double *x) {
    const double squared_rounding = 1e-26;
    double squares[QUADRATIC_SUMS] = {0};
    if (q->ties)
        descend_by_thirds(q, x, squares);
    else
        descend_through(q, x, 0, q->size, squares);
    return squares[0] > squared_rounding * squares[1];
}

static bool is_smooth(const quadratic *q) {
    return !q->nonneg && q->l1 == 0;
}

/* Lists the unknowns at which the objective has a derivative, and packs their rows and columns of H. */
static int64_t reduce_to_support(const quadratic *q, const double *x, const double *slope) {
    int64_t count = 0;
    for (int64_t j = 0; j < own_end(q); j++)
        if (is_smooth(q) || magnitude(q, x + j - j % q->parts) > 0) q->support[count++] = j;
    for (int64_t a = 0; a < count; a++) {
        int64_t i = q->support[a];
        q->step[a] = -slope[i];
        for (int64_t b = a; b < min64(count, a + q->band + 1); b++)
            q->reduced[a * q->band + b] = q->support[b] - i <= q->band ? *quadratic_entry(q, i, q->support[b]) : 0;
    }
    return count;
}

/* |z| has the gradient u = z / |z| and the Hessian (I − u uᵀ) / |z|, which is zero for a real z. */
static void add_l1_derivatives(const quadratic *q, const double *x, int64_t count) {
    for (int64_t a = 0; a < count; a += q->parts) {
        const double *z = x + q->support[a];
        double size = magnitude(q, z);
        for (int64_t k = 0; k < q->parts; k++) {
            q->step[a + k] -= q->l1 * z[k] / size;
            for (int64_t l = k; l < q->parts; l++)
                q->reduced[(a + k) * q->band + a + l] += q->l1 * ((k == l) - (z[k] / size) * (z[l] / size)) / size;
        }
    }
}

/* The trial is x + length × step, with zeros for the numbers that would pass through zero. Returns whether any did. */
static bool make_trial(const quadratic *q, const double *x, int64_t count, double length) {
    double clipped[QUADRATIC_SUMS] = {0};
    memmove(q->trial, x, (size_t)q->size * sizeof *x);
    for (int64_t a = 0; a < count; a += q->parts) {
        int64_t j = q->support[a];
        double agreement = 0;
        for (int64_t k = 0; k < q->parts; k++) {
            double before = q->trial[j + k];
            q->trial[j + k] += length * q->step[a + k];
            agreement += q->trial[j + k] * before;
        }
        if (agreement > 0 || is_smooth(q)) continue;
        memset(q->trial + j, 0, (size_t)q->parts * sizeof *x);
        clipped[0] += j >= own_first(q);
    }
    share(q, q->trial, q->trial, clipped);
    find_slope(q, q->trial, q->trial_slope);
    return clipped[0] > 0;
}

/* The objective at the trial less that at x, free of the cancellation between the two. */
static double trial_rise(const quadratic *q, const double *x) {
    double rise[QUADRATIC_SUMS] = {0};
    for (int64_t j = own_first(q); j < own_end(q); j++)
        rise[0] += 0.5 * (q->trial[j] - x[j]) * (q->trial_slope[j] + q->slope[j]);
    for (int64_t j = own_first(q); j < own_end(q); j += q->parts)
        rise[0] += q->l1 * (magnitude(q, q->trial + j) - magnitude(q, x + j));
    share(q, NULL, NULL, rise);
    return rise[0];
}

/* Where the kth end of the packed equations is among the joints. */
static int64_t joint_of(const quadratic *q, const banded_segment *packed, int64_t k) {
    int64_t j = q->support[banded_end(packed, k)];
    return k < packed->lead ? j : j - (own_end(q) - q->ties->joints) + q->ties->lead;
}

/* Turns the `count` packed equations' right-hand side into their solution, together with the other segments. */
static bool solve_in_segments(const quadratic *q, int64_t count) {
    const quadratic_ties *ties = q->ties;
    banded_segment packed = {count, q->band, .entries = q->reduced, .x = q->step};
    double *equations = ties->workspace;
    for (int64_t a = 0; a < count; a++) {
        packed.lead += q->support[a] < ties->lead;
        packed.joints += q->support[a] >= own_end(q) - ties->joints;
    }
    int64_t ends = banded_ends(&packed);
    bool is_definite = banded_condense(&packed, equations, equations + equations_size(q->band));
    for (int64_t k = 0; k < ends; k++) {
        double *row = ties->joined + joint_of(q, &packed, k) * quadratic_joined_band(q->band);
        for (int64_t l = k; l < ends; l++) row[joint_of(q, &packed, l)] = equations[k * ends + l];
        ties->joined_right[joint_of(q, &packed, k)] = equations[ends * ends + k];
    }
    const double *solution = ties->solve_joints(ties->context, !is_definite);
    if (!solution) return false;
    for (int64_t k = 0; k < ends; k++) q->step[banded_end(&packed, k)] = solution[joint_of(q, &packed, k)];
    banded_complete(&packed);
    return true;
}

/* Returns the number of unknowns that the step moves: none where H is singular to rounding. */
static int64_t find_newton_step(const quadratic *q, const double *x, const double *slope) {
    int64_t count = reduce_to_support(q, x, slope);
    if (q->l1 > 0) add_l1_derivatives(q, x, count);
    if (q->ties) return solve_in_segments(q, count) ? count : 0;
    if (count == 0) return 0;
    int info = LAPACKE_dpbsv_work(LAPACK_COL_MAJOR, 'L', (int)count, (int)min64(q->band, count - 1), 1, q->reduced,
                                  (int)q->band + 1, q->step, (int)count);
    return info == 0 ? count : 0;
}

/* Takes whole steps, each without the numbers that the one before clipped, which mostly ends lower than a shortened
 * step would. Returns whether the trial is no worse than x. */
static bool try_whole_steps(const quadratic *q, const double *x) {
    bool clipped = make_trial(q, x, find_newton_step(q, x, q->slope), 1);
    if (!clipped && (q->l1 == 0 || q->parts == 1)) return true; /* the minimum over the support */
    while (clipped) clipped = make_trial(q, q->trial, find_newton_step(q, q->trial, q->trial_slope), 1);
    return trial_rise(q, x) <= 0;
}

static bool try_short_steps(const quadratic *q, const double *x) {
    int64_t count = find_newton_step(q, x, q->slope);
    for (int halvings = 1; halvings <= MOST_HALVINGS; halvings++) {
        make_trial(q, x, count, ldexp(1, -halvings));
        if (trial_rise(q, x) <= 0) return true;
    }
    return false;
}

static void take_newton_step(const quadratic *q, double *x) {
    if (!try_whole_steps(q, x) && !try_short_steps(q, x)) return;
    memcpy(x, q->trial, (size_t)q->size * sizeof *x);
    memcpy(q->slope, q->trial_slope, (size_t)q->size * sizeof *x);
}

void quadratic_minimise(const quadratic *q, double *x) {
    share(q, x, x, (double[QUADRATIC_SUMS]){0});
    find_slope(q, x, q->slope);
    if (is_smooth(q)) {
        take_newton_step(q, x);
        return;
    }
    for (int round = 0; round < MOST_ROUNDS && (descend_coordinates(q, x) || round == 0); round++)
        take_newton_step(q, x);
}
