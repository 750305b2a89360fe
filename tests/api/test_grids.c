/* How long communicators live, and processes that lend nothing. */
#include <math.h>

#include "support/fixtures.h"

/* MPI's profiling interface lets these stand in front of its own. */
static int live_communicators;

int MPI_Comm_split(MPI_Comm whole, int colour, int key, MPI_Comm *part) {
    int result = PMPI_Comm_split(whole, colour, key, part);
    live_communicators += *part != MPI_COMM_NULL;
    return result;
}

int MPI_Comm_free(MPI_Comm *communicator) {
    live_communicators--;
    return PMPI_Comm_free(communicator);
}

static const int64_t shape[] = {40, 6, 5};
enum { SLICE = 30, SIZE = 40 * SLICE };

static const double *field(void) {
    static double values[SIZE];
    for (int i = 0; i < SIZE; i++) values[i] = (1 + floor((double)i / SLICE)) * sin(1.0 + i / 5 % 6) * (2 + i % 5);
    return values;
}

static tenfold_context *new_context(void) {
    tenfold_context *context = NULL;
    EXPECT_OK(tenfold_context_create(MPI_COMM_WORLD, NULL, &context));
    return context;
}

/* Slabs along mode 0, whose borders move with `shift`. The process of rank `first` has the first. */
static tenfold_tensor *lend_slabs(tenfold_context *context, int shift, int first) {
    const group *all = &test_team()->all;
    int part = (all->rank + all->size - first % all->size) % all->size;
    int64_t start = part == 0 ? 0 : part + shift, end = part == all->size - 1 ? shape[0] : part + 1 + shift;
    tenfold_tensor *x = NULL;
    EXPECT_OK(tenfold_tensor_lend(context, TENFOLD_FLOAT64, 3, shape, (int64_t[]){start, 0, 0},
                                  (int64_t[]){end - start, 6, 5}, NULL, field() + start * SLICE, &x));
    return x;
}

static void make_a_call(tenfold_context *context) {
    EXPECT(tenfold_tensor_read(context, NULL, NULL, NULL) == TENFOLD_INVALID);
}

static double distance_from_field(const tenfold_tensor *x, int power) {
    double values[SIZE], largest = 0;
    const double *expected = field();
    EXPECT_OK(tenfold_tensor_gather(x, NULL, NULL, values));
    for (int i = 0; i < SIZE; i++) largest = fmax(largest, fabs(values[i] / pow(expected[i], power) - 1));
    return largest;
}

static tenfold_model *fit(tenfold_tensor *x) {
    SCOPED_POOL(scratch);
    tenfold_model *cp = NULL;
    EXPECT_OK(
        tenfold_decompose(x, TENFOLD_CP, test_options(&scratch, "rank", "1", "method", "als", NULL), NULL, &cp, NULL));
    return cp;
}

static void expect_field_and_free(tenfold_model *cp) {
    tenfold_tensor *rebuilt = NULL;
    EXPECT_OK(tenfold_model_reconstruct(cp, NULL, &rebuilt));
    tenfold_model_free(cp);
    EXPECT_BELOW(distance_from_field(rebuilt, 1), 1e-9);
    tenfold_tensor_free(rebuilt);
}

TEST(communicators_go_with_their_tensors) {
    tenfold_context *context = new_context();
    int before = live_communicators, per_grid = test_team()->all.size > 1;
    for (int step = 0; step < 20; step++) {
        tenfold_tensor *x = lend_slabs(context, step, step);
        EXPECT(live_communicators == before + per_grid);
        tenfold_tensor_free(x);
    }
    make_a_call(context);
    EXPECT(live_communicators == before);
    tenfold_context_free(context);
}

TEST(tensors_whose_borders_differ_share_their_communicators) {
    tenfold_context *context = new_context();
    tenfold_tensor *kept[20];
    int before = live_communicators;
    for (int step = 0; step < COUNT_OF(kept); step++) kept[step] = lend_slabs(context, step, 0);
    EXPECT(live_communicators <= before + 1);
    for (int step = 0; step < COUNT_OF(kept); step++) {
        EXPECT(distance_from_field(kept[step], 1) == 0);
        tenfold_tensor_free(kept[step]);
    }
    tenfold_context_free(context);
}

