/* libFuzzer's entry point for the parsers that are our own. FUZZ_PARSER names one: npy, npz, text, mat, table,
 * netcdf or packed. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "coding/basis.h"
#include "coding/index.h"
#include "dist/collectives.h"
#include "io/file.h"
#include "io/format.h"
#include "io/model_file.h"
#include "io/netcdf/classic.h"
#include "io/tensor_file.h"
#include "model/packed.h"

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
        TRY(packed_factor(&scratch, levels, c->header.flags, &vectors));
    return coded_verify(c);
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
