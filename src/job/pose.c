#include "job/pose.h"

#include "data/scaled.h"
#include "data/sparse/sparse.h"
#include "data/statistics.h"
#include "job/cost/cost.h"
#include "tensor/fingerprint.h"

static list_facts listing_of(const source *from) {
    return (list_facts){from->sparse != NULL, from->unlisted_are_missing, from->facts.missing > 0};
}

tenfold_status pose_plan(const decomposition *asked, const struct stack *parts, posed_job *job) {
    source *from = job->from;
    const layout *on = &from->x.layout;
    if (from->sparse) TRY(source_survey(from));
    request wanted = {asked->chooses_rank, asked->kind, asked->options,    from->x.local.type,
                      on->order,           on->shape,   from->description, asked->start.model != NULL,
                      listing_of(from),    parts};
    return request_plan(job->memory, &wanted, &job->plan);
}

/* The model keeps the scaling. */
static tenfold_status prepare_source(pool *model_owner, pool *owner, plan *job, const users_start *start, source **from,
                                     const weighting **weights) {
    scaling *by = NULL;
    bool scales = job->centred_modes || job->scaled_mode != NO_MODE || job->implied_scaling;
    uint64_t fingerprint = 0;
    if (job->needs_dense) TRY(source_switch_to_dense(owner, job->needs_dense, from));
    TRY(source_weighted(owner, from, job->options, weights));
    plan_set_traits(job, data_traits_of((*from)->sparse != NULL));
    if (scales)
        TRY(job->implied_scaling == SCALING_OF_START
                ? start_bring_scaling(model_owner, start, job, *from, &by)
                : source_find_scaling(model_owner, *from, job->centred_modes, job->scaled_mode, &by));
    if (job->checkpoint && (scales || (*from)->original))
        TRY((*from)->sparse ? sparse_fingerprint((*from)->sparse, &fingerprint)
                            : tensor_fingerprint(source_slabs(*from), &fingerprint));
    if (scales) TRY(source_scaled(owner, *from, by, from));
    (*from)->fingerprint = fingerprint;
    return TENFOLD_OK;
}

tenfold_status pose_data(posed_job *job) {
    plan_settle_storage(listing_of(job->from), &job->plan);
    TRY(prepare_source(job->model_memory, job->memory, &job->plan, &job->start, &job->from, &job->weights));
    data_use use = {cost_workspace(job->from, &job->plan), true, job->plan.is_on_gpu};
    return dataset_open(job->memory, job->from, use, &job->data);
}

tenfold_status pose_tensor(const decomposition *asked, posed_job *job) {
    if (job->from->parts) return INVALID("a tensor of several parts is only for a coupled model");
    TRY(pose_plan(asked, NULL, job));
    if (job->plan.has_start) TRY(start_open(job->memory, &job->plan, asked->start, job->from, job->notes, &job->start));
    TRY(start_settle_scaling(&job->start, &job->plan));
    return pose_data(job);
}
