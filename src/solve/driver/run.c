#include "solve/driver/run.h"

#include "base/json.h"

stop_rules stop_rules_of(const tenfold_options *options) {
    return (stop_rules){option_integer(options, "max-iters"), option_real(options, "tol"),
                        option_real(options, "target-error"), option_real(options, "step-tol"), 0};
}

tenfold_status run_create(pool *owner, problem posed, const plan *job, stop_rules rules, run **result) {
    static const plan defaults = {.is_auto = true};
    run *r = NULL;
    TRY(POOL_NEW(owner, 1, &r));
    *r = (run){posed.data->layout.team, posed, .plan = job ? job : &defaults, .rules = rules, .section.owner = owner};
    TRY(json_own(owner, json_object(), &r->summary));
    *result = r;
    return TENFOLD_OK;
}

run run_preparing(const run *r, problem posed, stop_rules rules) {
    run inner = *r;
    inner.rules = rules;
    inner.problem = posed;
    inner.best = inner.current = NULL;
    return inner;
}

tenfold_status run_pause(run *r, const char *phase) {
    return r->monitor ? r->monitor->pause(r->monitor->context, phase) : TENFOLD_OK;
}

bool run_is_overdue(const run *r) {
    return r->monitor && r->monitor->is_asked_to_stop && r->monitor->run != r;
}

random_key run_key(const run *r, const char *purpose, int64_t start) {
    return random_branch(random_stream(r->plan->seed, purpose), start);
}
