/* libFuzzer's entry point for the parsers that are our own. FUZZ_PARSER names one: npy, npz, text, mat, table,
 * netcdf, packed, tile or archive. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "archive/summary.h"
#include "base/json.h"
#include "coding/basis.h"
#include "coding/factor_code.h"
#include "coding/index.h"
#include "dist/collectives.h"
#include "io/archive/cache.h"
#include "io/file.h"
#include "io/format.h"
#include "io/model_file.h"
#include "io/netcdf/classic.h"
#include "io/tensor_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A larger tensor is valid, but only slows the search. */
enum { MOST_ENTRIES = 1 << 14 };

static tenfold_status read_arrays(const container *file) {
    SCOPED_POOL(scratch);
    for (int i = 0; i < file->count; i++) {
        const array_header *array = &file->arrays[i];
        if (*array->flaw) continue;
        TRY(shape_check(array->order, array->shape));
        box whole = box_whole(array->order, array->shape);
        block values;
        if (box_size(&whole) > MOST_ENTRIES) return TENFOLD_OK;
        TRY(block_create(&scratch, array->type, C_ORDER, &whole, &values));
        TRY(container_read(file, array, &values));
    }
    const array_header *chosen = NULL;
    tenfold_dtype type = TENFOLD_FLOAT64;
    json_t *meta = NULL;
    model found;
    if (!container_holds_model(file)) return tensor_file_choose(file, NULL, &chosen, &type);
    return model_file_read(&scratch, file->team, file->path, &found, &meta);
}

static team *alone(void) {
    static pool memory;
    static team *crew;
    if (!crew && team_create_private(&memory, &crew) != TENFOLD_OK) abort();
    return crew;
}

/* Checksums would turn away nearly every mutation, so the input's are made right first. */
static tenfold_status open_with_true_checksums(pool *owner, const uint8_t *data, int64_t count, coded **result) {
    uint32_t *words = NULL;
    TRY(POOL_NEW(owner, count, &words));
    memcpy(words, data, (size_t)count * sizeof *words);
    int64_t last = count > 3 && words[0] <= MAX_ORDER ? index_words((int)words[0], words[3]) - 1 : count;
    if (last < count) words[last] = words_checksum(last, words);
    block own = block_of_words(0, count, words);
    return coded_open(owner, alone(), count, &own, result);
}

/* The input is a coded tensor. One of order 2 is also taken for a packed factor. */
static tenfold_status decode(const uint8_t *data, int64_t size) {
    SCOPED_POOL(scratch);
    coded *c = NULL;
    block values;
    matrix vectors;
    TRY(open_with_true_checksums(&scratch, data, size / 4, &c));
    const box *whole = &c->header.whole;
    if (box_size(whole) > MOST_ENTRIES) return TENFOLD_OK;
    TRY(block_create(&scratch, dtype_wide(c->header.type), C_ORDER, whole, &values));
    block_fill(&values, 0);
    TRY(coded_copy(c, NULL, &values));
    matrix levels = matrix_over(values.type, whole->extent[0], whole->extent[1], values.data);
    if (whole->order == 2 && levels.rows <= levels.columns && levels.columns <= MOST_COSINE_LENGTH / 16)
        TRY(factor_of_levels(&scratch, levels, c->header.flags, &vectors));
    return coded_verify(c);
}

/* The input is a type's number, the lengths of six modes, and a tile's code. */
static tenfold_status decode_tile(const uint8_t *data, int64_t size) {
    enum { ORDER = 6 };
    static const char *const types[] = {"float32", "float64", "int16", "uint8", "int64", "char", "string"};
    SCOPED_POOL(scratch);
    if (size <= ORDER) return TENFOLD_OK;
    encoding stored = encoding_of_type(types[data[0] % COUNT_OF(types)]);
    items values = {{.order = ORDER}, stored.kind == 'U' ? VARYING_BYTES : stored.bytes, NULL};
    for (int n = 0; n < ORDER; n++) values.box.extent[n] = max64(1, data[1 + n]);
    if (box_size(&values.box) > MOST_ENTRIES) return TENFOLD_OK;
    return tile_decode(&scratch, &alone()->cpu, stored, (byte_reader){data + 1 + ORDER, size - 1 - ORDER}, &values);
}

static tenfold_status write_in(const char *folder, const char *name, byte_writer bytes) {
    SCOPED_POOL(scratch);
    char *path = NULL;
    TRY(path_in_archive(&scratch, folder, name, &path));
    FILE *file = fopen(path, "wb");
    if (!file || (bytes.count > 0 && !fwrite(bytes.data, (size_t)bytes.count, 1, file)) || fclose(file)) abort();
    return TENFOLD_OK;
}

