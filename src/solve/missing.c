#include "solve/missing.h"

#include <math.h>

#include "base/json.h"
#include "dist/collectives.h"

/* Sets seen[i] to 1 for each local slice of the mode that has an observed entry in this block. */
static void mark_observed_slices(const dataset *data, int mode, double *seen) {
    sandwich sides = block_around(&data->x.local, mode);
    for (int64_t i = 0; i < sides.depth; i++)
        for (int64_t l = 0; l < sides.left && seen[i] == 0; l++) {
            int64_t first = (l * sides.depth + i) * sides.right;
            seen[i] = mask_find(data->mask, false, first, first + sides.right) < first + sides.right;
        }
}

static tenfold_status survey_mode(run *r, int mode) {
    SCOPED_POOL(scratch);
    const split *rows = &r->data.x.layout.modes[mode];
    double *seen = NULL;
    double empty = 0;
    double first = INFINITY;
    TRY(POOL_NEW(&scratch, split_count(rows), &seen));
    mark_observed_slices(&r->data, mode, seen);
    TRY(group_reduce(&rows->across, MPI_MAX, split_count(rows), seen));
    for (int64_t i = 0; i < split_count(rows); i++) {
        empty += seen[i] == 0;
        if (seen[i] == 0) first = fmin(first, (double)(split_start(rows) + i));
    }
    TRY(group_reduce(&rows->along, MPI_SUM, 1, &empty));
    TRY(group_reduce(&rows->along, MPI_MIN, 1, &first));
    if (empty == 0) return TENFOLD_OK;
    if (empty == 1)
        return json_warn(r->summary,
                         "slice %.0f of mode %d has no observed entry, so the data say nothing of the model there",
                         first, mode);
    return json_warn(r->summary,
                     "%.0f slices of mode %d have no observed entry, so the data say nothing of the model there; the "
                     "first is slice %.0f",
                     empty, mode, first);
}

tenfold_status missing_survey(run *r) {
    for (int n = 0; r->data.mask && n < r->data.x.layout.order; n++) TRY(survey_mode(r, n));
    return TENFOLD_OK;
}

static bool is_own_gap(const dataset *data, const int64_t *index) {
    const block *own = &data->x.local;
    for (int n = 0; n < own->box.order; n++)
        if (index[n] < own->box.start[n] || index[n] >= own->box.start[n] + own->box.extent[n]) return false;
    return mask_is_set(data->mask, block_offset(own, index));
}

/* 1 or −1 if this process holds a gap at the sample's place or at its neighbour along the mode, and 0 for both. */
static double step_at_sample(const dataset *data, int64_t sample, int mode) {
    const layout *on = &data->x.layout;
    random_key key = random_branch(random_stream(0, "gaps"), mode);
    int64_t index[MAX_ORDER] = {0};
    for (int n = 0; n < on->order; n++)
        index[n] = (int64_t)(random_uniform(key, sample * on->order + n) * (double)on->shape[n]) % on->shape[n];
    bool here = is_own_gap(data, index);
    index[mode] = (index[mode] + 1) % on->shape[mode];
    return here - is_own_gap(data, index);
}

tenfold_status missing_is_scattered(const dataset *data, bool *result) {
    enum { SAMPLES = 1 << 14 };
    SCOPED_POOL(scratch);
    const layout *on = &data->x.layout;
    double observed = dataset_observed_share(data);
    double by_chance = 2 * observed * (1 - observed) * SAMPLES;
    matrix steps;
    TRY(matrix_create(&scratch, TENFOLD_FLOAT64, 1, SAMPLES, &steps));
    *result = true;
    for (int n = 0; n < on->order && *result; n++) {
        for (int64_t i = 0; i < SAMPLES; i++) matrix_set(steps, 0, i, step_at_sample(data, i, n));
        TRY(group_sum(&on->team->all, steps));
        *result = on->shape[n] == 1 || matrix_squares(steps) > 0.8 * by_chance;
    }
    return TENFOLD_OK;
}
