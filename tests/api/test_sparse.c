/* A caller's own entries, and a model's values at a caller's own places. */
#include <math.h>

#include "api/handles.h"
#include "support/fixtures.h"

static void free_tensor(void *tensor) {
    tenfold_tensor_free(tensor);
}

static void free_model(void *model) {
    tenfold_model_free(model);
}

/* Lists every third value, and sets the rest to `unlisted`. Each process gives some of the entries, except that the
 * last of several gives none. */
static tenfold_tensor *list_some(pool *owner, whole *values, tenfold_dtype type, double unlisted) {
    const group *all = &test_team()->all;
    whole own = whole_zeros(owner, 1, &values->size);
    int64_t *indices = NULL, count = 0;
    tenfold_tensor *x = NULL;
    EXPECT_OK(POOL_NEW(owner, values->size * values->order, &indices));
    for (int64_t i = values->size - 1; i >= 0; i--) {
        if (i % 3 != 0) values->values[i] = unlisted;
        if (i % 3 != 0 || i / 3 % max64(1, all->size - 1) != all->rank) continue;
        whole_index(values, i, indices + count * values->order);
        own.values[count++] = values->values[i];
    }
    EXPECT_OK(tenfold_tensor_from_entries(
        test_context(), type, values->order, values->shape, count, indices, array_of_whole(owner, &own, type),
        test_options(owner, "unlisted", isnan(unlisted) ? "missing" : "zero", NULL), &x));
    EXPECT_OK(pool_defer(owner, free_tensor, x));
    return x;
}

static whole draw_values(pool *owner, uint64_t trial) {
    uint64_t state = trial;
    int order = 2 + (int)(trial % 3);
    int64_t shape[MAX_ORDER];
    for (int n = 0; n < order; n++) shape[n] = (order > 2 ? 4 : 22) + 3 * test_choice(&state, 2);
    return whole_random(owner, (tenfold_dtype)(trial % DTYPE_COUNT), order, shape, trial);
}

TEST(any_process_may_give_any_entry) {
    for (uint64_t trial = 0; trial < 12; trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
        whole values = draw_values(&scratch, trial);
        void *array = array_of_whole(&scratch, &values, type);
        tenfold_tensor *x = list_some(&scratch, &values, type, 0);
        double norm = 0;
        EXPECT(strcmp(tenfold_tensor_storage(x), "sparse") == 0 && !tenfold_tensor_block(x, NULL, NULL, NULL));
        EXPECT_OK(tenfold_tensor_gather(x, NULL, NULL, array));
        whole found = whole_of_array(&scratch, type, values.order, values.shape, array);
        EXPECT(whole_distance(&found, &values) == 0);
        EXPECT_OK(tenfold_norm(x, 2, &norm));
        EXPECT_BELOW(fabs(norm / whole_norm(&values) - 1), 1e-14);
    }
}

static tenfold_model *fitted(pool *owner, tenfold_tensor *x, bool is_tucker, const tenfold_model *start,
                             double *error) {
    const char *ranks = (const char *[]){"2,2", "2,2,2", "2,2,2,2"}[tenfold_tensor_order(x) - 2];
    tenfold_options *options = test_options(owner, is_tucker ? "ranks" : "rank", is_tucker ? ranks : "2", "method",
                                            is_tucker ? "hooi" : "als", "max-iters", "3", "tol", "0", NULL);
    tenfold_model *m = NULL;
    tenfold_report *report = NULL;
    EXPECT_OK(tenfold_decompose(x, is_tucker ? TENFOLD_TUCKER : TENFOLD_CP, options, start, &m, &report));
    *error = tenfold_report_number(report, "relative_error");
    tenfold_report_free(report);
    EXPECT_OK(pool_defer(owner, free_model, m));
    return m;
}

/* Each process asks for all the places, the last one first. */
static whole values_of(pool *owner, const tenfold_model *m, tenfold_dtype type, const whole *like) {
    int64_t *indices = NULL;
    void *array = array_of_whole(owner, like, dtype_wide(type));
    EXPECT_OK(POOL_NEW(owner, like->size * like->order, &indices));
    for (int64_t i = 0; i < like->size; i++) whole_index(like, like->size - 1 - i, indices + i * like->order);
    EXPECT_OK(tenfold_model_values(m, like->size, indices, array));
    whole backwards = whole_of_array(owner, dtype_wide(type), like->order, like->shape, array);
    whole found = whole_zeros(owner, like->order, like->shape);
    for (int64_t i = 0; i < like->size; i++) found.values[i] = backwards.values[like->size - 1 - i];
    return found;
}

TEST(a_fit_is_that_of_the_dense_tensor_in_every_type) {
    for (uint64_t trial = 0; trial < 16; trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
        bool is_tucker = trial / 4 % 2;
        whole values = draw_values(&scratch, trial);
        tenfold_tensor *sparse = list_some(&scratch, &values, type, trial < 8 ? 0 : NAN);
        double error = 0, dense_error = 0;
        tenfold_tensor *x = handle_of_whole(&scratch, &values, type, C_ORDER);
        whole other = whole_random(&scratch, type, values.order, values.shape, 100 + trial);
        tenfold_model *start =
            fitted(&scratch, handle_of_whole(&scratch, &other, type, C_ORDER), is_tucker, NULL, &error);
        whole found = values_of(&scratch, fitted(&scratch, sparse, is_tucker, start, &error), type, &values);
        tenfold_model *dense = fitted(&scratch, x, is_tucker, start, &dense_error);
        whole expected = whole_of_model(&scratch, &dense->model);
        EXPECT_BELOW(whole_distance(&found, &expected), dtype_is_single(type) ? 1e-3 : 1e-8);
        EXPECT_BELOW(fabs(error - whole_distance(&found, &values)), 10 * test_tolerance(type));
    }
}

TEST(repeats_add_up_among_zeros_and_bad_entries_are_refused_everywhere) {
    SCOPED_POOL(scratch);
    const int64_t shape[] = {3, 5}, twice[] = {2, 4, 2, 4}, outside[] = {1, 5}, negative[] = {-1, 0};
    const double values[] = {1.5, 2};
    const group *all = &test_team()->all;
    int64_t from_last = all->rank == all->size - 1;
    tenfold_context *context = test_context();
    tenfold_tensor *x = NULL;
    double norm = 0;
    EXPECT_OK(tenfold_tensor_from_entries(context, TENFOLD_FLOAT64, 2, shape, 2, twice, values, NULL, &x));
    EXPECT_OK(tenfold_norm(x, 2, &norm));
    tenfold_tensor_free(x);
    EXPECT(norm == 3.5 * all->size);
    EXPECT_REFUSED(tenfold_tensor_from_entries(context, TENFOLD_FLOAT64, 2, shape, 2 * from_last, twice, values,
                                               test_options(&scratch, "unlisted", "missing", NULL), &x),
                   "2, 4");
    EXPECT_REFUSED(
        tenfold_tensor_from_entries(context, TENFOLD_FLOAT64, 2, shape, from_last, outside, values, NULL, &x),
        "outside");
    EXPECT_REFUSED(
        tenfold_tensor_from_entries(context, TENFOLD_FLOAT64, 2, shape, from_last, negative, values, NULL, &x),
        "outside");
    EXPECT_REFUSED(tenfold_tensor_from_entries(context, TENFOLD_FLOAT64, 2, shape, from_last, NULL, NULL, NULL, &x),
                   "NULL");
}
