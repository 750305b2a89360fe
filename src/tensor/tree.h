/* The contraction tree: X contracted with all the factors but one, for each mode in turn, in few passes over X.
 *
 * The factors' columns are grouped in terms, and each term meets only its own columns. CP has terms of one column,
 * for which the result is the MTTKRP. Tucker has a single term, and block terms lie between.
 *
 * A partial contraction is kept until a factor in it changes, across sweeps too. Modes are best asked for in cyclic
 * order. Each process plans its own block's tree, since nothing is communicated before the final sum. The partial
 * contractions of a block on a device stay there. */
#pragma once

#include "linalg/entry_products.h"
#include "tensor/slab.h"

typedef struct tree tree;

/* For tree_contract_slabs alone, `x` needs no entries. */
MUST_CHECK tenfold_status tree_create(pool *owner, const tensor *x, tree **result);

/* Starts anew with these factors, one for each mode, which the tree refers to from now on. ranks[term * order + mode]
 * is a term's number of columns, and NULL `ranks` means one column each. */
void tree_use(tree *t, const factor *factors, int64_t terms, const int64_t *ranks);
term_factors tree_factors(const tree *t);
void tree_factor_changed(tree *t, int mode);
/* A CP factor's columns have been multiplied by these, which must last until it next changes. Nothing is lost. */
void tree_columns_scaled(tree *t, int mode, const double *by);
/* All the factors have changed, or the tensor has. */
void tree_forget(tree *t);
/* Forgets too, and gives back the memory of the partial contractions. */
void tree_release(tree *t);

/* Columns in a mode's result: for each term, the product of its ranks in the other modes. */
int64_t tree_result_columns(const tree *t, int mode);
/* Overwrites the dense `result` with, for each term side by side, the mode's unfolding of X ×ₘ Aₘᴴ over all other
 * modes m. A term's columns run through those modes in C order. Collective. */
MUST_CHECK tenfold_status tree_contract(tree *t, int mode, const factor *result);
/* This process's term of that, with no message and no announcement of its work. */
MUST_CHECK tenfold_status tree_contract_locally(tree *t, int mode, matrix result);
/* tree_contract for a tensor that comes in slabs of about that size. A pass is kept if its nodes take at most `budget`
 * bytes. Otherwise each slab goes through the whole tree, and each mode costs a pass. The
 * processes make their passes together, so they give the same size and budget. */
MUST_CHECK tenfold_status tree_contract_slabs(tree *t, slabs x, const box *slab_size, double budget, int mode,
                                              const factor *result);
