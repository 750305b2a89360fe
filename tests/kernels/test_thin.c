/* The products of thin matrices, on every kernel, against three loops. */
#include <math.h>

#include "kernels/thin.h"
#include "support/fixtures.h"

static strided random_operand(pool *owner, int64_t rows, int64_t columns, uint64_t *state) {
    bool is_transposed = test_choice(state, 2);
    int64_t stride = (is_transposed ? rows : columns) + test_choice(state, 3);
    int64_t count = ((is_transposed ? columns : rows) - 1) * stride + (is_transposed ? rows : columns);
    whole values = whole_random(owner, TENFOLD_FLOAT64, 1, &count, *state);
    return (strided){array_of_whole(owner, &values, TENFOLD_FLOAT64), is_transposed ? 1 : stride,
                     is_transposed ? stride : 1};
}

SERIAL_TEST(thin_products_of_any_shape) {
    static const int widths[] = {8, 8, 34, MOST_THIN_COLUMNS};
    uint64_t state = 5;
    for (int turn = 0; turn < 900; turn++) {
        SCOPED_POOL(scratch);
        thin_product p = {1 + test_choice(&state, 41), 1 + test_choice(&state, turn % 5 ? 20 : 600),
                          1 + test_choice(&state, widths[test_choice(&state, COUNT_OF(widths))]), .alpha = -1.5,
                          turn % 2 * 0.25};
        p.a = random_operand(&scratch, p.rows, p.depth, &state);
        p.b = random_operand(&scratch, p.depth, p.columns, &state);
        p.c_stride = p.columns + (test_choice(&state, 3) == 0);
        EXPECT_OK(POOL_NEW(&scratch, p.rows * p.c_stride, &p.c));
        for (int64_t i = 0; i < p.rows * p.c_stride; i++) p.c[i] = p.beta == 0 && i % p.c_stride < p.columns ? NAN : 8;
        thin_loops_of(test_kernel(turn))->multiply(&p);
        double worst = 0;
        for (int64_t i = 0; i < p.rows; i++)
            for (int64_t j = 0; j < p.c_stride; j++) {
                double sum = j < p.columns ? 8 * p.beta : 8;
                for (int64_t d = 0; j < p.columns && d < p.depth; d++)
                    sum += p.alpha * p.a.data[i * p.a.row_step + d * p.a.column_step] *
                           p.b.data[d * p.b.row_step + j * p.b.column_step];
                worst += fabs(sum - p.c[i * p.c_stride + j]);
            }
        EXPECT_BELOW(worst, 1e-10);
    }
}
