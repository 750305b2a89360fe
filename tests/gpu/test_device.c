/* Transfers and products on a device, beside their definitions. */
#include <math.h>

#include "gpu/products.h"
#include "gpu/transfer.h"
#include "support/fixtures.h"
#include "tensor/unfolding.h"

static device *open_gpu(pool *owner) {
    device *gpu = NULL;
    EXPECT_OK(device_open(owner, test_team()->node.rank, &gpu));
    return gpu;
}

static block block_of_whole(pool *owner, const whole *values, tenfold_dtype type) {
    box all = box_whole(values->order, values->shape);
    return block_over(type, C_ORDER, &all, array_of_whole(owner, values, type));
}

static whole fetch(pool *owner, const block *a) {
    block copy;
    EXPECT_OK(block_create(owner, a->type, C_ORDER, &a->box, &copy));
    EXPECT_OK(block_transfer(&copy, a));
    return whole_of_array(owner, a->type, a->box.order, a->box.extent, copy.data);
}

/* The last is longer than the pinned buffer, and than a launch has threads. */
SERIAL_TEST(a_block_comes_back_from_any_part_of_another) {
    for (uint64_t trial = 0; trial < 9; trial++) {
        SCOPED_POOL(memory);
        device *gpu = open_gpu(&memory);
        tenfold_dtype type = trial < 8 ? (tenfold_dtype)(trial % DTYPE_COUNT) : TENFOLD_COMPLEX128;
        whole values = whole_random(&memory, type, 3, (int64_t[]){5, trial < 8 ? 7 : 9973, 11}, trial);
        block given = block_of_whole(&memory, &values, type), larger, wide;
        box around = {3, {-1, 0, -2}, {7, values.shape[1], 17}};
        device_tally tally;
        EXPECT_OK(block_create_on(gpu, &memory, type, (memory_order)(trial / 4 % 2), &around, &larger));
        EXPECT_OK(block_create_on(gpu, &memory, dtype_wide(type), FORTRAN_ORDER, &given.box, &wide));
        EXPECT_OK(block_transfer(&larger, &given));
        EXPECT_OK(block_transfer(&wide, &larger));
        block part = block_part(&larger, &given.box);
        whole direct = fetch(&memory, &part), converted = fetch(&memory, &wide);
        EXPECT(whole_distance(&direct, &values) == 0 && whole_distance(&converted, &values) == 0);
        EXPECT_OK(device_inspect(&wide, 2, &tally));
        EXPECT_BELOW(fabs(sqrt(tally.squares) / whole_norm(&values) - 2), 1e-12);
    }
}

static whole naive_contraction(pool *owner, const contraction *job, bool paired, const whole *x, const whole *thin) {
    whole out = whole_zeros(owner, 1, (int64_t[]){job->left * job->width * job->right});
    for (int64_t w = 0; w < job->width; w++)
        for (int64_t l = 0; l < job->left; l++)
            for (int64_t r = 0; r < job->right; r++) {
                int64_t first = ((paired ? w : 0) * job->left + l) * job->depth * job->right + r;
                int64_t row = job->width_first ? w * job->left + l : l * job->width + w;
                for (int64_t d = 0; d < job->depth; d++)
                    out.values[row * job->right + r] +=
                        x->values[first + d * job->right] * thin->values[d * job->width + w];
            }
    return out;
}

/* Equal terms are the worst case for a running sum. */
static double contraction_error(device *gpu, contraction job, bool paired, bool has_equal_terms) {
    SCOPED_POOL(memory);
    int64_t size = (paired ? job.width : 1) * job.left * job.depth * job.right;
    whole x = whole_random(&memory, job.type, 1, &size, 1);
    whole thin = whole_random(&memory, job.type, 1, (int64_t[]){job.depth * job.width}, 2);
    for (int64_t i = 0; has_equal_terms && i < x.size; i++) x.values[i] = 0.1F;
    for (int64_t i = 0; has_equal_terms && i < thin.size; i++) thin.values[i] = 0.7F;
    whole expected = naive_contraction(&memory, &job, paired, &x, &thin);
    box place = box_whole(1, expected.shape);
    block given = block_of_whole(&memory, &x, job.type), out;
    EXPECT_OK(block_bring_to(gpu, &memory, &given, &given));
    EXPECT_OK(block_create_on(gpu, &memory, job.type, C_ORDER, &place, &out));
    job.x = given.data;
    job.thin = array_of_whole(&memory, &thin, job.type);
    job.out = out.data;
    EXPECT_OK(device_contract(gpu, &job, paired));
    whole found = fetch(&memory, &out);
    return whole_norm(&expected) > 0 ? whole_distance(&found, &expected) : whole_norm(&found);
}

