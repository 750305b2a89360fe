/* Where the entries that the processes hold at one time lie in an array's file.
 *
 * Their slabs form a tensor of their own, whose indices in each mode are a few stretches of the array's, in the same
 * order. So its entries follow each other as they do in the file, with gaps between. An entry's *serial* is its place
 * among them, and its *position* is its place in the whole array. */
#pragma once

#include "io/container.h"

typedef struct stretch {
    int64_t own_start, start, extent;
} stretch;

typedef struct lattice {
    int order;
    memory_order storage;
    int64_t size; /* of all the entries together */
    struct lattice_axis {
        int64_t own_length, length;
        int count;
        stretch *stretches; /* rising; none is empty or touches the next */
    } axes[MAX_ORDER];      /* from the slowest */
} lattice;

/* All of the array. Local. */
MUST_CHECK tenfold_status lattice_of_array(pool *owner, const array_header *array, lattice *result);
/* The part of it that the processes' slabs have. Collective. */
MUST_CHECK tenfold_status lattice_of_slab(pool *owner, const array_header *array, const slab *part, lattice *result);

int64_t lattice_position(const lattice *of, int64_t serial);
/* The serial of the first entry at or after a position; the lattice's size if there is none. */
int64_t lattice_serial(const lattice *of, int64_t position);
/* How many entries from that one on follow each other in the file with no gap. */
int64_t lattice_run(const lattice *of, int64_t serial);
/* The largest box, in the slabs' own indices, of entries from `serial` on and before `end`. It may be empty. */
box lattice_box(const lattice *of, int64_t serial, int64_t end);
