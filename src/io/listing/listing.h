/* A listing: a text that gives a tensor entry by entry, as coordinates or as a long table. All the processes parse it
 * at once, each its own share. A first pass finds the shape, and keeps the entries if there is room. Whatever returns a
 * status is collective. */
#pragma once

#include "io/format.h"
#include "io/listing/share.h"
#include "linalg/entry_list.h"

typedef struct listed_entry {
    int64_t line; /* 0 past the share's end */
    int64_t index[MAX_ORDER];
    double value;
} listed_entry;

/* What a format provides. All is local. */
typedef struct listing_format {
    /* A cursor at the start of the process's share. */
    tenfold_status (*begin)(pool *owner, const struct listing *all, void **cursor);
    /* Gives the indices as they are written, or for labels numbers of the format's own. */
    tenfold_status (*next)(void *cursor, listed_entry *entry);
    /* Sets the message for an entry that has just been given, and that repeats an earlier one. */
    tenfold_status (*refuse_repeat)(void *cursor, int64_t line, int64_t earlier_line);
    /* For a format whose rows may overrun. Undoes what a first pass did to the format's state. */
    void (*forget)(void *state);
} listing_format;

typedef struct listing {
    /* Set by the format, and then by it alone. */
    const container *file; /* of one array, whose order is known */
    const listing_format *format;
    void *state;
    bool unlisted_are_missing;
    int64_t entries_per_line;
    bool has_overrun; /* its last row went past the share's end, as one with a line break in quotes may */
    /* An index of the tensor is the written one less the base, or else what the mode's numbering has for it. */
    int64_t base;
    int32_t *numbering[MAX_ORDER];

    /* What the first pass finds. All but the share and the entries is the same on every process. */
    text_share share;
    bool is_surveyed;
    int64_t count, last_line, least, largest[MAX_ORDER];
    bool lists_gaps, values_are_whole;
    entry_store *kept;
    bool keeps_all; /* or else a sample */
} listing;

/* The listing of a container, with the option "unlisted" or else the format's own default. Local. */
MUST_CHECK tenfold_status listing_create(pool *owner, const tenfold_options *options, const listing_format *format,
                                         bool unlisted_are_missing, container *file);
/* That default, unless the file is read beside a model whose tensor said otherwise. Local. */
bool listing_default_unlisted(const container *file, bool are_missing);
/* The first pass, over all that follows `start`. */
MUST_CHECK tenfold_status listing_survey(pool *owner, const tenfold_options *options, text_place start, listing *all);
/* The slices of the array's shape in which nothing is listed. Those beyond the first million are not counted, and nor
 * are any of a listing that was too long to keep. */
MUST_CHECK tenfold_status listing_count_empty_slices(const listing *all, int64_t *count);

/* The entries that were kept, in the file's order, under the tensor's indices and box. Refuses one that lies outside,
 * and unless a sample will do, a listing that was too long to keep. The listing gives them up. */
MUST_CHECK tenfold_status listing_take_entries(pool *owner, listing *all, bool accepts_sample, entry_store **result);
/* As a repeat_rule's `refuse`, for a listing. */
MUST_CHECK tenfold_status listing_refuse_repeat(void *all, const int64_t *index);
/* The `read` of its container, which parses it again, and gives up the entries that were kept. */
MUST_CHECK tenfold_status listing_read(const container *file, int index, const block *wanted);

/* For the listing's own files: a pass over this process's share, under the tensor's indices. Both are local. */
MUST_CHECK tenfold_status listing_begin(pool *owner, const listing *all, void **cursor);
MUST_CHECK tenfold_status listing_next(const listing *all, void *cursor, listed_entry *entry);
