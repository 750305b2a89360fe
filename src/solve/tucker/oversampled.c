#include "solve/tucker/oversampled.h"

#include "solve/tucker/hosvd.h"
#include "solve/tucker/sketch.h"

tenfold_status find_oversampled_model(pool *owner, run *r, double share, model *result, double *spent) {
    const plan *job = r->plan;
    const method *usual = job->init == INIT_SVD ? &tucker_hosvd : &tucker_sthosvd;
    const method *how = job->method && job->method->direct ? job->method : usual;
    bool found = false;
    if (job->is_auto && job->init != INIT_SVD) TRY(sketch_to_budget(r, &r->section, share, result, spent, &found));
    TRY(data_survey(r->problem.data));
    truncation goal = {.budget = share * r->problem.data->norm * r->problem.data->norm, .is_for_packing = job->packs};
    return found ? TENFOLD_OK : how->direct(owner, r, &r->section, &goal, result, spent);
}
