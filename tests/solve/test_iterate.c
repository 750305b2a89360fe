/* The driver's stop rules, under a method that plays back a list of errors. */
#include <math.h>

#include "solve/driver/iterate.h"
#include "support/fixtures.h"

static const double *played;

static tenfold_status begin(fit *f, const section *on) {
    (void)on;
    for (int n = 0; n < 2; n++) matrix_fill(f->model.factors[n].local, 1);
    return TENFOLD_OK;
}

/* The factors change by 1/3, 1/7, 1/15, ... of themselves. */
static tenfold_status play_back(fit *f) {
    f->error = played[f->history.count];
    for (int n = 0; n < 2; n++) matrix_fill(f->model.factors[n].local, 2 - ldexp(0.5, -(int)f->history.count));
    return TENFOLD_OK;
}

static const method player = {.name = "player", .begin = begin, .step = play_back};

static tenfold_status play(pool *owner, stop_rules rules, const double *errors, const fit **result) {
    whole values = whole_random(owner, TENFOLD_FLOAT64, 2, (int64_t[]){5, 3}, 1);
    tensor x = tensor_of_whole(owner, &values, TENFOLD_FLOAT64, C_ORDER);
    dataset *data = NULL;
    run *r = NULL;
    model m;
    EXPECT_OK(dataset_of_tensor(owner, &x, &data));
    EXPECT_OK(run_create(owner, least_squares(data), NULL, rules, &r));
    EXPECT_OK(model_create(owner, &CP_SIZE(1), x.local.type, &x.layout, &m));
    played = errors;
    return team_conclude(r->team, iterate(r, &r->section, &player, start_at(&m), result));
}

static bool stops(stop_rules rules, const double *errors, const char *reason, int64_t iterations) {
    SCOPED_POOL(memory);
    const fit *f = NULL;
    EXPECT_OK(play(&memory, rules, errors, &f));
    return strcmp(stop_reason_name(f->stop), reason) == 0 && f->history.count == iterations &&
           memcmp(f->history.values, errors, iterations * sizeof *errors) == 0;
}

TEST(each_rule_stops_at_the_first_iteration_that_meets_it) {
    const double errors[] = {0.5, 0.2, 0.1, 0.099, 0.09899, 0.09899};
    EXPECT(stops((stop_rules){6, .tol = 0}, errors, "max_iters", 6));
    EXPECT(stops((stop_rules){6, .tol = 0.02}, errors, "tol", 4));
    EXPECT(stops((stop_rules){6, .tol = 0.005}, errors, "tol", 5));
    EXPECT(stops((stop_rules){6, .target_error = 0.1}, errors, "target_error", 3));
    EXPECT(stops((stop_rules){6, .step_tol = 0.1}, errors, "step_tol", 3));
    EXPECT(stops((stop_rules){2, 0.02, 0.1, 0.1, 0}, errors, "max_iters", 2));
}

TEST(rounding_level_ends_a_run_unless_the_tolerance_is_zero) {
    const double errors[] = {1e-3, 1e-9, 3e-16, 1e-16};
    const double noisy[] = {1e-9, 2e-14, 3e-14, 1e-14};
    EXPECT(stops((stop_rules){4, .tol = 1e-6}, errors, "tol", 3));
    EXPECT(stops((stop_rules){4, .tol = 1e-6}, noisy, "tol", 3));
    EXPECT(stops((stop_rules){4, .tol = 0}, errors, "max_iters", 4));
}

TEST(processes_that_differ_stop_together) {
    SCOPED_POOL(memory);
    const double errors[] = {0.5, team_is_root(test_team()) ? 0.1 : 0.1 + 1e-16, 0.05};
    const fit *f = NULL;
    test_team()->rounding = MIXED;
    EXPECT_OK(play(&memory, (stop_rules){3, .target_error = 0.1}, errors, &f));
    test_team()->rounding = UNTESTED;
    EXPECT(f->history.count == 2);
}

TEST(an_error_that_is_not_finite_fails_the_run) {
    SCOPED_POOL(memory);
    tenfold_status status = play(&memory, (stop_rules){3, .tol = 0}, (double[]){0.5, NAN, 0.1}, NULL);
    EXPECT(status == TENFOLD_FAILED && strstr(status_message(), "player diverged in iteration 2"));
}
