/* The ways to a dataset's entries, for every storage, beside their definitions. */
#include <math.h>

#include "data/storage.h"
#include "model/planted.h"
#include "support/fixtures.h"
#include "tensor/fingerprint.h"
#include "tensor/unfolding.h"

/* Each storage, and then the first two again with every optional operation left to the shared loops. */
enum { WAYS = TEST_STORAGES + 2 };

/* With no room to keep a pass, each slab goes through the whole tree. */
static tenfold_status contract_each_slab(const dataset *data, int mode, const factor *result) {
    box largest = layout_largest_box(&data->layout);
    return tree_contract_slabs(data->tree, data_slabs(data), &largest, 0, mode, result);
}

static dataset *open_way(pool *owner, const whole *values, tenfold_dtype type, memory_order order, int way) {
    dataset *data = dataset_of_whole(owner, values, type, order, (test_storage)(way % TEST_STORAGES));
    storage *bare = NULL;
    if (way < TEST_STORAGES) return data;
    EXPECT_OK(POOL_NEW(owner, 1, &bare));
    *bare = (storage){.name = "bare", .read = data->storage->read, .fill = data->storage->fill, contract_each_slab};
    data->storage = bare;
    return data;
}

static void expect_contraction(const dataset *data, const whole *x, const model *m, int mode) {
    SCOPED_POOL(scratch);
    factor result;
    EXPECT_OK(factor_create(&scratch, &m->layout.modes[mode], m->type, data_contracted_columns(data, mode), &result));
    EXPECT_OK(data_contract(data, mode, &result));
    whole found = whole_of_factor(&scratch, &result);
    whole expected = whole_contraction(&scratch, x, m, mode, result.local.columns);
    EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(m->type));
}

/* Sweeps that change each factor in turn, then modes at random with or without a change. */
static void exercise_way(int way, uint64_t trial, int order, const int64_t *shape, const model_size *size) {
    SCOPED_POOL(memory);
    tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
    whole values = whole_random(&memory, type, order, shape, trial);
    dataset *data = open_way(&memory, &values, type, trial / DTYPE_COUNT % 2, way);
    random_key key = random_stream((int64_t)trial, "tree");
    model m;
    EXPECT_OK(model_create(&memory, size, type, &data->layout, &m));
    model_randomise(&m, key);
    data_use_factors(data, m.factors, size->terms, size->ranks);
    for (int step = 0; step < 2 * order + 3; step++) {
        int mode = step < 2 * order ? step % order : (int)test_choice(&trial, order);
        expect_contraction(data, &values, &m, mode);
        if (step >= 2 * order && test_choice(&trial, 2)) continue;
        factor_randomise(&m.factors[mode], random_branch(key, 100 + step));
        data_invalidate(data, mode);
    }
}

static void exercise(uint64_t trial, int order, const int64_t *shape, const model_size *size) {
    for (int way = 0; way < WAYS; way++) exercise_way(way, trial, order, shape, size);
}

TEST(mttkrps_stay_right_as_the_factors_change) {
    for (uint64_t trial = 0; trial < 14; trial++) {
        uint64_t state = trial;
        int64_t shape[MAX_ORDER];
        int order = 2 + (int)(trial % 7);
        for (int n = 0; n < order; n++) shape[n] = 1 + test_choice(&state, order > 4 ? 3 : 8);
        exercise(trial, order, shape, &(model_size){TENFOLD_CP, 1 + test_choice(&state, 3), .ranks = NULL});
    }
}

TEST(each_block_term_meets_only_its_own_columns) {
    for (uint64_t trial = 0; trial < 9; trial++) {
        uint64_t state = trial;
        int64_t shape[MAX_ORDER], ranks[3 * MAX_ORDER];
        int order = 2 + (int)(trial % 3);
        for (int n = 0; n < order; n++) shape[n] = 3 + test_choice(&state, 4);
        for (int i = 0; i < 3 * order; i++) ranks[i] = 1 + test_choice(&state, 3);
        exercise(trial, order, shape, &(model_size){TENFOLD_BTD, 1 + (int64_t)trial / 3, .ranks = ranks});
    }
}

typedef struct trial_data {
    whole values;
    dataset *data;
} trial_data;

static trial_data draw(pool *owner, uint64_t trial) {
    uint64_t state = trial;
    int order = 2 + (int)(trial % 3);
    int64_t shape[MAX_ORDER];
    tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
    for (int n = 0; n < order; n++) shape[n] = 1 + test_choice(&state, 13);
    trial_data x = {.values = whole_random(owner, type, order, shape, trial)};
    x.data = open_way(owner, &x.values, type, (memory_order)test_choice(&state, 2), (int)(trial % WAYS));
    return x;
}

TEST(any_modes_can_be_multiplied) {
    for (uint64_t trial = 0; trial < 30; trial++) {
        SCOPED_POOL(scratch);
        trial_data x = draw(&scratch, trial);
        uint64_t state = trial;
        unsigned modes = 1 + (unsigned)test_choice(&state, every_mode(x.values.order));
        factor factors[MAX_ORDER];
        whole expected = x.values;
        tensor product;
        for (int n = 0; n < x.values.order; n++) {
            EXPECT_OK(factor_create(&scratch, &x.data->layout.modes[n], x.data->type, 1 + test_choice(&state, 4),
                                    &factors[n]));
            factor_randomise(&factors[n], random_stream(n, "test"));
            whole a = whole_of_factor(&scratch, &factors[n]);
            if (modes & 1U << n) expected = whole_mode_product(&scratch, &expected, n, &a, true);
        }
        EXPECT_OK(data_multiply(&scratch, x.data, factors, modes, &product));
        whole found = whole_of_tensor(&scratch, &product);
        EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(x.data->type));
        EXPECT_BELOW(fabs(x.data->norm / whole_norm(&x.values) - 1), test_tolerance(x.data->type));
    }
}

