#include "data/misfit.h"

#include <math.h>

#include "data/scan.h"
#include "dist/collectives.h"

/* A sampled zero costs what ten places of a tile do, and a fit to a sample is the worse for it. So a fit goes through
 * all the places up to a fifth of a second in each pass, or where a sample would save little. */
static const double MOST_PLACES_FITTED = 0x1p26, MOST_PLACES_ASSESSED = 0x1p30;
static const double PLACES_FOR_EACH_ENTRY = 128;
static const double LEAST_SAMPLE = 0x1p21, SAMPLE_FOR_EACH_ENTRY = 4;

enum { SUM, MAGNITUDES, NONZEROS, FRACTIONS, WEIGHTS, COUNTED, TALLY_LENGTH };

typedef struct tally {
    loss_domain domain;
    double unit; /* the user's entries over the dataset's */
    double sums[TALLY_LENGTH];
} tally;

static bool admits(loss_domain domain, double x) {
    if (domain == ZERO_OR_ONE) return x == 0 || x == 1;
    return domain == ANY_NUMBER || x > 0 || (x == 0 && domain == NOT_NEGATIVE);
}

static int64_t take_in(void *state, int64_t count, const double *x, const double *weights) {
    const double all_whole = 0x1p52; /* from here on every double is whole, so being so tells nothing */
    tally t = *(tally *)state;
    int64_t i = 0;
    for (; i < count; i++) {
        double size = fabs(x[i] * t.unit);
        if (isnan(x[i])) continue;
        if (!admits(t.domain, x[i] * t.unit) || (weights && isnan(weights[i]))) break;
        t.sums[SUM] += x[i];
        t.sums[MAGNITUDES] += fabs(x[i]);
        t.sums[NONZEROS] += x[i] != 0;
        t.sums[FRACTIONS] += size >= all_whole || size != (double)(int64_t)size;
        t.sums[WEIGHTS] += weights ? weights[i] : 1;
        t.sums[COUNTED]++;
    }
    *(tally *)state = t;
    return i;
}

static bool has_unlisted_zeros(const dataset *data) {
    return data->sparse && !data->sparse->unlisted_are_missing && data->sparse->listed < layout_places(&data->layout);
}

static tenfold_status refuse_entry(const misfit *of, const scan_fault *fault) {
    static const char *const needs[] = {
        [NOT_NEGATIVE] = "none below 0", [ABOVE_ZERO] = "all above 0", [ZERO_OR_ONE] = "only 0 and 1"};
    const loss_kind *kind = loss_kind_of(of->loss);
    const char *name = of->data->source->name;
    double value = ldexp(fault->value, of->data->exponent);
    label place = index_text(of->data->layout.order, fault->index);
    if (!fault->is_found)
        return INVALID("%s: what it does not list is 0, and the %s loss needs all above 0; --unlisted missing leaves "
                       "those out",
                       name, kind->name);
    if (admits(kind->domain, value))
        return INVALID("%s: the entry at (%s) has no weight; give 0 to leave it out", name, place.text);
    return INVALID("%s: the entry at (%s) is %.9g, and the %s loss needs %s", name, place.text, value, kind->name,
                   needs[kind->domain]);
}

tenfold_status misfit_create(pool *owner, const dataset *data, loss by, const weighting *weights, misfit **result) {
    tally t = {loss_kind_of(by)->domain, .sums = {0}};
    scan_fault fault;
    TRY(data_survey(data));
    TRY(POOL_NEW(owner, 1, result));
    misfit *of = *result;
    *of = (misfit){data, loss_shifted(by, -data->exponent), .weights = weights};
    t.unit = ldexp(1, data->exponent);
    TRY(scan_entries((scanned){data_slabs(data), data->sparse, weights}, take_in, &t, &fault));
    if (fault.is_found || (has_unlisted_zeros(data) && !admits(t.domain, 0))) return refuse_entry(of, &fault);
    TRY(team_total(data->layout.team, TALLY_LENGTH, t.sums));
    of->mean = t.sums[SUM] / data_observed(data);
    of->mean_weight = t.sums[WEIGHTS] / t.sums[COUNTED];
    of->level = data->norm * data->norm / t.sums[MAGNITUDES];
    of->nonzeros = t.sums[NONZEROS];
    of->are_whole = t.sums[FRACTIONS] == 0 && data->exponent == 0;
    return data->sparse && weights ? weights_of_list(owner, weights, &data->sparse->local, &of->listed_weights)
                                   : TENFOLD_OK;
}