SERIAL_TEST(every_shape_of_contraction_is_right) {
    SCOPED_POOL(memory);
    static const int64_t sides[] = {1, 1, 2, 5, 0}, depths[] = {0, 1, 7, 128, 389, 4096, 4097, 9001};
    device *gpu = open_gpu(&memory);
    uint64_t state = 1;
    for (int trial = 0; trial < 240; trial++) {
        int way = trial % 3;
        contraction job = {(tenfold_dtype)test_choice(&state, DTYPE_COUNT),
                           sides[test_choice(&state, trial % 10 ? 4 : 5)],
                           depths[trial / 3 % COUNT_OF(depths)],
                           sides[test_choice(&state, 4)],
                           1 + test_choice(&state, 4),
                           .width_first = way > 0};
        EXPECT_BELOW(contraction_error(gpu, job, way == 2, false), test_tolerance(job.type));
    }
}

/* One running sum of these would be wrong by 1e-3. */
SERIAL_TEST(long_sums_in_single_precision_keep_their_digits) {
    SCOPED_POOL(memory);
    device *gpu = open_gpu(&memory);
    for (int trial = 0; trial < 8; trial++) {
        contraction job = {TENFOLD_FLOAT32, 1 + trial % 2, 200003, 1 + trial / 2 % 2, 2, .width_first = true};
        EXPECT_BELOW(contraction_error(gpu, job, trial >= 4, true), 2e-6);
    }
}

static double distance_on_root(matrix found, matrix expected) {
    matrix_axpby(-1, expected, 1, found);
    return team_is_root(test_team()) ? sqrt(matrix_squares(found) / matrix_squares(expected)) : 0;
}

/* The host's own are tested beside their definitions elsewhere. */
TEST(an_unfolding_gives_on_a_device_what_it_does_on_the_host) {
    for (int trial = 0; trial < 12; trial++) {
        SCOPED_POOL(memory);
        tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
        whole values = whole_random(&memory, type, 3, (int64_t[]){5, 41, 7}, trial);
        tensor x[2] = {tensor_of_whole(&memory, &values, type, (memory_order)(trial / 6))};
        matrix q, applied[2], triangle[2];
        factor product[2];
        x[1] = x[0];
        EXPECT_OK(block_bring_to(open_gpu(&memory), &memory, &x[0].local, &x[1].local));
        for (int side = 0; side < 2; side++) {
            unfolding u = unfolding_of(tensor_slabs(&x[side]), trial % 3);
            EXPECT_OK(matrix_create(&memory, dtype_wide(type), u.side, 3, &q));
            EXPECT_OK(matrix_clone(&memory, q, &applied[side]));
            matrix_randomise(q, random_stream(trial, "test"), 0);
            EXPECT_OK(unfolding_apply_gram(&u, q, applied[side]));
            EXPECT_OK(unfolding_triangle(&memory, &u, &triangle[side]));
            EXPECT_OK(factor_create(&memory, &x[0].layout.modes[u.mode], type, 3, &product[side]));
            if (u.is_tall) EXPECT_OK(unfolding_multiply(&u, q, &product[side]));
        }
        EXPECT_BELOW(distance_on_root(applied[1], applied[0]), 1e-13);
        EXPECT_BELOW(distance_on_root(triangle[1], triangle[0]), 1e-13);
        if (trial % 3 == 1) EXPECT_BELOW(distance_on_root(product[1].local, product[0].local), 1e-13);
    }
}