/* ‖S Sᴴ‖ is the same for an unfolding and its transpose, whatever the order of their rows. */
static double naive_gram_squares(const whole *x, int mode) {
    int64_t right = size_product(x->order - mode - 1, x->shape + mode + 1), length = x->shape[mode];
    double squares = 0;
    for (int64_t i = 0; i < length; i++)
        for (int64_t j = 0; j < length; j++) {
            double complex sum = 0;
            for (int64_t k = 0; k < x->size / length; k++) {
                int64_t base = k / right * length * right + k % right;
                sum += x->values[base + i * right] * conj(x->values[base + j * right]);
            }
            squares += cabs(sum) * cabs(sum);
        }
    return squares;
}

TEST(gram_matrices_and_fingerprints_do_not_depend_on_the_storage) {
    for (uint64_t trial = 0; trial < 20; trial++) {
        SCOPED_POOL(scratch);
        trial_data x = draw(&scratch, trial);
        tensor held = tensor_of_whole(&scratch, &x.values, x.data->type, C_ORDER);
        uint64_t prints[2];
        for (int n = 0; n < x.values.order; n++) {
            unfolding u = unfolding_of(data_slabs(x.data), n);
            matrix gram;
            EXPECT_OK(unfolding_gram(&scratch, &u, &gram));
            matrix_mirror_upper(gram);
            double ratio = matrix_squares(gram) / naive_gram_squares(&x.values, n);
            EXPECT_BELOW(team_is_root(test_team()) ? fabs(ratio - 1) : 0, 1e-12);
        }
        EXPECT_OK(tensor_fingerprint(data_slabs(x.data), &prints[0]));
        EXPECT_OK(tensor_fingerprint(tensor_slabs(&held), &prints[1]));
        EXPECT(prints[0] == prints[1]);
    }
}

/* As on a node whose cores do not divide evenly, or where only some processes are reading. */
TEST(gram_matrices_are_right_where_the_processes_have_different_threads) {
    SCOPED_POOL(scratch);
    whole values = whole_random(&scratch, TENFOLD_FLOAT64, 3, (int64_t[]){89, 83, 97}, 1);
    tensor x = tensor_of_whole(&scratch, &values, TENFOLD_FLOAT64, C_ORDER);
    engine *cpu = &test_team()->cpu, usual = *cpu;
    cpu->threads = 1 + test_team()->all.rank % 2;
    for (int n = 0; n < 3; n++) {
        unfolding u = unfolding_of(tensor_slabs(&x), n);
        matrix gram;
        EXPECT_OK(unfolding_gram(&scratch, &u, &gram));
        EXPECT_BELOW(team_is_root(test_team()) ? fabs(sqrt(matrix_trace(gram)) / whole_norm(&values) - 1) : 0, 1e-12);
    }
    *cpu = usual;
}

/* The slabs differ in magnitude by far more than squares can hold. */
TEST(a_streamed_survey_finds_the_same_in_any_units) {
    static const int exponents[][2] = {{0, 0}, {700, 0}, {0, 700}, {-700, -690}, {-700, 0}, {98, 98}, {-1060, -1050}};
    for (int trial = 0; trial < 2 * COUNT_OF(exponents); trial++) {
        SCOPED_POOL(scratch);
        whole values = whole_random(&scratch, TENFOLD_FLOAT64, 3, (int64_t[]){11, 5, 7}, trial);
        for (int64_t i = 0; i < values.size; i++)
            values.values[i] = ldexp(creal(values.values[i]), exponents[trial / 2][i > 200]);
        if (trial % 2) values.values[300] = NAN;
        const dataset *dense = dataset_of_whole(&scratch, &values, TENFOLD_FLOAT64, C_ORDER, TEST_DENSE);
        const dataset *streamed = dataset_of_whole(&scratch, &values, TENFOLD_FLOAT64, C_ORDER, TEST_STREAM_KEPT);
        long double squares = 0;
        for (int64_t i = 0; i < values.size; i++)
            if (i != 300 || trial % 2 == 0) squares += powl(ldexpl(creal(values.values[i]), -dense->exponent), 2);
        EXPECT(data_survey(streamed) == (dense->exponent || dense->missing ? DATA_SURPRISED : TENFOLD_OK));
        EXPECT(streamed->exponent == dense->exponent && streamed->missing == trial % 2);
        EXPECT((dense->exponent == 0) == (trial / 2 == 0 || trial / 2 == 4 || trial / 2 == 5));
        EXPECT_BELOW(fabs(streamed->norm / (double)sqrtl(squares) - 1), 1e-14);
        whole a = whole_of_dataset(&scratch, dense), b = whole_of_dataset(&scratch, streamed);
        EXPECT(whole_distance(&a, &b) == 0);
    }
}
