#include "job/summary.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "description/description.h"
#include "job/deviance.h"
#include "model/describe.h"

static tenfold_status summarise_misfit(json_t *summary, const misfit *of, const fit *f) {
    TRY(summarise_deviance(summary, of, (misfit_totals){f->deviance, .spread = f->deviance_spread}));
    TRY(json_put(summary, "deviance_history", json_array()));
    for (int64_t i = 0; i < f->deviances.count; i++)
        TRY(json_push_to(summary, "deviance_history", json_of_real(misfit_for_user(of, f->deviances.values[i]))));
    return TENFOLD_OK;
}

static tenfold_status summarise_fit(json_t *summary, const run *r, stop_reason interruption) {
    static const fit nothing = {.error = NAN, .deviance = NAN};
    const fit *f = run_leader(r) ? run_leader(r) : &nothing;
    stop_reason stop = interruption ? interruption : f->stop;
    TRY(json_put(summary, "iterations", json_integer(f->history.count)));
    TRY(json_put(summary, "resumed_from", json_integer(f->resumed_from)));
    TRY(json_put(summary, "relative_error", json_of_real(f->error)));
    TRY(r->problem.misfit ? summarise_misfit(summary, r->problem.misfit, f)
                          : summarise_squares(summary, f->error * r->problem.data->norm, r->problem.data->exponent));
    if (f->penalty + f->prior_penalty > 0) TRY(json_put(summary, "objective", json_of_real(fit_objective(f))));
    TRY(json_put(summary, "history", json_of_reals(f->history.count, f->history.values)));
    return json_put(summary, "stop", stop ? json_string(stop_reason_name(stop)) : json_null());
}

tenfold_status summarise_run(pool *owner, const run *r, const model *m, stop_reason interruption, json_t **summary) {
    const char *key = NULL;
    json_t *value = NULL;
    TRY(json_own(owner, json_pack("{ss}", "command", r->plan->command), summary));
    TRY(summarise_shape(*summary, &r->problem.data->layout, r->problem.data->type));
    TRY(summarise_missing(*summary, "missing", r->problem.data->source));
    TRY(json_put(*summary, "method", json_string(r->plan->method_name)));
    TRY(summarise_grid(*summary, &r->problem.data->layout));
    TRY(summarise_storage(*summary, r->problem.data->source, r->problem.data->device));
    TRY(summarise_size(*summary, m));
    TRY(summarise_fit(*summary, r, interruption));
    json_object_foreach(r->summary, key, value) {
        if (strcmp(key, "warnings") != 0) TRY(json_put(*summary, key, json_incref(value)));
    }
    return json_copy_warnings(*summary, r->summary);
}

tenfold_status summary_as_meta(pool *owner, const json_t *description, const tenfold_options *options, json_t *summary,
                               json_t **meta) {
    TRY(json_own(owner, json_pack("{sssO}", "version", TENFOLD_VERSION, "summary", summary), meta));
    TRY(description_copy(*meta, description));
    return json_put(*meta, "options", options_to_json(options));
}
