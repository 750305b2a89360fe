/* Writing and reading a run of bytes. docs/archive-format.md defines the items. All is local. */
#pragma once

#include "linalg/block.h"

/* All zero but for the pool is an empty one. */
typedef struct byte_writer {
    pool *memory;
    uint8_t *data;
    int64_t count, capacity;
} byte_writer;

typedef struct byte_reader {
    const uint8_t *data;
    int64_t left;
} byte_reader;

static inline byte_reader reader_of(const byte_writer *written) {
    return (byte_reader){written->data, written->count};
}

/* The refusal of bytes that no writer made. */
#define MALFORMED() INVALID("is damaged: its code is malformed")

/* For so many more bytes. Putting them does that too. */
MUST_CHECK tenfold_status make_room(byte_writer *to, int64_t count);
MUST_CHECK tenfold_status put_bytes(byte_writer *to, int64_t count, const void *data);
/* `data` is the address of a pointer, which is set into the reader's own memory. */
MUST_CHECK tenfold_status get_bytes(byte_reader *from, int64_t count, void *data);

/* A number from 0 on, in as many bytes as it needs. Reading refuses one above `most`. */
MUST_CHECK tenfold_status put_count(byte_writer *to, int64_t number);
MUST_CHECK tenfold_status get_count(byte_reader *from, int64_t most, int64_t *number);
/* Reading refuses one that is not finite. */
MUST_CHECK tenfold_status put_real(byte_writer *to, double number);
MUST_CHECK tenfold_status get_real(byte_reader *from, double *number);

/* So many items, by zlib, with the first bytes of all items first. Reading refuses more than `most` bytes. */
MUST_CHECK tenfold_status put_deflated(byte_writer *to, int64_t count, int64_t item_bytes, const void *items);
MUST_CHECK tenfold_status get_deflated(pool *owner, byte_reader *from, int64_t most, int64_t item_bytes,
                                       byte_reader *items);

/* By coding/levels.h, which says what `skipped` means. */
MUST_CHECK tenfold_status put_levels(byte_writer *to, const block *levels, const uint8_t *skipped);
MUST_CHECK tenfold_status get_levels(byte_reader *from, const block *levels, const uint8_t *skipped);

/* zlib's CRC-32, which goes on from `earlier`. */
uint32_t bytes_checksum(uint32_t earlier, int64_t count, const void *data);
