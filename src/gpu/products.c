/* Every contraction is a batch of matrix products over the block in place. */
#include "gpu/products.h"

#include "gpu/transfer.h"

/* As in the host's kernels: in single precision a running sum has at most STRIP_DEPTH terms, and what is deeper than
 * SEGMENT_DEPTH is added up in double. */
enum { STRIP_DEPTH = 128, SEGMENT_DEPTH = 4096 };

tenfold_status multiply_on(const device *gpu, gemm product) {
    int64_t depth = product.a_op == PLAIN ? product.a.columns : product.a.rows;
    if (gpu && product.c.rows * product.c.columns * depth > 0)
        return gpu->runtime->multiply(gpu, &product, (batch){.count = 1});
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

/* A batch runs over the lanes, or else over the left index. */
static bool may_have_lanes(const resident_job *r) {
    return !r->paired && (r->job->left == 1 || r->job->right == 1);
}

static tenfold_status multiply_shared(const resident_job *r, strips s) {
    const contraction *job = r->job;
    const void *x = dtype_advance(job->type, job->x, s.first * job->right);
    matrix thin = matrix_columns(r->transposed, s.first, s.length);
    matrix rows = {job->type, job->left, s.length, job->depth, (void *)x};
    matrix out = {job->type, job->width, job->right, job->right * (job->width_first ? job->left : 1), s.out};
    gemm product = {thin, PLAIN, matrix_over(job->type, s.length, job->right, x), PLAIN, s.adds, out};
    batch many = {s.lanes, s.length, s.length * job->right, out_size(job)};
    if (job->right == 1 && job->width_first)
        product = (gemm){thin, PLAIN, rows, TRANSPOSED, s.adds, matrix_over(job->type, job->width, job->left, s.out)};
    else if (job->right == 1)
        product = (gemm){rows, PLAIN, thin, TRANSPOSED, s.adds, matrix_over(job->type, job->left, job->width, s.out)};
    else if (job->left > 1)
        many = (batch){job->left, 0, job->depth * job->right, job->right * (job->width_first ? 1 : job->width)};
    return r->gpu->runtime->multiply(r->gpu, &product, many);
}

/* Each product is a row times a matrix. The batches run over the columns or the left index, whichever are more. */
static tenfold_status multiply_paired(const resident_job *r, strips s) {
    const contraction *job = r->job;
    int64_t slice = job->depth * job->right;
    batch over_columns = {job->width, r->transposed.stride, job->left * slice, job->left * job->right};
    batch over_left = {job->left, 0, slice, job->right};
    bool is_by_columns = job->right == 1 || job->width >= job->left;
    batch between = is_by_columns ? over_left : over_columns;
    for (int64_t i = 0; i < (job->right == 1 ? 1 : between.count); i++) {
        void *x = dtype_advance(job->type, job->x, s.first * job->right + i * between.b_step);
        matrix row = matrix_over(job->type, 1, s.length, matrix_at(r->transposed, 0, s.first + i * between.a_step));
        matrix out = matrix_over(job->type, 1, job->right == 1 ? job->left : job->right,
                                 dtype_advance(job->type, s.out, i * between.c_step));
        gemm product = {row, PLAIN, matrix_over(job->type, s.length, job->right, x), PLAIN, s.adds, out};
        if (job->right == 1)
            product = (gemm){row, PLAIN, {job->type, job->left, s.length, job->depth, x}, TRANSPOSED, s.adds, out};
        TRY(r->gpu->runtime->multiply(r->gpu, &product, is_by_columns ? over_columns : over_left));
    }
    return TENFOLD_OK;
}

static tenfold_status multiply_strips(const resident_job *r, strips s) {
    return r->paired ? multiply_paired(r, s) : multiply_shared(r, s);
}

/* Sums a stretch of the depth strip by strip, in as many of the lanes as its first round fills. */
static tenfold_status sum_strips(const resident_job *r, strips all) {
    for (int64_t done = 0; done < all.length;) {
        int64_t length = min64(STRIP_DEPTH, all.length - done);
        int64_t lanes = min64(all.lanes, (all.length - done) / length);
        TRY(multiply_strips(r, (strips){all.first + done, length, lanes, done > 0, all.out}));
        done += lanes * length;
    }
    return TENFOLD_OK;
}

static tenfold_status sum_segments(const resident_job *r) {
    SCOPED_POOL(scratch);
    const contraction *job = r->job;
    int64_t room = r->gpu->cached_tile_bytes / dtype_bytes(job->type) / out_size(job);
    int64_t lanes = may_have_lanes(r) ? max64(1, min64(room, job->depth / STRIP_DEPTH)) : 1;
    void *terms = NULL;
    matrix sums;
    TRY(allocate_on(r->gpu, &scratch, lanes * out_size(job), dtype_bytes(job->type), &terms));
    TRY(matrix_create_on(r->gpu, &scratch, dtype_wide(job->type), 1, out_size(job), &sums));
    for (int64_t first = 0; first < job->depth; first += lanes * SEGMENT_DEPTH) {
        int64_t length = min64(lanes * SEGMENT_DEPTH, job->depth - first);
        int64_t used = max64(1, min64(lanes, length / STRIP_DEPTH));
        TRY(sum_strips(r, (strips){first, length, used, false, terms}));
        TRY(DEVICE_LOOP(r->gpu, add_arrays, sums.columns * dtype_parts(job->type), used, terms, sums.data));
    }
    return DEVICE_LOOP(r->gpu, copy, number_type_of(job->type), job->out, number_type_of(sums.type), sums.data,
                       (strided_box){1, {sums.columns}, {1}, {1}});
}

tenfold_status device_contract_with(device *gpu, const contraction *job, matrix transposed, bool paired) {
    resident_job r = {gpu, job, transposed, paired};
    strips whole = {0, job->depth, 1, false, job->out};
    if (job->depth == 0 || out_size(job) == 0)
        return gpu->runtime->status_of(gpu->runtime->clear(job->out, out_size(job) * dtype_bytes(job->type)));
    if (!dtype_is_single(job->type)) return multiply_strips(&r, whole);
    return job->depth <= SEGMENT_DEPTH ? sum_strips(&r, whole) : sum_segments(&r);
}

tenfold_status device_contract(device *gpu, const contraction *job, bool paired) {
    SCOPED_POOL(scratch);
    matrix transposed;
    TRY(matrix_upload(gpu, &scratch, matrix_over(job->type, job->depth, job->width, job->thin), TRANSPOSED, job->type,
                      &transposed));
    TRY(device_contract_with(gpu, job, transposed, paired));
    return gpu->runtime->status_of(gpu->runtime->wait());
}