/* So that they need no visit. */
static bool zeros_have_formula(const misfit *of) {
    return loss_kind_of(of->loss)->is_linear_at_zero || (of->loss.id == LOSS_SQUARES && !of->weights);
}

static bool has_too_many_zeros(const misfit *of, double most_places) {
    if (!has_unlisted_zeros(of->data) || zeros_have_formula(of)) return false;
    return layout_places(&of->data->layout) > fmax(most_places, PLACES_FOR_EACH_ENTRY * of->data->sparse->listed);
}

static double sample_size(const misfit *of) {
    return fmax(LEAST_SAMPLE, SAMPLE_FOR_EACH_ENTRY * of->data->sparse->listed);
}

tenfold_status misfit_prepare(pool *owner, misfit *of, int64_t seed) {
    const double negligible = 1e-30; /* of the mean; its cube is still in range */
    of->loss.least_mean = negligible * fabs(of->mean);
    if (!has_too_many_zeros(of, MOST_PLACES_FITTED)) return TENFOLD_OK;
    TRY(POOL_NEW(owner, 1, &of->zeros));
    return zeros_draw(owner, of->data->sparse, of->weights, sample_size(of), random_stream(seed, "zeros"), of->zeros);
}

/* Whether a pass goes through every place, and so can sample its columns. */
static bool misfit_is_tiled(const misfit *of) {
    return !of->data->sparse || (has_unlisted_zeros(of->data) && !of->zeros && !zeros_have_formula(of));
}

double misfit_pass_entries(const misfit *of) {
    const dataset *data = of->data;
    if (!data->sparse) return layout_places(&data->layout);
    double more = of->zeros ? sample_size(of) / data->sparse->listed : 0;
    return (1 + more) * data_pass_entries(data) + (misfit_is_tiled(of) ? layout_places(&data->layout) : 0);
}

typedef struct summing {
    const misfit *of;
    const row_request *asked;
    const row_sums *sums;
} summing;

static tenfold_status add_slab(const slab *part, void *state) {
    SCOPED_POOL(scratch);
    const summing *job = state;
    block x = slab_block(part);
    block weights;
    double began = clock_seconds();
    if (job->of->weights) TRY(weights_over(&scratch, job->of->weights, &x, &weights));
    TRY(row_sums_add_block(job->asked, &x, part->mask, job->of->weights ? &weights : NULL, job->sums));
    part->x.layout.team->spent->contract_seconds += clock_seconds() - began;
    return TENFOLD_OK;
}

static tenfold_status add_list(const misfit *of, const row_request *asked, const row_sums *sums) {
    bool visits_zeros = has_unlisted_zeros(of->data) && !of->zeros;
    double began = clock_seconds();
    TRY(row_sums_add_list(asked, &of->data->sparse->local, of->listed_weights, visits_zeros, sums));
    if (visits_zeros) TRY(zeros_add_all(asked, of->weights, sums));
    if (of->zeros) TRY(row_sums_add_list(asked, &of->zeros->places, of->zeros->weights, false, sums));
    of->data->layout.team->spent->contract_seconds += clock_seconds() - began;
    return TENFOLD_OK;
}

