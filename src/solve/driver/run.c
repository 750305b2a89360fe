#include "solve/driver/run.h"

#include "base/json.h"
#include "dist/collectives.h"

stop_rules stop_rules_of(const tenfold_options *options) {
    return (stop_rules){option_integer(options, "max-iters"), option_real(options, "tol"),
                        option_real(options, "target-error"), option_real(options, "step-tol"), 0};
}

tenfold_status run_create(pool *owner, dataset *data, const plan *job, stop_rules rules, run **result) {
    static const plan defaults = {0};
    run *r = NULL;
    TRY(POOL_NEW(owner, 1, &r));
    *r = (run){
        .team = data->layout.team, .plan = job ? job : &defaults, .data = data, .rules = rules, .section.owner = owner};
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
    return r->overseer ? r->overseer->pause(r->overseer->context, phase) : TENFOLD_OK;
}

bool run_is_overdue(const run *r) {
    return r->overseer && r->overseer->is_asked_to_stop && r->overseer->run != r;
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
        crew->solo->work = (work_counter){
            .poll_every = crew->work.poll_every, .poll = crew->work.poll ? poll_with_others : NULL, .context = crew};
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

random_key run_key(const run *r, const char *purpose, int64_t start) {
    return random_branch(random_stream(r->plan->seed, purpose), start);
}
