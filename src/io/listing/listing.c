#include "io/listing/listing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "dist/memory.h"
#include "model/expansion.h"

tenfold_status listing_create(pool *owner, const tenfold_options *options, const listing_format *format,
                              bool unlisted_are_missing, container *file) {
    if (option_given(options, "unlisted")) unlisted_are_missing = option_is(options, "unlisted", "missing");
    TRY(POOL_NEW(owner, 1, &file->listing));
    *file->listing = (listing){file, format, .unlisted_are_missing = unlisted_are_missing, .entries_per_line = 1};
    file->read = listing_read;
    return TENFOLD_OK;
}

bool listing_default_unlisted(const container *file, bool are_missing) {
    const char *mark = file->beside ? description_gap_mark(file->beside->model.description, "unlisted") : NULL;
    return mark ? strcmp(mark, "missing") == 0 : are_missing;
}

tenfold_status listing_begin(pool *owner, const listing *all, void **cursor) {
    *cursor = NULL;
    return all->share.lines > 0 ? all->format->begin(owner, all, cursor) : TENFOLD_OK;
}

static tenfold_status next_as_written(const listing *all, void *cursor, listed_entry *entry) {
    entry->line = 0;
    return cursor ? all->format->next(cursor, entry) : TENFOLD_OK;
}

tenfold_status listing_next(const listing *all, void *cursor, listed_entry *entry) {
    const array_header *array = all->file->arrays;
    TRY(next_as_written(all, cursor, entry));
    for (int n = 0; entry->line > 0 && n < array->order; n++) {
        int64_t written = entry->index[n];
        entry->index[n] = all->numbering[n] ? all->numbering[n][written] : written - all->base;
        if (entry->index[n] < 0)
            return INVALID_LINE(entry->line, "an index is 0, but they count from 1; see %s", "--index-base");
        if (entry->index[n] >= array->shape[n])
            return INVALID_LINE(entry->line,
                                "the index %" PRId64 ", counted from %" PRId64 ", lies outside the shape %s", written,
                                all->base, shape_text(array->order, array->shape).text);
    }
    return TENFOLD_OK;
}

static int64_t most_entries(const listing *all) {
    return all->share.lines * all->entries_per_line;
}

/* What sorting the entries takes, as far as this process's lines tell. */
static double bytes_to_keep(const listing *all, tenfold_dtype type) {
    return (double)most_entries(all) * (double)(listed_bytes(all->file->arrays->order, type) + 8);
}

static tenfold_status take_census(listing *all, int64_t step) {
    SCOPED_POOL(scratch);
    entry_list *kept = &all->kept->list;
    void *cursor = NULL;
    listed_entry entry = {0};
    TRY(listing_begin(&scratch, all, &cursor));
    for (int64_t next_kept = 0;; all->count++) {
        TRY(next_as_written(all, cursor, &entry));
        if (entry.line == 0) return TENFOLD_OK;
        if (all->count == most_entries(all)) return INVALID("changed while it was read");
        for (int n = 0; n < kept->box.order; n++) {
            all->least = min64(all->least, entry.index[n]);
            all->largest[n] = max64(all->largest[n], entry.index[n]);
        }
        all->last_line = entry.line;
        all->lists_gaps |= isnan(entry.value);
        all->values_are_whole = all->values_are_whole && entry.value == floor(entry.value);
        if (all->count < next_kept) continue;
        entries_append(kept, entry.index, entry.value);
        next_kept += step;
    }
}

/* A share that does not begin with a row may fail for that reason alone, so `outcome` waits for the verdict on that. */
static tenfold_status survey_shares(pool *owner, tenfold_dtype type, text_place start, bool alone, listing *all,
                                    tenfold_status *outcome) {
    enum { SAMPLE = 1 << 16 };
    const container *file = all->file;
    shortage lack;
    TRY(text_share_find(file->team, file->path, file->head->file_bytes, start, alone, &all->share));
    TRY(team_find_shortage(file->team, bytes_to_keep(all, type), &lack));
    all->keeps_all = !*lack.text;
    int64_t step = all->keeps_all ? 1 : 1 + most_entries(all) / SAMPLE;
    TRY(entry_store_create(owner, type, &(box){.order = file->arrays->order}, ceil_div(most_entries(all), step),
                           &all->kept));
    memset(all->largest, 0, sizeof all->largest);
    all->count = all->last_line = 0;
    all->least = 1;
    all->lists_gaps = all->has_overrun = false;
    all->values_are_whole = true;
    *outcome = take_census(all, step);
    return team_any(file->team, &all->has_overrun);
}

static tenfold_status combine_findings(listing *all) {
    enum { FLAGS = 4 };
    team *crew = all->file->team;
    double count = (double)all->count;
    double most[FLAGS + MAX_ORDER] = {(double)-all->least, all->lists_gaps, !all->values_are_whole,
                                      (double)all->last_line};
    for (int n = 0; n < MAX_ORDER; n++) most[FLAGS + n] = (double)all->largest[n];
    TRY(team_total(crew, 1, &count));
    TRY(group_reduce(&crew->all, MPI_MAX, COUNT_OF(most), most));
    all->count = (int64_t)count;
    all->least = (int64_t)-most[0];
    all->lists_gaps = most[1] != 0;
    all->values_are_whole = most[2] == 0;
    all->last_line = (int64_t)most[3];
    for (int n = 0; n < MAX_ORDER; n++) all->largest[n] = (int64_t)most[FLAGS + n];
    all->is_surveyed = true;
    return TENFOLD_OK;
}