/* With true checksums. Each record has its head's "first" and "steps" too. */
static tenfold_status write_archive(const char *folder, json_t *index) {
    SCOPED_POOL(scratch);
    byte_writer catalogue = {.memory = &scratch};
    byte_writer frame = {.memory = &scratch};
    size_t i = 0;
    json_t *record = NULL;
    json_array_foreach(json_object_get(index, "records"), i, record) {
        window_head head = {0, json_count_at(record, "first"), .steps = json_count_at(record, "steps")};
        if (json_is_object(record)) TRY(put_window(&catalogue, head, record));
    }
    TRY(json_put(index, "catalogue_bytes", json_integer(catalogue.count)));
    TRY(put_frame(&frame, index));
    TRY(write_in(folder, name_in_archive(0, "catalogue").text, catalogue));
    return write_in(folder, INDEX_NAME, frame);
}

static tenfold_status read_variables(const archive *from) {
    SCOPED_POOL(scratch);
    tile_cache *cache = NULL;
    json_t *summary = NULL;
    const char *name = NULL;
    json_t *entry = NULL;
    TRY(json_own(&scratch, json_object(), &summary));
    TRY(summarise_archive(from->index, summary));
    TRY(tile_cache_create(&scratch, from, 0, &cache));
    variable_set set = tile_cache_as_set(cache);
    json_object_foreach(json_object_get(from->schema, "variables"), name, entry) {
        variable v;
        items values;
        TRY(schema_variable(from->schema, name, &v));
        if (size_times(box_size(&v.whole), item_room(v.item_bytes)) > 8 * MOST_ENTRIES) return TENFOLD_OK;
        TRY(variable_read(&scratch, &set, &v, &v.whole, &values));
    }
    container file;
    TRY(container_open(&scratch, alone(), from->folder, NULL, &file));
    return read_arrays(&file);
}

/* The input is an index in JSON, with a list of its "records", which hold their tiles. */
static tenfold_status read_archive(const uint8_t *data, int64_t size) {
    SCOPED_POOL(scratch);
    const char *folder = getenv("FUZZ_FOLDER");
    json_t *index = json_loadb((const char *)data, (size_t)size, 0, NULL);
    archive *opened = NULL;
    if (!index) return TENFOLD_OK;
    TRY(json_own(&scratch, index, &index));
    if (!folder || !json_is_object(index)) return TENFOLD_OK;
    TRY(write_archive(folder, index));
    TRY(archive_open(&scratch, alone(), folder, &opened));
    return read_variables(opened);
}

/* Skips a file that has turned into another format, whose library is not ours to test. */
static tenfold_status read_as(format_open *expected, const char *path, const file_head *head) {
    SCOPED_POOL(scratch);
    format_open *reader = NULL;
    container file;
    TRY(format_find_reader(head, NULL, &reader));
    if (reader != expected) return TENFOLD_OK;
    TRY(container_open(&scratch, alone(), path, NULL, &file));
    return read_arrays(&file);
}

static tenfold_status parse(const char *parser, const uint8_t *data, int64_t size) {
    static int descriptor = -1;
    SCOPED_POOL(scratch);
    char *path = NULL;
    file_head head = {size, min64(size, sizeof head.bytes), .bytes = ""};
    if (strcmp(parser, "packed") == 0) return decode(data, size);
    if (strcmp(parser, "tile") == 0) return decode_tile(data, size);
    if (strcmp(parser, "archive") == 0) return read_archive(data, size);
    memcpy(head.bytes, data, (size_t)head.length);
    if (descriptor < 0) descriptor = memfd_create("input", 0);
    if (ftruncate(descriptor, size) != 0) abort();
    TRY(file_write(descriptor, 0, size, data));
    TRY(pool_format(&scratch, &path, "/proc/self/fd/%d", descriptor));
    if (strcmp(parser, "mat") == 0) return read_as(mat5_open, path, &head);
    if (strcmp(parser, "table") == 0) return read_as(table_open, path, &head);
    if (strcmp(parser, "netcdf") == 0) return classic_check_length(path, size);
    if (strcmp(parser, "text") == 0) return read_as(text_open, path, &head);
    return read_as(strcmp(parser, "npz") == 0 ? npz_open : npy_open, path, &head);
}

/* Any input is read, or refused as invalid with a message. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *parser = getenv("FUZZ_PARSER");
    status_set_message("%s", "");
    tenfold_status status = parse(parser ? parser : "npy", data, (int64_t)size);
    if (status == TENFOLD_FAILED || (status == TENFOLD_INVALID && !*status_message())) abort();
    return 0;
}
