/* The library as a simulation uses it: through the public header, on its own blocks. */
#include <math.h>
#include <stdlib.h>

#include "support/fixtures.h"

enum { RANK = 2, GHOSTS = 2 };
static const int64_t shape[] = {9, 6, 5};

/* A sum of two outer products. */
static double field(int64_t i, int64_t j, int64_t k) {
    return sin(1.0 + i) * (j + 1.0) * cos(0.5 * k) + (i - 3.0) * cos(2.0 * j) * (k + 1.0);
}

/* A process's block along mode 0, in Fortran order between ghost cells. */
typedef struct padded_block {
    int64_t offsets[3], extents[3], strides[3], size;
    double *cells, *interior;
} padded_block;

/* The slabs are uneven, some are empty, and the last process has the first. */
static padded_block make_block(pool *owner, MPI_Comm communicator, int64_t ghosts, double scale) {
    int rank = 0, size = 0;
    MPI_Comm_rank(communicator, &rank);
    MPI_Comm_size(communicator, &size);
    int64_t part = size - 1 - rank, start = shape[0] * part * part / (size * size);
    padded_block s = {
        {start, 0, 0}, {shape[0] * (part + 1) * (part + 1) / (size * size) - start, shape[1], shape[2]}, .size = 1};
    for (int n = 0; n < 3; s.size *= s.extents[n++] + 2 * ghosts) s.strides[n] = s.size;
    EXPECT_OK(POOL_NEW(owner, s.size, &s.cells));
    s.interior = s.cells + ghosts * (s.strides[0] + s.strides[1] + s.strides[2]);
    for (int64_t i = 0; i < s.size; i++) s.cells[i] = INFINITY;
    for (int64_t k = 0; k < shape[2]; k++)
        for (int64_t j = 0; j < shape[1]; j++)
            for (int64_t i = 0; i < s.extents[0]; i++)
                s.interior[i + j * s.strides[1] + k * s.strides[2]] = scale * field(start + i, j, k);
    return s;
}

static tenfold_status lend(tenfold_context *context, const padded_block *s, tenfold_tensor **x) {
    return tenfold_tensor_lend(context, TENFOLD_FLOAT64, 3, shape, s->offsets, s->extents, s->strides, s->interior, x);
}

static double largest_misfit(const tenfold_model *cp, double scale) {
    double a[9][RANK], b[6][RANK], c[5][RANK], largest = 0;
    const double *weights = tenfold_model_weights(cp);
    EXPECT_OK(tenfold_model_factor(cp, 0, a));
    EXPECT_OK(tenfold_model_factor(cp, 1, b));
    EXPECT_OK(tenfold_model_factor(cp, 2, c));
    for (int place = 0; place < 9 * 6 * 5; place++) {
        int i = place / 30, j = place / 5 % 6, k = place % 5;
        double value = 0;
        for (int r = 0; r < RANK; r++) value += weights[r] / scale * a[i][r] * b[j][r] * c[k][r];
        largest = fmax(largest, fabs(value - field(i, j, k)));
    }
    return largest;
}

static void decompose_slabs(MPI_Comm communicator, int64_t ghosts, double scale, bool with_a_hole) {
    SCOPED_POOL(memory);
    padded_block s = make_block(&memory, communicator, ghosts, scale),
                 untouched = make_block(&memory, communicator, ghosts, scale);
    tenfold_context *context = NULL;
    tenfold_tensor *x = NULL;
    tenfold_model *cp = NULL;
    tenfold_report *report = NULL;
    if (with_a_hole && s.extents[0] > 0 && s.offsets[0] == 0) s.interior[0] = untouched.interior[0] = NAN;
    EXPECT_OK(tenfold_context_create_fortran(MPI_Comm_c2f(communicator), NULL, &context));
    EXPECT_OK(lend(context, &s, &x));
    EXPECT_OK(tenfold_decompose(x, TENFOLD_CP, test_options(&memory, "rank", "2", NULL), NULL, &cp, &report));
    EXPECT(memcmp(s.cells, untouched.cells, s.size * sizeof *s.cells) == 0);
    EXPECT_BELOW(largest_misfit(cp, scale), 1e-9);
    EXPECT_BELOW(tenfold_report_number(report, "relative_error"), 1e-11);
    EXPECT(tenfold_report_number(report, "missing") == with_a_hole);
    tenfold_report_free(report);
    tenfold_model_free(cp);
    tenfold_tensor_free(x);
    tenfold_context_free(context);
}

