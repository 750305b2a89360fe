#include "solve/tucker/accuracy.h"

#include <math.h>

#include "solve/driver/iterate.h"
#include "solve/subspace/sweep.h"
#include "solve/tucker/cut.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/sketch.h"
#include "solve/tucker/trim.h"

double accuracy_limit(tenfold_dtype type) {
    return 80 * dtype_epsilon(type);
}

/* The share of ‖X‖² that truncation may lose. The rest is left for rounding: that of the products and the model file,
 * and in double precision that of the singular vectors too. */
static double allowed_share(const run *r) {
    tenfold_dtype type = r->data->type;
    double error = r->plan->error;
    double rounding = (dtype_is_single(type) ? 16 : 50) * dtype_epsilon(type);
    return (error * error - rounding * rounding) * (1 - 1e-5);
}

static double budget_of(const run *r) {
    return allowed_share(r) * r->data->norm * r->data->norm;
}

static tenfold_status hosvd_to_budget(pool *owner, run *r, double budget, model *result, double *spent) {
    for (int attempt = 0; attempt < 2; attempt++) {
        truncation goal = {.budget = budget, .is_cautious = attempt > 0};
        section on = section_within(&r->section, goal.is_cautious ? "cautious" : "greedy", NULL);
        pool_release(owner);
        TRY(tucker_hosvd(owner, r, &on, &goal, result));
        TRY(tucker_residual(r, result, spent));
        if (*spent <= budget) break;
    }
    return TENFOLD_OK;
}

/* A model whose squared error, `spent`, leaves some of the budget. */
static tenfold_status find_ample_model(pool *owner, run *r, model *result, double *spent) {
    bool found = false;
    bool is_hosvd = r->plan->method == METHOD_HOSVD || r->plan->init == INIT_SVD;
    if (!is_hosvd && r->plan->method == METHOD_AUTO)
        TRY(sketch_to_budget(r, &r->section, allowed_share(r), result, spent, &found));
    TRY(data_survey(r->data));
    if (found) return TENFOLD_OK;
    if (is_hosvd) return hosvd_to_budget(owner, r, budget_of(r), result, spent);
    return tucker_sthosvd(owner, r, &r->section, &(truncation){.budget = budget_of(r)}, result, spent);
}

static tenfold_status cut_to_slack(pool *owner, const model *ample, double slack, bool trims, model *result) {
    int64_t ranks[MAX_ORDER];
    TRY(cut_choose(ample, ample->layout.shape, slack, ranks));
    return trims ? trim_model(owner, ample, slack, ranks, result) : cut_model(owner, ample, ranks, result);
}

tenfold_status tucker_to_accuracy(run *r, model *result) {
    enum { ATTEMPTS = 3 };
    SCOPED_POOL(scratch);
    double error = r->plan->error;
    double spent = 0;
    double reached = 0;
    model ample;
    TRY(find_ample_model(&scratch, r, &ample, &spent));
    double budget = budget_of(r);
    double slack = budget - spent;
    bool trims = !ample.core_layout && (r->plan->method == METHOD_AUTO || r->plan->method == METHOD_HOOI);
    /* The promise rests on the error of the finished model. Where rounding has taken more than its share, less is cut.
     */
    for (int attempt = 1; attempt <= ATTEMPTS; attempt++) {
        SCOPED_POOL(memory);
        double squares = 0;
        TRY(cut_to_slack(&memory, &ample, slack, attempt == 1 && trims, result));
        TRY(tucker_residual(r, result, &squares));
        reached = sqrt(squares) / r->data->norm;
        if (reached <= error * (1 - 1e-6)) {
            pool_adopt(r->section.owner, &memory);
            return fit_directly(r, result, reached);
        }
        slack = attempt == 1 ? slack - 2 * (squares - budget) : 0;
    }
    return FAILED("rounding leaves an error of %.3g, above --error %.3g; ask for less, or compute in a wider --dtype",
                  reached, error);
}
