/* Cuts a contraction into pieces: among the threads, into panels of the width, and into segments of a long depth. */
#include "kernels/contract.h"

#include <string.h>

#include "base/pool.h"
#include "base/sizes.h"
#include "kernels/contract_blas.h"
#include "kernels/contract_sums.h"

enum {
    WORK_PER_THREAD = 1 << 19, /* multiply-adds that repay the waking of a thread */
    READ_COST = 8,             /* multiply-adds that take as long as reading an element */
    SHORT_DEPTH = 32,          /* up to here the output is the larger stream, and is best written in whole rows */
    GRAIN = 16,                /* elements that fill whole cache lines in every type */
    SEGMENT_DEPTH = 4096,      /* terms that the kernels may sum in single precision */
    SUMS_BYTES = 512 << 10,    /* of partial results, for each thread */
    DEPTH_PER_THREAD = 1024,   /* the least, where the threads share the depth */
};

/* What one thread computes with. */
typedef struct worker {
    const struct kernel *kernel;
    void *workspace;
    void *segment; /* these two only for long single-precision sums */
    double *sums;
} worker;

typedef struct thread_group {
    int size;
    worker *workers;
} thread_group;

static bool needs_wide_sums(const piece *part) {
    return dtype_is_single(part->type) && part->depth > SEGMENT_DEPTH;
}

static int64_t sums_capacity(tenfold_dtype type) {
    return SUMS_BYTES / dtype_bytes(dtype_wide(type));
}

static void sum_segments(const worker *self, const piece *part) {
    int64_t outputs = piece_outputs(part), length = even_chunk(part->depth, SEGMENT_DEPTH);
    memset(self->sums, 0, (size_t)(outputs * dtype_bytes(dtype_wide(part->type))));
    for (int64_t d = 0; d < part->depth; d += length) {
        piece segment = piece_redirect(piece_cut_depth(*part, d, length), self->segment);
        self->kernel->contract[part->type](&segment, self->workspace);
        sums_add(part->type, outputs, self->segment, self->sums);
    }
    sums_store(self->sums, part);
}

static void run_with_wide_sums(const worker *self, const piece *part) {
    int64_t fibers = sums_capacity(part->type) / part->width;
    int64_t right = even_chunk(part->right, fibers), left = even_chunk(part->left, fibers / right);
    for (int64_t l = 0; l < part->left; l += left) {
        for (int64_t r = 0; r < part->right; r += right) {
            piece tile = piece_cut_right(piece_cut_left(*part, l, left), r, right);
            sum_segments(self, &tile);
        }
    }
}

static void run_piece(const worker *self, const piece *part) {
    if (piece_outputs(part) == 0) return;
    if (!needs_wide_sums(part) && blas_is_faster(self->kernel, part)) {
        contract_by_blas(part);
        return;
    }
    int64_t widest = part->depth <= SHORT_DEPTH ? KERNEL_MAX_WIDTH : self->kernel->sizes->panel_width;
    int64_t width = GRAIN * even_chunk(ceil_div(part->width, GRAIN), widest / GRAIN);
    for (int64_t w = 0; w < part->width; w += width) {
        piece panel = piece_cut_width(*part, w, width);
        if (needs_wide_sums(&panel))
            run_with_wide_sums(self, &panel);
        else
            self->kernel->contract[part->type](&panel, self->workspace);
    }
}

/* The fraction of the threads' time that is used when they share `count` equal items. */
static double balance(int64_t count, int threads) {
    return (double)count / (double)(ceil_div(count, threads) * threads);
}

static bool shares_well(int64_t count, int threads) {
    return balance(count, threads) > 0.95;
}

typedef piece cut_function(piece part, int64_t start, int64_t count);

static piece share_of(const piece *whole, cut_function *cut, int64_t length, int64_t grain, int threads, int thread) {
    int64_t grains = ceil_div(length, grain);
    int64_t start = min64(length, grain * even_split(grains, threads, thread));
    return cut(*whole, start, grain * even_split(grains, threads, thread + 1) - start);
}

static piece output_share(const piece *whole, int threads, int thread) {
    int64_t left_grain = whole->right == 1 && whole->left >= (int64_t)threads * GRAIN * GRAIN ? GRAIN : 1;
    double by_left = balance(whole->left, threads);
    double by_right = balance(ceil_div(whole->right, GRAIN), threads);
    if (shares_well(whole->left, threads) || (by_left >= by_right && whole->left > 1))
        return share_of(whole, piece_cut_left, whole->left, left_grain, threads, thread);
    if (whole->right > GRAIN) return share_of(whole, piece_cut_right, whole->right, GRAIN, threads, thread);
    return share_of(whole, piece_cut_width, whole->width, 1, threads, thread);
}

/* The loops run over shares and not thread numbers, so the result is the same if OpenMP grants fewer threads. */
static void run_sharing_output(const thread_group *threads, const piece *whole) {
#pragma omp parallel for num_threads(threads->size) schedule(static)
    for (int t = 0; t < threads->size; t++) {
        piece share = output_share(whole, threads->size, t);
        run_piece(&threads->workers[t], &share);
    }
}

static tenfold_status run_sharing_depth(const thread_group *threads, const piece *whole) {
    SCOPED_POOL(scratch);
    int64_t outputs = piece_outputs(whole), stride = GRAIN * ceil_div(outputs, GRAIN);
    void *partials = NULL;
    double *sums = NULL;
    TRY(pool_allocate(&scratch, threads->size * stride, dtype_bytes(whole->type), &partials));
    TRY(POOL_NEW(&scratch, outputs * dtype_parts(whole->type), &sums));
#pragma omp parallel for num_threads(threads->size) schedule(static)
    for (int t = 0; t < threads->size; t++) {
        piece share = share_of(whole, piece_cut_depth, whole->depth, 1, threads->size, t);
        share = piece_redirect(share, dtype_advance(whole->type, partials, t * stride));
        run_piece(&threads->workers[t], &share);
    }
    for (int t = 0; t < threads->size; t++)
        sums_add(whole->type, outputs, dtype_advance(whole->type, partials, t * stride), sums);
    sums_store(sums, whole);
    return TENFOLD_OK;
}

