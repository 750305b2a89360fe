/* The public algebra, against definitions and identities, on seeded shapes. */
#include <math.h>

#include "api/handles.h"
#include "support/fixtures.h"

enum { TRIALS = 16 };

/* A tensor of some order, type and memory order. Short modes leave some processes with nothing. */
typedef struct sample {
    tenfold_dtype type;
    whole values;
    tenfold_tensor *handle;
    int mode;
} sample;

static sample draw(pool *owner, uint64_t trial, int least_order) {
    uint64_t state = trial;
    int64_t shape[MAX_ORDER];
    int order = least_order + (int)test_choice(&state, 6 - least_order);
    for (int n = 0; n < order; n++) shape[n] = 1 + test_choice(&state, order > 3 ? 4 : 9);
    sample s = {.type = (tenfold_dtype)(trial % DTYPE_COUNT), .mode = (int)test_choice(&state, order)};
    s.values = whole_random(owner, s.type, order, shape, trial);
    s.handle = handle_of_whole(owner, &s.values, s.type, trial / DTYPE_COUNT % 2 ? FORTRAN_ORDER : C_ORDER);
    return s;
}

static whole random_matrix(pool *owner, tenfold_dtype type, int64_t rows, int64_t columns, uint64_t seed) {
    return whole_random(owner, type, 2, (int64_t[]){rows, columns}, seed);
}

/* The values of a new tensor, which is freed. */
static whole take(pool *owner, tenfold_tensor *result) {
    whole values = whole_of_tensor(owner, &result->source.x);
    tenfold_tensor_free(result);
    return values;
}

static whole times(pool *owner, const whole *a, const whole *b) {
    return whole_mode_product(owner, b, 0, a, false);
}

static whole adjoint_times(pool *owner, const whole *a, const whole *b) {
    return whole_mode_product(owner, b, 0, a, true);
}

static whole khatri_rao(pool *owner, tenfold_dtype type, const whole *a, const whole *b) {
    whole product = whole_zeros(owner, 2, (int64_t[]){a->shape[0] * b->shape[0], a->shape[1]});
    void *out = array_of_whole(owner, &product, type);
    EXPECT_OK(tenfold_khatri_rao(type, a->shape[1], a->shape[0], array_of_whole(owner, a, type), b->shape[0],
                                 array_of_whole(owner, b, type), out));
    return whole_of_array(owner, type, 2, product.shape, out);
}

TEST(norms_follow_their_definition) {
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        SCOPED_POOL(memory);
        sample x = draw(&memory, trial, 1);
        const double powers[] = {1, 2, 3.5, INFINITY};
        for (int k = 0; k < COUNT_OF(powers); k++) {
            double p = powers[k], norm = 0, sum = 0, largest = 0;
            for (int64_t i = 0; i < x.values.size; i++) {
                sum += pow(cabs(x.values.values[i]), p);
                largest = fmax(largest, cabs(x.values.values[i]));
            }
            EXPECT_OK(tenfold_norm(x.handle, p, &norm));
            EXPECT_BELOW(fabs(norm / (isinf(p) ? largest : pow(sum, 1 / p)) - 1), 1e-13);
        }
    }
}

TEST(norms_neither_overflow_nor_vanish) {
    for (int exponent = -300; exponent <= 300; exponent += 600) {
        SCOPED_POOL(memory);
        whole values = whole_zeros(&memory, 2, (int64_t[]){2, 3});
        double norm = 0;
        values.values[1] = 3 * pow(10, exponent);
        values.values[5] = -4 * pow(10, exponent);
        EXPECT_OK(tenfold_norm(handle_of_whole(&memory, &values, TENFOLD_FLOAT64, C_ORDER), 2, &norm));
        EXPECT_BELOW(fabs(norm / pow(10, exponent) - 5), 1e-14);
    }
}

TEST(entrywise_products_pair_entries_across_layouts) {
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        SCOPED_POOL(memory);
        sample a = draw(&memory, trial, 1);
        whole b = whole_random(&memory, a.type, a.values.order, a.values.shape, 100 + trial);
        whole expected = whole_zeros(&memory, b.order, b.shape);
        tenfold_tensor *b_handle = handle_of_whole(&memory, &b, a.type, trial / 8 ? FORTRAN_ORDER : C_ORDER);
        tenfold_tensor *product = NULL;
        double complex sum = 0, inner = 0;
        for (int64_t i = 0; i < b.size; i++) {
            sum += conj(a.values.values[i]) * b.values[i];
            expected.values[i] = a.values.values[i] * b.values[i];
        }
        EXPECT_OK(tenfold_inner(a.handle, b_handle, (double *)&inner));
        EXPECT_BELOW(cabs(inner - sum), 1e-12);
        EXPECT_OK(tenfold_hadamard(a.handle, b_handle, &product));
        whole found = take(&memory, product);
        EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(a.type));
    }
}

