/* Lines of indices and a value. An entry that is not listed is 0, and one that is repeated is the sum. */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "io/text/entries.h"
#include "io/text/text_file.h"

/* Takes a line, with its indices as they are written. A NULL `value` is passed over. */
static tenfold_status take_entry(words *text, int order, int64_t *index, double *value) {
    int64_t line = text->place.line;
    for (int n = 0; n < order; n++) {
        tenfold_status status = words_take_whole(text, "an index", 0, INT_MAX, &index[n]);
        if (status != TENFOLD_OK)
            status_set_message("%s; each line holds %d indices and a value", status_message(), order);
        TRY(status);
        if (!words_continue_line(text)) return INVALID_LINE(line, "is too short for %d indices and a value", order);
    }
    TRY(value ? words_take_real(text, value) : words_skip(text));
    return words_continue_line(text) ? INVALID_LINE(line, "holds more than %d indices and a value", order) : TENFOLD_OK;
}

static tenfold_status find_order(words *text, int *order) {
    word_place start = text->place;
    double number = 0;
    TRY(words_take_real(text, &number));
    for (*order = 0; words_continue_line(text) && *order <= MAX_ORDER; ++*order) TRY(words_take_real(text, &number));
    if (*order < 1 || *order > MAX_ORDER)
        return INVALID_LINE(start.line, "a line of coordinates holds 1 to %d indices and a value", MAX_ORDER);
    return words_seek(text, start);
}

/* What a pass over the lines shows. Larger indices than the bits can hold are all taken to differ. */
enum { TRACKED_INDICES = 1 << 20 };
typedef struct census {
    int64_t lines, least;
    int64_t largest[MAX_ORDER], distinct[MAX_ORDER];
    bool values_are_whole;
    unsigned char *seen; /* a bit for each mode and index */
} census;

static void count_index(census *found, int mode, int64_t index) {
    found->least = min64(found->least, index);
    found->largest[mode] = max64(found->largest[mode], index);
    unsigned char *bits = &found->seen[(mode * (int64_t)TRACKED_INDICES + index % TRACKED_INDICES) / 8];
    unsigned char bit = (unsigned char)(index < TRACKED_INDICES ? 1U << index % 8 : 0);
    found->distinct[mode] += !(*bits & bit);
    *bits |= bit;
}

static tenfold_status take_census(words *text, int order, census *found) {
    SCOPED_POOL(scratch);
    int64_t index[MAX_ORDER];
    double value = 0;
    *found = (census){.least = 1, .values_are_whole = true};
    TRY(POOL_NEW(&scratch, order * (int64_t)TRACKED_INDICES / 8, &found->seen));
    for (; *text->word; found->lines++) {
        TRY(take_entry(text, order, index, found->values_are_whole ? &value : NULL));
        found->values_are_whole = value == floor(value);
        for (int n = 0; n < order; n++) count_index(found, n, index[n]);
    }
    found->seen = NULL;
    return TENFOLD_OK;
}

/* Measurements such as wavelengths leave slices empty. A grid of counts may not, but it is seldom named .tns. */
static void note_doubt(const char *path, const census *found, array_header *array) {
    const char *extension = strrchr(path, '.');
    int64_t total = 0;
    for (int n = 0; n < array->order; n++) total += max64(0, array->shape[n] - found->distinct[n]);
    if (total == 0 && (!found->values_are_whole || (extension && strcmp(extension, ".tns") == 0))) return;
    array_set_note(array,
                   "the lines are read as indices and a value: a %.90s tensor with %" PRId64
                   " entries listed, and %" PRId64
                   " empty slices. If that is meant, --shape says so; a table of labels needs a header",
                   shape_text(array->order, array->shape).text, found->lines, total);
}

tenfold_status coordinates_survey(const archive *file, const tenfold_options *options, array_header *array) {
    text_file *state = file->state;
    census found;
    state->starts[0] = state->text.place;
    state->promised = -1;
    TRY(find_order(&state->text, &array->order));
    TRY(take_census(&state->text, array->order, &found));
    state->base = option_given(options, "index-base") ? option_integer(options, "index-base") : found.least;
    int given = option_sizes(options, "shape", array->shape);
    if (given && given != array->order)
        return INVALID_LINE(state->starts[0].line, "holds %d indices, but --shape has %d modes", array->order, given);
    if (given) return TENFOLD_OK;
    for (int n = 0; n < array->order; n++) array->shape[n] = max64(1, found.largest[n] + 1 - state->base);
    note_doubt(file->path, &found, array);
    return TENFOLD_OK;
}

tenfold_status coordinates_find_base(text_file *state, array_header *array) {
    census found;
    TRY(take_census(&state->text, array->order, &found));
    state->base = found.least;
    bool is_sure = found.least == 0 || found.lines == 0;
    for (int n = 0; n < array->order; n++) is_sure |= found.largest[n] == array->shape[n];
    if (!is_sure) array_set_note(array, "the indices could count from 0 or 1, and are taken from 1; see --index-base");
    return TENFOLD_OK;
}

typedef struct reading {
    text_file *state;
    const array_header *array;
    int64_t count;
} reading;

static tenfold_status read_entry(void *source, listed_entry *next) {
    reading *from = source;
    const array_header *array = from->array;
    words *text = &from->state->text;
    int64_t base = from->state->base;
    int64_t line = text->place.line;
    next->is_past_end = !*text->word;
    if (next->is_past_end) return TENFOLD_OK;
    TRY(take_entry(text, array->order, next->index, &next->value));
    for (int n = 0; n < array->order; n++) {
        if (next->index[n] < base)
            return INVALID_LINE(line, "an index is 0, but they count from 1; see %s", "--index-base");
        if (next->index[n] - base >= array->shape[n])
            return INVALID_LINE(line, "the index %" PRId64 ", counted from %" PRId64 ", lies outside the shape %s",
                                next->index[n], base, shape_text(array->order, array->shape).text);
        next->index[n] -= base;
    }
    from->count++;
    return TENFOLD_OK;
}

tenfold_status coordinates_read(const archive *file, int index, const block *wanted) {
    text_file *state = file->state;
    reading from = {state, .array = &file->arrays[index]};
    if (state) TRY(words_seek(&state->text, state->starts[0]));
    TRY(entries_read(file, false, read_entry, &from, wanted));
    if (!state || state->promised < 0 || state->promised == from.count) return TENFOLD_OK;
    return INVALID_LINE(state->text.taken_line, "the header promises %" PRId64 " entries, but there are %" PRId64,
                        state->promised, from.count);
}
