#include "support/fixtures.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/handles.h"
#include "gpu/transfer.h"

static tenfold_context *context;
static char folder[PATH_MAX];

tenfold_context *test_context(void) {
    if (!context) EXPECT_OK(tenfold_context_create(MPI_COMM_WORLD, NULL, &context));
    context->team->agreed = TENFOLD_OK; /* an earlier test may have ended on a failure */
    return context;
}

team *test_team(void) {
    return test_context()->team;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
    (void)facts, (void)kind, (void)walk;
    return remove(path);
}

void harness_clean_up(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (*folder && team_is_root(test_team())) nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    tenfold_context_free(context);
}

const char *test_path(pool *owner, const char *name) {
    char *path = NULL;
    if (!*folder) {
        snprintf(folder, sizeof folder, "%s/tenfold-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        EXPECT(!team_is_root(test_team()) || mkdtemp(folder));
        MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    }
    EXPECT_OK(pool_format(owner, &path, "%s/%s", folder, name));
    return path;
}

static void free_options(void *options) {
    tenfold_options_free(options);
}

tenfold_options *test_options(pool *owner, ...) {
    tenfold_options *options = NULL;
    EXPECT_OK(tenfold_options_create(&options));
    EXPECT_OK(pool_defer(owner, free_options, options));
    va_list words;
    va_start(words, owner);
    for (const char *name = NULL; (name = va_arg(words, const char *));) {
        const char *value = va_arg(words, const char *);
        EXPECT_OK(tenfold_options_set(options, name, value));
    }
    va_end(words);
    return options;
}

int64_t test_choice(uint64_t *state, int64_t count) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*state ^ *state >> 29U) * 0xbf58476d1ce4e5b9U;
    return (int64_t)((mixed >> 24U) % (uint64_t)count);
}

double test_tolerance(tenfold_dtype type) {
    return 200 * dtype_epsilon(type);
}

whole whole_zeros(pool *owner, int order, const int64_t *shape) {
    whole a = {.order = order, .size = size_product(order, shape)};
    memcpy(a.shape, shape, (size_t)order * sizeof *shape);
    if (POOL_NEW(owner, a.size, &a.values) != TENFOLD_OK) abort();
    return a;
}

whole whole_random(pool *owner, tenfold_dtype type, int order, const int64_t *shape, uint64_t seed) {
    whole a = whole_zeros(owner, order, shape);
    for (int64_t i = 0; i < a.size; i++) {
        double real = (double)test_choice(&seed, 1 << 21) / 0x1p20 - 1;
        double imaginary = (double)test_choice(&seed, 1 << 21) / 0x1p20 - 1;
        a.values[i] = CMPLX(real, dtype_is_complex(type) ? imaginary : 0);
    }
    return a;
}

void whole_index(const whole *a, int64_t place, int64_t *index) {
    for (int n = a->order - 1; n >= 0; n--) {
        index[n] = place % a->shape[n];
        place /= a->shape[n];
    }
}

/* The address of a whole array's entry in a block, or NULL if the block does not hold it. */
static void *find_entry(const block *own, const whole *a, int64_t place) {
    int64_t index[MAX_ORDER];
    int64_t offset = 0;
    whole_index(a, place, index);
    for (int n = 0; n < a->order; n++) {
        int64_t i = index[n] - own->box.start[n];
        if (i < 0 || i >= own->box.extent[n]) return NULL;
        offset += i * own->stride[n];
    }
    return dtype_advance(own->type, own->data, offset);
}

static whole collect(pool *owner, const block *own, const int64_t *shape, const group *holders) {
    whole a = whole_zeros(owner, own->box.order, shape);
    for (int64_t i = 0; i < a.size; i++) {
        const void *entry = find_entry(own, &a, i);
        double *parts = (double *)&a.values[i];
        for (int part = 0; entry && part < dtype_parts(own->type); part++)
            parts[part] = dtype_is_single(own->type) ? ((const float *)entry)[part] : ((const double *)entry)[part];
    }
    if (holders->size > 1)
        MPI_Allreduce(MPI_IN_PLACE, a.values, (int)(2 * a.size), MPI_DOUBLE, MPI_SUM, holders->communicator);
    return a;
}

