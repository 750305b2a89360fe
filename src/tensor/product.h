/* Mode products. That of a tensor on a device is made there, and stays there. */
#pragma once

#include "tensor/factor.h"
#include "tensor/tensor.h"

/* contract and contract_paired on a device or else the team's engine, with their time and work entered on its meter. */
MUST_CHECK tenfold_status metered_contract(team *crew, struct device *gpu, const contraction *job, bool paired);

/* x ×ₙ op(a) for a dense block that holds the mode whole, or whose result is a partial sum. The matrix is converted to
 * the block's type, and in the result the mode's indices start at `start`. Local, and safe in a parallel region. */
MUST_CHECK tenfold_status block_multiply(pool *owner, const engine *cpu, const block *x, int mode, matrix a,
                                         transpose op, int64_t start, block *result);

/* result[…, w, …] = Σᵢ x[…, i, …] thin[i, w], where `thin` has a row for each local index of the mode and is
 * converted to the tensor's type. The new mode is dealt out by `to`, on the processes of the old one. Collective. */
MUST_CHECK tenfold_status tensor_multiply(pool *owner, const tensor *x, int mode, matrix thin, const split *to,
                                          tensor *result);
/* x ×ₙ uᴴ. Collective. */
MUST_CHECK tenfold_status tensor_project(pool *owner, const tensor *x, int mode, const factor *u, tensor *result);
/* The same in the modes whose bits are set. Collective. */
MUST_CHECK tenfold_status tensor_project_modes(pool *owner, const tensor *x, const factor *factors, unsigned modes,
                                               tensor *result);
/* x ×ₙ u, whose mode is dealt out like the rows of u. Collective. */
MUST_CHECK tenfold_status tensor_expand(pool *owner, const tensor *x, int mode, const factor *u, tensor *result);

/* The bytes that temporaries beside this block should stay within. */
double block_workspace_budget(const block *x);
/* The same for the average block, so that all processes choose alike. */
double layout_workspace_budget(const layout *on, tenfold_dtype type);
