/* Lines of indices and a value. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "description/align.h"
#include "io/listing/listing.h"
#include "io/text/text_file.h"

typedef struct line_reader {
    words text;
    int order;
    bool lacks_values;
} line_reader;

static tenfold_status begin(pool *owner, const listing *all, void **cursor) {
    line_reader *reader = NULL;
    TRY(POOL_NEW(owner, 1, &reader));
    *cursor = reader;
    reader->order = all->file->arrays->order;
    reader->lacks_values = ((const coordinates_header *)all->state)->lacks_values;
    TRY(words_open(owner, all->file->path, &reader->text));
    reader->text.end = all->share.end;
    return words_seek(&reader->text, all->share.start);
}

static tenfold_status take_entry(void *cursor, listed_entry *entry) {
    line_reader *reader = cursor;
    words *text = &reader->text;
    int order = reader->order;
    const char *value = reader->lacks_values ? "" : " and a value";
    if (!*text->word) return TENFOLD_OK;
    entry->line = text->place.line;
    entry->value = 0;
    for (int n = 0; n < order + !reader->lacks_values; n++) {
        if (n > 0 && !words_continue_line(text))
            return INVALID_LINE(entry->line, "is too short for %d indices%s", order, value);
        tenfold_status status = n < order ? words_take_whole(text, "an index", 0, INT_MAX, &entry->index[n])
                                          : words_take_real(text, &entry->value);
        if (status != TENFOLD_OK && n < order)
            status_set_message("%s; each line holds %d indices%s", status_message(), order, value);
        TRY(status);
    }
    return words_continue_line(text) ? INVALID_LINE(entry->line, "holds more than %d indices%s", order, value)
                                     : TENFOLD_OK;
}

static tenfold_status refuse_repeat(void *cursor, int64_t line, int64_t earlier_line) {
    (void)cursor;
    return INVALID("line %" PRId64 " repeats the entry of line %" PRId64
                   "; where unlisted entries are missing, each has one value",
                   line, earlier_line);
}

static tenfold_status count_first_line(words *text, int *numbers) {
    text_place start = text->place;
    *numbers = 0;
    do TRY(words_take_real(text, &(double){0}));
    while (++*numbers <= MAX_ORDER + 1 && words_continue_line(text));
    return words_seek(text, start);
}

/* Returns the order that it gives, or 0. */
static int read_own_heading(const file_head *head, coordinates_header *header, int64_t *shape) {
    char line[sizeof(label) + 100];
    label sizes = {""};
    char unlisted[8] = "";
    int mark = words_mark_length(head->bytes, head->length);
    snprintf(line, sizeof line, "%.*s", (int)sizeof line - 1, head->bytes + mark);
    if (sscanf(line, COORDINATES_HEADING "%335s index-base=1 unlisted=%7s", sizes.text, unlisted) != 2) return 0;
    header->has_base = true;
    header->base = 1;
    header->says_unlisted = true;
    header->unlisted_are_missing = strcmp(unlisted, "missing") == 0;
    return (int)max64(0, text_to_integers(sizes.text, "x", MAX_ORDER, shape));
}

tenfold_status coordinates_read_heading(const container *file, const tenfold_options *options, words *text,
                                        coordinates_header *header, array_header *array) {
    int numbers = 0;
    *header = (coordinates_header){.start = text->place, .promised = -1};
    int declared = read_own_heading(file->head, header, array->shape);
    int given = option_sizes(options, "shape", array->shape);
    header->has_shape = given || declared;
    if (!*text->word && !declared) return INVALID("holds only blanks and comments");
    if (*text->word) TRY(count_first_line(text, &numbers));
    header->lacks_values = file->beside && file->beside->needs_no_values && numbers == file->beside->model.order;
    array->order = numbers ? numbers - !header->lacks_values : declared;
    if (array->order < 1 || array->order > MAX_ORDER)
        return INVALID_LINE(header->start.line, "a line of coordinates holds 1 to %d indices and a value", MAX_ORDER);
    if (!header->has_shape || array->order == (given ? given : declared)) return TENFOLD_OK;
    return INVALID_LINE(header->start.line, "holds %d indices, but %s has %d modes", array->order,
                        given ? "--shape" : "the shape in line 1", given ? given : declared);
}

