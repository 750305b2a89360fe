/* An array that each process can read by itself, a box at a time. */
#pragma once

#include "io/container.h"
#include "io/packing.h"

/* Fills a dense tile that is contiguous in the file, in the header's type and order. `first` is its place in the array.
 */
typedef tenfold_status tile_reader(void *source, int64_t first, const block *tile);

typedef struct piece_reader {
    const container *file;
    const array_header *array;
    const char *path;         /* absolute, since the caller may change its folder between passes */
    int64_t chunk[MAX_ORDER]; /* by mode, what must be decoded whole; ones if there is no such thing */
    bool is_sequential;       /* it decodes all that comes before a piece, so it suits one pass in the file's order */
    bool needs_calling_thread;

    /* Makes a handle that lasts as long as `owner`. Local. */
    tenfold_status (*open)(pool *owner, const struct piece_reader *pieces, void **handle);
    /* One of these two is set. They call no MPI, and may run on another thread, one at a time. */
    tenfold_status (*read_box)(void *handle, const block *wanted);
    tile_reader *read_tile;
    /* May be NULL. Tells the system of a tile that is about to be read, so that the disk can work on many at once. */
    void (*expect_tile)(void *handle, int64_t first, int64_t count);
    /* Set if the format has a checksum, which pieces do not test. Reads the whole array to do so. Local. */
    tenfold_status (*verify)(const struct piece_reader *pieces);
    const void *state; /* the format's own */

    const packing *rules; /* by which the format turns stored numbers into values, or NULL */
    bool has_mark;
    double mark; /* the value that the option "missing-value" is read as */
} piece_reader;

/* `open` stays NULL if the array cannot be read in pieces. The result refers to the container. Both are collective. */
MUST_CHECK tenfold_status pieces_find(pool *owner, const container *file, const array_header *array,
                                      const tenfold_options *options, piece_reader *result);
/* Reads as container_read does, and marks the missing entries. */
MUST_CHECK tenfold_status pieces_read_together(const piece_reader *pieces, const block *wanted);
/* Fills a block of any type and strides. Local. */
MUST_CHECK tenfold_status pieces_read(const piece_reader *pieces, void *handle, const block *wanted);
/* The array's entries in the chunks that a box touches. */
double pieces_decoded(const piece_reader *pieces, const box *place);

/* The same as pieces_read, in runs that are contiguous in the file, and in its order. `progress` may be NULL. */
MUST_CHECK tenfold_status read_in_runs(const array_header *array, tile_reader *read, void *source, const block *wanted,
                                       reading_meter *progress);
/* How many of a box's elements follow each other in the file. */
int64_t run_length(const array_header *array, const box *place);
/* The chunks that a box touches, as a box of the grid of chunks, and the entries of such a box. */
box chunks_under(const box *place, const int64_t *chunk);
box entries_of_chunks(box chunks, const int64_t *chunk);

/* HDF5 spends some kilobytes on each. */
enum { MOST_CHUNKS_IN_READ = 1024 };

/* What a library must decode whole. Plain data. */
typedef struct chunking {
    int64_t size[MAX_ORDER]; /* by mode; all 1 if there are no chunks */
    bool is_chunked;
} chunking;

/* Fills a block from dense tiles of `type`, which are made of whole chunks, so that none is inflated twice. */
MUST_CHECK tenfold_status read_in_chunks(const array_header *array, const chunking *chunks, tenfold_dtype type,
                                         tenfold_status (*read)(void *source, const block *tile), void *source,
                                         const block *wanted, reading_meter *progress);
