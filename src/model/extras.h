/* What a finished model may have beside its terms. The solvers know nothing of these. */
#pragma once

#include "coding/coded.h"
#include "model/intervals.h"
#include "model/loss.h"
#include "model/model.h"
#include "model/scaling.h"

/* A Tucker model as it is coded: see model/packed.h. */
typedef struct packed_tucker {
    coded *core;
    coded *factors[MAX_ORDER];
} packed_tucker;

/* Any may be NULL. */
typedef struct model_extras {
    scaling *scaling;
    coded *mask;        /* 1 where the tensor had a gap, with a length of 1 in the modes along which that is the same */
    coded *corrections; /* to be added, in the user's units */
    packed_tucker *packed; /* which decodes to the model's terms */
    intervals *intervals;
    scaling **part_scalings; /* on the solo team, or NULL: of each coupled part, or the one of the stacked slices */
    loss loss;               /* that it was fitted under, in the units of the centred and scaled tensor */
} model_extras;

static inline model_extras extras_of(const model *m) {
    return m->extras ? *m->extras : (model_extras){0};
}
