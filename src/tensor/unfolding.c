#include "tensor/unfolding.h"

#include <math.h>

#include "dist/collectives.h"
#include "dist/exchange.h"
#include "gpu/products.h"
#include "gpu/transfer.h"
#include "linalg/factorise.h"
#include "tensor/unfold.h"

enum { PANEL_BYTES = 1 << 20 }; /* for each thread */

int64_t unfolding_side(int order, const int64_t *shape, int mode) {
    int64_t sides[2];
    unfolding_shape(order, shape, mode, sides);
    return min64(sides[0], sides[1]);
}

unfolding unfolding_of(slabs x, int mode) {
    int64_t side = unfolding_side(x.layout->order, x.layout->shape, mode);
    return (unfolding){x, mode, side < x.layout->shape[mode], side};
}

static unsigned short_side_modes(const unfolding *u) {
    return u->is_tall ? every_mode(u->x.layout->order) & ~(1U << u->mode) : 1U << u->mode;
}

static bool is_on_short_side(const unfolding *u, int mode) {
    return short_side_modes(u) & 1U << mode;
}

static tenfold_dtype wide_type(const unfolding *u) {
    return dtype_wide(u->x.type);
}

/* The columns of S at `place`, as a block whose memory is a dense matrix. */
static block panel_block(const unfolding *u, const box *place, void *buffer) {
    block panel = {wide_type(u), u->x.storage, *place, .data = buffer};
    int64_t column_stride = 1;
    int64_t row_stride = box_size(place);
    if (row_stride == 0) return panel;
    for (int axis = place->order - 1; axis >= 0; axis--) {
        int mode = axis_mode(u->x.storage, place->order, axis);
        int64_t *stride = is_on_short_side(u, mode) ? &row_stride : &column_stride;
        if (is_on_short_side(u, mode)) panel.box.extent[mode] = u->x.layout->shape[mode];
        panel.stride[mode] = *stride;
        *stride *= panel.box.extent[mode];
    }
    return panel;
}

/* May overwrite the panel. `place` is in the whole tensor's indices. */
typedef tenfold_status panel_action(const unfolding *u, matrix panel, const box *place, const void *job);

typedef struct panel_visit {
    const unfolding *of;
    device *gpu; /* where the panels are made; NULL for the host */
    int64_t least_columns;
    panel_action *action;
    const void *job;
} panel_visit;

/* The processes that hold parts of the same columns take turns in receiving them whole, so they all cut the same
 * panels. */
static tenfold_status visit_slab(const slab *part, void *context) {
    SCOPED_POOL(scratch);
    const panel_visit *visit = context;
    const unfolding *u = visit->of;
    block held = slab_block(part);
    const block *own = &held;
    team *crew = u->x.layout->team;
    const split *rows = &u->x.layout->modes[u->mode];
    const group *sharers = u->is_tall ? &rows->across : &rows->along;
    box columns = box_collapse(own->box, short_side_modes(u));
    int64_t column_bytes = dtype_bytes(wide_type(u)) * u->side;
    int64_t most = max64(visit->least_columns, visit->gpu ? DEVICE_TILE_BYTES / column_bytes
                                                          : crew->least_threads * (PANEL_BYTES / column_bytes));
    most = min64(most, max64(1, ceil_div(box_size(&columns), sharers->size)));
    tiling panels = tiling_of(&columns, own->storage, most);
    double rounds = (double)ceil_div(panels.count, sharers->size);
    void *buffer = NULL;
    TRY(allocate_on(visit->gpu, &scratch, most, column_bytes, &buffer));
    TRY(group_reduce(&crew->all, MPI_MAX, 1, &rounds));
    for (int64_t round = 0; round < (int64_t)rounds; round++) {
        box place = tiling_tile(&panels, round * sharers->size + sharers->rank);
        block panel = panel_block(u, &place, buffer);
        panel.device = visit->gpu;
        TRY(exchange(sharers, own, &panel));
        if (box_size(&place) == 0) continue;
        double began = clock_seconds();
        TRY(visit->action(u, matrix_over(panel.type, u->side, box_size(&place), buffer), &place, visit->job));
        crew->spent->contract_seconds += clock_seconds() - began;
    }
    return TENFOLD_OK;
}

