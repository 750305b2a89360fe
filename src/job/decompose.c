#include "job/decompose.h"

#include <inttypes.h>

#include "base/json.h"
#include "data/scaled.h"
#include "data/sparse/sparse.h"
#include "data/statistics.h"
#include "io/model_file.h"
#include "job/cost/cost.h"
#include "job/finish.h"
#include "job/summary.h"
#include "solve/checkpoint/inherit.h"
#include "solve/driver/iterate.h"
#include "study/diagnosis.h"
#include "study/studies.h"
#include "tensor/fingerprint.h"

static tenfold_status take_start(run *r, const users_start *given) {
    starting_point *start = NULL;
    TRY(POOL_NEW(r->section.owner, 1, &start));
    r->given = start;
    tenfold_status status = start_for_data(r->section.owner, &given->given, &given->meets.of_model, &r->plan->size,
                                           r->problem.data, &start->model);
    return status_about(given->name, team_agree(r->team, status));
}

static tenfold_status solve_watched(run *r, watch *w) {
    TRY(watch_begin(w, r));
    TRY(checkpoint_hand_over(w->checkpoint, r));
    return solve_and_study(r);
}

static tenfold_status add_seconds(json_t *summary, const source *from, double began, const meter *before) {
    double read_seconds = 0;
    for (const source *each = from; each; each = each->original) read_seconds += each->read_seconds;
    const meter *spent = from->x.layout.team->spent;
    return json_put(summary, "seconds",
                    json_pack("{sfsfsfsf}", "read", read_seconds, "solve", clock_seconds() - began, "contract",
                              spent->contract_seconds - before->contract_seconds, "communicate",
                              spent->communicate_seconds - before->communicate_seconds));
}

static tenfold_status run_plan(pool *owner, dataset *data, const weighting *weights, const plan *job,
                               const users_start *start, watch *w, model *result, json_t **summary) {
    SCOPED_POOL(scratch);
    misfit *of = NULL;
    run *r = NULL;
    if (job->has_start || job->plain) TRY(data_survey(data));
    if (!job->by_accuracy) TRY(data_check_signal(data));
    if (job->plain) TRY(misfit_create(&scratch, data, job->loss, weights, &of));
    if (job->plain) TRY(misfit_prepare(&scratch, of, job->seed));
    TRY(run_create(&scratch, (problem){data, job->constraints, .misfit = of}, job, job->rules, &r));
    if (job->has_start) TRY(take_start(r, start));
    tenfold_status status = solve_watched(r, w);
    if (status != RUN_STOPPED) TRY(status);
    r->team->work.poll = NULL;
    TRY(run_confirm_leader(r));
    if (status == TENFOLD_OK) TRY(diagnose(r));
    TRY(watch_end(w));
    data_release_cache(data);
    TRY(finish_model(owner, r, status == TENFOLD_OK, result));
    return summarise_run(owner, r, result, w->stop, summary);
}

/* Replaces the user's source by the one that is fitted. The model keeps the scaling. */
static tenfold_status prepare_source(pool *model_owner, pool *owner, plan *job, const users_start *start, source **from,
                                     const weighting **weights) {
    source *dense = NULL;
    scaling *by = NULL;
    bool scales = job->centred_modes || job->scaled_mode != NO_MODE || job->implied_scaling;
    uint64_t fingerprint = 0;
    if (job->needs_dense) {
        TRY(POOL_NEW(owner, 1, &dense));
        TRY(source_make_dense(owner, *from, job->needs_dense, dense));
        *from = dense;
    }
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

tenfold_status decompose(pool *owner, source *from, const decomposition *asked, model *result, json_t **summary) {
    SCOPED_POOL(scratch);
    const layout *on = &from->x.layout;
    meter before = *on->team->spent;
    watch w = {.observer = asked->observer, .began = clock_seconds()};
    request wanted = {asked->chooses_rank,
                      asked->kind,
                      asked->options,
                      from->x.local.type,
                      on->order,
                      on->shape,
                      from->description,
                      asked->start.model != NULL,
                      {0}};
    plan job;
    users_start start = {0};
    json_t *notes = NULL;
    const weighting *weights = NULL;
    dataset *data = NULL;
    if (option_given(asked->options, "processes")) return INVALID("--processes is for --dry-run");
    if (from->sparse) TRY(source_survey(from));
    wanted.listing = (list_facts){from->sparse != NULL, from->unlisted_are_missing, from->facts.missing > 0};
    TRY(request_plan(&scratch, &wanted, &job));
    team_take_memory_option(on->team, asked->options);
    TRY(json_own(&scratch, json_object(), &notes));
    if (job.has_start) TRY(start_open(&scratch, &job, asked->start, from, notes, &start));
    if (job.has_start && job.checkpoint) TRY(model_fingerprint(&start.given, &job.start_fingerprint));
    TRY(start_settle_scaling(&start, &job));
    plan_settle_storage(wanted.listing, &job);
    TRY(prepare_source(owner, &scratch, &job, &start, &from, &weights));
    TRY(dataset_open(&scratch, from, (data_use){cost_workspace(from, &job), true, job.is_on_gpu}, &data));
    tenfold_status status = run_plan(owner, data, weights, &job, &start, &w, result, summary);
    if (status == DATA_SURPRISED) status = run_plan(owner, data, weights, &job, &start, &w, result, summary);
    TRY(status);
    TRY(json_copy_warnings(*summary, notes));
    return add_seconds(*summary, from, w.began, &before);
}
