#include "kernels/contract_blas.h"

#include <limits.h>

#include "kernels/blas.h"

enum {
    LONG_SIDE = 256, /* of x in one product, to repay the call and the copy of the thin matrix */
    FEW_ROWS = 128,
    FEW_TERMS = 4,
    EXPANSION = 4, /* width over depth, from which writing the output is most of the work */
};

static bool has_contiguous_depth(const piece *part) {
    return part->x_depth_stride == 1;
}

static bool fits_int(const piece *part) {
    int64_t x_stride = has_contiguous_depth(part) ? max64(part->left, part->x_left_stride) : part->x_depth_stride;
    return max64(max64(x_stride, part->depth), max64(part->thin_stride, part->out_width_stride)) <= INT_MAX;
}

static int64_t blas_width(const struct kernel *kernel, const piece *part) {
    if (has_contiguous_depth(part)) return kernel->sizes->blas_width.contiguous;
    return piece_aliases(part) ? kernel->sizes->blas_width.aliasing : kernel->sizes->blas_width.strided;
}

bool blas_is_faster(const struct kernel *kernel, const piece *part) {
    if ((has_contiguous_depth(part) ? part->left : part->right) < LONG_SIDE || !fits_int(part)) return false;
    /* The kernels would write this output one element at a time, with no arithmetic to hide it. */
    if (has_contiguous_depth(part) && part->depth <= FEW_TERMS && part->out_width_stride > 1) return true;
    if (part->width < part->depth * EXPANSION) return part->width >= blas_width(kernel, part);
    /* Where they cannot stream it, the kernels write such an output in too many short runs. */
    return part->streams && part->width > FEW_ROWS && !has_contiguous_depth(part) && !piece_fills_lines(part);
}

void contract_by_blas(const piece *part) {
    tenfold_dtype type = part->type;
    if (!has_contiguous_depth(part)) {
        for (int64_t l = 0; l < part->left; l++) {
            piece slab = piece_cut_left(*part, l, 1);
            blas_gemm(type, TRANSPOSED, PLAIN, part->width, part->right, part->depth, 1, part->thin, part->thin_stride,
                      slab.x, part->x_depth_stride, 0, slab.out, part->out_width_stride);
        }
    } else if (part->out_width_stride == 1) {
        blas_gemm(type, PLAIN, PLAIN, part->left, part->width, part->depth, 1, part->x, part->x_left_stride, part->thin,
                  part->thin_stride, 0, part->out, part->out_left_stride);
    } else {
        blas_gemm(type, TRANSPOSED, TRANSPOSED, part->width, part->left, part->depth, 1, part->thin, part->thin_stride,
                  part->x, part->x_left_stride, 0, part->out, part->out_width_stride);
    }
}