TEST(results_outlive_their_tensor) {
    tenfold_context *context = new_context();
    int before = live_communicators;
    tenfold_tensor *x = lend_slabs(context, 3, 1), *square = NULL;
    tenfold_model *cp = fit(x);
    tenfold_tensor_free(x);
    x = lend_slabs(context, 9, 2);
    EXPECT_OK(tenfold_hadamard(x, x, &square));
    tenfold_tensor_free(x);
    tenfold_tensor_free(lend_slabs(context, 5, 0));
    expect_field_and_free(cp);
    EXPECT_BELOW(distance_from_field(square, 2), 1e-14);
    tenfold_tensor_free(square);
    make_a_call(context);
    EXPECT(live_communicators == before);
    tenfold_context_free(context);
}

/* As under a garbage collector. */
TEST(processes_may_free_a_tensor_at_different_times) {
    tenfold_context *context = new_context();
    int before = live_communicators;
    bool is_early = team_is_root(test_team());
    tenfold_tensor *x = lend_slabs(context, 3, 1);
    if (is_early) tenfold_tensor_free(x);
    tenfold_tensor *again = lend_slabs(context, 3, 1);
    expect_field_and_free(fit(again));
    tenfold_tensor_free(again);
    make_a_call(context);
    EXPECT(live_communicators == before + (test_team()->all.size > 1));
    if (!is_early) tenfold_tensor_free(x);
    make_a_call(context);
    EXPECT(live_communicators == before);
    tenfold_context_free(context);
}

/* Each idle process says so in another way. */
static tenfold_status lend_nothing(int way, tenfold_tensor **x) {
    const int64_t *offsets[] = {NULL, (int64_t[]){0, 0, 0}, (int64_t[]){77, -1, 0}, NULL, (int64_t[]){40, 0, 0}};
    const int64_t *extents[] = {NULL, (int64_t[]){0, 0, 0}, (int64_t[]){0, 6, 5}, (int64_t[]){3, 0, 1},
                                (int64_t[]){0, 6, 5}};
    return tenfold_tensor_lend(test_context(), TENFOLD_FLOAT64, 3, shape, offsets[way % 5], extents[way % 5], NULL,
                               NULL, x);
}

static void expect_field_in_every_use(tenfold_tensor *x) {
    SCOPED_POOL(scratch);
    const char *path = test_path(&scratch, "lent.npy");
    tenfold_tensor *other = NULL;
    EXPECT(distance_from_field(x, 1) == 0);
    expect_field_and_free(fit(x));
    EXPECT_OK(tenfold_hadamard(x, x, &other));
    EXPECT_BELOW(distance_from_field(other, 2), 1e-14);
    tenfold_tensor_free(other);
    EXPECT_OK(tenfold_tensor_write(x, path));
    EXPECT_OK(tenfold_tensor_read(test_context(), path, NULL, &other));
    EXPECT(distance_from_field(other, 1) == 0);
    tenfold_tensor_free(other);
}

/* No grid of 7 processes has room for 2 × 2 blocks. */
TEST(any_processes_may_lend_nothing) {
    const group *all = &test_team()->all;
    const int grids[][2] = {{1, 1}, {1, 2}, {3, 1}, {2, 2}};
    for (int g = 0; g < COUNT_OF(grids) && grids[g][0] * grids[g][1] <= all->size; g++) {
        int cell = all->size - 1 - all->rank, row = cell / grids[g][1], column = cell % grids[g][1];
        int64_t offsets[] = {40 * row / grids[g][0], 6 * column / grids[g][1], 0};
        int64_t extents[] = {40 * (row + 1) / grids[g][0] - offsets[0], 6 / grids[g][1], 5};
        bool is_idle = row >= grids[g][0];
        const double *own = is_idle ? NULL : field() + offsets[0] * SLICE + offsets[1] * 5;
        tenfold_tensor *x = NULL;
        EXPECT_OK(is_idle ? lend_nothing(all->rank + g, &x)
                          : tenfold_tensor_lend(test_context(), TENFOLD_FLOAT64, 3, shape, offsets, extents,
                                                (int64_t[]){SLICE, 5, 1}, own, &x));
        EXPECT(tenfold_tensor_block(x, NULL, NULL, NULL) == own);
        expect_field_in_every_use(x);
        tenfold_tensor_free(x);
    }
    tenfold_tensor *x = NULL;
    EXPECT_REFUSED(lend_nothing(all->rank, &x), "every process's block is empty");
}
