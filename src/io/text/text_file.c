/* The headers of text files, and the arrays that list every value. */
#include "io/text/text_file.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "dist/collectives.h"
#include "io/relay.h"

/* The state of a container, on the root. */
typedef struct text_file {
    words text;
    text_place starts[MAX_ORDER + 1]; /* of each array's values */
} text_file;

static tenfold_status take_line_of_sizes(words *text, const char *what, int count, int64_t least, int64_t most,
                                         int64_t *sizes) {
    int64_t line = text->place.line;
    int found = 0;
    do TRY(words_take_whole(text, what, least, most, &sizes[found++]));
    while (found < count && words_continue_line(text));
    if (found == count && !words_continue_line(text)) return TENFOLD_OK;
    return INVALID_LINE(line, "should hold %d number%s (%s), but holds %s", count, count == 1 ? "" : "s", what,
                        found < count ? "fewer" : "more");
}

/* A line with the order, and one with the lengths. */
static tenfold_status take_shape(words *text, array_header *array) {
    int64_t order = 0;
    TRY(take_line_of_sizes(text, "the order", 1, 1, MAX_ORDER, &order));
    array->order = (int)order;
    return take_line_of_sizes(text, "a mode's length", array->order, 1, INT_MAX, array->shape);
}

/* A keyword and a shape. */
static tenfold_status take_heading(words *text, array_header *array) {
    TRY(words_skip(text));
    return take_shape(text, array);
}

static bool values_end_here(const words *text) {
    return !*text->word || words_are_at(text, "matrix") || words_are_at(text, "facmatrix");
}

/* Passes over the rest of an array's values, of which `found` have been taken, and compares their count. */
static tenfold_status count_values(words *text, const array_header *array, int64_t found) {
    double promised = shape_places(array->order, array->shape);
    for (; !values_end_here(text); found++) TRY(words_take_real(text, &(double){0}));
    if ((double)found == promised) return TENFOLD_OK;
    return INVALID_LINE(text->taken_line, "%s of shape %s takes %.15g values, but there are %" PRId64,
                        *array->name ? array->name : "a tensor", shape_text(array->order, array->shape).text, promised,
                        found);
}

static tenfold_status list_tensor(pool *owner, text_file *state, container *file) {
    array_header *array = NULL;
    TRY(container_add(owner, file, "", &array));
    TRY(take_heading(&state->text, array));
    array->storage = FORTRAN_ORDER;
    state->starts[0] = state->text.place;
    bool may_fit = size_product(array->order, array->shape) <= file->head->file_bytes / 2;
    return may_fit ? TENFOLD_OK : count_values(&state->text, array, 0);
}

static tenfold_status list_sptensor(pool *owner, words *text, coordinates_header *header, container *file) {
    array_header *array = NULL;
    TRY(container_add(owner, file, "", &array));
    TRY(words_skip(text));
    bool is_from_0 = words_are_at(text, "indices-start-at-zero"); /* as GenTen notes it */
    header->has_base = is_from_0 || words_are_at(text, "indices-start-at-one");
    header->base = !is_from_0;
    header->has_shape = true;
    if (header->has_base) TRY(words_skip(text));
    TRY(take_shape(text, array));
    TRY(take_line_of_sizes(text, "the count of entries", 1, 0, INT64_C(1) << 53, &header->promised));
    header->start = text->place;
    return TENFOLD_OK;
}

/* ParTI writes the order and the shape ahead of its coordinates. No other line has a single number. */
static tenfold_status find_bare_shape(words *text, bool *has_shape) {
    text_place start = text->place;
    bool is_whole = text_to_integer(text->word, &(int64_t){0});
    TRY(words_skip(text));
    *has_shape = is_whole && *text->word && !words_continue_line(text);
    return words_seek(text, start);
}

static tenfold_status list_coordinates(pool *owner, const tenfold_options *options, words *text,
                                       coordinates_header *header, container *file) {
    array_header *array = NULL;
    bool has_shape = false;
    TRY(container_add(owner, file, "", &array));
    TRY(find_bare_shape(text, &has_shape));
    if (!has_shape) return coordinates_read_heading(file, options, text, header, array);
    TRY(take_shape(text, array));
    *header = (coordinates_header){text->place, .has_shape = true, .promised = -1};
    return TENFOLD_OK;
}

static tenfold_status list_factor(pool *owner, text_file *state, int mode, const int64_t shape[2], container *file) {
    words *text = &state->text;
    array_header *array = NULL;
    TRY(container_add(owner, file, numbered_text("factor", mode).text, &array));
    if (!*text->word) return INVALID_LINE(text->taken_line, "the file ends before the matrix of %s", array->name);
    TRY(take_heading(text, array));
    if (array->order != 2 || array->shape[0] != shape[0] || array->shape[1] != shape[1])
        return INVALID_LINE(text->taken_line, "%s is %s, but the ktensor's header calls for %s", array->name,
                            shape_text(array->order, array->shape).text, shape_text(2, shape).text);
    state->starts[mode + 1] = text->place;
    return count_values(text, array, 0);
}

