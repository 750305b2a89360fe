/* Stopping and resuming through the public calls. */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "api/handles.h"
#include "support/fixtures.h"

typedef struct test_job {
    tenfold_kind kind;
    bool has_gaps;
    const char *options[8]; /* names and values in turn */
} test_job;

static const test_job problems[] = {
    {TENFOLD_CP, false, {"rank", "3", "method", "als", "starts", "2"}},
    {TENFOLD_CP, false, {"rank", "3", "method", "gd"}},
    {TENFOLD_CP, false, {"rank", "3", "method", "lbfgs"}},
    {TENFOLD_CP, false, {"rank", "3", "method", "gn", "init", "algebraic"}},
    {TENFOLD_CP, false, {"rank", "3", "starts", "2"}},
    {TENFOLD_CP, false, {"max-rank", "2", "starts", "2"}},
    {TENFOLD_CP, false, {"rank", "2", "constraint", "0:nonneg"}},
    {TENFOLD_TUCKER, false, {"ranks", "3,4,3"}},
    {TENFOLD_TUCKER, false, {"ranks", "3,3,2", "method", "hooi", "starts", "2"}},
    {TENFOLD_TUCKER, false, {"ranks", "3,4,3", "method", "hosvd"}},
    {TENFOLD_TUCKER, false, {"ranks", "3,4,3", "method", "sthosvd"}},
    {TENFOLD_TUCKER, false, {"error", "0.1"}},
    {TENFOLD_TUCKER, false, {"error", "0.1", "method", "hosvd"}},
    {TENFOLD_BTD, false, {"blocks", "2x2x2,1x1x1"}},
    {TENFOLD_BTD, false, {"blocks", "2x2x2,1x1x1", "method", "gn", "init", "random"}},
    {TENFOLD_LL1, false, {"blocks", "2,1", "method", "als", "starts", "2"}},
    {TENFOLD_LL1, false, {"blocks", "2,1", "constraint", "nonneg"}},
    {TENFOLD_CP, true, {"rank", "2"}},
    {TENFOLD_TUCKER, true, {"ranks", "3,3,3"}},
    {TENFOLD_LL1, true, {"blocks", "2,1"}},
    {TENFOLD_BTD, true, {"blocks", "2x2x2,1x1x1", "method", "als", "init", "random"}},
};

static bool is_root(void) {
    return team_is_root(test_team());
}

static const char *write_tensor(pool *owner, bool has_gaps) {
    const char *path = test_path(owner, has_gaps ? "with_gaps.npy" : "whole.npy");
    tenfold_options *options = test_options(owner, "shape", "14x13x12", "rank", "3", "noise", "0.05", NULL);
    tenfold_tensor *x = NULL;
    EXPECT_OK(tenfold_generate(test_context(), TENFOLD_CP, options, &x, NULL));
    double *values = tenfold_tensor_block(x, NULL, NULL, NULL);
    for (int64_t i = 0; has_gaps && i < box_size(&x->source.x.local.box); i++)
        if (fmod(fabs(values[i]) * 1e4, 1) < 0.3) values[i] = NAN;
    EXPECT_OK(tenfold_tensor_write(x, path));
    tenfold_tensor_free(x);
    return path;
}

static tenfold_options *options_of(pool *owner, const test_job *asked, const char *checkpoint) {
    const char *const *words = asked->options;
    tenfold_options *options = test_options(owner, NULL);
    for (; *words; words += 2) EXPECT_OK(tenfold_options_set(options, words[0], words[1]));
    if (!option_is(options, "method", "sthosvd") && !option_is(options, "method", "hosvd")) {
        EXPECT_OK(tenfold_options_set(options, "tol", "0"));
        EXPECT_OK(tenfold_options_set(options, "max-iters", "3"));
    }
    EXPECT_OK(tenfold_options_set(options, "checkpoint", checkpoint));
    if (checkpoint && is_root()) unlink(checkpoint);
    return options;
}

static int stop_at_once(const tenfold_progress *progress, void *unused) {
    (void)unused;
    return strcmp(progress->phase, "starting") != 0;
}

typedef struct outcome {
    tenfold_status status;
    bool stopped;
    double error, iterations;
} outcome;

