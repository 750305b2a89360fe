#include "study/studies.h"

#include <math.h>

#include "description/mode_options.h"
#include "solve/cost/shrinking.h"
#include "solve/missing/shrink.h"
#include "study/bootstrap.h"
#include "study/folds.h"
#include "study/rank.h"
#include "study/starts.h"

tenfold_status studies_complete_plan(plan *job) {
    const tenfold_options *options = job->options;
    enum { VERSION_OF_RANK = 100 };
    job->study_version = job->chooses_rank ? VERSION_OF_RANK : 0;
    job->folds = option_integer(options, "folds");
    job->resamples = option_integer(options, "bootstrap");
    job->held_out_mode = option_mode(options, "hold-out");
    job->split_mode = option_mode(options, "split-half");
    job->resampled_mode = option_given(options, "along") ? option_mode(options, "along") : 0;
    if (job->folds == 0 && (job->held_out_mode != NO_MODE || (job->chooses_rank && kind_of(&job->size)->has_cores)))
        job->folds = USUAL_FOLDS;
    if (option_given(options, "along") && !job->resamples)
        return INVALID("--along names the mode that --bootstrap resamples");
    if (job->folds) TRY(folds_check(job));
    if (job->resamples) TRY(bootstrap_check(job));
    return job->chooses_rank ? rank_check(job) : TENFOLD_OK;
}

/* A study leaves zeros in the gaps, and packing needs what the fit had there. */
tenfold_status solve_and_study(run *r) {
    const plan *job = r->plan;
    if (!r->best)
        TRY(job->chooses_rank ? choose_rank(r) : starts_suit_study(r) ? solve_by_starts(r) : solve_under_prior(r));
    if (job->folds && !job->chooses_rank) TRY(cross_validate(r));
    if (job->resamples) TRY(bootstrap(r));
    return job->folds && job->packs ? data_fill(r->problem.data, (filling){.model = &r->best->model}) : TENFOLD_OK;
}

static double candidates_of(const plan *job) {
    if (!job->chooses_rank) return 1;
    double columns = (double)columns_before(&job->size, job->order, job->size.terms, 0);
    return kind_of(&job->size)->has_one_term ? job->order * columns : columns;
}

/* The models of all candidates stay, and core consistency projects the tensor on each. */
double studies_bytes(const job_share *share, const plan *job) {
    int64_t core_shape[MAX_ORDER];
    double copies = share->slab ? 0 : job->folds || job->resamples;
    double models = (double)job->resamples + (job->chooses_rank ? candidates_of(job) + 1 + RANK_USUAL_STARTS : 0);
    double bytes = fmax(copies, job->split_mode == NO_MODE ? 0 : 0.5) * share_bytes(share) +
                   models * model_bytes(share, &job->size);
    for (int n = 0; n < job->order; n++) core_shape[n] = min64(job->size.terms, job->shape[n]);
    return bytes + (job->chooses_rank ? shrinking_cost(share, core_shape, false).workspace_bytes : 0);
}

double studies_fits(const plan *job) {
    bool has_usual_starts = job->chooses_rank && job->starts == 0 && !kind_of(&job->size)->has_cores;
    return candidates_of(job) * ((has_usual_starts ? RANK_USUAL_STARTS : 1) + (double)job->folds) +
           (double)job->resamples;
}
