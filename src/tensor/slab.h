/* A pass over a tensor, slab by slab.
 *
 * Every process cuts its block in the same way, so the slabs that the processes hold at one time form a distributed
 * tensor of their own. Whatever works on a tensor in memory therefore works on a slab. Such a tensor is itself a
 * single slab. */
#pragma once

#include "kernels/mask.h"
#include "tensor/factor.h"
#include "tensor/tensor.h"

typedef struct slab {
    tensor x;        /* with indices of its own */
    box place;       /* the whole tensor's indices of x.local */
    mask_word *mask; /* the entries of x.local that are missing; NULL if none is marked on any process */
} slab;

slab slab_of_tensor(const tensor *x);
/* This process's entries, under the whole tensor's indices. */
block slab_block(const slab *part);
/* The rows of one of the whole tensor's factors that the slab touches, as a factor of the slab. */
factor slab_rows(const slab *part, int mode, const factor *a);

typedef struct slice_index {
    int mode;
    int64_t index;
} slice_index;

/* A view of one slice of a slab, which lacks that mode. A process that does not have the slice gets an empty block. */
slab slab_without_mode(const slab *part, slice_index only);

/* What a pass asks of its slabs. All zero asks for nothing. */
typedef struct pass_wishes {
    unsigned whole_modes;           /* a bit for each mode that they must not cut */
    const slice_index *only;        /* those that miss this slice are left out */
    const memory_order *written_in; /* they should have long runs in this order too */
    bool ignores_gaps;              /* the missing entries may hold anything finite */
    bool needs_only_mask;           /* and then there may be no entries at all */
    bool accepts_device;            /* the entries and the mask may be in a device's memory */
} pass_wishes;

/* All the processes call it together, so it may be collective. The slab lasts until it returns. */
typedef tenfold_status slab_action(const slab *part, void *job);

/* A tensor that can be gone through. A view. */
typedef struct slabs {
    const layout *layout;
    tenfold_dtype type;
    memory_order storage;
    double workspace_bytes; /* that temporaries should stay within; the same on every process */
    tenfold_status (*read)(void *state, pass_wishes wishes, slab_action *action, void *job);
    void *state;
    struct device *device; /* where its entries are, for a pass that accepts that; NULL for the host */
} slabs;

/* One that is on a device stays there. */
slabs tensor_slabs(const tensor *x);
/* Makes a pass. Collective. */
static inline MUST_CHECK tenfold_status slabs_visit(slabs x, pass_wishes wishes, slab_action *action, void *job) {
    return x.read(x.state, wishes, action, job);
}
/* Fills each process's block, which may lie anywhere, in one pass. Collective. */
MUST_CHECK tenfold_status slabs_gather(slabs x, const block *wanted);

/* How the blocks of a layout are cut. In each mode, a process takes `step` indices at a time from the multiple of
 * `align` at or before its first. Its last cells may be empty. */
typedef struct slab_grid {
    layout whole;
    memory_order sequence; /* in which the slabs follow each other */
    int64_t step[MAX_ORDER], align[MAX_ORDER], cells[MAX_ORDER];
    int64_t count;
} slab_grid;

/* Cuts a slab into parts that take half of a workspace, and gives each to the action as a slab of the whole tensor,
 * with memory of its own that is not initialised. Collective. */
MUST_CHECK tenfold_status slab_visit_parts(const slab *whole, double workspace_bytes, slab_action *action, void *job);

/* All are local. A step that spans every block leaves its mode uncut. NULL `align` means ones. */
slab_grid slab_grid_of(const layout *whole, memory_order sequence, const int64_t *step, const int64_t *align);
/* This process's indices in a slab. */
box slab_grid_place(const slab_grid *grid, int64_t index);
/* Those in all the slabs from that one on, as up to a box for each mode. Returns their count. */
int slab_grid_rest(const slab_grid *grid, int64_t index, box *boxes);
/* Whether any process has a part of the slice in that slab. */
bool slab_grid_meets(const slab_grid *grid, int64_t index, const slice_index *slice);
/* The slab over the dense `values`, with no mask. Its layout lives in `owner`. */
MUST_CHECK tenfold_status slab_grid_slab(pool *owner, const slab_grid *grid, int64_t index, tenfold_dtype type,
                                         memory_order storage, void *values, slab *result);
