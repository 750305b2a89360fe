/* The distributed tensor: a layout, and this process's block of it. A view, like its parts. */
#pragma once

#include "dist/grid_choice.h"
#include "dist/layout.h"

typedef struct tensor {
    layout layout;
    block local; /* dense, but for a block that a caller has lent */
} tensor;

/* Refuses an order or a length that is out of range. Each mode is limited by LAPACK's 32-bit indices. */
MUST_CHECK tenfold_status shape_check(int order, const int64_t *shape);

/* The layout on the grid of the option "grid", or on the best one. Collective. */
MUST_CHECK tenfold_status layout_choose_for(team *crew, const tenfold_options *options, grid_problem problem,
                                            layout *result);
/* The same for a tensor that does not come from a file. */
MUST_CHECK tenfold_status layout_choose(team *crew, const tenfold_options *options, int order, const int64_t *shape,
                                        memory_order storage, layout *result);

/* With no entries. */
tensor tensor_outline(const layout *on, tenfold_dtype type, memory_order storage);
/* Not initialised. */
MUST_CHECK tenfold_status tensor_create(pool *owner, const layout *on, tenfold_dtype type, memory_order storage,
                                        tensor *result);
/* Refuses a tensor that cannot fit in memory. Collective. */
MUST_CHECK tenfold_status tensor_check_memory(const layout *on, tenfold_dtype type);
/* Both, for a tensor whose size a user chose. Collective. */
MUST_CHECK tenfold_status tensor_create_checked(pool *owner, const layout *on, tenfold_dtype type, memory_order storage,
                                                tensor *result);
/* A copy on another layout of the same shape; with layout_solo, a whole copy on every process. Collective. */
MUST_CHECK tenfold_status tensor_move(pool *owner, const tensor *x, const layout *to, tenfold_dtype type,
                                      memory_order storage, tensor *result);
/* The tensor itself if it is dense, and otherwise a dense copy. */
MUST_CHECK tenfold_status tensor_densify(pool *owner, const tensor *x, tensor *result);
/* work_announce, for so many passes over a tensor with a matrix of that width. Collective. */
MUST_CHECK tenfold_status announce_passes(const layout *on, tenfold_dtype type, double passes, double width);

/* ‖x‖², the same on every process. Collective. */
MUST_CHECK tenfold_status tensor_squares(const tensor *x, double *squares);
/* That of a dense block. Local. */
double block_squares(const block *own, int threads);
/* Adds that of this process's block, which may be on a device. Local. */
MUST_CHECK tenfold_status tensor_add_own_squares(const tensor *x, double *squares);
