#include <math.h>

#include "solve/tucker/cut.h"
#include "support/fixtures.h"

static double storage_of(int order, const int64_t *lengths, const int64_t *ranks) {
    double storage = size_product(order, ranks);
    for (int n = 0; n < order; n++) storage += lengths[n] * ranks[n];
    return storage;
}

/* Each entry becomes the squares outside the corner that ends at it. */
static long double *losses_of(pool *owner, const whole *core) {
    long double *sums = NULL;
    EXPECT_OK(POOL_NEW(owner, core->size, &sums));
    for (int64_t place = 0; place < core->size; place++) sums[place] = pow(cabs(core->values[place]), 2);
    for (int64_t n = core->order - 1, stride = 1; n >= 0; stride *= core->shape[n--])
        for (int64_t place = 0; place < core->size; place++)
            if (place / stride % core->shape[n] > 0) sums[place] += sums[place - stride];
    for (int64_t place = 0; place < core->size; place++) sums[place] = sums[core->size - 1] - sums[place];
    return sums;
}

/* `excess` is the storage that the choice may take beyond the least, relatively. */
static void check_cut(tenfold_dtype type, int order, const int64_t *shape, double share, double excess) {
    SCOPED_POOL(scratch);
    whole core = whole_random(&scratch, type, order, shape, 3);
    int64_t index[MAX_ORDER];
    int64_t lengths[MAX_ORDER];
    for (int n = 0; n < order; n++) lengths[n] = shape[n] * (1 + 9 * (n % 2));
    for (int64_t place = 0; place < core.size; place++) {
        double decay = 0;
        whole_index(&core, place, index);
        for (int n = 0; n < order; n++) decay += (3.0 + n) * index[n] / shape[n];
        core.values[place] *= exp(-decay);
    }
    layout on;
    model m;
    EXPECT_OK(layout_choose(test_team(), NULL, order, lengths, C_ORDER, &on));
    EXPECT_OK(model_create(&scratch, &TUCKER_SIZE(shape), type, &on, &m));
    box all = box_whole(order, shape);
    block values = block_over(TENFOLD_COMPLEX128, C_ORDER, &all, core.values);
    block_copy(m.cores, &values);

    long double *losses = losses_of(&scratch, &core);
    double slack = share * pow(whole_norm(&core), 2);
    double least = INFINITY;
    for (int64_t place = 0; place < core.size; place++) {
        if (losses[place] > slack) continue;
        whole_index(&core, place, index);
        for (int n = 0; n < order; n++) index[n]++;
        least = fmin(least, storage_of(order, lengths, index));
    }
    int64_t ranks[MAX_ORDER];
    int64_t end = 0;
    EXPECT_OK(cut_choose(&m, lengths, slack, ranks));
    for (int n = 0; n < order; n++) end = end * shape[n] + ranks[n] - 1;
    EXPECT_BELOW((double)losses[end], slack);
    EXPECT_BELOW(storage_of(order, lengths, ranks), least * (1 + excess));
}

TEST(a_small_core_gets_the_best_of_all_corners) {
    uint64_t state = 7;
    for (int trial = 0; trial < 12; trial++) {
        int order = 2 + trial % 3;
        int64_t shape[4];
        for (int n = 0; n < order; n++) shape[n] = 1 + test_choice(&state, 9);
        check_cut(trial % DTYPE_COUNT, order, shape, pow(0.1, 1 + test_choice(&state, 4)), 0);
    }
}

TEST(a_distributed_core_gets_nearly_the_best) {
    check_cut(TENFOLD_FLOAT32, 3, (int64_t[]){90, 50, 61}, 1e-2, 0.005);
}
