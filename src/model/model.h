/* A model is a sum of terms, each a core times some columns of every factor. The terms' columns stand side by side.
 * CP's cores are its weights, and Tucker has one term. Like its parts, a model is a view. */
#pragma once

#include "model/kind.h"
#include "tensor/slab.h"

typedef struct model {
    model_size size;
    tenfold_dtype type; /* of the tensor that it models */
    layout layout;
    factor factors[MAX_ORDER];
    double *weights;     /* CP alone */
    block *cores;        /* the others: wide, dense, in C order and whole on every process... */
    layout *core_layout; /* ...unless this is set: a large Tucker core is a tensor on the model's grid, of any type */
    struct model_extras *extras; /* of a finished model, or NULL. No copy has them: see extras.h */
} model;

/* Reads the option that sizes this kind of model, and refuses a size that the shape rules out. */
MUST_CHECK tenfold_status model_size_from_options(pool *owner, const tenfold_options *options, tenfold_kind kind,
                                                  int order, const int64_t *shape, model_size *result);
/* Refuses cores that their kind or the shape rules out. */
MUST_CHECK tenfold_status model_size_check(const model_size *size, int order, const int64_t *shape);
static inline int64_t term_rank_of(const model_size *size, int order, int64_t term, int mode) {
    return size->ranks ? size->ranks[term * order + mode] : 1;
}
/* The columns that the terms before `term` have in a mode; for size->terms, all the factor's. */
int64_t columns_before(const model_size *size, int order, int64_t term, int mode);
bool model_sizes_equal(const model_size *a, const model_size *b, int order);
/* Whether a Tucker core of this shape stays distributed. */
bool core_is_large(int order, const int64_t *ranks);
static inline bool has_large_core(const model_size *size, int order) {
    return kind_of(size)->has_one_term && core_is_large(order, size->ranks);
}

/* With its modes in the selection's order. */
MUST_CHECK tenfold_status model_size_of_selection(pool *owner, const model_size *size, const selection *s,
                                                  model_size *result);
/* What such a model takes of this process. */
double model_bytes_on(const model_size *size, tenfold_dtype type, const layout *on);

/* Factors and cores of zeros, and weights of 1. */
MUST_CHECK tenfold_status model_create(pool *owner, const model_size *size, tenfold_dtype type, const layout *on,
                                       model *result);
MUST_CHECK tenfold_status model_clone(pool *owner, const model *m, model *result);
/* Between models of the same size and layout. */
void model_copy(const model *to, const model *from);
/* The weights or cores alone, between models of the same size. A large core gives or takes what both hold. */
void model_copy_cores(const model *to, const model *from);
/* Gives every process the values that the one of rank `from` has of a model that each holds whole. Collective. */
MUST_CHECK tenfold_status model_broadcast(team *crew, int from, const model *m);
/* A copy for a tensor of `type` on another layout: of a selection, or of all for NULL. A row that is not selected is
 * zero. Collective. */
MUST_CHECK tenfold_status model_move(pool *owner, const model *m, const selection *s, tenfold_dtype type,
                                     const layout *to, model *result);

/* A view of the model as one of a slab of its tensor. */
model model_of_slab(const model *m, const slab *part);
factor model_term_factor(const model *m, int64_t term, int mode);
/* A term's core as a tensor, on the solo team if every process holds it whole. */
tensor model_core(const model *m, int64_t term);
/* Multiplies the weights or cores. */
void model_scale(const model *m, double by);
void model_shift(const model *m, int exponent);
/* The numbers in its factors and cores. */
double model_parameters(const model *m);
/* Collective. */
MUST_CHECK tenfold_status model_is_finite(const model *m, bool *finite);
