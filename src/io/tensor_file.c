#include "io/tensor_file.h"

#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "description/description.h"
#include "io/listing/listing.h"
#include "io/mat.h"
#include "io/model_file.h"

/* Sets the message of a refusal, with a list of the arrays. */
static void describe_choice(const container *file, const char *problem) {
    char list[MESSAGE_CAPACITY / 2] = "";
    size_t used = 0;
    bool any_readable = false;
    for (const array_header *array = file->arrays; array < file->arrays + file->count; array++) {
        any_readable |= !*array->flaw;
        if (used >= sizeof list) continue;
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s (%s)", used ? ", " : "", array->name,
                                 *array->flaw ? array->flaw : shape_text(array->order, array->shape).text);
    }
    const char *more = used >= sizeof list ? "..." : "";
    if (!any_readable)
        status_set_message("holds no array that can be read: %s%s", list, more);
    else
        status_set_message("%s; choose with --dataset among: %s%s", problem, list, more);
}

static tenfold_status find_array(const container *file, const char *name, const array_header **result) {
    if (file->count == 0) return INVALID("holds no arrays");
    if (name && !file->has_columns) {
        if (file->count == 1 && !*file->arrays->name) return INVALID("has no named arrays for --dataset");
        char wrapped[NAME_CAPACITY + sizeof MAT_WRAPPED_FIELD + 1];
        snprintf(wrapped, sizeof wrapped, "%s/" MAT_WRAPPED_FIELD, name);
        *result = container_find(file, name) ? container_find(file, name) : container_find(file, wrapped);
        if (!*result) describe_choice(file, "has no array of that name");
        return *result ? TENFOLD_OK : TENFOLD_INVALID;
    }
    if (container_holds_model(file)) return INVALID("holds a model, not a tensor; reconstruct makes a tensor of it");
    int candidates = 0;
    int least_order = 2; /* a matrix is the tensor only among its coordinates */
    for (int i = 0; i < file->count; i++)
        if (file->arrays[i].order > 2) least_order = 3;
    *result = file->arrays;
    /* One with a flaw counts too, or a mask could be taken in place of data that cannot be read. */
    for (const array_header *array = file->arrays; array < file->arrays + file->count; array++) {
        if (array->order < least_order) continue;
        *result = array;
        candidates++;
    }
    if (file->count == 1 || candidates == 1) return TENFOLD_OK;
    describe_choice(file, "holds several arrays");
    return TENFOLD_INVALID;
}

static tenfold_status check_reading_options(const container *file, const tenfold_options *options,
                                            const array_header *array) {
    int64_t shape[MAX_ORDER];
    int order = option_sizes(options, "shape", shape);
    if (order && (order != array->order || memcmp(shape, array->shape, (size_t)order * sizeof *shape) != 0))
        return INVALID("its shape is %s, not the %s of --shape", shape_text(array->order, array->shape).text,
                       shape_text(order, shape).text);
    if (option_given(options, "index-base") && !file->has_indices)
        return INVALID("lists no coordinates, so --index-base does not apply");
    if (!file->has_columns && (option_given(options, "modes") || option_given(options, "dates")))
        return INVALID("is no table, so --%s does not apply", option_given(options, "modes") ? "modes" : "dates");
    return TENFOLD_OK;
}

static tenfold_status choose_array(const container *file, const tenfold_options *options, const array_header **array,
                                   tenfold_dtype *type) {
    TRY(find_array(file, option_text(options, "dataset"), array));
    if (*(*array)->flaw) return INVALID("%s %s", *(*array)->name ? (*array)->name : "the array", (*array)->flaw);
    TRY(shape_check((*array)->order, (*array)->shape));
    TRY(check_reading_options(file, options, *array));
    *type = option_dtype(options, (*array)->type);
    if (dtype_is_complex((*array)->type) && !dtype_is_complex(*type))
        return INVALID("--dtype %s would lose the imaginary parts", dtype_name(*type));
    return TENFOLD_OK;
}

tenfold_status tensor_file_choose(const container *file, const tenfold_options *options, const array_header **array,
                                  tenfold_dtype *type) {
    return status_about(file->path, choose_array(file, options, array, type));
}

