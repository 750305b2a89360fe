#include <math.h>
#include <stdio.h>

#include "api/handles.h"
#include "support/fixtures.h"

/* A Tucker model of these ranks, plus noise of about `noise` times its norm. */
static whole planted(pool *owner, tenfold_dtype type, int order, const int64_t *shape, const int64_t *ranks,
                     double noise) {
    whole x = whole_random(owner, type, order, ranks, 1);
    for (int n = 0; n < order; n++) {
        whole basis = whole_random(owner, type, 2, (int64_t[]){shape[n], ranks[n]}, 2 + n);
        x = whole_mode_product(owner, &x, n, &basis, false);
    }
    whole errors = whole_random(owner, type, order, shape, 99);
    double scale = noise * whole_norm(&x) / whole_norm(&errors);
    for (int64_t place = 0; place < x.size; place++) x.values[place] += scale * errors.values[place];
    return x;
}

typedef struct phases {
    bool stops; /* at each one */
    int sketches, spectra, sweeps;
} phases;

static int count_phase(const tenfold_progress *progress, void *user_data) {
    phases *seen = user_data;
    if (strcmp(progress->phase, "starting") == 0) return 0;
    seen->sketches += strcmp(progress->phase, "sketching") == 0;
    seen->spectra += strcmp(progress->phase, "finding singular vectors") == 0;
    seen->sweeps += strcmp(progress->phase, "hooi") == 0;
    return seen->stops;
}

/* Runs the job until it ends by itself, and checks the error that it reports. */
static whole fit_to_the_end(pool *owner, tenfold_tensor *x, const whole *values, const tenfold_options *options,
                            phases *seen, int64_t *ranks) {
    for (;;) {
        tenfold_model *model = NULL;
        tenfold_report *report = NULL;
        tenfold_context_set_progress(test_context(), count_phase, seen);
        tenfold_status status = tenfold_decompose(x, TENFOLD_TUCKER, options, NULL, &model, &report);
        tenfold_context_set_progress(test_context(), NULL, NULL);
        EXPECT_OK(status);
        bool has_ended = strcmp(tenfold_report_text(report, "stop"), "signal") != 0;
        double reported = tenfold_report_number(report, "relative_error");
        whole fitted = {0};
        if (has_ended) {
            tensor core = model_core(&model->model, 0);
            fitted = whole_of_tensor(owner, &core);
        }
        for (int n = 0; has_ended && n < values->order; n++) {
            whole basis = whole_of_factor(owner, &model->model.factors[n]);
            fitted = whole_mode_product(owner, &fitted, n, &basis, false);
            ranks[n] = basis.shape[1];
        }
        tenfold_model_free(model);
        tenfold_report_free(report);
        if (!has_ended) continue;
        double error = whole_distance(&fitted, values);
        EXPECT_BELOW(fabs(reported - error), 1e-6 * error + test_tolerance(tenfold_tensor_dtype(x)));
        return fitted;
    }
}

static const char *const methods[] = {"auto", "hosvd", "sthosvd", "hooi"};

TEST(every_method_finds_a_planted_model_by_size_and_by_accuracy) {
    uint64_t state = 11;
    for (int trial = 0; trial < 16; trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = trial % DTYPE_COUNT;
        int order = 2 + (int)test_choice(&state, 3);
        int64_t shape[4];
        int64_t ranks[4];
        for (int n = 0; n < order; n++) shape[n] = 4 + test_choice(&state, order == 4 ? 4 : 14);
        whole values = planted(&scratch, type, order, shape, (int64_t[]){2, 2, 2, 2}, 1e-3);
        tenfold_tensor *x = handle_of_whole(&scratch, &values, type, test_choice(&state, 2));
        bool by_size = test_choice(&state, 2);
        const char *size = !by_size ? "1.05e-3" : &"2,2,2,2"[8 - 2 * order];
        tenfold_options *options =
            test_options(&scratch, by_size ? "ranks" : "error", size, "method", methods[trial / DTYPE_COUNT], NULL);
        whole fitted = fit_to_the_end(&scratch, x, &values, options, &(phases){0}, ranks);
        EXPECT_BELOW(whole_distance(&fitted, &values), 1.01e-3);
        for (int n = 0; n < order; n++) EXPECT(ranks[n] == 2);
    }
}

/* Stops the job after each of its phases. None may be repeated, and the end must be that of an unbroken run. */
static phases check_resuming(const whole *values, const char *method, const char *option, const char *value) {
    SCOPED_POOL(scratch);
    static int count = 0;
    char name[32];
    snprintf(name, sizeof name, "tucker_%d.npz", count++);
    tenfold_tensor *x = handle_of_whole(&scratch, values, TENFOLD_FLOAT64, C_ORDER);
    tenfold_options *options = test_options(&scratch, "method", method, option, value, NULL);
    if (strcmp(method, "hooi") == 0) EXPECT_OK(tenfold_options_set(options, "max-iters", "2"));
    phases unbroken = {0};
    phases broken = {.stops = true};
    int64_t ranks[MAX_ORDER];
    whole expected = fit_to_the_end(&scratch, x, values, options, &unbroken, ranks);
    EXPECT_OK(tenfold_options_set(options, "checkpoint", test_path(&scratch, name)));
    whole resumed = fit_to_the_end(&scratch, x, values, options, &broken, ranks);
    EXPECT_BELOW(whole_distance(&resumed, &expected), 1e-11);
    EXPECT(broken.sketches == unbroken.sketches && broken.spectra == unbroken.spectra &&
           broken.sweeps == unbroken.sweeps);
    return broken;
}

TEST(each_mode_of_a_direct_method_is_saved) {
    SCOPED_POOL(scratch);
    whole values = planted(&scratch, TENFOLD_FLOAT64, 3, (int64_t[]){9, 12, 7}, (int64_t[]){3, 4, 2}, 0.05);
    for (int i = 0; i < COUNT_OF(methods); i++) {
        bool searches = strcmp(methods[i], "auto") == 0;
        EXPECT(check_resuming(&values, methods[i], "ranks", "3,4,2").spectra == (searches ? 0 : 2));
        EXPECT(check_resuming(&values, methods[i], "error", "0.06").spectra == 2);
    }
}

TEST(a_sketch_grows_until_a_gram_matrix_is_cheaper) {
    SCOPED_POOL(scratch);
    whole within = planted(&scratch, TENFOLD_FLOAT64, 2, (int64_t[]){512, 512}, (int64_t[]){34, 34}, 1e-6);
    phases grown = check_resuming(&within, "auto", "error", "2e-6");
    EXPECT(grown.sketches == 1 && grown.spectra == 0);
    whole beyond = planted(&scratch, TENFOLD_FLOAT64, 2, (int64_t[]){64, 70}, (int64_t[]){12, 12}, 1e-6);
    phases given_up = check_resuming(&beyond, "auto", "error", "2e-6");
    EXPECT(given_up.sketches == 1 && given_up.spectra == 1);
}

TEST(auto_needs_one_sweep_after_its_sketch_where_the_ranks_are_clear) {
    SCOPED_POOL(scratch);
    whole values = planted(&scratch, TENFOLD_FLOAT64, 3, (int64_t[]){42, 41, 40}, (int64_t[]){4, 5, 4}, 1e-3);
    phases seen = check_resuming(&values, "auto", "ranks", "4,5,4");
    EXPECT(seen.spectra == 0 && seen.sweeps == 1);
}
