/* Raw binary files: the values alone, in this machine's byte order. The options stand in for a header. */
#include "io/flat.h"
#include "io/format.h"
#include "io/stripes.h"

tenfold_status raw_open(pool *owner, const tenfold_options *options, container *file) {
    array_header *array = NULL;
    flat_array *place = NULL;
    TRY(container_add(owner, file, "", &array));
    TRY(POOL_NEW(owner, 1, &place));
    array->order = option_sizes(options, "shape", array->shape);
    array->type = option_dtype(options, TENFOLD_FLOAT64);
    array->storage = option_is(options, "order", "F") ? FORTRAN_ORDER : C_ORDER;
    place->stored = encoding_of(array->type);
    file->read = flat_read_only_array;
    file->has_only_arrays = true;
    file->find_pieces = flat_pieces_of_only_array;
    file->state = place;
    return status_about("as raw data of this --shape and --dtype",
                        flat_check_size(array, place->stored, file->head->file_bytes));
}

tenfold_status raw_write(team *crew, const char *path, const container_contents *contents) {
    return stripes_write(crew, path, 1, contents->arrays, &(int64_t){0});
}
