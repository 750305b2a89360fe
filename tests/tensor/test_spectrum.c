#include <math.h>

#include "support/fixtures.h"
#include "tensor/krylov.h"
#include "tensor/spectrum.h"

/* Columns of the discrete cosine transform, each row with a phase if the type is complex. They are orthonormal. */
static double complex basis_entry(tenfold_dtype type, int64_t length, int64_t row, int64_t column) {
    double angle = M_PI * (row + 0.5) * column / length;
    double complex phase = dtype_is_complex(type) ? cexp(0.7 * I * row) : 1;
    return phase * cos(angle) * sqrt((column ? 2.0 : 1.0) / length);
}

/* Every unfolding has the singular values 1, ratio, ratio², ..., `rank` of them, and basis_entry's vectors. */
static whole known_spectrum(pool *owner, tenfold_dtype type, int order, const int64_t *shape, int rank, double ratio) {
    whole x = whole_zeros(owner, order, shape);
    for (int64_t place = 0; place < x.size; place++) {
        int64_t index[MAX_ORDER];
        whole_index(&x, place, index);
        for (int r = 0; r < rank; r++) {
            double complex term = pow(ratio, r);
            for (int n = 0; n < order; n++) term *= basis_entry(type, shape[n], index[n], r);
            x.values[place] += term;
        }
    }
    return x;
}

/* The sine of the angle between a column and the one of the same number in the basis. */
static double misalignment(const whole *u, tenfold_dtype type, int64_t column) {
    long double complex cosine = 0;
    double squares = 0;
    for (int64_t i = 0; i < u->shape[0]; i++)
        cosine += conj(basis_entry(type, u->shape[0], i, column)) * u->values[i * u->shape[1] + column];
    for (int64_t i = 0; i < u->shape[0]; i++)
        squares +=
            pow(cabsl(u->values[i * u->shape[1] + column] - cosine * basis_entry(type, u->shape[0], i, column)), 2);
    return sqrt(squares);
}

static double departure_from_orthonormal(const whole *u) {
    int64_t columns = u->shape[1];
    double largest = 0;
    for (int64_t pair = 0; pair < columns * columns; pair++) {
        long double complex product = -(pair / columns == pair % columns);
        for (int64_t i = 0; i < u->shape[0]; i++)
            product += conj(u->values[i * columns + pair / columns]) * u->values[i * columns + pair % columns];
        largest = fmax(largest, cabsl(product));
    }
    return largest;
}

static void check_vectors(const tensor *x, int mode, int64_t columns, int rank, double ratio) {
    SCOPED_POOL(scratch);
    tenfold_dtype type = x->local.type;
    factor u;
    double values[64];
    EXPECT_OK(factor_create(&scratch, &x->layout.modes[mode], type, columns, &u));
    EXPECT_OK(tensor_leading_vectors(tensor_slabs(x), mode, &u, values));
    whole found = whole_of_factor(&scratch, &u);
    double value_error = 0;
    double vector_error = 0;
    for (int64_t j = 0; j < columns; j++) {
        value_error = fmax(value_error, fabs(values[j] - (j < rank ? pow(ratio, j) : 0)));
        if (j < rank) vector_error = fmax(vector_error, pow(ratio, j) * misalignment(&found, type, j));
    }
    EXPECT_BELOW(value_error, test_tolerance(type));
    EXPECT_BELOW(vector_error, test_tolerance(type));
    EXPECT_BELOW(departure_from_orthonormal(&found), 1e-13);
}

static double squares_of(const tensor *x) {
    double squares = 0;
    EXPECT_OK(tensor_squares(x, &squares));
    return squares;
}

TEST(leading_vectors_are_the_planted_ones) {
    /* Each row is an order, and then that many lengths. */
    static const int64_t shapes[][5] = {{2, 9, 4}, {3, 40, 3, 4}, {3, 5, 6, 7}, {4, 3, 4, 50, 3}};
    uint64_t state = 1;
    for (int trial = 0; trial < 16; trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = trial % DTYPE_COUNT;
        int order = (int)shapes[trial / DTYPE_COUNT][0];
        const int64_t *shape = shapes[trial / DTYPE_COUNT] + 1;
        whole values = known_spectrum(&scratch, type, order, shape, 3, 0.5);
        tensor x = tensor_of_whole(&scratch, &values, type, test_choice(&state, 2));
        for (int n = 0; n < order; n++) check_vectors(&x, n, 1 + test_choice(&state, shape[n]), 3, 0.5);
    }
}