/* With a small output, each thread then reads only its own part of the thin matrix, and x in longer runs. */
static bool should_share_depth(const piece *whole, int threads) {
    return piece_outputs(whole) <= sums_capacity(whole->type) && whole->depth >= (int64_t)threads * DEPTH_PER_THREAD;
}

static tenfold_status run_shared(const thread_group *threads, const piece *whole) {
    if (threads->size == 1)
        run_piece(threads->workers, whole);
    else if (should_share_depth(whole, threads->size))
        return run_sharing_depth(threads, whole);
    else
        run_sharing_output(threads, whole);
    return TENFOLD_OK;
}

/* As many workers as `repeats` pieces like this one keep busy. */
static tenfold_status thread_group_create(pool *owner, const engine *cpu, const piece *part, int64_t repeats,
                                          thread_group *threads) {
    int64_t work = size_product(5, (int64_t[]){repeats, part->left, part->depth, part->right, part->width + READ_COST});
    threads->size = (int)max64(1, min64(cpu->threads, work / WORK_PER_THREAD));
    TRY(POOL_NEW(owner, threads->size, &threads->workers));
    for (worker *each = threads->workers; each < threads->workers + threads->size; each++) {
        each->kernel = cpu->kernel;
        TRY(pool_allocate(owner, KERNEL_WORKSPACE_BYTES, 1, &each->workspace));
        if (!needs_wide_sums(part)) continue;
        TRY(pool_allocate(owner, SUMS_BYTES / 2, 1, &each->segment));
        TRY(pool_allocate(owner, SUMS_BYTES, 1, &each->sums));
    }
    return TENFOLD_OK;
}

static bool overflows_cache(const engine *cpu, const contraction *job) {
    int64_t fiber_bytes = job->left * job->right * dtype_bytes(job->type);
    return fiber_bytes * job->width > SUMS_BYTES &&
           fiber_bytes * (job->depth + job->width) > cpu->kernel->sizes->cache_bytes;
}

static piece piece_of(const engine *cpu, const contraction *job) {
    return (piece){
        .type = job->type,
        .left = job->left,
        .depth = job->depth,
        .right = job->right,
        .width = job->width,
        .x = job->x,
        .x_left_stride = job->depth * job->right,
        .x_depth_stride = job->right,
        .thin = job->thin,
        .thin_stride = job->width,
        .out = job->out,
        .out_left_stride = job->width_first ? job->right : job->width * job->right,
        .out_width_stride = job->width_first ? job->left * job->right : job->right,
        .streams = overflows_cache(cpu, job),
        .has_few_fill_buffers = cpu->kernel->has_few_fill_buffers,
    };
}

/* Completes a job that has nothing to sum, and says whether this was one. */
static bool finish_if_empty(const contraction *job) {
    if (job->left == 0 || job->right == 0 || job->width == 0) return true;
    if (job->depth == 0) memset(job->out, 0, (size_t)(job->left * job->right * job->width * dtype_bytes(job->type)));
    return job->depth == 0;
}

tenfold_status contract(const engine *cpu, const contraction *job) {
    if (finish_if_empty(job)) return TENFOLD_OK;
    SCOPED_POOL(scratch);
    piece whole = piece_of(cpu, job);
    thread_group threads;
    TRY(thread_group_create(&scratch, cpu, &whole, 1, &threads));
    return run_shared(&threads, &whole);
}

/* One slab of a paired contraction is an ordinary one of width 1. */
static piece paired_slab(const piece *whole, int64_t w) {
    piece slab = piece_cut_width(*whole, w, 1);
    slab.x = dtype_advance(slab.type, slab.x, w * slab.left * slab.x_left_stride);
    return slab;
}

static void run_slabs(const worker *self, const piece *whole, int64_t start, int64_t end) {
    for (int64_t w = start; w < end; w++) {
        piece slab = paired_slab(whole, w);
        run_piece(self, &slab);
    }
}

static void run_sharing_slabs(const thread_group *threads, const piece *whole, int64_t slabs) {
    if (threads->size == 1) {
        run_slabs(threads->workers, whole, 0, slabs);
        return;
    }
#pragma omp parallel for num_threads(threads->size) schedule(static)
    for (int t = 0; t < threads->size; t++)
        run_slabs(&threads->workers[t], whole, even_split(slabs, threads->size, t),
                  even_split(slabs, threads->size, t + 1));
}

tenfold_status contract_paired(const engine *cpu, const contraction *job) {
    if (finish_if_empty(job)) return TENFOLD_OK;
    SCOPED_POOL(scratch);
    piece whole = piece_of(cpu, job);
    piece slab = paired_slab(&whole, 0);
    thread_group threads;
    TRY(thread_group_create(&scratch, cpu, &slab, job->width, &threads));
    /* Threads take whole slabs, and then work together on each of those that are left over. */
    int64_t left_over = shares_well(job->width, threads.size) ? 0 : job->width % threads.size;
    run_sharing_slabs(&threads, &whole, job->width - left_over);
    for (int64_t w = job->width - left_over; w < job->width; w++) {
        slab = paired_slab(&whole, w);
        TRY(run_shared(&threads, &slab));
    }
    return TENFOLD_OK;
}
