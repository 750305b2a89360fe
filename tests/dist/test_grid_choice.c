#include <math.h>

#include "dist/grid_choice.h"
#include "support/fixtures.h"

static bool chooses(int64_t processes, const int64_t *shape, memory_order storage, const int64_t *chunk,
                    const int64_t *expected) {
    int64_t parts[MAX_ORDER];
    EXPECT_OK(grid_choose(NULL, processes, (grid_problem){3, shape, storage, chunk}, parts));
    return memcmp(parts, expected, 3 * sizeof *parts) == 0;
}

SERIAL_TEST(the_grid_follows_the_shape_and_splits_slow_modes_first) {
    EXPECT(chooses(1000, (int64_t[]){500, 500, 500}, C_ORDER, NULL, (int64_t[]){10, 10, 10}));
    EXPECT(chooses(7, (int64_t[]){20, 9000, 20}, C_ORDER, NULL, (int64_t[]){1, 7, 1}));
    EXPECT(chooses(2, (int64_t[]){400, 400, 400}, C_ORDER, NULL, (int64_t[]){2, 1, 1}));
    EXPECT(chooses(2, (int64_t[]){400, 400, 400}, FORTRAN_ORDER, NULL, (int64_t[]){1, 1, 2}));
}

SERIAL_TEST(the_grid_cuts_between_chunks_where_it_can) {
    const int64_t cube[] = {400, 400, 400};
    EXPECT(chooses(8, cube, C_ORDER, (int64_t[]){1, 400, 400}, (int64_t[]){8, 1, 1}));
    EXPECT(chooses(4, cube, C_ORDER, (int64_t[]){400, 10, 10}, (int64_t[]){1, 2, 2}));
    EXPECT(chooses(8, cube, C_ORDER, (int64_t[]){50, 50, 50}, (int64_t[]){2, 2, 2}));
    EXPECT(chooses(8, cube, C_ORDER, cube, (int64_t[]){2, 2, 2}));
}

static double plain_cost(const grid_problem *x, const int64_t *parts, int64_t processes) {
    double entries = 1, decoded = 1, rows = 0;
    for (int n = 0; n < x->order; n++) {
        int64_t most = 0;
        for (int64_t part = 0; x->chunk && part < min64(parts[n], x->shape[n]); part++) {
            int64_t first = even_split(x->shape[n], parts[n], part) / x->chunk[n];
            int64_t last = (even_split(x->shape[n], parts[n], part + 1) - 1) / x->chunk[n];
            int64_t count = 0;
            for (int64_t i = 0; i < x->shape[n]; i++) count += i / x->chunk[n] >= first && i / x->chunk[n] <= last;
            most = max64(most, count);
        }
        double extent = ceil((double)x->shape[n] / parts[n]);
        entries *= extent;
        decoded *= most;
        rows += extent * (200 - 150.0 * parts[n] / processes);
    }
    return entries + 4 * decoded + rows;
}

static double exhaustive_cost(const grid_problem *x, int64_t *parts, int mode, int64_t left, int64_t processes) {
    parts[mode] = left;
    if (mode == x->order - 1) return plain_cost(x, parts, processes);
    double least = INFINITY;
    for (parts[mode] = 1; parts[mode] <= left; parts[mode]++)
        if (left % parts[mode] == 0)
            least = fmin(least, exhaustive_cost(x, parts, mode + 1, left / parts[mode], processes));
    return least;
}

SERIAL_TEST(no_grid_costs_less_than_the_chosen_one) {
    for (uint64_t trial = 0; trial < 400; trial++) {
        uint64_t state = trial;
        int64_t shape[MAX_ORDER], chunk[MAX_ORDER], parts[MAX_ORDER], scratch[MAX_ORDER];
        int64_t processes = (1 + test_choice(&state, 60)) * (1 + test_choice(&state, 6));
        grid_problem x = {1 + (int)test_choice(&state, 6), shape, trial % 3 ? C_ORDER : FORTRAN_ORDER, NULL};
        for (int n = 0; n < x.order; n++) {
            shape[n] = 1 + test_choice(&state, trial % 4 < 2 ? 6 : 40);
            chunk[n] = 1 + test_choice(&state, shape[n] + 2);
        }
        if (trial % 2 && size_product(x.order, chunk) > 1) x.chunk = chunk;
        EXPECT_OK(grid_choose(NULL, processes, x, parts));
        EXPECT(size_product(x.order, parts) == processes);
        EXPECT_BELOW(plain_cost(&x, parts, processes) / exhaustive_cost(&x, scratch, 0, processes, processes) - 1,
                     1e-11);
    }
}

/* An exhaustive search of these would not end. */
SERIAL_TEST(every_order_and_count_has_a_grid) {
    const int64_t counts[] = {1536, 55440, 1 << 20, 735134400, INT32_MAX};
    for (uint64_t trial = 0; trial < 4 * COUNT_OF(counts); trial++) {
        uint64_t state = trial;
        int64_t shape[MAX_ORDER], chunk[MAX_ORDER], parts[MAX_ORDER], processes = counts[trial / 4];
        for (int n = 0; n < MAX_ORDER; n++) {
            shape[n] = trial % 4 < 2 ? 4 : 1 + test_choice(&state, 30);
            chunk[n] = trial % 2 ? 1 + test_choice(&state, shape[n]) : 1;
        }
        EXPECT_OK(grid_choose(NULL, processes, (grid_problem){MAX_ORDER, shape, C_ORDER, chunk}, parts));
        EXPECT(size_product(MAX_ORDER, parts) == processes);
    }
}

SERIAL_TEST(a_grid_that_does_not_fit_is_refused) {
    SCOPED_POOL(memory);
    int64_t parts[MAX_ORDER], shape[] = {5, 5, 5};
    tenfold_options *options = test_options(&memory, "grid", "2x2x1", NULL);
    EXPECT_REFUSED(grid_choose(options, 3, (grid_problem){3, shape, C_ORDER, NULL}, parts), "for 4 processes");
    EXPECT_REFUSED(grid_choose(options, 4, (grid_problem){2, shape, C_ORDER, NULL}, parts), "has 3 modes");
}