/* Another array that could be the tensor: one that cannot be looked into, or its unfolding beside a mask. */
static const array_header *find_rival(const container *file, const array_header *taken) {
    for (const array_header *array = file->arrays; array < file->arrays + file->count; array++) {
        bool is_as_large = size_product(array->order, array->shape) >= size_product(taken->order, taken->shape);
        if (array != taken && (array->may_hide_tensor || (is_as_large && !*array->flaw))) return array;
    }
    return NULL;
}

tenfold_status tensor_file_add_notes(const container *from, const array_header *taken, const json_t *description,
                                     const tenfold_options *options, json_t *notes) {
    const array_header *rival = option_given(options, "dataset") ? NULL : find_rival(from, taken);
    const json_t *doubts = json_object_get(description, "warnings");
    if (*taken->note) TRY(json_warn(notes, "%s: %s", from->path, taken->note));
    for (size_t i = 0; i < json_array_size(doubts); i++)
        TRY(json_warn(notes, "%s: %s", from->path, json_string_value(json_array_get(doubts, i))));
    if (!rival) return TENFOLD_OK;
    return json_warn(notes, "%s: the tensor is taken to be %s (%s), and not %s (%s); --dataset chooses", from->path,
                     taken->name, shape_text(taken->order, taken->shape).text, rival->name,
                     *rival->flaw ? rival->flaw : shape_text(rival->order, rival->shape).text);
}

bool tensor_file_names_several(const container *file, const tenfold_options *options) {
    const char *name = option_text(options, "dataset");
    return name && strchr(name, ',') && !file->has_columns && !container_find(file, name);
}

static tenfold_status note_listing(const listing *all, tensor_file *file) {
    file->is_listing = true;
    file->listed = (double)all->count;
    file->unlisted_are_missing = all->unlisted_are_missing;
    file->lists_gaps = all->lists_gaps;
    return file->container.has_indices ? json_put(file->description, "index_base", json_integer(all->base))
                                       : TENFOLD_OK;
}

tenfold_status tensor_file_take_array(pool *owner, const tenfold_options *options, tensor_file *file) {
    SCOPED_POOL(scratch);
    json_t *description = NULL;
    TRY(tensor_file_choose(&file->container, options, &file->array, &file->type));
    TRY(container_describe(&scratch, &file->container, file->array, &description));
    TRY(tensor_file_add_notes(&file->container, file->array, description, options, file->description));
    TRY(description_copy(file->description, description));
    if (file->container.listing) TRY(note_listing(file->container.listing, file));
    return pieces_find(owner, &file->container, file->array, options, &file->pieces);
}

bool tensor_file_is_all_of_it(const tensor_file *file) {
    const array_header *array = file->array;
    bool keeps_digits = !array->is_rounded && dtype_holding(file->type, array->type) == file->type;
    return file->container.has_only_arrays && file->container.count == 1 && keeps_digits &&
           (!*array->name || strcmp(array->name, "X") == 0);
}

static tenfold_status write_array(team *crew, held_array *array, tensor_notes notes, const char *path) {
    return container_write(crew, path, NULL,
                           &(container_contents){1, array, NULL, notes.description, notes.unlisted_are_missing});
}

tenfold_status tensor_file_write(const tensor *x, tensor_notes notes, const char *path) {
    held_array array = held_array_of("X", x->layout.order, x->layout.shape, x->local.type, &x->local, true);
    return write_array(x->layout.team, &array, notes, path);
}

tenfold_status tensor_file_write_slabs(slabs x, tensor_notes notes, const char *path) {
    tensor outline = tensor_outline(x.layout, x.type, x.storage);
    held_array array = held_array_of("X", x.layout->order, x.layout->shape, x.type, &outline.local, true);
    array.streamed = &x;
    return write_array(x.layout->team, &array, notes, path);
}

tenfold_status tensor_file_write_list(team *crew, int order, const int64_t *shape, const entry_list *own,
                                      tensor_notes notes, const char *path) {
    held_array array = held_array_of("X", order, shape, own->type, &(block){0}, false);
    array.listed = own;
    return write_array(crew, &array, notes, path);
}
