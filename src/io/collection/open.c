#include "io/collection/open.h"

#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "dist/collectives.h"
#include "io/collection/collection.h"
#include "io/listing/listing.h"
#include "io/text/words.h"

enum { LIST_CAPACITY = 1 << 28 };

static tenfold_status read_list(pool *owner, const char *path, int64_t *bytes, char **text) {
    SCOPED_POOL(scratch);
    int descriptor = -1;
    TRY(file_open_to_read(&scratch, path, &descriptor, bytes));
    if (*bytes > LIST_CAPACITY) return INVALID("is longer than the limit of %s", bytes_text(LIST_CAPACITY).text);
    TRY(POOL_NEW(owner, *bytes + 1, text));
    TRY(file_read(descriptor, 0, *bytes, *text));
    if (strlen(*text) == (size_t)*bytes) return TENFOLD_OK;
    return INVALID("is not a list of names in plain text; save it as UTF-8, with one name a line");
}

/* Windows copies a path in quotes. */
static char *name_in_line(char *line) {
    char *name = text_trim(line);
    size_t length = strlen(name);
    if (length < 2 || *name != '"' || name[length - 1] != '"') return name;
    name[length - 1] = '\0';
    return name + 1;
}

static tenfold_status split_list(pool *owner, char *text, path_list *result) {
    const char **paths = NULL;
    int64_t lines = 1;
    text += words_mark_length(text, (int64_t)strlen(text));
    for (const char *letter = text; *letter; letter++) lines += *letter == '\n' || *letter == '\r';
    TRY(pool_zeroed(owner, lines, sizeof(char *), (void *)&paths));
    *result = (path_list){0, paths};
    while (text) {
        paths[result->count] = name_in_line(strsep(&text, "\r\n"));
        result->count += *paths[result->count] != '\0';
    }
    return result->count > 0 ? TENFOLD_OK : INVALID("names no files");
}

static tenfold_status list_named_files(pool *owner, team *crew, const char *path, path_list *result) {
    int64_t bytes = 0;
    char *text = NULL;
    if (team_is_root(crew)) TRY(status_about(path, read_list(owner, path, &bytes, &text)));
    TRY(team_share(crew, sizeof bytes, &bytes));
    if (!text) TRY(POOL_NEW(owner, bytes + 1, &text));
    TRY(team_share(crew, bytes, text));
    return status_about(path, split_list(owner, text, result));
}

tenfold_status list_files(pool *owner, team *crew, path_list given, const tenfold_options *options, path_list *result) {
    const char *list = option_text(options, "files");
    const char **paths = NULL;
    if (list && given.count > 0)
        return INVALID("--files names the tensor's files, so %s is one too many", *given.paths);
    if (list) return list_named_files(owner, crew, list, result);
    if (given.count < 1) return INVALID("no file is named");
    TRY(pool_zeroed(owner, given.count, sizeof(char *), (void *)&paths));
    for (int64_t i = 0; i < given.count; i++) TRY(pool_format(owner, (char **)&paths[i], "%s", given.paths[i]));
    *result = (path_list){given.count, paths};
    return TENFOLD_OK;
}

/* One array is read by all the processes together, which suits a format that only one of them can parse. */
static tenfold_status open_contents(pool *owner, team *crew, const tenfold_options *options,
                                    const model_outline *beside, tensor_file *file) {
    SCOPED_POOL(opened);
    if (file->files.count == 1 && !option_given(options, "join")) {
        file->stamp = file_stamp_of(*file->files.paths);
        file->container = (container){crew, *file->files.paths, .beside = beside};
        TRY(container_open_as(&opened, options, &file->container));
        if (!tensor_file_names_several(&file->container, options)) {
            pool_adopt(owner, &opened);
            return tensor_file_take_array(owner, options, file);
        }
        pool_release(&opened);
    }
    return collection_open(owner, crew, options, beside, file);
}

/* A list that leaves nothing out says nothing of what other lists do. */
static tenfold_status describe_gaps(const tenfold_options *options, tensor_file *file) {
    const char *mark = option_text(options, "missing-value");
    bool has_unlisted = file->is_listing && file->listed < shape_places(file->array->order, file->array->shape);
    if (mark) TRY(description_mark_gaps(file->description, "missing_value", mark));
    if (!has_unlisted && !option_given(options, "unlisted")) return TENFOLD_OK;
    return description_mark_gaps(file->description, "unlisted", file->unlisted_are_missing ? "missing" : "zero");
}

static tenfold_options with_models_mark(const tenfold_options *options, const model_outline *beside) {
    const char *mark = option_text(options, "missing-value");
    if (!mark && beside) mark = description_gap_mark(beside->model.description, "missing_value");
    return options_with(options, "missing-value", mark && text_to_real(mark, &(double){0}) ? mark : NULL);
}

tenfold_status tensor_file_open(pool *owner, team *crew, path_list given, const tenfold_options *options,
                                const model_outline *beside, tensor_file **result) {
    tenfold_options marking = with_models_mark(options, beside);
    TRY(POOL_NEW(owner, 1, result));
    tensor_file *file = *result;
    TRY(json_own(owner, json_object(), &file->description));
    TRY(list_files(owner, crew, given, options, &file->files));
    TRY(open_contents(owner, crew, &marking, beside, file));
    if (!file->is_listing) file->listed = shape_places(file->array->order, file->array->shape);
    if (!file->is_listing) file->unlisted_are_missing = option_is(options, "unlisted", "missing");
    file->storage = file->array->storage;
    if (option_given(options, "order")) file->storage = option_is(options, "order", "F") ? FORTRAN_ORDER : C_ORDER;
    return describe_gaps(&marking, file);
}

tenfold_status tensor_file_entries(pool *owner, tensor_file *file, bool accepts_sample, entry_store **result) {
    if (file->container.listing) return listing_take_entries(owner, file->container.listing, accepts_sample, result);
    return collection_entries(owner, &file->container, file->type, result);
}

void tensor_file_forget_entries(const tensor_file *file) {
    if (file->container.listing) entry_store_clear(file->container.listing->kept);
}