TEST(small_values_keep_their_digits) {
    for (int trial = 0; trial < 2; trial++) {
        SCOPED_POOL(scratch);
        tenfold_dtype type = trial ? TENFOLD_COMPLEX128 : TENFOLD_FLOAT64;
        whole values = known_spectrum(&scratch, type, 3, (int64_t[]){7, 60, 8}, 7, 0.01);
        tensor x = tensor_of_whole(&scratch, &values, type, trial);
        for (int n = 0; n < 3; n++) {
            spectrum s;
            check_vectors(&x, n, 6, 7, 0.01);
            EXPECT_OK(tensor_spectrum(&scratch, tensor_slabs(&x), n, squares_of(&x), 1e-22, &s));
            EXPECT(spectrum_rank(&s, 1e-22) == 6);
            EXPECT_BELOW(fabs(spectrum_tail(&s, 6) / 1e-24 - 1), 0.01);
        }
    }
}

TEST(mode_ranks_count_down_to_rounding_level_or_a_tolerance) {
    for (int type = 0; type < DTYPE_COUNT; type++) {
        SCOPED_POOL(scratch);
        double ratio = dtype_is_single(type) ? 0.06 : 0.001;
        whole values = known_spectrum(&scratch, type, 3, (int64_t[]){6, 7, 50}, 5, ratio);
        tensor x = tensor_of_whole(&scratch, &values, type, type % 2);
        for (int n = 0; n < 3; n++) {
            int64_t rank = 0;
            EXPECT_OK(tensor_mode_rank(tensor_slabs(&x), n, 0, &rank));
            EXPECT(rank == 5);
            EXPECT_OK(tensor_mode_rank(tensor_slabs(&x), n, ratio / 2, &rank));
            EXPECT(rank == 2);
        }
    }
}

TEST(a_block_of_many_panels_is_seen_whole) {
    SCOPED_POOL(scratch);
    whole values = known_spectrum(&scratch, TENFOLD_FLOAT64, 2, (int64_t[]){30, 9001}, 2, 1e-3);
    tensor x = tensor_of_whole(&scratch, &values, TENFOLD_FLOAT64, C_ORDER);
    for (int n = 0; n < 2; n++) check_vectors(&x, n, 3, 2, 1e-3);
}

static tenfold_status apply_gram(const void *of, matrix q, matrix result) {
    return unfolding_apply_gram(of, q, result);
}

TEST(the_krylov_method_agrees_with_the_gram_matrix) {
    for (int type = 0; type < DTYPE_COUNT; type++) {
        SCOPED_POOL(scratch);
        int64_t shape[] = {type % 2 ? 45 : 70, 8, 7};
        whole values =
            type ? whole_random(&scratch, type, 3, shape, 5) : known_spectrum(&scratch, type, 3, shape, 2, 0.5);
        tensor x = tensor_of_whole(&scratch, &values, type, type / 2);
        spectrum s;
        gram_operator gram = {test_team(), type, shape[0] < 56 ? shape[0] : 56, apply_gram, &s.of, KRYLOV_MOST_STEPS};
        matrix vectors;
        double found[3];
        bool converged = false;
        EXPECT_OK(tensor_spectrum(&scratch, tensor_slabs(&x), 0, squares_of(&x), 1, &s));
        EXPECT_OK(krylov_leading(&scratch, &gram, 3, 0, found, &vectors, &converged));
        EXPECT(converged);
        for (int64_t j = 0; j < (type ? 3 : 2); j++) {
            double complex cosine = matrix_inner(matrix_columns(vectors, j, 1), matrix_columns(s.vectors, j, 1));
            EXPECT_BELOW(fabs(found[j] / s.values[j] - 1), 1e-11);
            EXPECT_BELOW(fabs(cabs(cosine) - 1), 1e-10);
        }
    }
}
