#include "solve/cp/warm_up.h"

#include <math.h>

#include "model/evaluate.h"
#include "model/planted.h"
#include "solve/cp/constrained_sweep.h"
#include "solve/cp/observed.h"
#include "solve/cp/start.h"

enum { SURPLUS = 4, FEWEST_SWEEPS = 5, MOST_SWEEPS = 25, MOST_GUESSING_RANK = 20 };
/* A stage's numbers as a checkpoint holds them. */
enum { SWEEPS, ERROR, EARLIER_ERROR, MEASURES_EXACTLY, RECORD_LENGTH };

/* A little under the weight of the best component in white noise of the residual's size. */
static double noise_level(const dataset *data, double error) {
    const layout *on = &data->x.layout;
    double rows = 0;
    for (int n = 0; n < on->order; n++) rows += (double)on->shape[n];
    return 0.7 * error * data->norm * sqrt(rows / (double)size_product(on->order, on->shape));
}

static bool has_settled(const double *record) {
    bool level = fabs(record[EARLIER_ERROR] - record[ERROR]) < 0.003 * record[ERROR] || record[ERROR] < 1e-4;
    return record[SWEEPS] >= MOST_SWEEPS || (record[SWEEPS] >= FEWEST_SWEEPS && level);
}

/* Sweeps with a penalty on the sum of the weights, which starves the components that fit only noise or gaps.
 * `continues` says that the model has been fitted before. */
static tenfold_status relax(run *r, const shelf *on, const constraints *fixed, const model *m, bool continues) {
    SCOPED_POOL(scratch);
    double *record = NULL;
    gap_rule gaps;
    sweeper sweeps;
    TRY(POOL_NEW(on->owner, RECORD_LENGTH, &record));
    record[ERROR] = 1;
    TRY(keep_model(on, "model", m));
    TRY(keep_numbers(on, "record", RECORD_LENGTH, record));
    fit f = {.run = r, .model = *m, .error = record[ERROR], .measures_exactly = record[MEASURES_EXACTLY] != 0};
    TRY(gap_rule_choose(&r->data, m, &gaps));
    /* Filling is good enough for a start, and far cheaper. */
    if (gaps.chances == 0 && observed_are_plenty(&r->data, m)) gaps.leaves_out = false;
    shelf own = shelf_within(on, "gaps", &scratch);
    TRY(sweeper_create(&own, &f, fixed, gaps, &sweeps));
    if (dataset_is_filled(&r->data) && (record[SWEEPS] > 0 || continues)) TRY(fit_measure(&f));
    while (!has_settled(record)) {
        sweeps.shrinkage = noise_level(&r->data, record[ERROR]);
        TRY(record[SWEEPS] > 0 || continues ? sweeper_sweep(&sweeps, &f) : sweeper_sweep_first(&sweeps, &f));
        record[EARLIER_ERROR] = record[ERROR];
        record[ERROR] = f.error;
        record[MEASURES_EXACTLY] = f.measures_exactly;
        record[SWEEPS]++;
        TRY(run_pause(r, "start"));
    }
    r->data.keeps_zeros = false;
    return TENFOLD_OK;
}

/* Copies as many leading components as both models have. */
static void copy_components(const model *to, const model *from) {
    int64_t count = min64(to->size.terms, from->size.terms);
    for (int n = 0; n < to->layout.order; n++)
        matrix_copy(matrix_columns(to->factors[n].local, 0, count), matrix_columns(from->factors[n].local, 0, count));
    for (int64_t j = 0; j < count; j++) to->weights[j] = from->weights[j];
}

/* A few components too many leave ways out of most local minima. The heaviest are kept. */
static tenfold_status relax_with_surplus(run *r, const shelf *on, const model *m) {
    SCOPED_POOL(scratch);
    shelf own = shelf_within(on, "wider", &scratch);
    model wider;
    TRY(model_create(&scratch, &(model_size){TENFOLD_CP, m->size.terms + SURPLUS, NULL}, m->type, &m->layout, &wider));
    model_randomise(&wider, run_key(r, on->prefix, 0));
    TRY(model_unit_columns(&wider));
    for (int64_t j = 0; j < wider.size.terms; j++) wider.weights[j] = m->weights[j % m->size.terms];
    copy_components(&wider, m);
    TRY(relax(r, &own, &(constraints){0}, &wider, false));
    TRY(model_normalise(&wider, (form_limits){0}));
    copy_components(m, &wider);
    return TENFOLD_OK;
}

tenfold_status cp_warm_up(run *r, const shelf *on, const constraints *limits, const model *m) {
    SCOPED_POOL(scratch);
    shelf own = shelf_within(on, "warm_up", &scratch);
    constraints fixed = {0};
    for (int n = 0; n < m->layout.order; n++) fixed.modes[n].fixed = limits->modes[n].fixed;
    bool may_widen = !option_given(r->options, "fix");
    if (may_widen && !shelf_holds(&own, "model")) TRY(relax_with_surplus(r, on, m));
    return relax(r, &own, &fixed, m, may_widen);
}

tenfold_status cp_guess_missing(run *r, const shelf *on, int64_t columns, int64_t start) {
    shelf own = shelf_within(on, "guess", NULL);
    model_size size = {TENFOLD_CP, min64(2 * columns + 2, MOST_GUESSING_RANK), NULL};
    model *m = NULL;
    double unused = 0;
    dataset_clear_missing(&r->data);
    if (dataset_observed_share(&r->data) > 0.8 || columns > size.terms || !observed_grams_pay(&r->data, size.terms))
        return TENFOLD_OK;
    TRY(POOL_NEW(own.owner, 1, &m));
    TRY(model_create(own.owner, &size, r->data.x.local.type, &r->data.x.layout, m));
    if (!shelf_holds(&own, "model")) TRY(start == 0 ? cp_start_svd(r, start, m) : cp_start_random(r, start, m));
    TRY(relax(r, &own, &(constraints){0}, m, false));
    return model_residual(m, &r->data, &unused);
}
