#include "solve/run.h"

#include "base/json.h"
#include "dist/collectives.h"
#include "solve/iterate.h"
#include "solve/watch.h"

stop_rules stop_rules_of(const tenfold_options *options) {
    return (stop_rules){option_integer(options, "max-iters"), option_real(options, "tol"),
                        option_real(options, "target-error"), option_real(options, "step-tol"), 0};
}

tenfold_status run_create(pool *owner, const dataset *data, const tenfold_options *options, stop_rules rules,
                          run **result) {
    run *r = NULL;
    TRY(POOL_NEW(owner, 1, &r));
    *r = (run){.team = data->x.layout.team, .options = options, .data = *data, .rules = rules, .shelf.owner = owner};
    TRY(tree_create(owner, &r->data.x, &r->tree));
    TRY(json_own(owner, json_object(), &r->summary));
    *result = r;
    return TENFOLD_OK;
}

run run_preparing(const run *r, stop_rules rules) {
    run inner = *r;
    inner.rules = rules;
    inner.start_history = (series){0};
    inner.best = inner.current = NULL;
    return inner;
}

tenfold_status run_pause(run *r, const char *phase) {
    return r->watch ? watch_step(r->watch, phase) : TENFOLD_OK;
}

bool run_is_overdue(const run *r) {
    return r->watch && r->watch->wish && r->watch->run != r;
}

static tenfold_status poll_with_others(void *context) {
    team *crew = context;
    bool is_done = false;
    TRY(team_share(crew, sizeof is_done, &is_done));
    return crew->work.poll(crew->work.context);
}

tenfold_status run_on_root(run *r, tenfold_status (*job)(void *context), void *context) {
    team *crew = r->team;
    bool is_done = team_is_root(crew);
    if (is_done) {
        crew->solo->work = (work_counter){0, 0, crew->work.poll_every, crew->work.poll ? poll_with_others : NULL, crew};
        tenfold_status status = job(context);
        crew->solo->work.poll = NULL;
        TRY(status);
    }
    while (true) {
        TRY(team_share(crew, sizeof is_done, &is_done));
        if (is_done) return TENFOLD_OK;
        TRY(crew->work.poll(crew->work.context));
    }
}

fit *run_leader(const run *r) {
    fit *current = r->current && r->current->history.count > 0 ? r->current : NULL;
    if (r->best && current) return fit_objective(current) < fit_objective(r->best) ? current : r->best;
    return r->best ? r->best : current ? current : r->draft;
}

tenfold_status run_final_model(pool *owner, const run *r, const model_size *otherwise, model *result) {
    const fit *leader = run_leader(r);
    if (!leader) {
        TRY(model_create(owner, otherwise, r->data.x.local.type, &r->data.x.layout, result));
        model_scale(result, 0);
        return model_normalise(result, (form_limits){0});
    }
    TRY(model_clone(owner, &leader->model, result));
    TRY(model_normalise(result, r->limits));
    model_shift(result, r->data.exponent);
    bool finite = false;
    TRY(model_is_finite(result, &finite));
    return finite ? TENFOLD_OK : FAILED("the model's weights or cores exceed double precision; scale the tensor down");
}

random_key run_key(const run *r, const char *purpose, int64_t start) {
    return random_branch(random_stream(option_integer(r->options, "seed"), purpose), start);
}