TEST(an_outer_product_multiplies_one_entry_of_each_vector) {
    for (uint64_t trial = 0; trial <= TRIALS; trial++) {
        SCOPED_POOL(memory);
        sample x = draw(&memory, trial, 1);
        if (trial == TRIALS) x.values = whole_zeros(&memory, 3, (int64_t[]){41, 43, 47}); /* several tiles */
        whole vectors[MAX_ORDER];
        const void *arrays[MAX_ORDER];
        tenfold_tensor *product = NULL;
        for (int n = 0; n < x.values.order; n++) {
            vectors[n] = whole_random(&memory, x.type, 1, &x.values.shape[n], 50 + n);
            arrays[n] = array_of_whole(&memory, &vectors[n], x.type);
        }
        for (int64_t i = 0, index[MAX_ORDER]; i < x.values.size; i++) {
            whole_index(&x.values, i, index);
            x.values.values[i] = 1;
            for (int n = 0; n < x.values.order; n++) x.values.values[i] *= vectors[n].values[index[n]];
        }
        EXPECT_OK(tenfold_outer(test_context(), x.type, x.values.order, x.values.shape, arrays, &product));
        whole found = take(&memory, product);
        EXPECT_BELOW(whole_distance(&found, &x.values), test_tolerance(x.type));
    }
}

TEST(a_mode_product_follows_its_definition) {
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        SCOPED_POOL(memory);
        sample x = draw(&memory, trial, 1);
        whole a = random_matrix(&memory, x.type, 1 + trial % 11, x.values.shape[x.mode], 7);
        whole expected = whole_mode_product(&memory, &x.values, x.mode, &a, false);
        tenfold_tensor *product = NULL;
        EXPECT_OK(tenfold_mode_product(x.handle, x.mode, a.shape[0], array_of_whole(&memory, &a, x.type), &product));
        whole found = take(&memory, product);
        EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(x.type));
    }
}

TEST(an_unfolding_has_the_lowest_mode_fastest_and_folds_back) {
    for (uint64_t trial = 0; trial < 3 * TRIALS; trial++) {
        SCOPED_POOL(memory);
        sample x = draw(&memory, trial, 1);
        int64_t rows = x.values.shape[x.mode];
        whole expected = whole_zeros(&memory, 2, (int64_t[]){rows, x.values.size / rows});
        for (int64_t i = 0, index[MAX_ORDER]; i < x.values.size; i++) {
            int64_t column = 0;
            whole_index(&x.values, i, index);
            for (int n = x.values.order - 1; n >= 0; n--)
                if (n != x.mode) column = column * x.values.shape[n] + index[n];
            expected.values[index[x.mode] * expected.shape[1] + column] = x.values.values[i];
        }
        tenfold_tensor *result = NULL;
        EXPECT_OK(tenfold_unfold(x.handle, x.mode, &result));
        whole unfolded = take(&memory, result);
        EXPECT(unfolded.shape[0] == rows && whole_distance(&unfolded, &expected) == 0);
        tenfold_tensor *flat = handle_of_whole(&memory, &expected, x.type, x.handle->source.x.local.storage);
        EXPECT_OK(tenfold_fold(flat, x.mode, x.values.order, x.values.shape, &result));
        whole folded = take(&memory, result);
        EXPECT(whole_distance(&folded, &x.values) == 0);
    }
}

