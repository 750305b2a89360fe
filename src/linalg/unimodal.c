#include "linalg/unimodal.h"

/* Neighbours that a monotone fit gives one value, their weighted mean. */
typedef struct level_run {
    int64_t length;
    double weight, mean;
    double gain; /* Σ w x² of this run and of all before it */
} level_run;

tenfold_status unimodal_create(pool *owner, int64_t count, bool nonneg, unimodal_problem *result) {
    *result = (unimodal_problem){count, .nonneg = nonneg};
    TRY(POOL_NEW(owner, count, &result->values));
    TRY(POOL_NEW(owner, count, &result->weights));
    TRY(POOL_NEW(owner, count + 1, &result->runs));
    for (int64_t i = 0; i < count; i++) result->weights[i] = 1;
    return POOL_NEW(owner, count + 1, &result->gains);
}

static double level_of(const unimodal_problem *p, const level_run *run) {
    return p->nonneg && run->mean <= 0 ? 0 : run->mean;
}

/* Pools adjacent violators among so many values from one end, into a fit that rises away from it. Adds the gain of each
 * length to the place where that would end. Returns the count of runs, which begin at index 1. */
static int64_t rise_from_end(const unimodal_problem *p, bool is_backwards, int64_t count) {
    level_run *last = p->runs;
    for (int64_t k = 0; k < count; k++) {
        int64_t i = is_backwards ? p->count - 1 - k : k;
        level_run run = {1, p->weights[i], .mean = p->values[i]};
        for (; last > p->runs && last->mean >= run.mean; last--) {
            run.length += last->length;
            run.weight += last->weight;
            run.mean += (last->mean - run.mean) * (last->weight / run.weight);
        }
        run.gain = last->gain + run.weight * level_of(p, &run) * level_of(p, &run);
        *++last = run;
        p->gains[is_backwards ? i : i + 1] += run.gain;
    }
    return last - p->runs;
}

static void write_rise(const unimodal_problem *p, bool is_backwards, int64_t count) {
    int64_t runs = rise_from_end(p, is_backwards, count);
    for (int64_t run = 1, k = 0; run <= runs; run++)
        for (int64_t end = k + p->runs[run].length; k < end; k++)
            p->values[is_backwards ? p->count - 1 - k : k] = level_of(p, &p->runs[run]);
}

double unimodal_fit(const unimodal_problem *p) {
    int64_t rising = 0;
    for (int64_t i = 0; i <= p->count; i++) p->gains[i] = 0;
    rise_from_end(p, false, p->count);
    rise_from_end(p, true, p->count);
    for (int64_t i = 1; i <= p->count; i++) rising = p->gains[i] > p->gains[rising] ? i : rising;
    double gain = p->gains[rising];
    write_rise(p, false, rising);
    write_rise(p, true, p->count - rising);
    return gain;
}
