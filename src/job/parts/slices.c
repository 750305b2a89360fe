#include "job/parts/slices.h"

#include <inttypes.h>
#include <math.h>

#include "base/json.h"
#include "data/parts/stacked.h"
#include "data/sparse/sparse.h"
#include "description/mode_options.h"
#include "model/parts.h"
#include "model/slices.h"

static tenfold_status stack_source(pool *owner, const tenfold_options *options, source **from) {
    source *given = *from;
    TRY(POOL_NEW(owner, 1, from));
    **from = source_in_memory(owner, NULL);
    return stack_tensor(given, options, *from);
}

tenfold_status slices_make_dense(pool *owner, const char *needs, source **from) {
    TRY(source_switch_to_dense(owner, needs, from));
    return stack_source(owner, NULL, from);
}

static tenfold_status describe_for_user(pool *owner, const json_t *stacked, json_t **result) {
    json_t *lengths = json_object_get(description_structure(stacked), "lengths");
    TRY(json_own(owner, json_object(), result));
    TRY(description_copy(*result, stacked));
    json_object_del(*result, "modes");
    TRY(json_push_to(*result, "modes", json_of_members(json_object_get(description_structure(stacked), "slices"))));
    for (int n = 0; n < 2; n++) TRY(json_push_to(*result, "modes", json_of_members(description_mode(stacked, n))));
    return json_put(*result, "structure", json_pack("{sO}", "lengths", lengths));
}

static tenfold_status refuse_short_slice(const posed_job *job, const stack *slices, int64_t k, int64_t rank) {
    const json_t *counting = description_mode(job->description, 0);
    const char *name = json_string_value(json_array_get(mode_labels(counting, slices->count), (size_t)k));
    if (name)
        return INVALID("%s: has %" PRId64 " rows, and a slice needs as many as the rank, %" PRId64, name,
                       stack_length(slices, k), rank);
    return INVALID("%s: slice %" PRId64 " has %" PRId64 " rows, and a slice needs as many as the rank, %" PRId64,
                   job->from->name, k, stack_length(slices, k), rank);
}

tenfold_status slices_prepare(posed_job *job, int64_t rank, const tenfold_options *options, stack **slices) {
    TRY(stack_source(job->memory, options, &job->from));
    const source *from = job->from;
    TRY(stack_read(job->model_memory, from->description, TENFOLD_PARAFAC2, from->x.layout.shape[0], slices));
    TRY(describe_for_user(job->model_memory, from->description, (json_t **)&job->description));
    for (int64_t k = 0; k < (*slices)->count; k++)
        if (stack_length(*slices, k) < rank) return refuse_short_slice(job, *slices, k, rank);
    return TENFOLD_OK;
}

/* The stacked rows stand for modes 0 and 1 together. Constraints keep the user's numbers. */
static tenfold_status renumber_modes(tenfold_options *options) {
    static const char *const centrings[] = {[3] = "0", [4] = "1", [7] = "0,1"};
    static const char *const scalings[] = {"scale", "standardize"};
    unsigned centred = option_modes(options, "center");
    if (centred && !centrings[centred])
        return INVALID("--center takes modes 0 and 1 together here, since the slices' rows do not correspond");
    *options = options_with(options, "center", centrings[centred]);
    for (int i = 0; i < COUNT_OF(scalings); i++) {
        if (!option_given(options, scalings[i])) continue;
        if (option_mode(options, scalings[i]) != 2)
            return INVALID("--%s takes only the columns here, mode 2", scalings[i]);
        *options = options_with(options, scalings[i], "1");
    }
    if (option_mode(options, "split-half") == 1)
        return INVALID("--split-half takes mode 0 or 2 here, since the slices' rows do not correspond");
    if (option_mode(options, "split-half") == 2) *options = options_with(options, "split-half", "1");
    return TENFOLD_OK;
}