/* On the first `processes` processes, of which the last `stops` the run as soon as it can. All get the outcome. */
static outcome solve_on(int processes, const char *path, tenfold_kind kind, const tenfold_options *options, bool stops,
                        const char *output) {
    int rank = test_team()->all.rank;
    MPI_Comm members = MPI_COMM_NULL;
    tenfold_context *context = NULL;
    tenfold_tensor *x = NULL;
    tenfold_model *m = NULL;
    tenfold_report *report = NULL;
    outcome result = {0};
    MPI_Comm_split(MPI_COMM_WORLD, rank < processes, rank, &members);
    if (rank < processes) result.status = tenfold_context_create(members, options, &context);
    if (context && stops && rank == processes - 1) tenfold_context_set_progress(context, stop_at_once, NULL);
    if (context) result.status = tenfold_tensor_read(context, path, NULL, &x);
    if (x)
        result.status = option_given(options, "max-rank") ? tenfold_choose_rank(x, options, &m, &report)
                                                          : tenfold_decompose(x, kind, options, NULL, &m, &report);
    if (m) {
        result.stopped = strcmp(tenfold_report_text(report, "stop"), "signal") == 0;
        result.error = tenfold_report_number(report, "relative_error");
        result.iterations = tenfold_report_number(report, "iterations");
        if (output && !result.stopped) result.status = tenfold_model_write(m, output);
    }
    tenfold_report_free(report);
    tenfold_model_free(m);
    tenfold_tensor_free(x);
    tenfold_context_free(context);
    MPI_Comm_free(&members);
    MPI_Bcast(&result, sizeof result, MPI_BYTE, 0, MPI_COMM_WORLD);
    return result;
}

static whole whole_of_file(pool *owner, const char *path) {
    tenfold_model *m = NULL;
    EXPECT_OK(tenfold_model_read(test_context(), path, &m));
    whole values = whole_of_model(owner, &m->model);
    tenfold_model_free(m);
    return values;
}

TEST(a_run_that_is_stopped_at_every_chance_ends_where_an_unbroken_one_does) {
    enum { MOST_RUNS = 200 };
    SCOPED_POOL(scratch);
    const char *paths[] = {write_tensor(&scratch, false), write_tensor(&scratch, true)};
    const char *outputs[] = {test_path(&scratch, "unbroken.npz"), test_path(&scratch, "broken.npz")};
    int all = test_team()->all.size;
    for (const test_job *asked = problems; asked < problems + COUNT_OF(problems); asked++) {
        const char *path = paths[asked->has_gaps];
        outcome unbroken = solve_on(1, path, asked->kind, options_of(&scratch, asked, NULL), false, outputs[0]);
        EXPECT_OK(unbroken.status);
        tenfold_options *options = options_of(&scratch, asked, test_path(&scratch, "state.npz"));
        outcome last = {.stopped = true};
        int runs = 0;
        for (; last.stopped && runs < MOST_RUNS; runs++) {
            last = solve_on(all - runs % all, path, asked->kind, options, true, outputs[1]);
            EXPECT_OK(last.status);
        }
        int index = (int)(asked - problems);
        ck_assert_msg(runs > 1 && !last.stopped, "problem %d took %d runs", index, runs);
        whole expected = whole_of_file(&scratch, outputs[0]);
        whole found = whole_of_file(&scratch, outputs[1]);
        double distance = whole_distance(&found, &expected);
        ck_assert_msg(distance < 1e-7 && last.iterations == unbroken.iterations,
                      "problem %d ends %g away, after %g iterations and not %g", index, distance, last.iterations,
                      unbroken.iterations);
    }
}

typedef struct interruption {
    tenfold_context *context;
    int calls, last_call;
} interruption;

/* Has every announcement of work poll, as those of a large tensor do. */
static int stop_within_a_step(const tenfold_progress *progress, void *user_data) {
    (void)progress;
    interruption *plan = user_data;
    plan->context->team->work.poll_every = 0;
    return ++plan->calls >= plan->last_call;
}

static tenfold_status solve_until(tenfold_tensor *x, const test_job *asked, const tenfold_options *options,
                                  interruption *plan, tenfold_model **m, bool *stopped) {
    tenfold_report *report = NULL;
    tenfold_context_set_progress(plan->context, stop_within_a_step, plan);
    tenfold_status status = option_given(options, "max-rank")
                                ? tenfold_choose_rank(x, options, m, &report)
                                : tenfold_decompose(x, asked->kind, options, NULL, m, &report);
    tenfold_context_set_progress(plan->context, NULL, NULL);
    *stopped = status == TENFOLD_OK && strcmp(tenfold_report_text(report, "stop"), "signal") == 0;
    tenfold_report_free(report);
    return status;
}

