#include "io/netcdf/define.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "description/companions.h"
#include "io/netcdf/create.h"

enum { NAME_ROOM = 200 }; /* which leaves some of NetCDF's limit for telling equal names apart */

/* What the variables share. */
typedef struct frame {
    pool *memory;
    int file;
    const json_t *companions;
    nc_type type;
    int dimensions[MAX_ORDER];
    char *coordinates; /* as the attribute of that name has them */
} frame;

static bool is_taken(int file, const char *name) {
    int unused = 0;
    return nc_inq_dimid(file, name, &unused) == NC_NOERR || nc_inq_varid(file, name, &unused) == NC_NOERR;
}

/* The last part of a path, with underscores for what NetCDF forbids, and unlike every name so far. */
static void choose_name(int file, const char *wanted, const char *otherwise, char name[NAME_CAPACITY]) {
    if (wanted) wanted = last_name_of(wanted);
    if (!wanted || !*wanted || strlen(wanted) > NAME_ROOM) wanted = otherwise;
    size_t length = (size_t)snprintf(name, NAME_CAPACITY, "%s", wanted);
    for (size_t i = 0; i < length; i++) {
        unsigned char letter = (unsigned char)name[i];
        bool is_plain = letter >= 0x80 || isalnum(letter);
        if (!is_plain && (i == 0 || iscntrl(letter) || (letter == ' ' && i == length - 1))) name[i] = '_';
    }
    for (int copy = 2; is_taken(file, name); copy++) snprintf(name + length, NAME_CAPACITY - length, "_%d", copy);
}

/* An attribute that names other variables holds only if those were written too. */
static tenfold_status put_attributes(int file, int variable, const json_t *entry, const json_t *companions) {
    static const char *const keys[] = {"bounds", "climatology", "grid_mapping"};
    TRY(netcdf_put_attributes((netcdf_variable){file, variable}, entry, NULL));
    for (int k = 0; k < COUNT_OF(keys); k++) {
        const char *named = attribute_text(entry, keys[k]);
        if (named && !strchr(named, ':') && !json_object_get(companions, named)) nc_del_att(file, variable, keys[k]);
    }
    if (variable != NC_GLOBAL) nc_del_att(file, variable, "coordinates");
    return TENFOLD_OK;
}

static nc_type type_of_labels(const json_t *mode, const json_t *labels) {
    const char *dtype = json_text_at(mode, "dtype");
    nc_type type = NC_INT64;
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const json_t *label = json_array_get(labels, i);
        if (json_is_string(label)) return NC_STRING;
        if (json_is_integer(label) || type == NC_DOUBLE) continue;
        double value = json_number_value(label);
        type = dtype && strcmp(dtype, "float32") == 0 && (float)value == value ? NC_FLOAT : NC_DOUBLE;
    }
    return type;
}

static tenfold_status put_labels(int file, int variable, nc_type type, const json_t *labels) {
    SCOPED_POOL(scratch);
    int64_t count = (int64_t)json_array_size(labels);
    const char **texts = NULL;
    long long *integers = NULL;
    double *reals = NULL;
    TRY(pool_zeroed(&scratch, count, sizeof(char *), (void *)&texts));
    TRY(POOL_NEW(&scratch, count, &integers));
    TRY(POOL_NEW(&scratch, count, &reals));
    for (int64_t i = 0; i < count; i++) {
        const json_t *label = json_array_get(labels, (size_t)i);
        integers[i] = json_integer_value(label);
        reals[i] = json_is_number(label) ? json_number_value(label) : NAN;
        texts[i] = json_string_value(label);
        if (type == NC_STRING && !texts[i]) TRY(pool_format(&scratch, (char **)&texts[i], "%.15g", reals[i]));
    }
    if (type == NC_STRING) return netcdf_check(nc_put_var_string(file, variable, texts));
    return netcdf_check(type == NC_INT64 ? nc_put_var_longlong(file, variable, integers)
                                         : nc_put_var_double(file, variable, reals));
}

/* With no dimension, a scalar. */
static tenfold_status define_coordinate(const frame *in, const char *name, const json_t *mode, const json_t *labels,
                                        const int *dimension) {
    int file = in->file;
    nc_type type = type_of_labels(mode, labels);
    int variable = 0;
    TRY(netcdf_check(nc_def_var(file, name, type, dimension != NULL, dimension, &variable)));
    TRY(put_attributes(file, variable, mode, in->companions));
    return put_labels(file, variable, type, labels);
}

static tenfold_status define_dimension(const frame *in, const json_t *mode, int number, int64_t length,
                                       int *dimension) {
    int file = in->file;
    const json_t *labels = mode_labels(mode, length);
    char name[NAME_CAPACITY];
    choose_name(file, json_text_at(mode, "name"), numbered_text("mode", number).text, name);
    TRY(netcdf_check(nc_def_dim(file, name, (size_t)length, dimension)));
    return labels ? define_coordinate(in, name, mode, labels, dimension) : TENFOLD_OK;
}

static tenfold_status list_coordinate(frame *in, const char *name) {
    if (strchr(name, ' ')) return TENFOLD_OK;
    return pool_format(in->memory, &in->coordinates, "%s%s%s", in->coordinates, *in->coordinates ? " " : "", name);
}