static tenfold_status visit_panels(const unfolding *u, device *gpu, int64_t least_columns, panel_action *action,
                                   const void *job) {
    TRY(announce_passes(u->x.layout, u->x.type, 1, (double)min64(u->side, least_columns)));
    return slabs_visit(u->x, (pass_wishes){.whole_modes = short_side_modes(u), .accepts_device = true}, visit_slab,
                       &(panel_visit){u, gpu, least_columns, action, job});
}

/* `products` is the count of multiply-adds for each entry of the panel. */
static void count_flops(const unfolding *u, matrix panel, double products) {
    int64_t parts = dtype_parts(panel.type);
    u->x.layout->team->spent->flops += 2 * products * (double)(parts * parts * panel.rows * panel.columns);
}

static int useful_threads(const unfolding *u, int64_t columns) {
    const double work_for_a_thread = 1e6;
    double work = (double)u->side * (double)u->side * (double)columns;
    return (int)fmax(1, fmin(u->x.layout->team->cpu.threads, work / work_for_a_thread));
}

/* Where a stripe begins when an upper triangle is cut into stripes of rows with equal areas. */
static int64_t stripe_start(int64_t side, int stripes, int stripe) {
    return side - (int64_t)((double)side * sqrt(1 - (double)stripe / stripes));
}

static tenfold_status add_to_gram(const unfolding *u, matrix panel, const box *place, const void *job) {
    (void)place;
    matrix gram = *(const matrix *)job;
    int stripes = useful_threads(u, panel.columns);
    count_flops(u, panel, (double)u->side / 2);
    if (u->x.device) return multiply_on(u->x.device, (gemm){panel, PLAIN, panel, ADJOINT, 1, gram});
#pragma omp parallel for num_threads(stripes)
    for (int stripe = 0; stripe < stripes; stripe++) {
        int64_t first = stripe_start(gram.rows, stripes, stripe);
        int64_t end = stripe_start(gram.rows, stripes, stripe + 1);
        matrix own = matrix_rows(panel, first, end - first);
        blas_herk(gram.type, PLAIN, own.rows, own.columns, own.data, own.stride, 1, matrix_at(gram, first, first),
                  gram.stride);
        matrix_multiply(1, own, PLAIN, matrix_rows(panel, end, gram.rows - end), ADJOINT, 1,
                        matrix_columns(matrix_rows(gram, first, own.rows), end, gram.rows - end));
    }
    return TENFOLD_OK;
}

tenfold_status unfolding_gram(pool *owner, const unfolding *u, matrix *gram) {
    SCOPED_POOL(scratch);
    matrix sum;
    TRY(matrix_create(owner, wide_type(u), u->side, u->side, gram));
    TRY(matrix_stand_in(u->x.device, &scratch, *gram, &sum));
    TRY(visit_panels(u, u->x.device, PANEL_FOR_SQUARE, add_to_gram, &sum));
    TRY(matrix_download(u->x.device, sum, *gram));
    return group_sum_triangle_to(&u->x.layout->team->all, 0, *gram);
}

/* The job is a triangle for each thread, one below the other. */
static tenfold_status add_to_triangles(const unfolding *u, matrix panel, const box *place, const void *job) {
    (void)place;
    matrix stack = *(const matrix *)job;
    int shares = (int)(stack.rows / u->side);
    bool failed = false;
#pragma omp parallel for num_threads(shares) reduction(|| : failed)
    for (int share = 0; share < shares; share++) {
        int64_t first = even_split(panel.columns, shares, share);
        matrix own = matrix_columns(panel, first, even_split(panel.columns, shares, share + 1) - first);
        failed = matrix_absorb_columns(matrix_rows(stack, share * u->side, u->side), own) || failed;
    }
    count_flops(u, panel, (double)u->side);
    return failed ? OUT_OF_MEMORY(" in a QR factorisation") : TENFOLD_OK;
}

