/* Attempts that only count work and follow a script, against a plain loop over that script. */
#include <math.h>

#include "dist/collectives.h"
#include "solve/search/parallel.h"
#include "support/fixtures.h"

/* The one weight of an attempt's model is its error. */
typedef struct scripted {
    double error; /* or, if it builds on the best model, the share of that one's */
    bool builds_on_best;
    int slices; /* of work, a millisecond's each */
    const char *failure;
    bool lacks_memory;
} scripted;

static scripted script[MOST_ATTEMPTS];
static const double SLICE = 1e-3 * WORK_PER_SECOND;
static double slices_done, polls;

static bool builds_on_best(const route *way, bool is_on_core, int64_t attempt) {
    (void)way, (void)is_on_core;
    return attempt < MOST_ATTEMPTS && script[attempt].builds_on_best; /* an idle process may ask of a later one */
}

static tenfold_status start(run *small, const route *way, int64_t attempt, const model *m) {
    (void)way;
    const scripted *line = &script[attempt];
    double error = line->error * (line->builds_on_best ? m->weights[0] : 1);
    if (line->lacks_memory) return OUT_OF_MEMORY("");
    if (line->failure) return FAILED("%s", line->failure);
    for (int i = 0; i < line->slices; i++, slices_done++) TRY(work_announce(small->team, SLICE));
    m->weights[0] = error;
    return TENFOLD_OK;
}

static tenfold_status read_error(fit *f) {
    f->error = f->model.weights[0];
    return TENFOLD_OK;
}

static tenfold_status begin(fit *f, const section *on) {
    (void)on;
    return read_error(f);
}

static tenfold_status leave_as_it_is(const run *r, const model *m) {
    (void)r, (void)m;
    return TENFOLD_OK;
}

static tenfold_status count_poll(void *unused) {
    (void)unused;
    polls++;
    return TENFOLD_OK;
}

static tenfold_status follow_script(double budget, double *error) {
    SCOPED_POOL(scratch);
    static const method reading = {"reading", .prepare = leave_as_it_is, .begin = begin, read_error};
    route way = {.size = {TENFOLD_CP, 1, .ranks = NULL},
                 .polish = &reading,
                 .start_on_core = start,
                 .builds_on_best = builds_on_best,
                 .is_open = true,
                 .sweep = &reading};
    team *crew = test_team();
    whole values = whole_random(&scratch, TENFOLD_FLOAT64, 2, (int64_t[]){3, 2}, 1);
    dataset *data = dataset_of_whole(&scratch, &values, TENFOLD_FLOAT64, C_ORDER, TEST_DENSE);
    stage s = {.way = &way, .is_on_core = true, .budget = budget};
    model best, m;
    EXPECT_OK(run_create(&scratch, least_squares(data), NULL, (stop_rules){0}, &s.outer));
    EXPECT_OK(dataset_gather(&scratch, data, attempts_use_this_process(&s), &s.problem.data));
    EXPECT_OK(model_create(&scratch, &way.size, TENFOLD_FLOAT64, &s.problem.data->layout, &best));
    EXPECT_OK(model_create(&scratch, &way.size, TENFOLD_FLOAT64, &data->layout, &m));
    EXPECT_OK(run_set_provisional(s.outer, &m));
    slices_done = polls = 0;
    crew->work = (work_counter){.poll_every = INFINITY, .poll = count_poll};
    tenfold_status status = team_conclude(crew, attempts_run_in_parallel(&s, &s.outer->section, &best, &m, NULL));
    crew->work = (work_counter){0};
    *error = m.weights[0];
    return status;
}

/* Errors are equal or far apart. */
static double follow_in_turn(double budget) {
    double best = INFINITY, work = 0;
    int repeats = 0;
    for (int i = 0; i < MOST_ATTEMPTS && repeats < 4 && work < budget && best > 0; i++) {
        double error = script[i].error * (script[i].builds_on_best ? best : 1);
        repeats = error < best ? 1 : repeats + (error == best);
        best = fmin(best, error);
        work += script[i].slices * SLICE;
    }
    return best;
}

TEST(the_result_is_that_of_making_the_attempts_in_turn) {
    uint64_t state = 1;
    for (int trial = 0; trial < 40; trial++) {
        double found = NAN, budget = SLICE * (double)(1 + test_choice(&state, 400));
        for (int i = 0; i < MOST_ATTEMPTS; i++) {
            bool builds = i > 0 && test_choice(&state, 2);
            int exponent = builds ? 1 - (int)test_choice(&state, 3) : -(int)test_choice(&state, 2 + i / 2);
            script[i] = (scripted){ldexp(1, exponent), builds, .slices = 1 + (int)test_choice(&state, 25)};
        }
        EXPECT_OK(follow_script(budget, &found));
        EXPECT(found == follow_in_turn(budget));
    }
}

TEST(the_processes_share_the_attempts) {
    double found = NAN;
    for (int i = 0; i < MOST_ATTEMPTS; i++) script[i] = (scripted){1.0 / (1 + i), .slices = 20};
    EXPECT_OK(follow_script(INFINITY, &found));
    EXPECT(found == 1.0 / MOST_ATTEMPTS);
    EXPECT_BELOW(slices_done, 20 * ceil_div(MOST_ATTEMPTS, test_team()->all.size));
}

TEST(a_conclusive_attempt_does_not_wait_for_those_that_ran_ahead) {
    double found = NAN;
    for (int i = 0; i < MOST_ATTEMPTS; i++) script[i] = (scripted){i ? 1 : 0, .slices = i ? 1000 : 50};
    EXPECT_OK(follow_script(INFINITY, &found));
    EXPECT(found == 0 && slices_done >= 50 * (test_team()->all.rank == 0) && polls >= 8);
    EXPECT_BELOW(slices_done, 50 + 6);
}

TEST(a_breakdown_counts_only_in_its_turn_and_a_lack_of_memory_at_once) {
    double found = NAN;
    for (int i = 0; i < MOST_ATTEMPTS; i++) script[i] = (scripted){0, .slices = 50, .failure = i ? "diverged" : NULL};
    EXPECT_OK(follow_script(INFINITY, &found));
    script[0].error = 1;
    EXPECT(follow_script(INFINITY, &found) == TENFOLD_FAILED && strcmp(status_message(), "diverged") == 0);
    script[0].error = 0;
    script[1].lacks_memory = true;
    EXPECT(follow_script(INFINITY, &found) == (test_team()->all.size > 1 ? TENFOLD_FAILED : TENFOLD_OK));
}
