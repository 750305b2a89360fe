/* Inputs for the tests, and naive references that share no arithmetic with the library. All are collective, and end
 * the test if they fail. Whole arrays are complex and in C order, whatever they came from. */
#pragma once

#include "data/dataset.h"
#include "support/harness.h"

typedef struct whole {
    int order;
    int64_t shape[MAX_ORDER];
    int64_t size;
    double complex *values;
} whole;

/* On all the processes. Both last to the end of the tests. */
team *test_team(void);
tenfold_context *test_context(void);
/* From names and values in turn, ending with NULL. */
tenfold_options *test_options(pool *owner, ...);
/* A file's path in a folder that all the processes share, and that is removed at the end. */
const char *test_path(pool *owner, const char *name);

/* A seeded choice from 0 to count − 1, the same on every process, for property tests. */
int64_t test_choice(uint64_t *state, int64_t count);
/* A multiple of the type's precision. */
double test_tolerance(tenfold_dtype type);

whole whole_zeros(pool *owner, int order, const int64_t *shape);
/* Uniform parts in (−1, 1) that `type` holds exactly. */
whole whole_random(pool *owner, tenfold_dtype type, int order, const int64_t *shape, uint64_t seed);
whole whole_of_tensor(pool *owner, const tensor *x);
whole whole_of_factor(pool *owner, const factor *a);
/* Entry by entry, from the definition. */
whole whole_of_model(pool *owner, const model *m);
/* The indices of the entry at `place`. */
void whole_index(const whole *a, int64_t place, int64_t *index);
/* x ×ₙ a, or x ×ₙ aᴴ. */
whole whole_mode_product(pool *owner, const whole *x, int mode, const whole *a, bool adjoint);
/* For each term, the unfolding of X times the adjoints of the term's other factors. */
whole whole_contraction(pool *owner, const whole *x, const model *m, int mode, int64_t columns);
double whole_norm(const whole *a);
/* ‖a − b‖ / ‖b‖ over the entries where b is not NaN. */
double whole_distance(const whole *a, const whole *b);

/* To and from a dense array in C order. Both are local. */
void *array_of_whole(pool *owner, const whole *values, tenfold_dtype type);
whole whole_of_array(pool *owner, tenfold_dtype type, int order, const int64_t *shape, const void *array);
/* Writes the entries that a block of any strides holds. Local. */
void fill_block(const block *own, const whole *values);

/* On the automatic grid. */
tensor tensor_of_whole(pool *owner, const whole *values, tenfold_dtype type, memory_order storage);
/* A public handle on the test context, freed with `owner`. */
tenfold_tensor *handle_of_whole(pool *owner, const whole *values, tenfold_dtype type, memory_order storage);

/* In memory, which with TEST_ON_GPU set is a GPU's, streamed with every slab kept, and streamed with none. */
typedef enum test_storage { TEST_DENSE, TEST_STREAM_KEPT, TEST_STREAM, TEST_STORAGES } test_storage;
/* A streamed one reads a new file, and has not been surveyed. */
dataset *dataset_of_whole(pool *owner, const whole *values, tenfold_dtype type, memory_order order, test_storage kind);
whole whole_of_dataset(pool *owner, const dataset *data);
/* Reads a file into memory, and returns the status. */
tenfold_status read_tensor(pool *owner, const char *path, const tenfold_options *options, tensor *result);

/* The kernels that this processor runs, in turn. */
const struct kernel *test_kernel(int turn);