whole whole_of_tensor(pool *owner, const tensor *x) {
    block own;
    EXPECT_OK(block_bring_to(NULL, owner, &x->local, &own));
    return collect(owner, &own, x->layout.shape, &x->layout.team->all);
}

whole whole_of_factor(pool *owner, const factor *a) {
    block own = block_of_matrix(a->local, split_start(&a->rows));
    return collect(owner, &own, (int64_t[]){a->rows.length, a->local.columns}, &a->rows.along);
}

whole whole_mode_product(pool *owner, const whole *x, int mode, const whole *a, bool adjoint) {
    int64_t shape[MAX_ORDER];
    memcpy(shape, x->shape, sizeof shape);
    shape[mode] = a->shape[adjoint ? 1 : 0];
    whole y = whole_zeros(owner, x->order, shape);
    int64_t right = size_product(x->order - mode - 1, shape + mode + 1);
    for (int64_t place = 0; place < y.size; place++) {
        int64_t left = place / right / shape[mode];
        int64_t j = place / right % shape[mode];
        for (int64_t i = 0; i < x->shape[mode]; i++)
            y.values[place] += x->values[(left * x->shape[mode] + i) * right + place % right] *
                               (adjoint ? conj(a->values[i * a->shape[1] + j]) : a->values[j * a->shape[1] + i]);
    }
    return y;
}

static whole core_of_term(pool *owner, const model *m, int64_t term) {
    int64_t ones[MAX_ORDER];
    if (m->cores) {
        tensor core = model_core(m, term);
        return whole_of_tensor(owner, &core);
    }
    for (int n = 0; n < MAX_ORDER; n++) ones[n] = 1;
    whole weight = whole_zeros(owner, m->layout.order, ones);
    weight.values[0] = m->weights[term];
    return weight;
}

whole whole_of_model(pool *owner, const model *m) {
    whole sum = whole_zeros(owner, m->layout.order, m->layout.shape);
    for (int64_t term = 0; term < m->size.terms; term++) {
        SCOPED_POOL(scratch);
        whole part = core_of_term(&scratch, m, term);
        for (int n = 0; n < m->layout.order; n++) {
            factor columns = model_term_factor(m, term, n);
            whole a = whole_of_factor(&scratch, &columns);
            part = whole_mode_product(&scratch, &part, n, &a, false);
        }
        for (int64_t i = 0; i < sum.size; i++) sum.values[i] += part.values[i];
    }
    return sum;
}

static double squared(double complex value) {
    return creal(value) * creal(value) + cimag(value) * cimag(value);
}

whole whole_contraction(pool *owner, const whole *x, const model *m, int mode, int64_t columns) {
    whole result = whole_zeros(owner, 2, (int64_t[]){x->shape[mode], columns});
    for (int64_t term = 0, first = 0; term < m->size.terms; term++) {
        SCOPED_POOL(scratch);
        whole part = *x;
        for (int n = 0; n < x->order; n++) {
            factor own = model_term_factor(m, term, n);
            whole a = whole_of_factor(&scratch, &own);
            if (n != mode) part = whole_mode_product(&scratch, &part, n, &a, true);
        }
        int64_t right = size_product(x->order - mode - 1, part.shape + mode + 1), length = x->shape[mode];
        for (int64_t i = 0; i < part.size; i++)
            result.values[i / right % length * columns + first + i / right / length * right + i % right] =
                part.values[i];
        first += part.size / length;
    }
    return result;
}

double whole_norm(const whole *a) {
    long double squares = 0;
    for (int64_t i = 0; i < a->size; i++) squares += isnan(squared(a->values[i])) ? 0 : squared(a->values[i]);
    return (double)sqrtl(squares);
}

