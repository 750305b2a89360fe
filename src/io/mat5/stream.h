/* The bytes of one variable of a MATLAB v5 or v7 file, inflated if they are compressed. */
#pragma once

#include "base/encoding.h"
#include "io/format.h"

enum { MAT_TAG_BYTES = 8 };

/* Where a variable lies. Plain data. */
typedef struct mat_frame {
    int64_t start, end;    /* in the file */
    int64_t content_bytes; /* when it is inflated, with its own tag */
    bool compressed, swapped;
} mat_frame;

/* A tag's account of the bytes that follow it. Places count from the start of the inflated variable. */
typedef struct mat_element {
    int type;
    int64_t start, bytes, next;
} mat_element;

typedef struct mat_stream mat_stream;

/* Opens the variable whose tag is at `offset` of the file, and describes it in `frame`. */
MUST_CHECK tenfold_status mat_stream_find(pool *owner, int descriptor, const file_head *head, int64_t offset,
                                          mat_frame *frame, mat_stream **result);
MUST_CHECK tenfold_status mat_stream_open(pool *owner, int descriptor, const mat_frame *frame, mat_stream **result);
/* Going back in a compressed variable inflates it from its start again. */
MUST_CHECK tenfold_status mat_stream_read(mat_stream *in, int64_t place, int64_t bytes, void *data);
MUST_CHECK tenfold_status mat_stream_word(mat_stream *in, int64_t place, uint32_t *word);
/* The element whose tag is at `place`. */
MUST_CHECK tenfold_status mat_stream_element(mat_stream *in, int64_t place, mat_element *result);
/* Inflates the rest, to compare its length and its checksum. */
MUST_CHECK tenfold_status mat_stream_verify(mat_stream *in);
/* The refusal of the variable. */
MUST_CHECK tenfold_status mat_stream_damaged(const mat_stream *in, const char *cause);

/* How an element stores its numbers. It has no kind if they are not numbers. */
encoding mat_encoding(const mat_frame *frame, const mat_element *values);
