#include "study/views.h"

#include <math.h>

#include "base/ceiling.h"
#include "data/copies.h"
#include "data/halves.h"
#include "data/parts/ensemble.h"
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

/* Coupled tensors are viewed one by one. Any other tensor is its only member. */
typedef struct member {
    workplace at;
    plan job;
} member;

static int64_t member_count(const workplace *at) {
    return at->data->ensemble ? at->data->ensemble->stack->part_count : 1;
}

static member member_of(const workplace *at, const plan *job, int64_t k) {
    if (!at->data->ensemble) return (member){*at, *job};
    const member_data *own = &at->data->ensemble->members[k];
    member part = {{own->data, own->weights, .scaling = own->data->source->scaling}, job->parts[k]};
    part.job.folds = job->folds;
    return part;
}

/* A part's view may be in other units than its data, and counts as much. */
static tenfold_status join_views(pool *owner, const workplace *at, const plan *job, const view *views, view *result) {
    const ensemble *whole = at->data->ensemble;
    ensemble *seen = NULL;
    *result = whole ? (view){0} : *views;
    if (!whole) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, &seen));
    *seen = *whole;
    TRY(POOL_NEW(owner, member_count(at), &seen->members));
    for (int64_t k = 0; k < member_count(at); k++) {
        const member_data *given = &whole->members[k];
        member_data *own = &seen->members[k];
        TRY(member_data_create(owner, views[k].data, job->parts[k].loss, views[k].weights, job->seed, own));
        own->weight = given->weight * misfit_for_user(own->misfit, 1) / misfit_for_user(given->misfit, 1);
        own->error_weight = ldexp(given->error_weight, 2 * (own->data->exponent - given->data->exponent));
    }
    return dataset_of_ensemble(owner, at->data->source, seen, &result->data);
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

tenfold_status view_at_fold(pool *owner, const workplace *at, const plan *job, int64_t fold, bool keeps_fold,
                            scaling *const *by, view *result) {
    view *views = NULL;
    TRY(POOL_NEW(owner, member_count(at), &views));
    for (int64_t k = 0; k < member_count(at); k++) {
        member own = member_of(at, job, k);
        scaling_parts unknown = {own.job.centred_modes != 0, own.job.scaled_mode != NO_MODE};
        source *kept = NULL;
        TRY(split_at_fold(owner, &own.at, &own.job, fold, keeps_fold, &kept));
        if (by[k] && !keeps_fold) TRY(source_complete_scaling(kept, by[k], unknown));
        if (by[k]) TRY(source_scaled(owner, kept, by[k], &kept));
        TRY(open_view(owner, &own.at, kept, &views[k]));
    }
    return join_views(owner, at, job, views, result);
}

tenfold_status fold_scalings_create(pool *owner, const workplace *at, const plan *job, scaling ***result) {
    TRY(pool_zeroed(owner, member_count(at), sizeof(scaling *), (void *)result));
    for (int64_t k = 0; k < member_count(at); k++) {
        member own = member_of(at, job, k);
        const dataset *data = own.at.data;
        unsigned centred = own.job.centred_modes ? own.job.centred_modes : every_mode(own.job.order);
        if (refits_scaling(&own.at, &own.job))
            TRY(scaling_create(owner, &data->layout, data->type, centred, own.job.scaled_mode, &(*result)[k]));
    }
    return TENFOLD_OK;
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

static tenfold_status view_of_scaled_slices(pool *owner, const workplace *at, int mode, const double *factors,
                                            view *result) {
    slice_factors *by = NULL;
    source *scaled = NULL;
    TRY(POOL_NEW(owner, 1, &by));
    *by = (slice_factors){mode, factors};
    TRY(edit_data(owner, at, (edit){scale_slices, by, false}, &scaled));
    return open_view(owner, at, scaled, result);
}

bool halves_keep_shape(const plan *job) {
    return job->size.stack && (job->parts || job->split_mode == 0);
}

/* Under a loss that is content with a row of zeros, the other half becomes zeros. Otherwise it becomes gaps. */
static tenfold_status mask_half(pool *owner, const workplace *at, const plan *job, int64_t k, int parity,
                                view *result) {
    const stack *parts = job->size.stack;
    member own = member_of(at, job, k);
    const dataset *data = own.at.data;
    int mode = job->parts ? stack_mode_in_part(parts, k, job->split_mode) : 0;
    bool takes_zeros = loss_is_of_residuals(own.job.loss) || !data_can_have_gaps(data);
    double *factors = NULL;
    *result = (view){own.at.data, own.at.weights};
    if (mode == NO_MODE) return TENFOLD_OK;
    TRY(POOL_NEW(owner, data->layout.shape[mode], &factors));
    for (int64_t i = 0; i < data->layout.shape[mode]; i++) {
        int64_t index =
            job->parts ? pick_index(&parts->parts[k].rows.picks[mode], i) : stack_first_from(parts, i + 1) - 1;
        factors[i] = index % 2 == parity ? 1 : takes_zeros ? 0 : NAN;
    }
    return view_of_scaled_slices(owner, &own.at, mode, factors, result);
}

tenfold_status view_of_half(pool *owner, const workplace *at, const plan *job, int parity, view *result) {
    int mode = job->split_mode;
    view *views = NULL;
    TRY(POOL_NEW(owner, member_count(at), &views));
    for (int64_t k = 0; halves_keep_shape(job) && k < member_count(at); k++)
        TRY(mask_half(owner, at, job, k, parity, &views[k]));
    if (halves_keep_shape(job)) return join_views(owner, at, job, views, result);
    *result = (view){0};
    TRY(dataset_of_half(owner, at->data, mode, parity, &result->data));
    const layout *on = &result->data->layout;
    range slices = {parity, 2, on->shape[mode]};
    return at->weights ? weights_of_slices(owner, at->weights, on, mode, slices, NULL, &result->weights) : TENFOLD_OK;
}

tenfold_status view_of_resample(pool *owner, const workplace *at, const plan *job, int64_t number, const model *start,
                                view *result) {
    int mode = job->resampled_mode;
    int64_t length = job->shape[mode];
    random_key key = random_branch(random_stream(job->seed, "resamples"), number);
    const factor *a = &start->factors[mode];
    double *counts = NULL;
    TRY(POOL_NEW(owner, length, &counts));
    for (int64_t i = 0; i < length; i++) counts[(int64_t)(random_uniform(key, i) * (double)length) % length]++;
    result->data = at->data;
    if (resample_is_weighted(job))
        return weights_of_slices(owner, at->weights, &at->data->layout, mode, (range){0, 1, length}, counts,
                                 &result->weights);
    for (int64_t i = 0; i < length; i++) counts[i] = sqrt(counts[i]);
    for (int64_t i = 0; i < a->local.rows; i++)
        matrix_scale(matrix_rows(a->local, i, 1), counts[split_start(&a->rows) + i]);
    return view_of_scaled_slices(owner, at, mode, counts, result);
}
