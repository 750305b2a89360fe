#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "kernels/contract.h"
#include "kernels/contract_piece.h"
#include "support/harness.h"

typedef struct shape {
    int64_t left, depth, right, width;
} shape;

typedef enum variant { WIDTH_FIRST, WIDTH_INSIDE, PAIRED } variant;

static int64_t random_below(uint64_t *state, int64_t bound) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)(*state >> 33) % bound;
}

/* Small integers make every sum exact in any order and either precision. */
static double *random_integers(uint64_t *state, int64_t count) {
    double *values = malloc((count + 1) * sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = random_below(state, 8) - 3;
    return values;
}

/* Off every vector boundary, and ending with its allocation so that the sanitizer sees any overrun. */
static void *operand_new(tenfold_dtype type, int64_t count, const double *values) {
    void *data = dtype_advance(type, malloc((count + 1) * dtype_bytes(type)), 1);
    int64_t reals = count * dtype_parts(type);
    if (dtype_is_single(type))
        for (int64_t i = 0; i < reals; i++) ((float *)data)[i] = values[i];
    else
        memcpy(data, values, reals * sizeof *values);
    return data;
}

static void operand_free(tenfold_dtype type, const void *data) {
    free(dtype_advance(type, data, -1));
}

static double *naive(shape size, variant kind, int parts, const double *x, const double *thin) {
    double *out = malloc((size.left * size.right * size.width + 1) * parts * sizeof *out);
    for (int64_t w = 0; w < size.width; w++) {
        for (int64_t fiber = 0; fiber < size.left * size.right; fiber++) {
            int64_t l = fiber / size.right, r = fiber % size.right, slab = kind == PAIRED ? w * size.left + l : l;
            double complex sum = 0;
            for (int64_t d = 0; d < size.depth; d++) {
                const double *a = x + ((slab * size.depth + d) * size.right + r) * parts;
                const double *b = thin + (d * size.width + w) * parts;
                sum += parts == 1 ? a[0] * b[0] : CMPLX(a[0], a[1]) * CMPLX(b[0], b[1]);
            }
            int64_t row = kind == WIDTH_INSIDE ? l * size.width + w : w * size.left + l;
            memcpy(out + (row * size.right + r) * parts, &sum, parts * sizeof *out);
        }
    }
    return out;
}

static bool equals(tenfold_dtype type, int64_t count, const void *data, const double *expected) {
    for (int64_t i = 0; i < count * dtype_parts(type); i++)
        if ((dtype_is_single(type) ? ((const float *)data)[i] : ((const double *)data)[i]) != expected[i]) return false;
    return true;
}

static void check_every_engine(const contraction *job, variant kind, const double *expected) {
    int64_t outputs = job->left * job->right * job->width;
    for (int k = 0; kernel_available(k); k++) {
        for (int threads = 1; threads <= 3; threads += 2) {
            engine cpu = {kernel_available(k), threads};
            memset(job->out, 0xff, outputs * dtype_bytes(job->type));
            tenfold_status status = kind == PAIRED ? contract_paired(&cpu, job) : contract(&cpu, job);
            if (status != TENFOLD_OK || !equals(job->type, outputs, job->out, expected))
                ck_abort_msg("%s, %s, %d threads, variant %d: (%ld, %ld, %ld; %ld)", kernel_name(cpu.kernel),
                             dtype_name(job->type), threads, kind, job->left, job->depth, job->right, job->width);
        }
    }
}

static void check_shape(shape size, variant kind) {
    uint64_t state = 1;
    int64_t entries = size.left * size.depth * size.right * (kind == PAIRED ? size.width : 1);
    double *x = random_integers(&state, 2 * entries), *thin = random_integers(&state, 2 * size.depth * size.width);
    for (int parts = 1; parts <= 2; parts++) {
        double *expected = naive(size, kind, parts, x, thin);
        for (int is_single = 0; is_single <= 1; is_single++) {
            tenfold_dtype type = dtype_of(parts == 2, is_single);
            contraction job = {type,
                               size.left,
                               size.depth,
                               size.right,
                               size.width,
                               .x = operand_new(type, entries, x),
                               .thin = operand_new(type, size.depth * size.width, thin),
                               .out = operand_new(type, size.left * size.right * size.width, expected),
                               .width_first = kind != WIDTH_INSIDE};
            check_every_engine(&job, kind, expected);
            operand_free(type, job.x);
            operand_free(type, job.thin);
            operand_free(type, job.out);
        }
        free(expected);
    }
    free(x);
    free(thin);
}

SERIAL_TEST(kernels_are_found_by_name) {
    const struct kernel *found = NULL;
    EXPECT_OK(kernel_find(NULL, &found));
    EXPECT(strcmp(kernel_name(found), kernel_name(kernel_available(0))) == 0);
    EXPECT_OK(kernel_find("baseline", &found));
    EXPECT(strcmp(kernel_name(found), "baseline") == 0);
    EXPECT(kernel_find("abacus", &found) == TENFOLD_INVALID);
}

SERIAL_TEST(any_size_may_be_zero_or_one) {
    const int64_t sizes[] = {0, 1, 3};
    for (int i = 0; i < 81; i++)
        for (variant kind = WIDTH_FIRST; kind <= PAIRED; kind++)
            check_shape((shape){sizes[i % 3], sizes[i / 3 % 3], sizes[i / 9 % 3], sizes[i / 27]}, kind);
}

SERIAL_TEST(random_shapes_match_the_naive_loop) {
    uint64_t state = 2;
    for (int i = 0; i < 150; i++) {
        shape size = {.left = 1 + random_below(&state, 13)};
        size.depth = 1 + random_below(&state, i % 4 ? 40 : 200);
        size.right = i % 2 ? 1 : 1 + random_below(&state, 40);
        size.width = 1 + random_below(&state, 26);
        check_shape(size, i % 3);
    }
}

SERIAL_TEST(shapes_beyond_one_block_match_the_naive_loop) {
    const shape shapes[] = {
        {1, 101, 2101, 3},  /* along right: part of a slab, several chunks of the depth */
        {70, 99, 33, 2},    /* along right: several slabs a block */
        {3, 97, 419, 17},   /* along right: the thin matrix packed once, for several blocks */
        {2, 139, 419, 19},  /* along right: packed for each chunk */
        {39, 2053, 1, 7},   /* along depth: several chunks */
        {700, 131, 3, 2},   /* along width: several blocks */
        {3, 515, 2, 50},    /* along width: several chunks and tiles */
        {13, 1030, 1, 32},  /* along width: tiles of fewer rows */
        {2, 131, 790, 61},  /* few rows: several slabs, chunks, blocks and tiles, and a padded width */
        {1, 1025, 397, 11}, /* few rows: pairs */
        {1, 1025, 397, 15}, /* few rows: too wide for pairs */
        {11, 2051, 1, 11},  /* along width: pairs, in an even and an odd chunk */
        {1, 129, 769, 23},  /* few rows: a last group that adds one fiber */
        {9, 3, 1, 531},     /* panels of a short depth */
        {2, 35, 17, 131},   /* panels of a long one */
        {1, 40000, 3, 2},   /* threads share the depth, and single precision is summed in segments */
        {2, 4099, 17, 1},   /* segments along right */
        {6200, 48, 1, 3},   /* threads share rows in whole cache lines */
        {2, 40, 2048, 2},   /* along right: a stride that aliases in some types */
        {257, 70, 1, 257},  /* OpenBLAS: a contiguous depth */
        {2, 15, 257, 49},   /* OpenBLAS: a strided one */
        {257, 3, 1, 2},     /* OpenBLAS: a short one */
        {1, 900, 3, 400},   /* threads share the width */
    };
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        check_shape(shapes[i], WIDTH_FIRST);
        check_shape(shapes[i], WIDTH_INSIDE);
    }
}