TEST(lent_blocks_are_decomposed_and_never_changed) {
    decompose_slabs(MPI_COMM_WORLD, GHOSTS, 1, false);
    decompose_slabs(MPI_COMM_WORLD, 0, 1e-200, false);
    decompose_slabs(MPI_COMM_WORLD, 0, 1, true);
}

TEST(two_halves_of_a_job_decompose_their_own_tensors) {
    MPI_Comm half = MPI_COMM_NULL;
    int parity = test_team()->all.rank % 2;
    MPI_Comm_split(MPI_COMM_WORLD, parity, 0, &half);
    decompose_slabs(half, GHOSTS, 1 + parity, false);
    MPI_Comm_free(&half);
}

static double norm_of(tenfold_tensor *x) {
    tenfold_report *report = NULL;
    EXPECT_OK(tenfold_tensor_describe(x, NULL, &report));
    double norm = tenfold_report_number(report, "norm");
    tenfold_report_free(report);
    return norm;
}

TEST(each_call_sees_what_the_caller_has_written_since) {
    SCOPED_POOL(memory);
    padded_block s = make_block(&memory, MPI_COMM_WORLD, 0, 1);
    tenfold_tensor *lent = NULL, *own = NULL;
    int64_t extents[3];
    EXPECT_OK(lend(test_context(), &s, &lent));
    EXPECT_OK(tenfold_tensor_create(test_context(), TENFOLD_FLOAT32, 3, shape, NULL, &own));
    double before = norm_of(lent);
    EXPECT(norm_of(own) == 0);
    for (int64_t i = 0; i < s.size; i++) s.cells[i] *= 2;
    float *values = tenfold_tensor_block(own, NULL, extents, NULL);
    for (int64_t i = 0; i < size_product(3, extents); i++) values[i] = 1;
    EXPECT(norm_of(lent) == 2 * before && norm_of(own) == sqrt(270));
    tenfold_tensor_free(lent);
    tenfold_tensor_free(own);
}

TEST(a_fit_gives_an_owned_tensor_back_bit_for_bit) {
    static const float largest[] = {1e-30F, 1e12F, 1e37F}; /* the last is too far from the others to scale in place */
    for (int trial = 0; trial < COUNT_OF(largest); trial++) {
        SCOPED_POOL(memory);
        whole values = whole_random(&memory, TENFOLD_FLOAT32, 3, shape, 5);
        for (int64_t i = 0; i < values.size; i++) values.values[i] *= 0x1p-110;
        for (int64_t i = 0; trial == 1 && i < values.size; i++) values.values[i] *= 0x1p100;
        values.values[7] = largest[trial];
        tenfold_tensor *x = handle_of_whole(&memory, &values, TENFOLD_FLOAT32, C_ORDER);
        float after[9 * 6 * 5];
        EXPECT_OK(tenfold_decompose(x, TENFOLD_CP, test_options(&memory, "rank", "1", NULL), NULL, NULL, NULL));
        EXPECT_OK(tenfold_tensor_gather(x, NULL, NULL, after));
        bool is_same = true;
        for (int64_t i = 0; i < values.size; i++) is_same &= after[i] == (float)creal(values.values[i]);
        EXPECT(is_same);
    }
}

TEST(a_fit_refuses_options_that_contradict_its_tensor) {
    static const char *const late[][2] = {
        {"dtype", "float32"}, {"shape", "9x6"}, {"grid", "5x5x5"}, {"threads", "999"}};
    SCOPED_POOL(memory);
    whole values = whole_random(&memory, TENFOLD_FLOAT64, 3, shape, 5);
    tenfold_tensor *x = handle_of_whole(&memory, &values, TENFOLD_FLOAT64, C_ORDER);
    for (int i = 0; i < COUNT_OF(late); i++) {
        const tenfold_options *options = test_options(&memory, "rank", "1", late[i][0], late[i][1], NULL);
        EXPECT_REFUSED(tenfold_decompose(x, TENFOLD_CP, options, NULL, NULL, NULL), late[i][0]);
    }
    const tenfold_options *agreeing = test_options(&memory, "rank", "1", "dtype", "float64", "shape", "9x6x5", NULL);
    EXPECT_OK(tenfold_decompose(x, TENFOLD_CP, agreeing, NULL, NULL, NULL));
}

