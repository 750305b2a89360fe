/* Every contraction is a batch of matrix products over the block in place. */
#include "gpu/products.h"

#include "gpu/transfer.h"

/* In single precision a running sum has STRIP_DEPTH terms, as in the host's kernels, and the strips are summed side by
 * side as far as there is room. Each round of them is a call, so they grow where they would need more than MOST_ROUNDS.
 */
enum { STRIP_DEPTH = 128, MOST_ROUNDS = 8 };

static const batches once = {{{.count = 1}, {.count = 1}, {.count = 1}}};

tenfold_status multiply_on(device *gpu, gemm product) {
    int64_t depth = product.a_op == PLAIN ? product.a.columns : product.a.rows;
    if (gpu && product.c.rows * product.c.columns * depth > 0) return gpu->runtime->multiply(gpu, &product, &once);
    if (!gpu) matrix_multiply(1, product.a, product.a_op, product.b, product.b_op, product.beta, product.c);
    return TENFOLD_OK;
}

typedef struct resident_job {
    device *gpu;
    const contraction *job;
    matrix transposed;
    bool paired;
} resident_job;

/* `lanes` stretches of the depth that follow each other, each summed into an output of its own. */
typedef struct strips {
    int64_t first, length, lanes;
    bool adds; /* to what the outputs hold */
    void *out;
} strips;

static int64_t out_size(const contraction *job) {
    return job->left * job->width * job->right;
}

static batch lanes_of(const contraction *job, strips s) {
    return (batch){s.lanes, {s.length, s.length * job->right, out_size(job)}};
}

static tenfold_status multiply_shared(const resident_job *r, strips s) {
    const contraction *job = r->job;
    const void *x = dtype_advance(job->type, job->x, s.first * job->right);
    matrix thin = matrix_columns(r->transposed, s.first, s.length);
    matrix rows = {job->type, job->left, s.length, job->depth, (void *)x};
    matrix out = {job->type, job->width, job->right, job->right * (job->width_first ? job->left : 1), s.out};
    gemm product = {thin, PLAIN, matrix_over(job->type, s.length, job->right, x), PLAIN, s.adds, out};
    batches many = once;
    many.levels[0] = lanes_of(job, s);
    if (job->right == 1 && job->width_first)
        product = (gemm){thin, PLAIN, rows, TRANSPOSED, s.adds, matrix_over(job->type, job->width, job->left, s.out)};
    else if (job->right == 1)
        product = (gemm){rows, PLAIN, thin, TRANSPOSED, s.adds, matrix_over(job->type, job->left, job->width, s.out)};
    else
        many.levels[1] =
            (batch){job->left, {0, job->depth * job->right, job->right * (job->width_first ? 1 : job->width)}};
    return r->gpu->runtime->multiply(r->gpu, &product, &many);
}

/* Each product is a row times a matrix, for a column of the factor and, unless the depth is last, a left index. */
static tenfold_status multiply_paired(const resident_job *r, strips s) {
    const contraction *job = r->job;
    int64_t slice = job->depth * job->right;
    batches many = {{lanes_of(job, s),
                     {job->right == 1 ? 1 : job->left, {0, slice, job->right}},
                     {job->width, {r->transposed.stride, job->left * slice, job->left * job->right}}}};
    void *x = dtype_advance(job->type, job->x, s.first * job->right);
    matrix row = matrix_over(job->type, 1, s.length, matrix_at(r->transposed, 0, s.first));
    matrix out = matrix_over(job->type, 1, job->right == 1 ? job->left : job->right, s.out);
    gemm product = {row, PLAIN, matrix_over(job->type, s.length, job->right, x), PLAIN, s.adds, out};
    if (job->right == 1)
        product = (gemm){row, PLAIN, {job->type, job->left, s.length, job->depth, x}, TRANSPOSED, s.adds, out};
    return r->gpu->runtime->multiply(r->gpu, &product, &many);
}

static tenfold_status multiply_strips(const resident_job *r, strips s) {
    return r->paired ? multiply_paired(r, s) : multiply_shared(r, s);
}

/* Sums the depth strip by strip. The first round fills all the lanes. */
static tenfold_status sum_strips(const resident_job *r, int64_t lanes, void *out) {
    int64_t depth = r->job->depth;
    int64_t strip = max64(STRIP_DEPTH, ceil_div(depth, lanes * MOST_ROUNDS));
    for (int64_t done = 0; done < depth;) {
        int64_t length = min64(strip, depth - done);
        int64_t used = min64(lanes, (depth - done) / length);
        TRY(multiply_strips(r, (strips){done, length, used, done > 0, out}));
        done += used * length;
    }
    return TENFOLD_OK;
}

/* The lanes are added up in double precision. */
static tenfold_status sum_in_lanes(const resident_job *r, int64_t lanes) {
    SCOPED_POOL(scratch);
    const contraction *job = r->job;
    void *terms = NULL;
    matrix sums;
    TRY(allocate_on(r->gpu, &scratch, lanes * out_size(job), dtype_bytes(job->type), &terms));
    TRY(matrix_create_on(r->gpu, &scratch, dtype_wide(job->type), 1, out_size(job), &sums));
    TRY(sum_strips(r, lanes, terms));
    TRY(DEVICE_LOOP(r->gpu, add_arrays, sums.columns * dtype_parts(job->type), lanes, terms, sums.data));
    return DEVICE_LOOP(r->gpu, copy, number_type_of(job->type), job->out, number_type_of(sums.type), sums.data,
                       (strided_box){1, {sums.columns}, {1}, {1}});
}

tenfold_status device_contract_with(device *gpu, const contraction *job, matrix transposed, bool paired) {
    resident_job r = {gpu, job, transposed, paired};
    strips whole = {0, job->depth, 1, false, job->out};
    if (job->depth == 0 || out_size(job) == 0)
        return gpu->runtime->status_of(gpu->runtime->clear(job->out, out_size(job) * dtype_bytes(job->type)));
    if (!dtype_is_single(job->type)) return multiply_strips(&r, whole);
    int64_t lanes = min64(gpu->cached_tile_bytes / dtype_bytes(job->type) / out_size(job), job->depth / STRIP_DEPTH);
    return lanes > 1 && job->depth > MOST_ROUNDS * STRIP_DEPTH ? sum_in_lanes(&r, lanes) : sum_strips(&r, 1, job->out);
}

tenfold_status device_contract(device *gpu, const contraction *job, bool paired) {
    SCOPED_POOL(scratch);
    matrix transposed;
    TRY(matrix_upload(gpu, &scratch, matrix_over(job->type, job->depth, job->width, job->thin), TRANSPOSED, job->type,
                      &transposed));
    TRY(device_contract_with(gpu, job, transposed, paired));
    return gpu->runtime->status_of(gpu->runtime->wait());
}