tenfold_status listing_survey(pool *owner, const tenfold_options *options, text_place start, listing *all) {
    tenfold_dtype type = option_dtype(options, TENFOLD_FLOAT64);
    tenfold_status outcome = TENFOLD_OK;
    team_take_memory_option(all->file->team, options);
    TRY(survey_shares(owner, type, start, false, all, &outcome));
    if (all->has_overrun) {
        entry_store_clear(all->kept);
        all->format->forget(all->state);
        TRY(survey_shares(owner, type, start, true, all, &outcome));
    }
    TRY(outcome);
    return combine_findings(all);
}

tenfold_status listing_count_empty_slices(const listing *all, int64_t *count) {
    enum { MOST_SLICES = 1 << 20 };
    const entry_list *kept = &all->kept->list;
    *count = 0;
    for (int n = 0; all->keeps_all && n < kept->box.order; n++) {
        SCOPED_POOL(scratch);
        int64_t slices = min64(MOST_SLICES, all->file->arrays->shape[n]);
        double *is_listed = NULL;
        TRY(POOL_NEW(&scratch, slices, &is_listed));
        for (int64_t i = 0; i < kept->count; i++) {
            int64_t slice = kept->index[n][i] - all->base;
            if (slice >= 0 && slice < slices) is_listed[slice] = 1;
        }
        TRY(group_reduce(&all->file->team->all, MPI_MAX, slices, is_listed));
        for (int64_t slice = 0; slice < slices; slice++) *count += is_listed[slice] == 0;
    }
    return TENFOLD_OK;
}

/* Only a fault is worth another pass, to find its line. */
static tenfold_status check_range(const listing *all) {
    SCOPED_POOL(scratch);
    const array_header *array = all->file->arrays;
    bool is_within = all->least >= all->base;
    void *cursor = NULL;
    listed_entry entry = {0};
    for (int n = 0; n < array->order; n++)
        is_within &= all->numbering[n] || all->largest[n] - all->base < array->shape[n];
    if (is_within || all->count == 0) return TENFOLD_OK;
    TRY(listing_begin(&scratch, all, &cursor));
    do TRY(listing_next(all, cursor, &entry));
    while (entry.line > 0);
    TRY(team_agree(all->file->team, TENFOLD_OK));
    return INVALID("changed while it was read");
}

tenfold_status listing_take_entries(pool *owner, listing *all, bool accepts_sample, entry_store **result) {
    SCOPED_POOL(scratch);
    const array_header *array = all->file->arrays;
    entry_list *kept = &all->kept->list;
    char *what = NULL;
    TRY(check_range(all));
    if (!all->keeps_all && !accepts_sample) {
        TRY(pool_format(&scratch, &what, "holding its %" PRId64 " entries", all->count));
        const model_outline *beside = all->file->beside;
        double later = beside ? beside->bytes + 2 * PIECE_BYTES + (double)all->count * LISTED_VALUE_BYTES : 0;
        TRY(team_check_memory_ahead(all->file->team, bytes_to_keep(all, kept->type), later, what));
        return INVALID("%s needs more memory than there was", what);
    }
    kept->box = box_whole(array->order, array->shape);
    for (int n = 0; n < array->order; n++)
        for (int32_t *index = kept->index[n]; index < kept->index[n] + kept->count; index++)
            *index = all->numbering[n] ? all->numbering[n][*index] : *index - (int32_t)all->base;
    return entry_store_move(owner, all->kept, result);
}

/* Leaves the cursor after the first entry with those indices below a line, and gives its own line or infinity. */
static tenfold_status find_entry(pool *owner, const listing *all, const int64_t *index, double after, void **cursor,
                                 double *line) {
    size_t bytes = (size_t)all->file->arrays->order * sizeof *index;
    listed_entry entry = {0};
    TRY(listing_begin(owner, all, cursor));
    do TRY(listing_next(all, *cursor, &entry));
    while (entry.line > 0 && ((double)entry.line <= after || memcmp(entry.index, index, bytes) != 0));
    *line = entry.line > 0 ? (double)entry.line : INFINITY;
    return TENFOLD_OK;
}

tenfold_status listing_refuse_repeat(void *context, const int64_t *index) {
    SCOPED_POOL(scratch);
    const listing *all = context;
    team *crew = all->file->team;
    void *cursor = NULL;
    double earlier = 0;
    double later = 0;
    TRY(find_entry(&scratch, all, index, 0, &cursor, &earlier));
    TRY(group_reduce(&crew->all, MPI_MIN, 1, &earlier));
    TRY(find_entry(&scratch, all, index, earlier, &cursor, &later));
    if (!isinf(later)) return all->format->refuse_repeat(cursor, (int64_t)later, (int64_t)earlier);
    TRY(team_agree(crew, TENFOLD_OK));
    return INVALID("changed while it was read");
}