TEST(a_run_that_is_stopped_within_a_step_ends_where_an_unbroken_one_does) {
    uint64_t choices = 1;
    for (const test_job *asked = problems; asked < problems + COUNT_OF(problems); asked++) {
        SCOPED_POOL(scratch);
        tenfold_tensor *x = NULL;
        tenfold_model *m = NULL;
        bool stopped = false;
        interruption unbroken = {test_context(), 0, INT32_MAX};
        EXPECT_OK(tenfold_tensor_read(test_context(), write_tensor(&scratch, asked->has_gaps), NULL, &x));
        const char *checkpoint = test_path(&scratch, "within.npz");
        EXPECT_OK(solve_until(x, asked, options_of(&scratch, asked, checkpoint), &unbroken, &m, &stopped));
        whole expected = whole_of_model(&scratch, &m->model);
        tenfold_model_free(m);
        for (int trial = 0; trial < 3; trial++) {
            /* Somewhere at all, and then within the last iterations. */
            int from_the_end = (int)test_choice(&choices, trial == 0 ? unbroken.calls : min64(12, unbroken.calls));
            tenfold_options *options = options_of(&scratch, asked, checkpoint);
            interruption plan = {test_context(), 0, unbroken.calls - from_the_end};
            EXPECT_OK(solve_until(x, asked, options, &plan, &m, &stopped));
            EXPECT(stopped || plan.calls < plan.last_call); /* a study polls by the clock, so the count varies */
            tenfold_model_free(m);
            EXPECT_OK(solve_until(x, asked, options, &(interruption){test_context(), 0, INT32_MAX}, &m, &stopped));
            whole found = whole_of_model(&scratch, &m->model);
            ck_assert_msg(whole_distance(&found, &expected) < 1e-7, "problem %d, stopped at call %d of %d",
                          (int)(asked - problems), plan.last_call, unbroken.calls);
            tenfold_model_free(m);
        }
        tenfold_tensor_free(x);
    }
}

TEST(a_run_with_no_checkpoint_stops_only_once_it_has_a_model) {
    SCOPED_POOL(scratch);
    const char *paths[] = {write_tensor(&scratch, false), write_tensor(&scratch, true)};
    for (const test_job *asked = problems; asked < problems + COUNT_OF(problems); asked++) {
        const char *path = paths[asked->has_gaps];
        outcome first =
            solve_on(test_team()->all.size, path, asked->kind, options_of(&scratch, asked, NULL), true, NULL);
        EXPECT_OK(first.status);
        ck_assert_msg(first.iterations == 1 || (first.iterations == 0 && first.error < 1),
                      "problem %d has an error of %g after %g iterations", (int)(asked - problems), first.error,
                      first.iterations);
    }
}

static size_t read_bytes(const char *path, size_t capacity, char *bytes) {
    FILE *file = fopen(path, "rb");
    size_t count = fread(bytes, 1, capacity, file);
    fclose(file);
    return count;
}

static void write_bytes(const char *path, size_t count, const char *bytes) {
    FILE *file = fopen(path, "wb");
    fwrite(bytes, 1, count, file);
    fclose(file);
}

/* Some bytes of a zip file mean nothing, and a resumed run does not read the model that the checkpoint shows. */
SERIAL_TEST(a_damaged_checkpoint_is_refused_and_kept_or_changes_nothing) {
    static char sound[1 << 16], damaged[1 << 16], left[1 << 16];
    SCOPED_POOL(scratch);
    const char *path = write_tensor(&scratch, false);
    const char *checkpoint = test_path(&scratch, "damaged.npz");
    tenfold_options *options = options_of(&scratch, problems, checkpoint);
    EXPECT(solve_on(1, path, TENFOLD_CP, options, true, NULL).stopped);
    size_t size = read_bytes(checkpoint, sizeof sound, sound);
    outcome expected = solve_on(1, path, TENFOLD_CP, options, false, NULL);
    int refusals = 0;
    /* The directory of entries, at the end, has no checksum. */
    for (size_t place = 0; place < size; place += place + 1000 < size ? 211 : 7)
        for (int cuts = 0; cuts < 2; cuts++) {
            size_t length = cuts ? place : size;
            memcpy(damaged, sound, size);
            damaged[place] ^= (char)(1 << place % 8);
            write_bytes(checkpoint, length, damaged);
            outcome found = solve_on(1, path, TENFOLD_CP, options, false, NULL);
            if (found.status == TENFOLD_OK) {
                ck_assert_msg(!cuts && found.error == expected.error, "byte %zu was misread", place);
                continue;
            }
            EXPECT_REFUSED(found.status, "damaged.npz");
            EXPECT(read_bytes(checkpoint, sizeof left, left) == length && memcmp(left, damaged, length) == 0);
            refusals++;
        }
    EXPECT(refusals > 200);
}
