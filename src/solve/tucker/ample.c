#include "solve/tucker/ample.h"

#include "solve/subspace/sweep.h"
#include "solve/tucker/hosvd.h"
#include "solve/tucker/sketch.h"

static tenfold_status hosvd_to_budget(pool *owner, run *r, double budget, model *result, double *spent) {
    for (int attempt = 0; attempt < 2; attempt++) {
        truncation goal = {.budget = budget, .is_cautious = attempt > 0, .is_for_packing = r->plan->packs};
        section on = section_within(&r->section, goal.is_cautious ? "cautious" : "greedy", NULL);
        pool_release(owner);
        TRY(tucker_hosvd(owner, r, &on, &goal, result));
        TRY(tucker_residual(r, result, spent));
        if (*spent <= budget) break;
    }
    return TENFOLD_OK;
}

tenfold_status find_ample_model(pool *owner, run *r, double share, model *result, double *spent) {
    bool found = false;
    bool is_hosvd = r->plan->method == METHOD_HOSVD || r->plan->init == INIT_SVD;
    if (!is_hosvd && r->plan->method == METHOD_AUTO)
        TRY(sketch_to_budget(r, &r->section, share, result, spent, &found));
    TRY(data_survey(r->data));
    double budget = share * r->data->norm * r->data->norm;
    if (found) return TENFOLD_OK;
    if (is_hosvd) return hosvd_to_budget(owner, r, budget, result, spent);
    return tucker_sthosvd(owner, r, &r->section, &(truncation){.budget = budget, .is_for_packing = r->plan->packs},
                          result, spent);
}
