/* Centring and scaling leave the caller's tensor as it is. */
#include <math.h>

#include "support/fixtures.h"

static double error_of_fit(pool *owner, tenfold_tensor *x, tenfold_model **model) {
    tenfold_options *options = test_options(owner, "ranks", "3,2,3", "standardize", "1", NULL);
    tenfold_report *report = NULL;
    EXPECT_OK(tenfold_decompose(x, TENFOLD_TUCKER, options, NULL, model, &report));
    EXPECT(strcmp(tenfold_report_text(report, "storage"), "dense") == 0 &&
           tenfold_report_number(report, "passes") == 0);
    double error = tenfold_report_number(report, "relative_error");
    tenfold_report_free(report);
    return error;
}

static whole entries_of(pool *owner, const tenfold_tensor *x, const whole *like) {
    void *array = array_of_whole(owner, like, tenfold_tensor_dtype(x));
    EXPECT_OK(tenfold_tensor_gather(x, NULL, NULL, array));
    return whole_of_array(owner, tenfold_tensor_dtype(x), like->order, like->shape, array);
}

TEST(a_tensor_changes_only_if_it_may_and_then_by_rounding) {
    for (int type = 0; type < DTYPE_COUNT; type++) {
        SCOPED_POOL(scratch);
        whole values = whole_random(&scratch, type, 3, (int64_t[]){7, 3, 11}, type);
        values.values[40] = NAN;
        tenfold_tensor *own = handle_of_whole(&scratch, &values, type, FORTRAN_ORDER), *lent = NULL;
        int64_t offsets[3], extents[3], strides[3];
        void *data = tenfold_tensor_block(own, offsets, extents, strides);
        EXPECT_OK(tenfold_tensor_lend(test_context(), type, 3, values.shape, offsets, extents, strides, data, &lent));
        tenfold_tensor_allow_overwrite(lent);
        double error = error_of_fit(&scratch, own, NULL);
        EXPECT_BELOW(fabs(error_of_fit(&scratch, lent, NULL) - error), 1e-4);
        whole after = entries_of(&scratch, own, &values);
        EXPECT(whole_distance(&after, &values) == 0 && isnan(creal(after.values[40])));
        tenfold_tensor_allow_overwrite(own);
        EXPECT_BELOW(fabs(error_of_fit(&scratch, own, NULL) - error), 1e-4);
        after = entries_of(&scratch, own, &values);
        EXPECT(whole_distance(&after, &values) < 4 * dtype_epsilon(type) && isnan(creal(after.values[40])));
        tenfold_tensor_free(lent);
    }
}

TEST(the_model_gives_its_offset_and_scale) {
    SCOPED_POOL(scratch);
    whole values = whole_random(&scratch, TENFOLD_FLOAT64, 3, (int64_t[]){7, 3, 11}, 1);
    tenfold_model *model = NULL;
    int64_t shapes[2][3];
    double offset[3], scale[3], sums[3] = {0}, squares[3] = {0};
    error_of_fit(&scratch, handle_of_whole(&scratch, &values, TENFOLD_FLOAT64, C_ORDER), &model);
    EXPECT_OK(tenfold_model_offset(model, shapes[0], offset));
    EXPECT_OK(tenfold_model_scale(model, shapes[1], scale));
    tenfold_model_free(model);
    for (int i = 0; i < values.size; i++) {
        sums[i / 11 % 3] += creal(values.values[i]) / 77;
        squares[i / 11 % 3] += pow(creal(values.values[i]), 2) / 77;
    }
    for (int n = 0; n < 3; n++) {
        EXPECT(shapes[0][n] == (n == 1 ? 3 : 1) && shapes[1][n] == shapes[0][n]);
        EXPECT_BELOW(fabs(offset[n] - sums[n]) + fabs(scale[n] - sqrt(squares[n] - sums[n] * sums[n])), 1e-14);
    }
}