tenfold_status misfit_sum_rows(pool *owner, const misfit *of, row_request asked, row_sums *result) {
    const dataset *data = of->data;
    double rank = (double)asked.model->factors[asked.mode].local.columns;
    double pairs = asked.form == CURVATURE_PAIRS && asked.sampled_columns == 0 ? rank * (rank + 1) / 2 : 0;
    asked.loss = of->loss;
    TRY(work_announce(data->layout.team, work_of_pass(data->type, misfit_pass_entries(of), 2 * rank + pairs)));
    TRY(row_sums_create(owner, &asked, result));
    if (data->sparse) return add_list(of, &asked, result);
    return slabs_visit(data_slabs(data), (pass_wishes){.ignores_gaps = true}, add_slab, &(summing){of, &asked, result});
}

tenfold_status misfit_add_up(const factor *fits, misfit_totals *result) {
    double sums[FIT_COLUMNS] = {0};
    for (int64_t i = 0; i < fits->local.rows; i++)
        for (int k = 0; k < FIT_COLUMNS; k++) sums[k] += creal(matrix_get(fits->local, i, k));
    TRY(team_total(fits->rows.along.team, FIT_COLUMNS, sums));
    for (int k = 0; k < FIT_COLUMNS; k++) sums[k] = sums[k] < 0 ? 0 : sums[k]; /* by rounding */
    *result = (misfit_totals){sums[FIT_DEVIANCE], sums[FIT_SQUARES], 0};
    return TENFOLD_OK;
}

tenfold_status misfit_measure(const misfit *of, const model *m, misfit_totals *result) {
    SCOPED_POOL(scratch);
    row_sums sums;
    TRY(misfit_sum_rows(&scratch, of, (row_request){.model = m, .measures = true}, &sums));
    return misfit_add_up(&sums.fits, result);
}

/* The mean of independent samples, whose spread gives its error. */
static tenfold_status estimate_fits(const misfit *of, row_request asked, const factor *fits, double *spread) {
    enum { SAMPLES = 8 };
    double deviances[SAMPLES];
    double mean = 0;
    for (int k = 0; k < SAMPLES; k++) {
        SCOPED_POOL(scratch);
        misfit sampled = *of;
        zero_sample zeros;
        row_sums sums;
        misfit_totals totals;
        sampled.zeros = &zeros;
        TRY(zeros_draw(&scratch, of->data->sparse, of->weights, sample_size(of) / 4, random_stream(k, "assessed zeros"),
                       &zeros));
        TRY(misfit_sum_rows(&scratch, &sampled, asked, &sums));
        TRY(misfit_add_up(&sums.fits, &totals));
        matrix_axpby(1.0 / SAMPLES, sums.fits.local, 1, fits->local);
        deviances[k] = totals.deviance;
        mean += totals.deviance / SAMPLES;
    }
    for (int k = 0; k < SAMPLES; k++) *spread = hypot(*spread, (deviances[k] - mean) / sqrt(SAMPLES * (SAMPLES - 1)));
    return TENFOLD_OK;
}

tenfold_status misfit_assess(pool *owner, const misfit *of, const model *m, int mode, matrix *fits,
                             misfit_totals *result) {
    SCOPED_POOL(scratch);
    row_request asked = {.model = m, .mode = mode, .measures = true, .fits_by_row = fits != NULL};
    misfit exact = *of;
    row_sums sums;
    double spread = 0;
    exact.zeros = NULL;
    bool estimates = has_too_many_zeros(of, MOST_PLACES_ASSESSED);
    TRY(estimates ? row_sums_create(&scratch, &asked, &sums) : misfit_sum_rows(&scratch, &exact, asked, &sums));
    if (estimates) TRY(estimate_fits(of, asked, &sums.fits, &spread));
    TRY(misfit_add_up(&sums.fits, result));
    result->spread = spread;
    if (!fits) return TENFOLD_OK;
    TRY(factor_sum_copies(&sums.fits));
    return factor_gather(owner, &sums.fits, fits);
}
