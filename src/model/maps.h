/* The last mode of a rank-(Lr,Lr,1) model, whose terms are matrices Eᵣ = Aᵣ Gᵣ Bᵣᵀ times vectors. */
#pragma once

#include "model/model.h"

static inline bool takes_maps(const model_size *size, int mode) {
    return mode == 2 && kind_of(size)->has_vector_mode;
}

/* What maps_add holds at a time, on one thread. */
double maps_workspace_bytes(const block *x, int64_t terms);

/* sums[k, r] += Σᵢⱼ x[i, j, k] conj(Eᵣ[i, j]) over this process's part of a slab. `cores` stand in for the model's: one
 * row with each Gᵣ in turn. Local. */
MUST_CHECK tenfold_status maps_add(const model *m, matrix cores, const slab *part, const factor *sums);