double whole_distance(const whole *a, const whole *b) {
    long double squares = 0;
    if (a->size != b->size) return INFINITY;
    for (int64_t i = 0; i < a->size; i++)
        if (!isnan(squared(b->values[i]))) squares += squared(a->values[i] - b->values[i]);
    return squares == 0 ? 0 : (double)sqrtl(squares) / whole_norm(b);
}

void fill_block(const block *own, const whole *values) {
    for (int64_t i = 0; i < values->size; i++) {
        void *entry = find_entry(own, values, i);
        const double *parts = (const double *)&values->values[i];
        for (int part = 0; entry && part < dtype_parts(own->type); part++)
            if (dtype_is_single(own->type))
                ((float *)entry)[part] = (float)parts[part];
            else
                ((double *)entry)[part] = parts[part];
    }
}

void *array_of_whole(pool *owner, const whole *values, tenfold_dtype type) {
    box place = box_whole(values->order, values->shape);
    block array;
    if (block_create(owner, type, C_ORDER, &place, &array) != TENFOLD_OK) abort();
    fill_block(&array, values);
    return array.data;
}

whole whole_of_array(pool *owner, tenfold_dtype type, int order, const int64_t *shape, const void *array) {
    box place = box_whole(order, shape);
    block own = block_over(type, C_ORDER, &place, array);
    return collect(owner, &own, shape, &(group){.size = 1});
}

tensor tensor_of_whole(pool *owner, const whole *values, tenfold_dtype type, memory_order storage) {
    return handle_of_whole(owner, values, type, storage)->source.x;
}

static void free_tensor(void *handle) {
    tenfold_tensor_free(handle);
}

tenfold_tensor *handle_of_whole(pool *owner, const whole *values, tenfold_dtype type, memory_order storage) {
    SCOPED_POOL(scratch);
    tenfold_tensor *handle = NULL;
    tenfold_options *options = test_options(&scratch, "order", storage == C_ORDER ? "C" : "F", NULL);
    EXPECT_OK(tenfold_tensor_create(test_context(), type, values->order, values->shape, options, &handle));
    EXPECT_OK(pool_defer(owner, free_tensor, handle));
    fill_block(&handle->source.x.local, values);
    return handle;
}

dataset *dataset_of_whole(pool *owner, const whole *values, tenfold_dtype type, memory_order order, test_storage kind) {
    static int files;
    tenfold_tensor *handle = handle_of_whole(owner, values, type, order);
    dataset *data = NULL;
    if (kind != TEST_DENSE) {
        char *name = NULL;
        EXPECT_OK(pool_format(owner, &name, "streamed_%d.npy", files++));
        const char *path = test_path(owner, name);
        EXPECT_OK(tenfold_tensor_write(handle, path));
        EXPECT_OK(tenfold_tensor_read(test_context(), path, test_options(owner, "storage", "stream", NULL), &handle));
        EXPECT_OK(pool_defer(owner, free_tensor, handle));
    }
    data_use use = {.makes_many_passes = kind == TEST_STREAM_KEPT,
                    .is_on_gpu = kind == TEST_DENSE && getenv("TEST_ON_GPU")};
    EXPECT_OK(dataset_open(owner, &handle->source, use, &data));
    return data;
}

whole whole_of_dataset(pool *owner, const dataset *data) {
    tensor held;
    EXPECT_OK(data_hold(owner, data, &held));
    return whole_of_tensor(owner, &held);
}

tenfold_status read_tensor(pool *owner, const char *path, const tenfold_options *options, tensor *result) {
    source from = source_in_memory(owner, path);
    tenfold_status status = source_of_file(test_team(), (path_list){1, &path}, options, (storage_wishes){0}, &from);
    *result = from.x;
    return status;
}

const struct kernel *test_kernel(int turn) {
    int kernels = 1;
    while (kernel_available(kernels)) kernels++;
    return kernel_available(turn % kernels);
}
