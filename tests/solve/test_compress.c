#include "solve/search/compress.h"
#include "support/fixtures.h"

static whole planted(pool *owner, tenfold_dtype type, int order, const int64_t *shape, const int64_t *ranks) {
    whole x = whole_random(owner, type, order, ranks, 1);
    for (int n = 0; n < order; n++) {
        whole basis = whole_random(owner, type, 2, (int64_t[]){shape[n], ranks[n]}, 2 + n);
        x = whole_mode_product(owner, &x, n, &basis, false);
    }
    return x;
}

TEST(compression_holds_a_tensor_of_lower_ranks) {
    static const struct {
        int order;
        int64_t shape[4], own[4], asked[4];
    } cases[] = {{2, {30, 25}, {3, 3}, {4, 5}},
                 {3, {20, 17, 40}, {3, 4, 10}, {4, 4, 10}},
                 {3, {40, 2, 30}, {9, 1, 9}, {9, 1, 9}},
                 {4, {14, 3, 9, 8}, {2, 3, 2, 2}, {3, 3, 2, 4}}};
    for (int trial = 0; trial < COUNT_OF(cases) * DTYPE_COUNT; trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = trial % DTYPE_COUNT;
        int order = cases[trial / DTYPE_COUNT].order;
        whole values = planted(&scratch, type, order, cases[trial / DTYPE_COUNT].shape, cases[trial / DTYPE_COUNT].own);
        tensor x = tensor_of_whole(&scratch, &values, type, trial % 3 == 0);
        dataset *data = NULL;
        run *r = NULL;
        const compression *c = NULL;
        EXPECT_OK(dataset_of_tensor(&scratch, &x, &data));
        EXPECT_OK(run_create(&scratch, least_squares(data), NULL, stop_rules_of(NULL), &r));
        EXPECT_OK(compress(r, &r->section, cases[trial / DTYPE_COUNT].asked, &c));
        whole rebuilt = whole_of_tensor(&scratch, &c->core);
        for (int n = 0; n < order; n++) {
            whole basis = whole_of_factor(&scratch, &c->bases[n]);
            rebuilt = whole_mode_product(&scratch, &rebuilt, n, &basis, false);
        }
        EXPECT_BELOW(whole_distance(&rebuilt, &values), test_tolerance(type));
        EXPECT_BELOW(c->outside, test_tolerance(type) * data->norm * data->norm);
    }
}
