/* A tensor that a text lists entry by entry. The root parses it, and passes the entries on in bounded batches. */
#pragma once

#include "io/format.h"

typedef struct listed_entry {
    bool is_past_end;
    int64_t index[MAX_ORDER]; /* from 0, and within the shape */
    double value;
} listed_entry;

typedef tenfold_status entry_reader(void *source, listed_entry *next);

/* Either the unlisted entries are missing, or they are 0 and repeated ones are summed. Collective. */
MUST_CHECK tenfold_status entries_read(const archive *file, bool unlisted_are_missing, entry_reader *read, void *source,
                                       const block *wanted);
