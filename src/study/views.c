#include "study/views.h"

#include <math.h>

#include "base/ceiling.h"
#include "data/copies.h"
#include "data/halves.h"
#include "data/scaled.h"
#include "data/statistics.h"
#include "linalg/fibre.h"

static tenfold_status open_view(pool *owner, const workplace *at, source *from, view *result) {
    *result = (view){.weights = at->weights};
    TRY(source_survey(from));
    return dataset_open(owner, from, (data_use){.makes_many_passes = true, .is_on_gpu = at->data->device != NULL},
                        &result->data);
}

/* A streamed view has a cache of its own, in the room of the data's. */
static tenfold_status edit_data(pool *owner, const workplace *at, edit by, source **result) {
    data_release_cache(at->data);
    if (source_is_streamed(at->data->source)) ceiling_make_room(INFINITY);
    return source_of_dataset(owner, at->data, by, result);
}

typedef struct fold_rule {
    uint64_t keys[MAX_ORDER]; /* 0 for the mode along which whole fibres are hidden */
    uint64_t folds, fold;
    bool keeps_fold;
    const scaling *undone; /* or NULL */
} fold_rule;

/* An entry's fold is a hash of its place. */
static tenfold_status blank_entries(const void *state, const block *x) {
    const fold_rule *rule = state;
    int64_t parts = dtype_parts(x->type);
    fibre_values values;
    if (rule->undone) scaling_undo(rule->undone, 0, x);
    for (fibre along = fibre_first(x); along.count > 0; fibre_next(&along)) {
        uint64_t place = 0;
        for (int n = 0; n < x->box.order; n++) place += (uint64_t)(along.index[n] + 1) * rule->keys[n];
        fibre_load(&along, x, values);
        for (int64_t i = 0; i < along.count; i++, place += rule->keys[along.mode]) {
            bool is_in_fold = (scramble_bits(place) >> 32U) * rule->folds >> 32U == rule->fold;
            if (is_in_fold != rule->keeps_fold) values[i * parts] = NAN;
        }
        fibre_store(&along, values, x);
    }
    return TENFOLD_OK;
}

/* Fixed factors bring their own scaling, which no entry here has had a part in. */
static bool refits_scaling(const workplace *at, const plan *job) {
    return at->scaling && job->implied_scaling != SCALING_OF_START;
}

static tenfold_status split_at_fold(pool *owner, const workplace *at, const plan *job, int64_t fold, bool keeps_fold,
                                    source **result) {
    fold_rule *rule = NULL;
    TRY(POOL_NEW(owner, 1, &rule));
    *rule = (fold_rule){
        {0}, (uint64_t)job->folds, (uint64_t)fold, keeps_fold, refits_scaling(at, job) ? at->scaling : NULL};
    for (int n = 0; n < job->order; n++)
        rule->keys[n] = n == job->held_out_mode ? 0 : random_branch(random_stream(job->seed, "folds"), n).stream;
    return edit_data(owner, at, (edit){blank_entries, rule, false}, result);
}

tenfold_status view_without_fold(pool *owner, const workplace *at, const plan *job, int64_t fold, scaling *by,
                                 view *result) {
    source *rest = NULL;
    TRY(split_at_fold(owner, at, job, fold, false, &rest));
    if (by) {
        TRY(source_complete_scaling(rest, by, (scaling_parts){job->centred_modes != 0, job->scaled_mode != NO_MODE}));
        TRY(source_scaled(owner, rest, by, &rest));
    }
    return open_view(owner, at, rest, result);
}

tenfold_status view_of_fold(pool *owner, const workplace *at, const plan *job, int64_t fold, scaling *by,
                            view *result) {
    source *hidden = NULL;
    TRY(split_at_fold(owner, at, job, fold, true, &hidden));
    if (by) TRY(source_scaled(owner, hidden, by, &hidden));
    return open_view(owner, at, hidden, result);
}

tenfold_status fold_scaling_create(pool *owner, const workplace *at, const plan *job, scaling **result) {
    *result = NULL;
    if (!refits_scaling(at, job)) return TENFOLD_OK;
    unsigned centred = job->centred_modes ? job->centred_modes : every_mode(job->order);
    return scaling_create(owner, &at->data->layout, at->data->type, centred, job->scaled_mode, result);
}

tenfold_status view_of_half(pool *owner, const workplace *at, int mode, int parity, view *result) {
    *result = (view){0};
    TRY(dataset_of_half(owner, at->data, mode, parity, &result->data));
    const layout *on = &result->data->layout;
    range slices = {parity, 2, on->shape[mode]};
    return at->weights ? weights_of_slices(owner, at->weights, on, mode, slices, NULL, &result->weights) : TENFOLD_OK;
}

/* A scaled row would be another matter to a constraint that ties it to its neighbours. */
bool resample_is_weighted(const plan *job) {
    const mode_constraint *limit = &job->constraints.modes[job->resampled_mode];
    return job->plain || (!dtype_is_complex(job->type) && (limit->unimodal || limit->smooth > 0 || limit->sparse > 0));
}

typedef struct slice_factors {
    int mode;
    const double *factors;
} slice_factors;

static tenfold_status scale_slices(const void *state, const block *x) {
    const slice_factors *by = state;
    int64_t parts = dtype_parts(x->type);
    fibre_values values;
    for (fibre along = fibre_first(x); along.count > 0; fibre_next(&along)) {
        const double *factors = by->factors + along.index[by->mode];
        fibre_load(&along, x, values);
        for (int64_t i = 0; i < parts * along.count; i++) values[i] *= factors[along.mode == by->mode ? i / parts : 0];
        fibre_store(&along, values, x);
    }
    return TENFOLD_OK;
}

tenfold_status view_of_resample(pool *owner, const workplace *at, const plan *job, int64_t number, const model *start,
                                view *result) {
    int mode = job->resampled_mode;
    int64_t length = job->shape[mode];
    random_key key = random_branch(random_stream(job->seed, "resamples"), number);
    const factor *a = &start->factors[mode];
    double *counts = NULL;
    slice_factors *by = NULL;
    source *scaled = NULL;
    TRY(POOL_NEW(owner, length, &counts));
    for (int64_t i = 0; i < length; i++) counts[(int64_t)(random_uniform(key, i) * (double)length) % length]++;
    result->data = at->data;
    if (resample_is_weighted(job))
        return weights_of_slices(owner, at->weights, &at->data->layout, mode, (range){0, 1, length}, counts,
                                 &result->weights);
    for (int64_t i = 0; i < length; i++) counts[i] = sqrt(counts[i]);
    for (int64_t i = 0; i < a->local.rows; i++)
        matrix_scale(matrix_rows(a->local, i, 1), counts[split_start(&a->rows) + i]);
    TRY(POOL_NEW(owner, 1, &by));
    *by = (slice_factors){mode, counts};
    TRY(edit_data(owner, at, (edit){scale_slices, by, false}, &scaled));
    return open_view(owner, at, scaled, result);
}