TEST(a_call_on_a_null_handle_clears_its_results) {
    int anything = 0;
    tenfold_model *cp = (void *)&anything;
    tenfold_report *report = (void *)&anything;
    EXPECT_REFUSED(tenfold_decompose(NULL, TENFOLD_CP, NULL, NULL, &cp, &report), "NULL");
    EXPECT(!cp && !report);
}

TEST(each_process_gathers_the_part_that_it_asks_for) {
    SCOPED_POOL(memory);
    padded_block s = make_block(&memory, MPI_COMM_WORLD, GHOSTS, 1);
    int64_t k = test_team()->all.rank % 5;
    tenfold_tensor *x = NULL;
    double line[8];
    EXPECT_OK(lend(test_context(), &s, &x));
    EXPECT_OK(tenfold_tensor_gather(x, (int64_t[]){1, 4, k}, (int64_t[]){8, 1, 1}, line));
    for (int i = 0; i < 8; i++) EXPECT(line[i] == field(1 + i, 4, k));
    EXPECT_REFUSED(tenfold_tensor_gather(x, (int64_t[]){k ? 0 : 2, 0, 0}, (int64_t[]){8, 1, 1}, line),
                   "outside mode 0");
    tenfold_tensor_free(x);
}

TEST(one_process_with_a_bad_block_fails_them_all) {
    SCOPED_POOL(memory);
    padded_block s = make_block(&memory, MPI_COMM_WORLD, 0, 1);
    tenfold_tensor *x = NULL;
    bool is_culprit = team_is_root(test_team());
    s.extents[0] -= is_culprit;
    EXPECT_REFUSED(lend(test_context(), &s, &x), "Cartesian");
    s.extents[0] += is_culprit;
    if (is_culprit) s.interior[s.size - 1] = -INFINITY;
    EXPECT_OK(lend(test_context(), &s, &x));
    tenfold_model *cp = NULL;
    EXPECT_REFUSED(tenfold_decompose(x, TENFOLD_CP, test_options(&memory, "rank", "2", NULL), NULL, &cp, NULL),
                   "(8, 5, 4)");
    EXPECT(cp == NULL);
    tenfold_tensor_free(x);
}

static int stop_on_the_last_process(const tenfold_progress *progress, void *latest) {
    const group *all = &test_team()->all;
    *(tenfold_progress *)latest = *progress;
    return progress->iteration == 3 && all->rank == all->size - 1;
}

TEST(a_callback_on_any_process_stops_the_run_with_the_model_so_far) {
    SCOPED_POOL(memory);
    whole values = whole_random(&memory, TENFOLD_FLOAT64, 3, shape, 1);
    tenfold_tensor *x = handle_of_whole(&memory, &values, TENFOLD_FLOAT64, C_ORDER);
    tenfold_options *options = test_options(&memory, "rank", "2", "method", "als", NULL);
    tenfold_progress latest = {0};
    tenfold_model *cp = NULL;
    tenfold_report *report = NULL, *check = NULL;
    tenfold_context_set_progress(test_context(), stop_on_the_last_process, &latest);
    tenfold_status status = tenfold_decompose(x, TENFOLD_CP, options, NULL, &cp, &report);
    tenfold_context_set_progress(test_context(), NULL, NULL);
    EXPECT_OK(status);
    EXPECT(strcmp(tenfold_report_text(report, "stop"), "signal") == 0 && tenfold_report_length(report, "history") == 3);
    EXPECT_OK(tenfold_model_assess(cp, x, NULL, &check));
    EXPECT_BELOW(fabs(tenfold_report_number(check, "relative_error") - latest.relative_error), 1e-12);
    EXPECT_BELOW(fabs(tenfold_report_number(report, "history.2") - latest.relative_error), 1e-12);
    EXPECT(isnan(tenfold_report_number(report, "history.3")) && !tenfold_report_text(report, "no.such.key"));
    tenfold_report_free(report);
    tenfold_report_free(check);
    tenfold_model_free(cp);
}
