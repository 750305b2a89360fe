#include "data/scan.h"

#include <math.h>
#include <string.h>

#include "dist/collectives.h"
#include "linalg/fibre.h"

typedef struct scanning {
    const weighting *weights;
    entry_check *check;
    void *state;
    scan_fault fault;
} scanning;

static tenfold_status scan_slab(const slab *part, void *job) {
    SCOPED_POOL(scratch);
    scanning *s = job;
    block own = slab_block(part);
    block weights = {0};
    fibre_values x;
    fibre_values w;
    if (s->weights) TRY(weights_over(&scratch, s->weights, &own, &weights));
    for (fibre along = fibre_first(&own); along.count > 0 && !s->fault.is_found; fibre_next(&along)) {
        int64_t bit = block_offset(&own, along.index);
        fibre_load(&along, &own, x);
        for (int64_t i = 0; part->mask && i < along.count; i++)
            if (mask_is_set(part->mask, bit + i * own.stride[along.mode])) x[i] = NAN;
        if (s->weights) fibre_load(&along, &weights, w);
        int64_t place = s->check(s->state, along.count, x, s->weights ? w : NULL);
        if (place == along.count) continue;
        s->fault = (scan_fault){true, .value = x[place]};
        memcpy(s->fault.index, along.index, sizeof along.index);
        s->fault.index[along.mode] += place;
    }
    return TENFOLD_OK;
}

static tenfold_status scan_list(const entry_list *own, scanning *s) {
    fibre_values x;
    for (int64_t first = 0; first < own->count && !s->fault.is_found; first += FIBRE_CAPACITY) {
        SCOPED_POOL(scratch);
        entry_list part = entries_part(own, first, min64(FIBRE_CAPACITY, own->count - first));
        double *weights = NULL;
        matrix_copy(matrix_over(TENFOLD_FLOAT64, 1, part.count, x), entry_values(&part));
        if (s->weights) TRY(weights_of_list(&scratch, s->weights, &part, &weights));
        int64_t place = s->check(s->state, part.count, x, weights);
        if (place == part.count) continue;
        s->fault = (scan_fault){true, .value = x[place]};
        entries_index(&part, place, s->fault.index);
    }
    return TENFOLD_OK;
}

tenfold_status scan_entries(scanned x, entry_check *check, void *state, scan_fault *result) {
    team *crew = x.dense.layout->team;
    scanning s = {x.weights, check, state, {0}};
    TRY(x.sparse ? scan_list(&x.sparse->local, &s)
                 : slabs_visit(x.dense, (pass_wishes){.ignores_gaps = true}, scan_slab, &s));
    double lowest = s.fault.is_found ? (double)crew->all.rank : INFINITY;
    TRY(group_reduce(&crew->all, MPI_MIN, 1, &lowest));
    *result = s.fault;
    return isinf(lowest) ? TENFOLD_OK : group_broadcast(&crew->all, (int)lowest, sizeof *result, result);
}