static tenfold_status list_ktensor(pool *owner, text_file *state, container *file) {
    words *text = &state->text;
    array_header whole = {0};
    array_header *weights = NULL;
    int64_t rank = 0;
    TRY(take_heading(text, &whole));
    TRY(take_line_of_sizes(text, "the rank", 1, 1, INT_MAX, &rank));
    TRY(container_add(owner, file, "weights", &weights));
    weights->shape[0] = rank;
    state->starts[0] = text->place;
    TRY(count_values(text, weights, 0));
    for (int n = 0; n < whole.order; n++) TRY(list_factor(owner, state, n, (int64_t[]){whole.shape[n], rank}, file));
    return *text->word ? INVALID_LINE(text->place.line, "a matrix follows the last of %d", whole.order) : TENFOLD_OK;
}

/* Their headers read as comments, and their lines could pass for coordinates. Those of a matrix that Octave saved
 * may well be, if the options say so. */
static tenfold_status refuse_other_text(const file_head *head, const tenfold_options *options) {
    static const char market[] = "%%MatrixMarket";
    const char *start = head->bytes + words_mark_length(head->bytes, head->length);
    size_t length = (size_t)head->length;
    if (strncasecmp(start, market, strlen(market)) == 0)
        return INVALID("is a Matrix Market file, which Tenfold does not read; save the matrix as .npy or .mat");
    bool is_octave = memmem(head->bytes, length, "# name: ", strlen("# name: ")) &&
                     memmem(head->bytes, length, "\n# type: ", strlen("\n# type: "));
    if (!is_octave || option_given(options, "shape") || option_given(options, "index-base")) return TENFOLD_OK;
    return INVALID("is in Octave's text format; save it with save -v7, or give --shape if its rows are coordinates");
}

static tenfold_status list_arrays(pool *owner, const tenfold_options *options, coordinates_header *header,
                                  container *file) {
    text_file *state = NULL;
    TRY(POOL_NEW(owner, 1, &state));
    file->state = state;
    words *text = &state->text;
    TRY(refuse_other_text(file->head, options));
    TRY(words_open(owner, file->path, text));
    if (words_are_at(text, "tensor")) return list_tensor(owner, state, file);
    if (words_are_at(text, "ktensor")) return list_ktensor(owner, state, file);
    file->has_indices = true;
    if (words_are_at(text, "sptensor")) return list_sptensor(owner, text, header, file);
    if (!strchr("+-.0123456789", *text->word)) {
        tenfold_status unknown = format_refuse_unknown();
        status_set_message("line %" PRId64 " starts with '%.40s', not with tensor, sptensor, ktensor, an index or a #, "
                           "so the file is %s",
                           text->place.line, text->word, status_message());
        return unknown;
    }
    return list_coordinates(owner, options, text, header, file);
}

static tenfold_status read_tile(void *source, int64_t first, const block *tile) {
    const container *file = source;
    words *text = &((text_file *)file->state)->text;
    int64_t count = box_size(&tile->box);
    for (int64_t i = 0; i < count; i++) {
        if (!*text->word) return count_values(text, file->arrays, first + i); /* a ktensor's were counted before */
        TRY(words_take_real(text, (double *)tile->data + i));
    }
    return TENFOLD_OK;
}

static tenfold_status read_values(const container *file, int index, const block *wanted) {
    const array_header *array = &file->arrays[index];
    text_file *state = file->state;
    if (state) TRY(words_seek(&state->text, state->starts[index]));
    TRY(relay_from_root(file->team, array, read_tile, (void *)file, wanted));
    if (!state) return TENFOLD_OK;
    TRY(count_values(&state->text, array, size_product(array->order, array->shape)));
    if (file->count > 1 || !*state->text.word) return TENFOLD_OK;
    return INVALID_LINE(state->text.place.line, "'%s' follows the tensor's last value", state->text.word);
}

tenfold_status text_open(pool *owner, const tenfold_options *options, container *file) {
    coordinates_header header = {0};
    if (team_is_root(file->team)) TRY(list_arrays(owner, options, &header, file));
    TRY(team_share(file->team, sizeof file->has_indices, &file->has_indices));
    TRY(container_share_headers(owner, file));
    file->read = read_values;
    if (!file->has_indices || file->is_glanced_at) return TENFOLD_OK;
    TRY(team_share(file->team, sizeof header, &header));
    return coordinates_open(owner, options, header, file);
}