static tenfold_status define_scalars(frame *in, const json_t *scalars) {
    for (size_t i = 0; i < json_array_size(scalars); i++) {
        const json_t *mode = json_array_get(scalars, i);
        char name[NAME_CAPACITY];
        if (!mode_labels(mode, 1)) continue;
        choose_name(in->file, json_text_at(mode, "name"), "label", name);
        TRY(define_coordinate(in, name, mode, mode_labels(mode, 1), NULL));
        TRY(list_coordinate(in, name));
    }
    return TENFOLD_OK;
}

/* One that no longer fits the tensor's dimensions is left out. */
static tenfold_status define_companion(frame *in, const char *name, const json_t *companion, const json_t *variable) {
    SCOPED_POOL(scratch);
    const json_t *names = json_object_get(companion, "dimensions");
    const char *listed = attribute_text(variable, "coordinates");
    const char *type = NULL;
    int dimensions[MAX_ORDER];
    netcdf_variable of = {.group = in->file};
    items values;
    TRY(companion_values(&scratch, companion, &type, &values));
    if (nc_inq_varid(in->file, name, &of.number) == NC_NOERR) return TENFOLD_OK;
    for (size_t n = 0; n < json_array_size(names); n++) {
        const char *dimension = json_string_value(json_array_get(names, n));
        size_t length = (size_t)values.box.extent[n];
        if (!dimension) return MALFORMED();
        if (nc_inq_dimid(in->file, dimension, &dimensions[n]) != NC_NOERR)
            TRY(netcdf_check(nc_def_dim(in->file, dimension, length, &dimensions[n])));
        TRY(netcdf_check(nc_inq_dimlen(in->file, dimensions[n], &length)));
        if (length != (size_t)values.box.extent[n]) return TENFOLD_OK;
    }
    TRY(netcdf_check(
        nc_def_var(in->file, name, netcdf_type_named(type), (int)json_array_size(names), dimensions, &of.number)));
    TRY(put_attributes(in->file, of.number, companion, in->companions));
    TRY(netcdf_put_items(of, &values));
    bool is_coordinate = json_object_get(companion, "is_coordinate") || (listed && text_has_word(listed, name));
    return is_coordinate ? list_coordinate(in, name) : TENFOLD_OK;
}

/* Complex numbers are the compound that netCDF4-python and h5netcdf know. */
static tenfold_status define_type(int file, tenfold_dtype type, nc_type *result) {
    nc_type part = dtype_is_single(type) ? NC_FLOAT : NC_DOUBLE;
    size_t bytes = (size_t)dtype_bytes(type);
    *result = part;
    if (!dtype_is_complex(type)) return TENFOLD_OK;
    TRY(netcdf_check(nc_def_compound(file, bytes, dtype_name(type), result)));
    TRY(netcdf_check(nc_insert_compound(file, *result, "r", 0, part)));
    return netcdf_check(nc_insert_compound(file, *result, "i", bytes / 2, part));
}

/* Writing one entry gives the whole variable its place in the file. */
static tenfold_status define_variable(const frame *in, const json_t *description, array_header *array) {
    int file = in->file;
    int number = 0;
    choose_name(file, json_text_at(description, "name"), "X", array->name);
    TRY(netcdf_check(nc_def_var(file, array->name, in->type, array->order, in->dimensions, &number)));
    TRY(netcdf_check(nc_inq_varname(file, number, array->name))); /* in the normal form of Unicode */
    TRY(netcdf_check(nc_def_var_chunking(file, number, NC_CONTIGUOUS, NULL)));
    TRY(netcdf_check(nc_def_var_fill(file, number, NC_NOFILL, NULL)));
    if (!dtype_is_complex(array->type))
        TRY(netcdf_check(nc_put_att_double(file, number, "_FillValue", in->type, 1, &(double){NAN})));
    TRY(put_attributes(file, number, description, in->companions));
    if (*in->coordinates)
        TRY(netcdf_check(nc_put_att_text(file, number, "coordinates", strlen(in->coordinates), in->coordinates)));
    return netcdf_check(nc_put_var1(file, number, (size_t[MAX_ORDER]){0}, (double[2]){0}));
}

tenfold_status netcdf_define(int file, const container_contents *contents, const int *modes) {
    SCOPED_POOL(scratch);
    const array_header *first = &contents->arrays->header;
    const json_t *variables = json_object_get(contents->description, "variables");
    frame shared = {&scratch, file, json_object_get(contents->description, "companions"), .coordinates = ""};
    const char *name = NULL;
    json_t *companion = NULL;
    if (json_array_size(variables) != (size_t)contents->count) variables = NULL;
    for (int n = 0; n < first->order; n++)
        TRY(define_dimension(&shared, description_mode(contents->description, modes[n]), modes[n], first->shape[n],
                             &shared.dimensions[n]));
    TRY(define_scalars(&shared, json_object_get(contents->description, "scalars")));
    json_object_foreach((json_t *)shared.companions, name, companion) TRY(
        status_about(name, define_companion(&shared, name, companion, description_variable(contents->description, 0))));
    TRY(put_attributes(file, NC_GLOBAL, contents->description, NULL));
    TRY(define_type(file, first->type, &shared.type));
    for (int i = 0; i < contents->count; i++)
        TRY(define_variable(&shared, json_array_get(variables, (size_t)i), &contents->arrays[i].header));
    return TENFOLD_OK;
}
