/* A block: the elements of a box of some tensor's indices, on one process. Like a matrix, it is a view. */
#pragma once

#include "base/sizes.h"
#include "linalg/matrix.h"

typedef struct box {
    int order;
    int64_t start[MAX_ORDER], extent[MAX_ORDER];
} box;

/* Which mode runs fastest in memory or in a file: the last, or the first. */
typedef enum memory_order { C_ORDER, FORTRAN_ORDER } memory_order;

typedef struct block {
    tenfold_dtype type;
    memory_order storage;
    box box;
    int64_t stride[MAX_ORDER]; /* in elements; any sign */
    void *data;                /* the element at box.start */
    struct device *device;     /* whose memory that is, or NULL for the host's. See gpu/transfer.h for such a block */
} block;

/* The indices start, start + step, ..., `count` of them. */
typedef struct range {
    int64_t start, step, count;
} range;

/* The mode at that place in memory, from the slowest; and, being its own inverse, the place of a mode. */
static inline int axis_mode(memory_order storage, int order, int axis) {
    return storage == C_ORDER ? axis : order - 1 - axis;
}

box box_whole(int order, const int64_t *shape);
/* One with no elements, of the same order. */
box box_nothing(int order);
/* The box with the single index 0 in the modes whose bits are set. */
box box_collapse(box place, unsigned modes);
/* The modes of length 1. */
unsigned unit_modes(int order, const int64_t *shape);
box box_intersect(const box *a, const box *b);
bool box_has(const box *place, const int64_t *index);
int64_t box_size(const box *a);

/* A box cut into tiles that follow each other in memory, each of at most `most` elements. */
typedef struct tiling {
    box whole;
    memory_order storage;
    int cut_axis; /* the slower axes have an extent of 1 in each tile, and the faster ones are whole */
    int64_t cuts; /* tiles along that axis */
    int64_t count;
} tiling;

tiling tiling_of(const box *whole, memory_order storage, int64_t most);
/* Past the last tile, a box with no elements. */
box tiling_tile(const tiling *tiles, int64_t index);

/* A dense block on memory that exists. */
block block_over(tenfold_dtype type, memory_order storage, const box *place, const void *data);
/* Dense, and not initialised. */
MUST_CHECK tenfold_status block_create(pool *owner, tenfold_dtype type, memory_order storage, const box *place,
                                       block *result);
/* A dense copy, converted. */
MUST_CHECK tenfold_status block_convert(pool *owner, const block *a, tenfold_dtype type, memory_order storage,
                                        block *result);
/* A matrix as the rows from `first_row` on of a tensor of order 2. */
block block_of_matrix(matrix a, int64_t first_row);
/* A dense matrix as the tensor whose unfolding in a mode it is, with the other modes in C order. */
block block_of_unfolding(matrix a, int mode, int order, const int64_t *shape);
/* A dense block as one row, for the elementwise functions of matrices. */
matrix block_as_row(const block *a);

bool block_is_dense(const block *a);
/* Elements from `data` to the one at `index`. */
int64_t block_offset(const block *a, const int64_t *index);
/* The part of a block that lies in a box. */
block block_part(const block *a, const box *place);
/* What a block holds of a slice of its tensor, in the indices of that slice. */
block block_slice(const block *a, const range *ranges);

/* A view over `place` that repeats a block along the modes whose bits are set, in which its extent is 1. */
block block_spread(const block *a, unsigned modes, const box *place);

/* Copies and converts the elements that both blocks cover. */
void block_copy(const block *to, const block *from);
void block_fill(const block *to, double value);
/* to += from over those elements. The two have the same type. */
void block_add(const block *to, const block *from);

/* A dense block as [left][depth][right], where `depth` is one mode's extent. */
typedef struct sandwich {
    int64_t left, depth, right;
} sandwich;

sandwich block_around(const block *a, int mode);
