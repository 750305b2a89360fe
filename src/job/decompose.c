#include "job/decompose.h"

#include "base/json.h"
#include "io/model_file.h"
#include "job/finish.h"
#include "job/parts/coupled.h"
#include "job/parts/slices.h"
#include "job/summary.h"
#include "model/parts.h"
#include "solve/checkpoint/inherit.h"
#include "study/diagnosis.h"
#include "study/rank.h"
#include "study/studies.h"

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
    double read_seconds = from->read_seconds;
    for (const source *each = from->original; each; each = each->original) read_seconds += each->read_seconds;
    const meter *spent = from->x.layout.team->spent;
    return json_put(summary, "seconds",
                    json_pack("{sfsfsfsf}", "read", read_seconds, "solve", clock_seconds() - began, "contract",
                              spent->contract_seconds - before->contract_seconds, "communicate",
                              spent->communicate_seconds - before->communicate_seconds));
}

static tenfold_status run_plan(const posed_job *posed, watch *w, model *result, json_t **summary) {
    SCOPED_POOL(scratch);
    const plan *job = &posed->plan;
    dataset *data = posed->data;
    misfit *of = NULL;
    run *r = NULL;
    if (job->has_start || job->plain) TRY(data_survey(data));
    if (!job->by_accuracy) TRY(data_check_signal(data));
    if (job->plain) TRY(misfit_create(&scratch, data, job->loss, posed->weights, &of));
    if (job->plain) TRY(misfit_prepare(&scratch, of, job->seed));
    TRY(run_create(&scratch, (problem){data, job->constraints, .misfit = of}, job, job->rules, &r));
    if (job->has_start) TRY(take_start(r, &posed->start));

    tenfold_status status = solve_watched(r, w);
    if (status != RUN_STOPPED) TRY(status);
    r->team->work.poll = NULL;
    TRY(run_confirm_leader(r));
    if (status == TENFOLD_OK) TRY(diagnose(r));
    TRY(watch_end(w));
    data_release_cache(data);
    TRY(finish_model(posed->model_memory, r, status == TENFOLD_OK, result));
    return summarise_run(posed->model_memory, r, result, w->stop, summary);
}

tenfold_status decompose(pool *owner, source *from, const decomposition *asked, fitted *result) {
    SCOPED_POOL(scratch);
    team *crew = from->x.layout.team;
    meter before = *crew->spent;
    watch w = {.observer = asked->observer, .began = clock_seconds()};
    const kind_traits *kind = &kind_table[asked->chooses_rank ? rank_kind(asked->options) : asked->kind];
    posed_job job = {&scratch, owner, .from = from, .description = from->description};
    if (option_given(asked->options, "processes")) return INVALID("--processes is for --dry-run");
    team_take_memory_option(crew, asked->options);
    TRY(json_own(&scratch, json_object(), &job.notes));
    TRY((kind->stacks_modes ? pose_coupled : kind->has_parts ? pose_slices : pose_tensor)(asked, &job));
    if (job.plan.has_start && job.plan.checkpoint)
        TRY(model_fingerprint(&job.start.given, &job.plan.start_fingerprint));

    tenfold_status status = run_plan(&job, &w, &result->model, &result->summary);
    if (status == DATA_SURPRISED) status = run_plan(&job, &w, &result->model, &result->summary);
    TRY(status);
    if (kind->has_parts && !kind->stacks_modes) TRY(finish_slices(&job, &result->model, result->summary));
    if (kind->has_parts) TRY(summarise_parts(result->summary, &result->model));
    result->description = job.description;
    TRY(json_copy_warnings(result->summary, job.notes));
    return add_seconds(result->summary, job.from, w.began, &before);
}
