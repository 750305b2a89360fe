/* A source whose entries are another one's, changed on their way. Whatever returns a status is collective. */
#pragma once

#include "data/source.h"

/* Changes a block of real or complex entries, under the whole tensor's indices. Local. */
typedef struct edit {
    tenfold_status (*apply)(const void *state, const block *x);
    const void *state;
    bool needs_calling_thread;
} edit;

/* One that is yet to get its entries, from any of the next three. Its name is the other's with the suffix. */
MUST_CHECK tenfold_status source_derive(pool *owner, source *from, const char *suffix, source **result);
/* Each pass reads the original's file, or copies from `held` if that is not NULL. */
MUST_CHECK tenfold_status source_stream_edited(source *derived, const tensor *held, edit by);
/* Of a sparse original. Where unlisted entries are missing, those that become NaN are taken out. */
MUST_CHECK tenfold_status source_list_edited(source *derived, edit by);

/* In the original's storage: streamed if that has a file, and otherwise a copy. */
MUST_CHECK tenfold_status source_edited(pool *owner, source *from, edit by, source **result);
/* Local. */
bool source_streams_file(const source *from);
