#include "study/bootstrap.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/scalar.h"
#include "dist/memory.h"

tenfold_status bootstrap_check(const plan *job) {
    enum { LEAST_LENGTH = 5 }; /* which has 126 distinct resamples; 4 has 35, fewer than a 95% interval needs */
    int mode = job->resampled_mode;
    if (job->constraints.modes[mode].fixed)
        return INVALID("--bootstrap resamples mode %d, so --fix cannot keep it", mode);
    if (job->shape[mode] >= LEAST_LENGTH) return TENFOLD_OK;
    return INVALID("--bootstrap: mode %d has a length of %" PRId64
                   ", too short to resample; it takes %d, and --along names "
                   "another mode",
                   mode, job->shape[mode], LEAST_LENGTH);
}

static double quantile(int64_t count, const double *sorted, double share) {
    double place = share * (double)(count - 1);
    int64_t below = (int64_t)place;
    return sorted[below] + (place - (double)below) * (sorted[min64(below + 1, count - 1)] - sorted[below]);
}

/* A complex loading has an interval for each of its parts. */
static tenfold_status find_percentiles(int64_t count, const outcome *outcomes, int mode, const intervals *result) {
    const double tail = 0.025;
    SCOPED_POOL(scratch);
    matrix lower = result->lower[mode].local;
    int threads = result->lower[mode].rows.along.team->cpu.threads;
    int64_t numbers = lower.rows * lower.columns * dtype_parts(lower.type);
    double *workspace = NULL;
    TRY(POOL_NEW(&scratch, threads * count, &workspace));
#pragma omp parallel for num_threads(threads)
    for (int thread = 0; thread < threads; thread++) {
        double *values = workspace + thread * count;
        for (int64_t i = even_split(numbers, threads, thread); i < even_split(numbers, threads, thread + 1); i++) {
            for (int64_t k = 0; k < count; k++)
                values[k] = ((const double *)outcomes[k].model->factors[mode].local.data)[i];
            qsort(values, (size_t)count, sizeof *values, compare_doubles);
            ((double *)lower.data)[i] = quantile(count, values, tail);
            ((double *)result->upper[mode].local.data)[i] = quantile(count, values, 1 - tail);
        }
    }
    return TENFOLD_OK;
}

static tenfold_status summarise_resamples(run *r, int64_t count, const outcome *outcomes) {
    const double least_match = 0.9;
    double match = 0;
    for (int64_t k = 0; k < count; k++) match += outcomes[k].found.match / (double)count;
    TRY(json_put_in(r->summary, "bootstrap", "resamples", json_integer(count)));
    TRY(json_put_in(r->summary, "bootstrap", "along", json_integer(r->plan->resampled_mode)));
    TRY(json_put_in(r->summary, "bootstrap", "match_score", json_of_real(match)));
    if (match >= least_match) return TENFOLD_OK;
    return json_warn(
        r->summary, "the resamples match the model with a score of only %.2f, so its components are not stable", match);
}

static tenfold_status find_intervals(run *r, int64_t count, outcome *outcomes) {
    int64_t fitted = 0;
    for (int64_t k = 0; k < count; k++)
        if (outcomes[k].model) outcomes[fitted++] = outcomes[k];
    if (fitted == 0)
        return json_warn(r->summary, "--bootstrap: every resample held only zeros, so there are no intervals");
    TRY(intervals_create(r->section.owner, &r->best->model,
                         every_mode(r->plan->order) & ~(1U << r->plan->resampled_mode), &r->intervals));
    for (int n = 0; n < r->plan->order; n++)
        if (r->intervals->modes & 1U << n) TRY(find_percentiles(fitted, outcomes, n, r->intervals));
    return summarise_resamples(r, fitted, outcomes);
}

tenfold_status bootstrap(run *r) {
    SCOPED_POOL(scratch);
    const model *best = &r->best->model;
    int64_t count = r->plan->resamples;
    starting_point start = {0};
    study *s = NULL;
    trial *trials = NULL;
    outcome *outcomes = NULL;
    TRY(team_check_memory(r->team,
                          (double)count * (model_bytes_on(&best->size, best->type, &best->layout) + sizeof *outcomes),
                          "--bootstrap: a model for each resample"));
    TRY(run_final_model(&scratch, r, &start.model));
    model_shift(&start.model, -r->problem.data->exponent);
    TRY(study_open(&scratch, r, "bootstrap", count, &start, &s));
    s->job->has_start = true;
    s->job->starts = 1;
    TRY(POOL_NEW(&scratch, count, &trials));
    for (int64_t k = 0; k < count; k++) trials[k] = (trial){VIEW_RESAMPLE, k, best->size, ALL_STARTS};
    TRY(study_fit(&scratch, s, count, trials, &outcomes));
    return find_intervals(r, count, outcomes);
}
