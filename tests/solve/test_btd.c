/* Block terms: a sweep against its optimality conditions, the algebraic starts, and the default method. */
#include <math.h>

#include "api/handles.h"
#include "model/planted.h"
#include "solve/btd/methods.h"
#include "solve/btd/start.h"
#include "support/fixtures.h"

typedef struct terms {
    tenfold_kind kind;
    const char *blocks;
    int order;
    int64_t shape[4];
} terms;

static model_size size_of(pool *owner, const terms *asked) {
    model_size size;
    tenfold_options *options = test_options(owner, "blocks", asked->blocks, NULL);
    EXPECT_OK(model_size_from_options(owner, options, asked->kind, asked->order, asked->shape, &size));
    return size;
}

/* Random terms, plus uniform noise of that share of their norm. `floor` receives the error of the terms themselves. */
static whole plant(pool *owner, const terms *asked, tenfold_dtype type, uint64_t seed, double noise, double *floor) {
    model_size size = size_of(owner, asked);
    whole x = whole_random(owner, type, asked->order, asked->shape, seed);
    layout on;
    model truth;
    EXPECT_OK(layout_choose(test_team(), NULL, asked->order, asked->shape, C_ORDER, &on));
    EXPECT_OK(model_create(owner, &size, type, &on, &truth));
    model_randomise(&truth, random_stream((int64_t)seed, "truth"));
    whole clean = whole_of_model(owner, &truth);
    double scale = noise * whole_norm(&clean) / whole_norm(&x);
    for (int64_t i = 0; i < x.size; i++) x.values[i] = clean.values[i] + scale * x.values[i];
    *floor = whole_distance(&clean, &x);
    return x;
}

/* The error of the model, which must be the one that is reported. */
static double fitted_error(const whole *x, tenfold_dtype type, memory_order storage, tenfold_kind kind,
                           const tenfold_options *options) {
    SCOPED_POOL(scratch);
    tenfold_model *m = NULL;
    tenfold_report *report = NULL;
    EXPECT_OK(tenfold_decompose(handle_of_whole(&scratch, x, type, storage), kind, options, NULL, &m, &report));
    whole values = whole_of_model(&scratch, &m->model);
    double error = whole_distance(&values, x);
    double reported = tenfold_report_number(report, "relative_error");
    tenfold_report_free(report);
    tenfold_model_free(m);
    EXPECT_BELOW(fabs(reported - error), 1e-5 * error + test_tolerance(type));
    return error;
}

static const terms separable[] = {
    {TENFOLD_LL1, "1,2,3", 3, {7, 8, 3}},
    {TENFOLD_LL1, "2,2,2", 3, {11, 6, 2}},
    {TENFOLD_BTD, "3x3x3,2x4x3", 3, {7, 8, 6}},
    {TENFOLD_BTD, "2x2x1,3x3x3", 3, {5, 7, 5}},
    {TENFOLD_BTD, "2x2x2x2,2x3x2x1", 4, {5, 5, 4, 3}},
};

TEST(the_algebraic_start_alone_is_exact_without_noise) {
    for (int trial = 0; trial < 2 * COUNT_OF(separable); trial++) {
        SCOPED_POOL(scratch);
        const terms *asked = &separable[trial / 2];
        tenfold_dtype type = trial % 2 ? TENFOLD_COMPLEX128 : TENFOLD_FLOAT64;
        double floor = 0;
        whole x = plant(&scratch, asked, type, trial, 0, &floor);
        tenfold_options *options = test_options(&scratch, "blocks", asked->blocks, "method", "als", "init", "algebraic",
                                                "max-iters", "0", NULL);
        EXPECT_BELOW(fitted_error(&x, type, trial / 2 % 2, asked->kind, options), 1e-8);
    }
}

TEST(the_default_reaches_the_noise_in_every_type) {
    for (int trial = 0; trial < COUNT_OF(separable); trial++) {
        SCOPED_POOL(scratch);
        const terms *asked = &separable[trial];
        tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
        double floor = 0;
        whole x = plant(&scratch, asked, type, trial, 0.02, &floor);
        tenfold_options *options = test_options(&scratch, "blocks", asked->blocks, NULL);
        EXPECT_BELOW(fitted_error(&x, type, trial % 2, asked->kind, options), floor);
    }
}

/* What is solved for last leaves a residual that is orthogonal to each term's own space. */
static double residual_within_terms(const model *m, const whole *x) {
    SCOPED_POOL(scratch);
    whole residual = whole_of_model(&scratch, m);
    double largest = 0;
    for (int64_t i = 0; i < x->size; i++) residual.values[i] -= x->values[i];
    for (int64_t r = 0; r < m->size.terms; r++) {
        whole projected = residual;
        for (int n = 0; n < m->layout.order; n++) {
            factor columns = model_term_factor(m, r, n);
            whole basis = whole_of_factor(&scratch, &columns);
            projected = whole_mode_product(&scratch, &projected, n, &basis, true);
        }
        largest = fmax(largest, whole_norm(&projected) / whole_norm(x));
    }
    return largest;
}

TEST(a_sweep_lowers_the_error_and_solves_for_all_the_cores_at_once) {
    /* The cores' system is factorised in the first two, and left to conjugate gradients in the others. */
    static const terms cases[] = {{TENFOLD_BTD, "2x2x2,1x3x3,1x1x1", 3, {5, 3, 7}},
                                  {TENFOLD_BTD, "2x1x2x2,1x2x2x1", 4, {3, 2, 5, 3}},
                                  {TENFOLD_BTD, "4x4x4,3x5x4", 3, {11, 7, 9}},
                                  {TENFOLD_BTD, "5x4x3,3x3x3,2x4x5", 3, {7, 13, 8}}};
    for (int trial = 0; trial < 2 * COUNT_OF(cases); trial++) {
        SCOPED_POOL(scratch);
        const terms *asked = &cases[trial / 2];
        tenfold_dtype type = (tenfold_dtype)((trial + trial / 4) % DTYPE_COUNT);
        whole x = whole_random(&scratch, type, asked->order, asked->shape, trial);
        tensor held = tensor_of_whole(&scratch, &x, type, trial % 2);
        model_size size = size_of(&scratch, asked);
        dataset *data = NULL;
        run *r = NULL;
        model m;
        const fit *f = NULL;
        EXPECT_OK(dataset_of_tensor(&scratch, &held, &data));
        EXPECT_OK(run_create(&scratch, least_squares(data), NULL, (stop_rules){.max_iterations = 4}, &r));
        EXPECT_OK(model_create(&scratch, &size, type, &held.layout, &m));
        EXPECT_OK(btd_start_random(&m, random_stream(trial, "start"), data->norm));
        EXPECT_OK(iterate(r, &r->section, &btd_als, start_at(&m), &f));
        for (int i = 1; i < f->history.count; i++) EXPECT(f->history.values[i] < f->history.values[i - 1]);
        EXPECT_BELOW(residual_within_terms(&m, &x), dtype_is_single(type) ? 1e-5 : 1e-9);
    }
}