/* An index of 0 settles it, and so does one that is as large as its mode is long. Entries that were held out from a
 * model's own count as those did. */
static void settle_base(listing *all, bool has_shape, unsigned unknown_modes, array_header *array) {
    const model_outline *beside = all->file->beside;
    const json_t *models = beside ? json_object_get(beside->model.description, "index_base") : NULL;
    bool is_sure = all->least == 0 || all->count == 0 || !has_shape;
    for (int n = 0; n < array->order; n++) is_sure |= !(unknown_modes & 1U << n) && all->largest[n] == array->shape[n];
    all->base = is_sure || !models ? all->least : json_integer_value(models) != 0;
    if (!is_sure && !models)
        array_set_note(array, "the indices could count from 0 or 1, and are taken from 1; see --index-base");
}

/* Measurements such as wavelengths leave slices empty. A grid of counts may not, but it is seldom named .tns. */
static tenfold_status note_doubt(const listing *all, array_header *array) {
    const char *extension = strrchr(all->file->path, '.');
    int64_t empty = 0;
    TRY(listing_count_empty_slices(all, &empty));
    if (empty == 0 && (!all->values_are_whole || (extension && strcmp(extension, ".tns") == 0))) return TENFOLD_OK;
    array_set_note(array,
                   "the lines are read as indices and a value: a %.90s tensor with %" PRId64
                   " entries listed, and %" PRId64
                   " empty slices. If that is meant, --shape says so; a table of labels needs a header",
                   shape_text(array->order, array->shape).text, all->count, empty);
    return TENFOLD_OK;
}

static tenfold_status settle_shape(const tenfold_options *options, coordinates_header header, listing *all,
                                   array_header *array) {
    const model_outline *beside = all->file->beside;
    bool is_plain = header.promised < 0 && option_given(options, "shape") && !beside;
    unsigned unknown = header.has_shape ? 0 : every_mode(array->order);
    if (unknown && beside && beside->model.order == array->order) {
        alignment_rules rules;
        TRY(alignment_rules_of(options, beside->model, (described){array->order, array->shape, NULL}, &rules));
        memcpy(array->shape, beside->model.shape, (size_t)array->order * sizeof *array->shape);
        unknown = rules.free_modes;
        header.has_shape = true;
    }
    all->base = option_given(options, "index-base") ? option_integer(options, "index-base") : header.base;
    if (!option_given(options, "index-base") && !header.has_base)
        settle_base(all, header.has_shape && !is_plain, unknown, array);
    for (int n = 0; n < array->order; n++)
        if (unknown & 1U << n) array->shape[n] = max64(1, all->largest[n] + 1 - all->base);
    return header.has_shape ? TENFOLD_OK : note_doubt(all, array);
}

tenfold_status coordinates_open(pool *owner, const tenfold_options *options, coordinates_header header,
                                container *file) {
    static const listing_format lines = {begin, take_entry, refuse_repeat, NULL};
    coordinates_header *kept = NULL;
    TRY(POOL_NEW(owner, 1, &kept));
    TRY(listing_create(owner, options, &lines,
                       header.says_unlisted ? header.unlisted_are_missing : listing_default_unlisted(file, false),
                       file));
    listing *all = file->listing;
    *kept = header;
    all->state = kept;
    TRY(listing_survey(owner, options, header.start, all));
    if (header.promised >= 0 && header.promised != all->count)
        return INVALID_LINE(all->last_line ? all->last_line : header.start.line,
                            "the header promises %" PRId64 " entries, but there are %" PRId64, header.promised,
                            all->count);
    return settle_shape(options, header, all, file->arrays);
}
