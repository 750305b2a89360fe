/* Archives as a simulation writes them, and tensors whose entries come from a callback. */
#include <math.h>

#include "support/fixtures.h"

enum { ROWS = 7, COLUMNS = 11, STEPS = 8 };
static const int64_t shape[] = {ROWS, COLUMNS};

/* Three entries are always missing. `run` tells a restart's steps from those that it replaces. */
static double field(int run, int64_t step, int64_t i, int64_t j) {
    return i == 2 && j < 3 ? NAN : run + sin(0.3 * step + i * j / 9.0);
}

static void put_step(tenfold_writer *writer, int run, int step, int64_t columns) {
    const group *all = &test_team()->all;
    int64_t first = ROWS * all->rank * all->rank / (all->size * all->size);
    int64_t rows = ROWS * (all->rank + 1) * (all->rank + 1) / (all->size * all->size) - first;
    double own[COLUMNS][ROWS];
    tenfold_tensor *x = NULL;
    for (int64_t k = 0; k < rows * columns; k++) own[k / rows][k % rows] = field(run, step, first + k % rows, k / rows);
    EXPECT_OK(tenfold_tensor_lend(test_context(), TENFOLD_FLOAT64, 2, (int64_t[]){ROWS, columns}, (int64_t[]){first, 0},
                                  (int64_t[]){rows, columns}, (int64_t[]){1, ROWS}, own, &x));
    if (columns == COLUMNS) EXPECT_OK(tenfold_writer_put(writer, "u", "time,y,x", x));
    if (columns != COLUMNS) EXPECT_REFUSED(tenfold_writer_put(writer, "u", "time,y,x", x), "x");
    tenfold_tensor_free(x);
}

static void add_steps(tenfold_writer *writer, int run, int first, int end) {
    for (int step = first; step < end; step++) {
        put_step(writer, run, step, COLUMNS);
        EXPECT_OK(tenfold_writer_end_step(writer, 0.5 * step));
    }
}

static void expect_steps(const char *path, int steps, int restart) {
    static const int64_t indices[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    tenfold_archive *archive = NULL;
    tenfold_report *report = NULL;
    double values[STEPS], largest = 0;
    int64_t wanted[STEPS + 2];
    EXPECT_OK(tenfold_archive_open(test_context(), path, NULL, &archive));
    EXPECT_OK(tenfold_archive_describe(archive, &report));
    EXPECT(tenfold_report_number(report, "steps") == steps);
    memcpy(wanted, indices, steps * sizeof *wanted);
    for (int k = 0; k < ROWS * COLUMNS; k++) {
        wanted[steps] = k / COLUMNS, wanted[steps + 1] = k % COLUMNS;
        EXPECT_OK(tenfold_archive_read(archive, "u", (int64_t[]){steps, 1, 1}, wanted, values));
        for (int step = 0; step < steps; step++) {
            double expected = field(step >= restart, step, k / COLUMNS, k % COLUMNS);
            largest = fmax(largest, isnan(expected) != isnan(values[step]) ? 1 : fabs(expected - values[step]));
        }
    }
    EXPECT_BELOW(largest, 0.01);
    EXPECT_OK(tenfold_archive_read(archive, "time", (int64_t[]){steps}, indices, values));
    EXPECT(values[steps - 1] == 0.5 * (steps - 1));
    EXPECT_REFUSED(tenfold_archive_read(archive, "time", (int64_t[]){1}, (int64_t[]){steps}, values), "ascend");
    tenfold_report_free(report);
    tenfold_archive_free(archive);
}

TEST(a_restart_goes_back_to_any_step) {
    for (int restart = 0; restart <= 5; restart++) {
        SCOPED_POOL(memory);
        const char *path = test_path(&memory, numbered_text("restart", restart).text);
        tenfold_writer *writer = NULL;
        EXPECT_OK(tenfold_writer_open(test_context(), path,
                                      test_options(&memory, "max-error", "0.01", "window", "3", NULL), &writer));
        add_steps(writer, 0, 0, 5);
        expect_steps(path, 3, STEPS);
        EXPECT_OK(tenfold_writer_close(writer, NULL));
        EXPECT_OK(tenfold_writer_open(test_context(), path, NULL, &writer));
        EXPECT_OK(tenfold_writer_rewind(writer, 0.5 * (restart - 1)));
        add_steps(writer, 1, restart, STEPS);
        EXPECT_OK(tenfold_writer_close(writer, NULL));
        expect_steps(path, STEPS, restart);
    }
}

TEST(a_refused_step_leaves_the_writer_usable) {
    SCOPED_POOL(memory);
    const char *path = test_path(&memory, "refusals.tenfold");
    tenfold_writer *writer = NULL, *second = NULL;
    EXPECT_OK(tenfold_writer_open(test_context(), path, test_options(&memory, "max-error", "u=0.01", NULL), &writer));
    EXPECT_REFUSED(tenfold_writer_open(test_context(), path, NULL, &second), "writ");
    add_steps(writer, 0, 0, 2);
    EXPECT_REFUSED(tenfold_writer_end_step(writer, 1), "u");
    put_step(writer, 1, 2, COLUMNS - 1);
    put_step(writer, 1, 2, COLUMNS);
    EXPECT_REFUSED(tenfold_writer_end_step(writer, 0.5), "0.5");
    add_steps(writer, 0, 2, 4);
    EXPECT_OK(tenfold_writer_flush(writer));
    expect_steps(path, 4, STEPS);
    EXPECT_OK(tenfold_writer_close(writer, NULL));
}

static int give_box(const char *name, const int64_t *offsets, const int64_t *extents, void *values, void *fails) {
    (void)name;
    for (int64_t k = 0; k < extents[0] * extents[1]; k++)
        ((double *)values)[k] = field(0, 0, offsets[0] + k / extents[1], offsets[1] + k % extents[1]);
    return *(bool *)fails && offsets[0] == 0 && offsets[1] == 0;
}

TEST(a_callback_gives_a_tensor_and_its_slices) {
    tenfold_tensor *x = NULL, *part = NULL;
    double all[ROWS][COLUMNS], sliced[2][4], largest = 0;
    bool fails = false;
    EXPECT_OK(tenfold_tensor_from_callback(test_context(), TENFOLD_FLOAT64, 2, shape, (int64_t[]){2, 4}, give_box,
                                           &fails, NULL, &x));
    EXPECT_OK(tenfold_tensor_gather(x, NULL, NULL, all));
    EXPECT_OK(tenfold_subtensor(x, "1::4,::-3", &part));
    EXPECT_OK(tenfold_tensor_gather(part, NULL, NULL, sliced));
    for (int k = 0; k < 8; k++) largest += fabs(sliced[k / 4][k % 4] - field(0, 0, 1 + k / 4 * 4, 10 - k % 4 * 3));
    EXPECT(largest == 0 && all[6][10] == field(0, 0, 6, 10) && isnan(all[2][0]));
    fails = true;
    EXPECT(tenfold_tensor_gather(x, NULL, NULL, all) == TENFOLD_FAILED && strstr(tenfold_last_error(), "callback"));
    tenfold_tensor_free(part);
    tenfold_tensor_free(x);
}