/* M = X₍ₙ₎ conj(A_{N−1} ⊙ … ⊙ A₀, without Aₙ) */
TEST(the_mttkrp_is_the_unfolding_times_the_khatri_rao_product) {
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        SCOPED_POOL(memory);
        sample x = draw(&memory, trial, 2);
        int64_t rank = 1 + trial % 5;
        const void *factors[MAX_ORDER] = {0};
        whole others = whole_zeros(&memory, 2, (int64_t[]){1, rank});
        for (int64_t j = 0; j < rank; j++) others.values[j] = 1;
        for (int n = 0; n < x.values.order; n++) {
            if (n == x.mode) continue;
            whole a = random_matrix(&memory, x.type, x.values.shape[n], rank, 20 + n);
            factors[n] = array_of_whole(&memory, &a, x.type);
            others = khatri_rao(&memory, x.type, &a, &others);
        }
        tenfold_tensor *result = NULL;
        EXPECT_OK(tenfold_unfold(x.handle, x.mode, &result));
        whole unfolding = take(&memory, result);
        whole expected = whole_mode_product(&memory, &unfolding, 1, &others, true);
        void *out = NULL;
        EXPECT_OK(pool_zeroed(&memory, expected.size, dtype_bytes(x.type), &out));
        EXPECT_OK(tenfold_mttkrp(x.handle, x.mode, rank, factors, out));
        whole found = whole_of_array(&memory, x.type, 2, expected.shape, out);
        EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(x.type));
    }
}

/* X₍₀₎ = A (C ⊙ B)ᵀ */
TEST(a_cp_model_unfolds_to_a_khatri_rao_product) {
    SCOPED_POOL(memory);
    const tenfold_dtype type = TENFOLD_COMPLEX128;
    const int64_t shape[] = {5, 3, 7};
    whole abc[3];
    const void *factors[3];
    tenfold_model *cp = NULL;
    tenfold_tensor *x = NULL, *result = NULL;
    for (int n = 0; n < 3; n++) factors[n] = (abc[n] = random_matrix(&memory, type, shape[n], 4, n)).values;
    EXPECT_OK(tenfold_model_create_cp(test_context(), type, 3, shape, 4, NULL, factors, &cp));
    EXPECT_OK(tenfold_model_reconstruct(cp, NULL, &x));
    EXPECT_OK(tenfold_unfold(x, 0, &result));
    whole found = take(&memory, result);
    whole c_b = khatri_rao(&memory, type, &abc[2], &abc[1]);
    whole expected = whole_mode_product(&memory, &abc[0], 1, &c_b, false);
    EXPECT_BELOW(whole_distance(&found, &expected), test_tolerance(type));
    tenfold_tensor_free(x);
    tenfold_model_free(cp);
}

TEST(a_subtensor_takes_steps_and_drops_indexed_modes) {
    for (int storage = C_ORDER; storage <= FORTRAN_ORDER; storage++) {
        SCOPED_POOL(memory);
        whole x = whole_random(&memory, TENFOLD_COMPLEX64, 3, (int64_t[]){11, 5, 13}, 3);
        whole expected = whole_zeros(&memory, 2, (int64_t[]){4, 3});
        tenfold_tensor *part = NULL;
        x.values[0] = NAN;
        for (int i = 0; i < 4; i++)
            for (int k = 0; k < 3; k++) expected.values[3 * i + k] = x.values[((10 - 3 * i) * 5 + 3) * 13 + 2 + 4 * k];
        EXPECT_OK(tenfold_subtensor(handle_of_whole(&memory, &x, TENFOLD_COMPLEX64, storage), "::-3,-2,2:11:4", &part));
        whole found = take(&memory, part);
        EXPECT(found.order == 2 && found.shape[0] == 4 && whole_distance(&found, &expected) == 0);
    }
}

/* (A ⊙ B)ᴴ (A ⊙ B) = AᴴA ∗ BᴴB, and (C ⊗ D)(A ⊙ B) = CA ⊙ DB */
SERIAL_TEST(khatri_rao_and_kronecker_products_keep_their_identities) {
    for (tenfold_dtype type = 0; type < (tenfold_dtype)DTYPE_COUNT; type++) {
        SCOPED_POOL(memory);
        whole a = random_matrix(&memory, type, 5, 3, 1), b = random_matrix(&memory, type, 7, 3, 2);
        whole a_b = khatri_rao(&memory, type, &a, &b);
        whole gram = adjoint_times(&memory, &a_b, &a_b);
        whole expected = adjoint_times(&memory, &a, &a), b_gram = adjoint_times(&memory, &b, &b);
        for (int64_t i = 0; i < expected.size; i++) expected.values[i] *= b_gram.values[i];
        EXPECT_BELOW(whole_distance(&gram, &expected), test_tolerance(type));

        whole c = random_matrix(&memory, type, 2, 5, 3), d = random_matrix(&memory, type, 3, 7, 4);
        whole c_d = whole_zeros(&memory, 2, (int64_t[]){6, 35});
        void *out = array_of_whole(&memory, &c_d, type);
        EXPECT_OK(tenfold_kronecker(type, 2, 5, array_of_whole(&memory, &c, type), 3, 7,
                                    array_of_whole(&memory, &d, type), out));
        c_d = whole_of_array(&memory, type, 2, c_d.shape, out);
        whole left = times(&memory, &c_d, &a_b), ca = times(&memory, &c, &a), db = times(&memory, &d, &b);
        whole right = khatri_rao(&memory, type, &ca, &db);
        EXPECT_BELOW(whole_distance(&left, &right), test_tolerance(type));
    }
}