/* Up a binary tree. To the exchange, the processes' triangles are one tall matrix. */
static tenfold_status merge_triangles(team *crew, matrix own) {
    SCOPED_POOL(scratch);
    int64_t rank = crew->all.rank;
    matrix other;
    TRY(matrix_create(&scratch, own.type, crew->all.size > 1 ? own.rows : 0, own.columns, &other));
    for (int64_t gap = 1; gap < crew->all.size; gap *= 2) {
        bool receives = rank % (2 * gap) == 0 && rank + gap < crew->all.size;
        block held = block_of_matrix(own, rank * own.rows);
        block wanted = block_of_matrix(matrix_rows(other, 0, receives ? own.rows : 0), (rank + gap) * own.rows);
        TRY(exchange(&crew->all, &held, &wanted));
        if (receives) TRY(matrix_absorb_columns(own, other));
    }
    return TENFOLD_OK;
}

tenfold_status unfolding_triangle(pool *owner, const unfolding *u, matrix *triangle) {
    box own = layout_box(u->x.layout);
    double affordable = u->x.workspace_bytes / (double)(u->side * u->side * dtype_bytes(wide_type(u)));
    int64_t shares = (int64_t)fmax(1, fmin(affordable, useful_threads(u, box_size(&own) / u->side)));
    matrix stack;
    TRY(matrix_create(owner, wide_type(u), shares * u->side, u->side, &stack));
    TRY(visit_panels(u, NULL, PANEL_FOR_SQUARE, add_to_triangles, &stack));
    *triangle = matrix_rows(stack, 0, u->side);
    for (int64_t share = 1; share < shares; share++)
        TRY(matrix_absorb_columns(*triangle, matrix_rows(stack, share * u->side, u->side)));
    return merge_triangles(u->x.layout->team, *triangle);
}

/* The job is q and the result. */
static tenfold_status apply_panel(const unfolding *u, matrix panel, const box *place, const void *job) {
    (void)place;
    SCOPED_POOL(scratch);
    const matrix *operands = job;
    matrix half;
    TRY(matrix_create_on(u->x.device, &scratch, panel.type, panel.columns, operands[0].columns, &half));
    count_flops(u, panel, 2 * (double)half.columns);
    TRY(multiply_on(u->x.device, (gemm){panel, ADJOINT, operands[0], PLAIN, 0, half}));
    return multiply_on(u->x.device, (gemm){panel, PLAIN, half, PLAIN, 1, operands[1]});
}

tenfold_status unfolding_apply_gram(const unfolding *u, matrix q, matrix result) {
    SCOPED_POOL(scratch);
    device *gpu = u->x.device;
    matrix sum;
    matrix_zero(result);
    if (gpu) TRY(matrix_upload(gpu, &scratch, q, PLAIN, q.type, &q));
    TRY(matrix_stand_in(gpu, &scratch, result, &sum));
    TRY(visit_panels(u, gpu, PANEL_FOR_THIN, apply_panel, (matrix[]){q, sum}));
    TRY(matrix_download(gpu, sum, result));
    return group_sum_to(&u->x.layout->team->all, 0, result);
}

typedef struct multiplication {
    matrix conjugate;
    factor result;
} multiplication;

static tenfold_status multiply_panel(const unfolding *u, matrix panel, const box *place, const void *job) {
    const multiplication *by = job;
    int64_t first = place->start[u->mode] - split_start(&by->result.rows);
    count_flops(u, panel, (double)by->conjugate.columns);
    return multiply_on(u->x.device, (gemm){panel, TRANSPOSED, by->conjugate, PLAIN, 0,
                                           matrix_rows(by->result.local, first, panel.columns)});
}

tenfold_status unfolding_multiply(const unfolding *u, matrix w, const factor *result) {
    SCOPED_POOL(scratch);
    device *gpu = u->x.device;
    multiplication job = {.result = *result};
    TRY(matrix_clone(&scratch, w, &job.conjugate));
    matrix_conjugate(job.conjugate);
    matrix_zero(result->local);
    if (gpu) TRY(matrix_upload(gpu, &scratch, job.conjugate, PLAIN, w.type, &job.conjugate));
    TRY(matrix_stand_in(gpu, &scratch, result->local, &job.result.local));
    TRY(visit_panels(u, gpu, PANEL_FOR_THIN, multiply_panel, &job));
    TRY(matrix_download(gpu, job.result.local, result->local));
    return factor_sum_copies(result);
}