/* `contract` streams only what overflows the cache, which would make a slow test. */
static void check_streamed(shape size, tenfold_dtype type) {
    uint64_t state = 3;
    int64_t fibers = size.left * size.right, out_bytes = fibers * size.width * dtype_bytes(type);
    double *x = random_integers(&state, 2 * fibers * size.depth),
           *thin = random_integers(&state, 2 * size.depth * size.width);
    double *expected = naive(size, WIDTH_FIRST, dtype_parts(type), x, thin);
    void *workspace = aligned_alloc(CACHE_LINE, KERNEL_WORKSPACE_BYTES), *out = aligned_alloc(CACHE_LINE, out_bytes);
    piece part = piece_redirect(
        (piece){type, size.left, size.depth, size.right, size.width, .x = operand_new(type, fibers * size.depth, x),
                .x_left_stride = size.depth * size.right, .x_depth_stride = size.right,
                .thin = operand_new(type, size.depth * size.width, thin), .thin_stride = size.width},
        out);
    part.streams = true;
    for (int k = 0; kernel_available(k); k++) {
        memset(out, 0xff, out_bytes);
        part.has_few_fill_buffers = kernel_available(k)->has_few_fill_buffers;
        kernel_available(k)->contract[type](&part, workspace);
        EXPECT(equals(type, fibers * size.width, out, expected));
    }
    operand_free(type, part.x);
    operand_free(type, part.thin);
    void *buffers[] = {x, thin, expected, workspace, out};
    for (int i = 0; i < COUNT_OF(buffers); i++) free(buffers[i]);
}

