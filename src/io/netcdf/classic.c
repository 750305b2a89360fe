#include "io/netcdf/classic.h"

#include <inttypes.h>
#include <math.h>

#include "base/sizes.h"
#include "io/file.h"

enum { WORD_BYTES = 4 };

/* Sizes are doubles, so that no header can overflow them. They are exact up to 9 PB. */
typedef struct header {
    int descriptor;
    int64_t place, file_bytes;
    int count_bytes, offset_bytes;
    int64_t dimension_count;
    double *lengths; /* 0 for the record dimension */
} header;

/* Where the variables end. */
typedef struct extents {
    double fixed_end, first_record_end;
    double record_bytes, last_bytes; /* of all the record variables, each padded, and of the last one alone */
    int64_t record_variables;
} extents;

static tenfold_status damaged(const header *in) {
    return INVALID("the NetCDF header is damaged or cut short at byte %" PRId64, in->place);
}

static double padded(double bytes) {
    return WORD_BYTES * ceil(bytes / WORD_BYTES);
}

static tenfold_status skip(header *in, double bytes) {
    if (bytes > (double)(in->file_bytes - in->place)) return damaged(in);
    in->place += (int64_t)bytes;
    return TENFOLD_OK;
}

static tenfold_status take_number(header *in, int bytes, double *number) {
    unsigned char digits[8];
    TRY(skip(in, bytes));
    TRY(file_read(in->descriptor, in->place - bytes, bytes, digits));
    *number = 0;
    for (int i = 0; i < bytes; i++) *number = 256 * *number + digits[i];
    return TENFOLD_OK;
}

/* Of items that take a word or more each. */
static tenfold_status take_count(header *in, int64_t *count) {
    double number = 0;
    TRY(take_number(in, in->count_bytes, &number));
    if (number * WORD_BYTES > (double)(in->file_bytes - in->place)) return damaged(in);
    *count = (int64_t)number;
    return TENFOLD_OK;
}

/* A list is a tag and a count. */
static tenfold_status take_list(header *in, int64_t *count) {
    TRY(skip(in, WORD_BYTES));
    return take_count(in, count);
}

static tenfold_status skip_values(header *in, double bytes_each) {
    double count = 0;
    TRY(take_number(in, in->count_bytes, &count));
    return skip(in, padded(count * bytes_each));
}

static tenfold_status take_type(header *in, double *bytes) {
    static const int by_type[] = {0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    double type = 0;
    TRY(take_number(in, WORD_BYTES, &type));
    if (type < 1 || type >= COUNT_OF(by_type)) return damaged(in);
    *bytes = by_type[(int)type];
    return TENFOLD_OK;
}

static tenfold_status skip_attributes(header *in) {
    int64_t count = 0;
    double bytes_each = 0;
    TRY(take_list(in, &count));
    for (int64_t i = 0; i < count; i++) {
        TRY(skip_values(in, 1));
        TRY(take_type(in, &bytes_each));
        TRY(skip_values(in, bytes_each));
    }
    return TENFOLD_OK;
}

static tenfold_status take_dimensions(pool *owner, header *in) {
    enum { MOST_DIMENSIONS = 1 << 20 };
    TRY(take_list(in, &in->dimension_count));
    if (in->dimension_count > MOST_DIMENSIONS)
        return INVALID("has more dimensions than the limit of %d", MOST_DIMENSIONS);
    TRY(POOL_NEW(owner, in->dimension_count, &in->lengths));
    for (int64_t i = 0; i < in->dimension_count; i++) {
        TRY(skip_values(in, 1));
        TRY(take_number(in, in->count_bytes, &in->lengths[i]));
    }
    return TENFOLD_OK;
}

/* The entries of a variable, or of one of its records. */
static tenfold_status take_shape(header *in, double *entries, bool *has_records) {
    int64_t order = 0;
    double dimension = 0;
    TRY(take_count(in, &order));
    *entries = 1;
    for (int64_t n = 0; n < order; n++) {
        TRY(take_number(in, in->count_bytes, &dimension));
        if (dimension >= (double)in->dimension_count) return damaged(in);
        *has_records |= in->lengths[(int64_t)dimension] == 0;
        *entries *= fmax(1, in->lengths[(int64_t)dimension]);
    }
    return TENFOLD_OK;
}

static tenfold_status take_variable(header *in, extents *all) {
    bool has_records = false;
    double entries = 0;
    double bytes_each = 0;
    double start = 0;
    TRY(skip_values(in, 1));
    TRY(take_shape(in, &entries, &has_records));
    TRY(skip_attributes(in));
    TRY(take_type(in, &bytes_each));
    TRY(skip(in, in->count_bytes)); /* its size, which may have overflowed */
    TRY(take_number(in, in->offset_bytes, &start));
    double *end = has_records ? &all->first_record_end : &all->fixed_end;
    *end = fmax(*end, start + entries * bytes_each);
    if (!has_records) return TENFOLD_OK;
    all->last_bytes = entries * bytes_each;
    all->record_bytes += padded(all->last_bytes);
    all->record_variables++;
    return TENFOLD_OK;
}

tenfold_status classic_check_length(const char *path, int64_t bytes) {
    SCOPED_POOL(scratch);
    header in = {.file_bytes = bytes};
    extents all = {0};
    double version = 0;
    double records = 0;
    int64_t count = 0;
    TRY(file_open_to_read(&scratch, path, &in.descriptor, &(int64_t){0}));
    TRY(skip(&in, 3));
    TRY(take_number(&in, 1, &version));
    in.count_bytes = version == 5 ? 8 : 4;
    in.offset_bytes = version == 1 ? 4 : 8;
    TRY(take_number(&in, in.count_bytes, &records));
    TRY(take_dimensions(&scratch, &in));
    TRY(skip_attributes(&in));
    TRY(take_list(&in, &count));
    for (int64_t i = 0; i < count; i++) TRY(take_variable(&in, &all));
    double stride = all.record_variables == 1 ? all.last_bytes : all.record_bytes; /* a lone one is not padded */
    double end = fmax(all.fixed_end, records > 0 ? all.first_record_end + (records - 1) * stride : 0);
    if (end <= (double)bytes) return TENFOLD_OK;
    return INVALID("cut short: its variables take %.15g bytes, but there are %" PRId64, end, bytes);
}
