#include "solve/decompose.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "io/model_file.h"
#include "solve/cost.h"
#include "solve/determinacy.h"
#include "solve/diagnosis.h"
#include "solve/iterate.h"
#include "solve/summary.h"

/* Beside fixed factors the others are only a start, so their modes may differ in length, as for new samples. */
static bool shapes_agree(const layout *has, const layout *needs, const tenfold_options *options) {
    int64_t fixed[MAX_ORDER];
    int count = option_sizes(options, "fix", fixed);
    bool agree = has->order == needs->order;
    for (int n = 0; agree && count == 0 && n < has->order; n++) agree = has->shape[n] == needs->shape[n];
    for (int i = 0; agree && i < count; i++) agree = has->shape[fixed[i]] == needs->shape[fixed[i]];
    return agree;
}

static tenfold_status check_start(const model *start, const model_size *size, const tensor *x,
                                  const tenfold_options *options) {
    const layout *has = &start->layout;
    const layout *needs = &x->layout;
    bool both_block_terms = start->size.kind >= TENFOLD_BTD && size->kind >= TENFOLD_BTD;
    if (!shapes_agree(has, needs, options))
        return INVALID("models a %s tensor, not one of %s", shape_text(has->order, has->shape).text,
                       shape_text(needs->order, needs->shape).text);
    if (start->size.kind != size->kind && !both_block_terms)
        return INVALID("is a %s model, not a %s one", kind_name(start->size.kind), kind_name(size->kind));
    if (size->kind == TENFOLD_CP && start->size.terms != size->terms)
        return INVALID("has a rank of %" PRId64 ", not %" PRId64, start->size.terms, size->terms);
    if (!model_sizes_equal(&start->size, size, has->order)) return INVALID("has other ranks than those asked for");
    if (dtype_is_complex(start->type) && !dtype_is_complex(x->local.type))
        return INVALID("is complex, and the tensor is real");
    return TENFOLD_OK;
}

/* A factor of another length gives way to zeros. */
static tenfold_status resize_free_modes(pool *owner, const layout *needs, model *given) {
    for (int n = 0; n < needs->order; n++) {
        if (given->layout.shape[n] == needs->shape[n]) continue;
        given->layout = layout_with_length(&given->layout, n, needs->shape[n]);
        TRY(factor_create(owner, &given->layout.modes[n], given->type, given->size.terms, &given->factors[n]));
    }
    return TENFOLD_OK;
}

static tenfold_status take_start(run *r, model given, const char *name, const model_size *size) {
    SCOPED_POOL(scratch);
    const tensor *x = &r->data.x;
    model *start = NULL;
    TRY(status_about(name, check_start(&given, size, x, r->options)));
    TRY(resize_free_modes(&scratch, &x->layout, &given));
    TRY(POOL_NEW(r->shelf.owner, 1, &start));
    given.size.kind = size->kind;
    TRY(model_move(r->shelf.owner, &given, NULL, x->local.type, &x->layout, start));
    model_shift(start, -r->data.exponent);
    r->start = start;
    return TENFOLD_OK;
}

static tenfold_status take_users_start(run *r, const decomposition *job, const model_size *size) {
    SCOPED_POOL(scratch);
    const char *path = option_text(r->options, "init");
    model given;
    json_t *meta = NULL;
    if (job->start) return take_start(r, *job->start, "the starting model", size);
    TRY(model_file_read(&scratch, r->team, path, &given, &meta));
    return take_start(r, given, path, size);
}

static tenfold_status take_inheritance(run *r, const model *inherited, model_size size) {
    if (option_given(r->options, "max-rank") || option_given(r->options, "error")) {
        size.terms = inherited->size.terms;
        size.ranks = inherited->size.ranks;
    }
    TRY(take_start(r, *inherited, option_text(r->options, "checkpoint"), &size));
    return fit_draft(r, r->start);
}

static tenfold_status solve_watched(run *r, watch *w, const decomposition *job, const model_size *size) {
    TRY(watch_begin(w, r, job->command, size));
    const model *inherited = checkpoint_inheritance(w->checkpoint);
    if (inherited) TRY(take_inheritance(r, inherited, *size));
    return solver_of(job->command, job->kind)->solve(r, size);
}

static tenfold_status diagnose(run *r) {
    TRY(warn_of_terms(r));
    TRY(warn_of_gaps(r));
    if (strcmp(r->best->stop, "max_iters") != 0 || r->rules.tol == 0) return TENFOLD_OK;
    return json_warn(r->summary, "stopped at --max-iters %" PRId64 " before the error had settled",
                     r->rules.max_iterations);
}

static tenfold_status add_seconds(json_t *summary, const tenfold_tensor *source, double began, const meter *before) {
    const meter *spent = source->x.layout.team->spent;
    return json_put(summary, "seconds",
                    json_pack("{sfsfsfsf}", "read", source->read_seconds, "solve", clock_seconds() - began, "contract",
                              spent->contract_seconds - before->contract_seconds, "communicate",
                              spent->communicate_seconds - before->communicate_seconds));
}

static tenfold_status check_job(pool *owner, const tenfold_tensor *source, const decomposition *job, request *asked,
                                model_size *size) {
    const tensor *x = &source->x;
    if (job->start && option_given(job->options, "init")) return INVALID("a starting model leaves no use for --init");
    if (option_given(job->options, "processes")) return INVALID("--processes is for --dry-run");
    *asked = (request){job->kind,       job->options,    x->local.type,
                       x->layout.order, x->layout.shape, job->start || init_is_file(job->options)};
    return request_check(owner, job->command, asked, size);
}

tenfold_status decompose(pool *owner, tenfold_tensor *source, const decomposition *job, model *result,
                         json_t **summary) {
    SCOPED_POOL(scratch);
    meter before = *source->x.layout.team->spent;
    watch w = {.observer = job->observer, .began = clock_seconds()};
    request asked;
    model_size size;
    dataset data;
    run *r = NULL;
    TRY(check_job(&scratch, source, job, &asked, &size));
    TRY(dataset_open(&scratch, source, &data));
    TRY(cost_check_memory(&data.x, &asked, &size));
    TRY(dataset_check_signal(&data, source->name));
    TRY(run_create(&scratch, &data, job->options, stop_rules_of(job->options), &r));
    if (asked.has_start) TRY(take_users_start(r, job, &size));
    tenfold_status status = solve_watched(r, &w, job, &size);
    if (status != RUN_STOPPED) TRY(status);
    r->team->work.poll = NULL;
    if (run_leader(r)) TRY(fit_confirm(run_leader(r)));
    if (status == TENFOLD_OK) TRY(diagnose(r));
    TRY(watch_end(&w));
    TRY(run_final_model(owner, r, &size, result));
    TRY(summarise_run(owner, r, result, job->command, summary));
    return add_seconds(*summary, source, w.began, &before);
}