static tenfold_status open_start(const decomposition *asked, posed_job *job) {
    const layout *on = &job->from->x.layout;
    users_start *start = &job->start;
    const json_t *meta = NULL;
    TRY(start_read(job->memory, &job->plan, asked->start, on->team, &meta, start));
    model given = start->given;
    if (given.size.kind != TENFOLD_PARAFAC2)
        return INVALID("%s: is a %s model, not a parafac2 one", start->name, kind_name(given.size.kind));
    if (!stacks_are_alike(given.size.stack, job->plan.size.stack) || given.layout.shape[2] != on->shape[1])
        return INVALID("%s: is a model of slices of other shapes", start->name);
    start->meets.of_model = selection_of_all(2, on->shape);
    return slices_restack(job->memory, &given, NULL, on, &start->given);
}

tenfold_status pose_slices(const decomposition *asked, posed_job *job) {
    decomposition stacked = *asked;
    tenfold_options *options = NULL;
    stack *slices = NULL;
    TRY(slices_prepare(job, option_integer(asked->options, asked->chooses_rank ? "max-rank" : "rank"), asked->options,
                       &slices));
    if (slices->count < 2) return INVALID("%s: is one slice, and parafac2 needs several", job->from->name);
    TRY(POOL_NEW(job->memory, 1, &options));
    const int64_t *shape = job->from->x.layout.shape;
    TRY(options_number_modes(job->memory,
                             (described){3, (int64_t[]){slices->count, shape[0], shape[1]}, job->description},
                             asked->options, options));
    TRY(renumber_modes(options));
    stacked.options = options;
    TRY(pose_plan(&stacked, slices, job));
    if (job->plan.needs_dense) TRY(slices_make_dense(job->memory, job->plan.needs_dense, &job->from));
    if (job->plan.has_start) TRY(open_start(asked, job));
    return pose_data(job);
}

tenfold_status slices_assess(pool *owner, const dataset *data, const model *m, assessment *result) {
    const stack *slices = m->size.stack;
    TRY(data_assess(owner, data, &(expansion){.terms = *m, data->exponent}, (assessment_request){.mode = 0}, result));
    double *sums[] = {result->slice_residuals, result->slice_squares, result->slice_counts};
    for (int i = 0; i < COUNT_OF(sums); i++)
        for (int64_t k = 0; k < slices->count; k++) {
            double sum = 0;
            for (int64_t row = slices->starts[k]; row < slices->starts[k + 1]; row++) sum += sums[i][row];
            sums[i][k] = sum;
        }
    result->slices = slices->count;
    return TENFOLD_OK;
}

tenfold_status slices_for_user(pool *owner, const model *stacked, const constraints *limits, model *result) {
    const scaling *by = extras_of(stacked).scaling;
    TRY(slices_unstack(owner, stacked, limits->modes[0].nonneg, limits->has_nonneg_core, result));
    TRY(POOL_NEW(owner, 1, &result->extras));
    if (!by) return TENFOLD_OK;
    layout whole = parts_scaling_layout(result, 0);
    TRY(pool_zeroed(owner, 1, sizeof(scaling *), (void *)&result->extras->part_scalings));
    return scaling_move(owner, by, &stacked->layout, NULL, stacked->type, &whole, result->extras->part_scalings);
}

tenfold_status finish_slices(const posed_job *job, model *m, json_t *summary) {
    SCOPED_POOL(scratch);
    model stacked = *m;
    assessment found;
    TRY(slices_for_user(job->model_memory, &stacked, &job->plan.constraints, m));
    model_shift(&stacked, -job->data->exponent);
    TRY(slices_assess(&scratch, job->data, &stacked, &found));
    for (int64_t k = 0; k < found.slices; k++)
        TRY(json_push_to(summary, "part_errors",
                         json_of_real(found.slice_counts[k] > 0 ? assessment_slice_error(&found, k) : NAN)));
    bool splits_columns = json_integer_value(json_object_get(summary, "split_mode")) == 1;
    return splits_columns ? json_put(summary, "split_mode", json_integer(2)) : TENFOLD_OK;
}
