/* How a streamed run divides its memory, and what shape its slabs take. Arithmetic alone, so that a dry run can ask. */
#pragma once

#include "io/pieces.h"

/* The same on every process. */
typedef struct stream_geometry {
    tenfold_dtype type;
    box block; /* the largest */
    memory_order file_order;
    int64_t chunk[MAX_ORDER];
    bool is_sequential;
} stream_geometry;

/* NULL `pieces` stand for entries that are computed, in C order. */
stream_geometry stream_geometry_of(const piece_reader *pieces, tenfold_dtype type, const box *largest_block);
/* What the passes need at the least. */
double stream_least_bytes(const stream_geometry *of);

typedef struct stream_budget {
    int64_t slab_entries;
    double spare_bytes; /* for a pass's result and for keeping slabs */
} stream_budget;

/* `room` is what the caller's own workspace leaves. */
stream_budget stream_budget_of(const stream_geometry *of, double room);
/* The most that a slab spans in each mode. */
box stream_slab_size(const stream_geometry *of, stream_budget budget, pass_wishes wishes);