SERIAL_TEST(streamed_output_matches_the_naive_loop) {
    for (tenfold_dtype type = 0; type < (tenfold_dtype)DTYPE_COUNT; type++) {
        check_streamed((shape){2, 131, 80, 9}, type);
        check_streamed((shape){1, 129, 784, 43}, type);
        check_streamed((shape){1, 1024, 400, 9}, type);
        check_streamed((shape){50, 70, 1, 8}, type);
        check_streamed((shape){112, 70, 1, 3}, type);
    }
}

/* Both operands are constant along the depth, so that the expected values cost nothing. */
SERIAL_TEST(long_single_precision_sums_may_have_many_outputs) {
    enum { DEPTH = 4097, FIBERS = 600, WIDTH = 128 };
    float *x = malloc(FIBERS * DEPTH * sizeof *x), *thin = malloc(DEPTH * WIDTH * sizeof *x);
    float *out = malloc(FIBERS * WIDTH * sizeof *x);
    for (int i = 0; i < DEPTH * WIDTH; i++) thin[i] = i % WIDTH;
    engine cpu = {kernel_available(0), 1};
    for (int right = 1; right <= FIBERS; right *= FIBERS) {
        for (int i = 0; i < FIBERS * DEPTH; i++) x[i] = (float)((right == 1 ? i / DEPTH : i % FIBERS) % 5);
        EXPECT_OK(
            contract(&cpu, &(contraction){TENFOLD_FLOAT32, FIBERS / right, DEPTH, right, WIDTH, x, thin, out, true}));
        int wrong = 0;
        for (int i = 0; i < FIBERS * WIDTH; i++) {
            int expected = DEPTH * (i / FIBERS) * (i % FIBERS % 5);
            wrong += out[i] != (float)expected;
        }
        EXPECT(wrong == 0);
    }
    free(x);
    free(thin);
    free(out);
}

SERIAL_TEST(threads_share_paired_slabs) {
    check_shape((shape){50, 40, 19, 5}, PAIRED);
    check_shape((shape){9, 20001, 1, 1}, PAIRED);
}

SERIAL_TEST(long_single_precision_sums_stay_accurate) {
    enum { ENTRIES = 10000000 };
    float *terms = malloc(ENTRIES * sizeof *terms), out[16];
    for (int i = 0; i < ENTRIES; i++) terms[i] = 0.1f + 0.001f * (float)(i % 1009);
    const int64_t rights[] = {1, 3, 16};
    for (int i = 0; i < COUNT_OF(rights); i++) {
        contraction job = {TENFOLD_FLOAT32, 1, ENTRIES / rights[i], rights[i], 1, terms, terms, out, true};
        double exact = 0;
        for (int64_t d = 0; d < job.depth; d++) exact += (double)terms[d * job.right] * terms[d];
        for (int k = 0; kernel_available(k); k++) {
            EXPECT_OK(contract(&(engine){kernel_available(k), 1 + 2 * (k % 2)}, &job));
            EXPECT_BELOW(fabs(out[0] / exact - 1), 5e-7);
        }
    }
    free(terms);
}
