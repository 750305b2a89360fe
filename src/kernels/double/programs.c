/* The small quadratic programs of a factor's rows, one in each lane, by block principal pivoting (Júdice and Pires,
 * 1994): solve for the unknowns that are free, and then exchange all that break their conditions. From the last sweep's
 * zeros that takes a round or two. It can cycle, so a row that has not settled is left to the caller. */
#include "kernels/double/loops.h"

enum { MOST_ROUNDS = 8 };

typedef struct programs {
    int64_t size;
    vector *hessian, *lower; /* packed by rows. H = L D Lᵀ among the free unknowns */
    vector *linear, *x, *slope, *inverse_pivots, *scaled;
    lane_indices *is_free;
} programs;

INLINE int64_t row_start(int64_t row) {
    return row * (row + 1) / 2;
}

/* Spare lanes repeat the last row. */
static void load_across(const double *first, int64_t stride, int rows, int64_t count, vector *to) {
    int64_t j = 0;
    for (; stride != 0 && j + LANES <= count; j += LANES) {
        UNROLLED for (int k = 0; k < LANES; k++) to[j + k] = load(first + min64(k, rows - 1) * stride + j);
        transpose(to + j, 1);
    }
    for (; stride == 0 && j < count; j++) to[j] = splat(first[j]);
    for (; j < count; j++)
        for (int k = 0; k < LANES; k++) to[j][k] = first[min64(k, rows - 1) * stride + j];
}

INLINE vector dot(const vector *a, const vector *b, int64_t count) {
    vector sums[2] = {count % 2 ? a[0] * b[0] : splat(0), splat(0)};
    for (int64_t k = count % 2; k < count; k += 2) {
        sums[0] += a[k] * b[k];
        sums[1] += a[k + 1] * b[k + 1];
    }
    return sums[0] + sums[1];
}

/* slope = H x − g */
static void find_slope(programs p) {
    for (int64_t s = 0; s < p.size; s++) {
        const vector *row = p.hessian + row_start(s);
        p.slope[s] = dot(row, p.x, s + 1) - p.linear[s];
        for (int64_t r = 0; r < s; r++) p.slope[r] += row[r] * p.x[s];
    }
}

/* An unknown that is not free gets an inverse pivot of 0. Returns the lanes in which H is not definite. */
static lane_indices factorise(programs p) {
    lane_indices is_singular = {0};
    for (int64_t s = 0; s < p.size; s++) {
        const vector *given = p.hessian + row_start(s);
        vector *row = p.lower + row_start(s);
        for (int64_t r = 0; r < s; r++) {
            p.scaled[r] = given[r] - dot(p.scaled, p.lower + row_start(r), r);
            row[r] = p.scaled[r] * p.inverse_pivots[r];
        }
        vector pivot = given[s] - dot(p.scaled, row, s);
        is_singular |= p.is_free[s] & ~(pivot > 0);
        p.inverse_pivots[s] = pick_lanes(p.is_free[s] & (pivot > 0), 1 / pivot, splat(0));
    }
    return is_singular;
}

/* Newton's step in the free unknowns. Overwrites the slope. */
static void step(programs p) {
    vector *y = p.slope;
    for (int64_t s = 0; s < p.size; s++) y[s] -= dot(p.lower + row_start(s), y, s);
    for (int64_t s = 0; s < p.size; s++) y[s] *= p.inverse_pivots[s];
    for (int64_t s = p.size - 1; s >= 0; s--) {
        vector move = pick_lanes(p.is_free[s], y[s], splat(0));
        p.x[s] -= move;
        for (int64_t r = 0; r < s; r++) y[r] -= p.lower[row_start(s) + r] * move;
    }
}

/* Returns the lanes in which anything was exchanged. */
static lane_indices exchange(programs p) {
    const double rounding = 1e-13;
    lane_indices has_changed = {0};
    find_slope(p);
    for (int64_t r = 0; r < p.size; r++) {
        lane_indices breaks =
            (p.is_free[r] & (p.x[r] < 0)) | (~p.is_free[r] & (p.slope[r] < -rounding * magnitude(p.linear[r])));
        p.is_free[r] ^= breaks;
        p.x[r] = larger(p.x[r], splat(0));
        has_changed |= breaks;
    }
    return has_changed;
}

static bool any_lane(lane_indices flags) {
    return sum_of_lanes(pick_lanes(flags, splat(1), splat(0))) > 0;
}

static lane_indices minimise(programs p, bool nonneg) {
    lane_indices is_singular = {0};
    lane_indices is_open = {0};
    for (int round = 0; round < MOST_ROUNDS; round++) {
        find_slope(p);
        for (int64_t r = 0; round == 0 && r < p.size; r++)
            p.is_free[r] = nonneg ? (p.x[r] > 0) | (p.slope[r] < 0) : ~is_open;
        is_singular |= factorise(p);
        step(p);
        if (nonneg) is_open = exchange(p) & ~is_singular;
        if (!any_lane(is_open)) break;
    }
    return is_singular | is_open;
}

static unsigned solve_lanes(const row_programs *job, int64_t first, int rows, programs p) {
    double *x = job->x + first * job->x_stride;
    unsigned unsolved = 0;
    load_across(job->pairs + first * job->pairs_stride, job->pairs_stride, rows, row_start(p.size), p.hessian);
    load_across(job->right + first * job->right_stride, job->right_stride, rows, p.size, p.linear);
    load_across(x, job->x_stride, rows, p.size, p.x);
    for (int64_t r = 0; r < p.size; r++) {
        p.hessian[row_start(r) + r] += job->diagonal[r];
        p.linear[r] += job->damping[r] * p.x[r] - job->l1;
        if (job->nonneg) p.x[r] = larger(p.x[r], splat(0));
    }
    lane_indices has_failed = minimise(p, job->nonneg);
    for (int k = 0; k < rows; k++) {
        unsolved |= (unsigned)(has_failed[k] != 0) << k;
        for (int64_t r = 0; !has_failed[k] && r < p.size; r++) x[k * job->x_stride + r] = p.x[r][k];
    }
    return unsolved;
}

unsigned TUNED(solve_programs)(const row_programs *job, int64_t first, int count, double *workspace) {
    programs p = {job->size, .hessian = (vector *)workspace};
    unsigned unsolved = 0;
    p.lower = p.hessian + row_start(p.size);
    vector **arrays[] = {&p.linear, &p.x, &p.slope, &p.inverse_pivots, &p.scaled};
    for (int i = 0; i < COUNT_OF(arrays); i++) *arrays[i] = p.lower + row_start(p.size) + i * p.size;
    p.is_free = (lane_indices *)(p.scaled + p.size);
    for (int done = 0; done < count; done += LANES)
        unsolved |= solve_lanes(job, first + done, (int)min64(LANES, count - done), p) << done;
    return unsolved;
}
