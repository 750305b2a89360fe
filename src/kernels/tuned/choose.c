/* Chooses the axis along which a piece fills its vectors best. */
#include "kernels/tuned/methods.h"
#include "kernels/tuned/outer_tile.h"
#include "kernels/tuned/stream.h"

#ifdef SCALAR_float64 /* they are the same for every type */
const kernel_sizes TUNED(sizes) = {
    CACHE_BYTES, PANEL_WIDTH, {BLAS_WIDTH_CONTIGUOUS, BLAS_WIDTH_STRIDED, BLAS_WIDTH_ALIASING}};
#endif

/* Costs beyond the multiply-adds, in vectors' worth of depth, fitted to measurements. */
enum { LANE_SUM_COST = 2, TRANSPOSED_WRITE_COST = 4 };

/* Lanes computed for each one that is wanted. */
static double padding(int64_t length, int64_t extra_vectors) {
    return (double)((ceil_div(length, SCALAR_LANES) + extra_vectors) * SCALAR_LANES) / (double)length;
}

static double along_depth_cost(const piece *part) {
    /* With few registers its tile is narrow, and loads more for each multiply-add. */
    double loads = REGISTERS == 32 ? 1 : 1.1;
    /* Several tiles fetch both operands from the second-level cache again and again. */
    if (part->has_few_fill_buffers && part->width > SCALAR_LANES) loads = 1.5;
    /* As measured, where the thin matrix is packed in several turns and a single tile along the width spans it. */
    bool is_packed_in_turns = part->depth * part->width * SCALAR_BYTES > KERNEL_WORKSPACE_BYTES;
    if (is_packed_in_turns && part->width <= MOST_VECTORS * SCALAR_LANES) loads *= 1.1;
    return loads * padding(part->depth, LANE_SUM_COST + (part->out_left_stride == 1 ? 0 : TRANSPOSED_WRITE_COST / 2));
}

static double along_width_cost(const piece *part) {
    double writes = part->out_width_stride == 1 ? 0 : TRANSPOSED_WRITE_COST * SCALAR_LANES;
    return padding(outer_tile_takes_pairs(part) ? 2 * part->width : part->width, 0) *
           (1 + writes / (double)part->depth);
}

void TUNED(contract)(const piece *part, void *workspace) {
    bool depth_fills_vector = part->x_depth_stride == 1 && part->depth >= SCALAR_LANES;
    if (depth_fills_vector && along_depth_cost(part) <= along_width_cost(part))
        TUNED(along_depth)(part, workspace);
    else if (TUNED(few_rows_suits)(part))
        TUNED(few_rows)(part, workspace);
    else if (part->right >= max64(2, SCALAR_LANES))
        TUNED(along_right)(part, workspace);
    else
        TUNED(along_width)(part, workspace);
    if (part->streams) stream_finish();
}
