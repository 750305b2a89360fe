/* Evaluation and the normal form, for every kind of model. */
#include <math.h>

#include "data/dataset.h"
#include "model/normal_form.h"
#include "model/planted.h"
#include "support/fixtures.h"

enum { TRIALS = 24 };

static const int64_t ranks[] = {2, 3, 2, 1, 2, 2};
static const model_size sizes[] = {
    {TENFOLD_CP, 4, .ranks = NULL}, {TENFOLD_TUCKER, 1, .ranks = ranks}, {TENFOLD_BTD, 2, .ranks = ranks}};

/* A random tensor, and a random model on its layout. */
static model draw(pool *owner, int trial, const int64_t *shape, whole *values, tensor *x) {
    tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
    model m;
    *values = whole_random(owner, type, 3, shape, trial);
    *x = tensor_of_whole(owner, values, type, trial / 12);
    EXPECT_OK(model_create(owner, &sizes[trial % 3], type, &x->layout, &m));
    model_randomise(&m, random_stream(trial, "test"));
    for (int r = 0; m.weights && r < 4; r++) m.weights[r] = r - 1.5;
    return m;
}

TEST(values_and_residuals_follow_the_definition) {
    for (int trial = 0; trial < TRIALS; trial++) {
        SCOPED_POOL(memory);
        whole values;
        tensor x;
        dataset *data = NULL;
        double squares = 0;
        bool has_many_tiles = trial % 11 == 0;
        model m = draw(&memory, trial, has_many_tiles ? (int64_t[]){47, 43, 37} : (int64_t[]){3, 7, 5}, &values, &x);
        whole expected = whole_of_model(&memory, &m);
        EXPECT_OK(dataset_of_tensor(&memory, &x, &data));
        EXPECT_OK(data_residual(data, &m, false, &squares));
        EXPECT_BELOW(fabs(sqrt(squares) / data->norm / whole_distance(&expected, &values) - 1), test_tolerance(m.type));
        EXPECT_OK(model_reconstruct(&m, &x));
        whole found = whole_of_tensor(&memory, &x);
        EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(m.type));
    }
}

static void expect_orthonormal(const factor *columns) {
    SCOPED_POOL(scratch);
    whole a = whole_of_factor(&scratch, columns);
    whole gram = whole_mode_product(&scratch, &a, 0, &a, true);
    for (int64_t i = 0; i < gram.shape[0]; i++) gram.values[i * gram.shape[0] + i] -= 1;
    EXPECT_BELOW(whole_norm(&gram), 1e-14);
}

static void expect_largest_entry_positive(const factor *column) {
    SCOPED_POOL(scratch);
    whole a = whole_of_factor(&scratch, column);
    double complex largest = 0;
    for (int64_t i = 0; i < a.size; i++) largest = cabs(a.values[i]) > cabs(largest) ? a.values[i] : largest;
    EXPECT_BELOW(cabs(largest - cabs(largest)), 1e-15);
}

TEST(the_normal_form_keeps_the_tensor) {
    for (int trial = 0; trial < TRIALS / 2; trial++) {
        SCOPED_POOL(memory);
        whole values;
        tensor x;
        model m = draw(&memory, trial, (int64_t[]){3, 7, 5}, &values, &x);
        matrix_scale(m.factors[0].local, 1e200);
        matrix_scale(m.factors[1].local, 1e-200);
        matrix_zero(matrix_columns(m.factors[2].local, 1, 1));
        whole before = whole_of_model(&memory, &m);
        EXPECT_OK(model_normalise(&m, (form_limits){0}));
        whole after = whole_of_model(&memory, &m);
        EXPECT_BELOW(whole_distance(&after, &before), 1e-14);
        for (int64_t term = 0; term < m.size.terms; term++) {
            EXPECT(!m.weights || m.weights[term] >= (term < 3 ? m.weights[term + 1] : 0));
            for (int n = 0; n < 3; n++) {
                factor columns = model_term_factor(&m, term, n);
                expect_orthonormal(&columns);
                if (m.weights && n > 0) expect_largest_entry_positive(&columns);
            }
        }
    }
}