static void expect_hermitian(const whole *a, double tolerance) {
    for (int64_t i = 0, n = a->shape[0]; i < a->size; i++)
        EXPECT_BELOW(cabs(a->values[i] - conj(a->values[i % n * n + i / n])), tolerance);
}

SERIAL_TEST(the_pseudo_inverse_of_a_deficient_matrix_meets_the_four_penrose_conditions) {
    for (int trial = 0; trial < 2 * DTYPE_COUNT; trial++) {
        SCOPED_POOL(memory);
        tenfold_dtype type = (tenfold_dtype)(trial % DTYPE_COUNT);
        int64_t rows = trial < DTYPE_COUNT ? 9 : 5, columns = 14 - rows;
        whole left = random_matrix(&memory, type, rows, 3, 1), right = random_matrix(&memory, type, 3, columns, 2);
        whole a = times(&memory, &left, &right);
        void *out = array_of_whole(&memory, &a, type);
        EXPECT_OK(tenfold_pseudo_inverse(type, rows, columns, array_of_whole(&memory, &a, type), out));
        whole g = whole_of_array(&memory, type, 2, (int64_t[]){columns, rows}, out);
        whole ag = times(&memory, &a, &g), ga = times(&memory, &g, &a);
        whole aga = times(&memory, &ag, &a), gag = times(&memory, &ga, &g);
        EXPECT_BELOW(whole_distance(&aga, &a), test_tolerance(type));
        EXPECT_BELOW(whole_distance(&gag, &g), test_tolerance(type));
        expect_hermitian(&ag, test_tolerance(type));
        expect_hermitian(&ga, test_tolerance(type));
    }
}

TEST(bad_operands_are_refused_on_every_process) {
    SCOPED_POOL(memory);
    whole values = whole_random(&memory, TENFOLD_FLOAT64, 3, (int64_t[]){4, 3, 5}, 1);
    whole other = whole_random(&memory, TENFOLD_FLOAT64, 2, (int64_t[]){4, 14}, 1);
    tenfold_tensor *x = handle_of_whole(&memory, &values, TENFOLD_FLOAT64, C_ORDER);
    tenfold_tensor *single = handle_of_whole(&memory, &values, TENFOLD_FLOAT32, C_ORDER);
    tenfold_tensor *flat = handle_of_whole(&memory, &other, TENFOLD_FLOAT64, C_ORDER);
    values.values[59] = NAN;
    tenfold_tensor *holed = handle_of_whole(&memory, &values, TENFOLD_FLOAT64, C_ORDER);
    tenfold_tensor *result = x;
    double numbers[2];
    EXPECT_REFUSED(tenfold_norm(x, 0.5, numbers), "p ≥ 1");
    EXPECT_REFUSED(tenfold_norm(holed, 2, numbers), "1 missing");
    EXPECT_REFUSED(tenfold_inner(x, single, numbers), "types differ");
    EXPECT_REFUSED(tenfold_hadamard(x, flat, &result), "shapes differ");
    EXPECT(result == NULL);
    EXPECT_REFUSED(tenfold_mode_product(x, 3, 2, numbers, &result), "mode 3");
    EXPECT_REFUSED(tenfold_mode_product(x, 0, 0, numbers, &result), "no entries");
    EXPECT_REFUSED(tenfold_fold(flat, 0, 3, values.shape, &result), "unfolds to 4x15, not 4x14");
    EXPECT_REFUSED(tenfold_subtensor(x, "0,3", &result), "out of range");
    EXPECT_REFUSED(tenfold_pseudo_inverse(TENFOLD_COMPLEX128, 6, 10, values.values, other.values), "NaN");
}
