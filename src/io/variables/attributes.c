#include "io/variables/attributes.h"

#include "io/format.h"

tenfold_status attribute_numbers(const packed_variable *of, const char *name, attribute *result) {
    SCOPED_POOL(scratch);
    const json_t *typed = json_object_get(json_object_get(of->entry, "attributes"), name);
    const char *type = NULL;
    items values;
    *result = (attribute){0};
    if (!typed) return TENFOLD_OK;
    TRY(items_of_json(&scratch, typed, &type, &values));
    encoding stored = encoding_of_type(type);
    result->count = (size_t)box_size(&values.box);
    if (!encoding_is_number(stored) || result->count == 0) return TENFOLD_OK;
    if (result->count > COUNT_OF(result->values)) {
        array_set_flaw(of->array, "has more values in %s than the limit of %d", name, COUNT_OF(result->values));
        return TENFOLD_OK;
    }
    encoding_widen(stored, (int64_t)result->count, values.data, result->values);
    result->has_numbers = true;
    result->is_real = stored.kind == 'f';
    result->is_single = encoding_dtype(stored) == TENFOLD_FLOAT32;
    return TENFOLD_OK;
}

bool attribute_is_storable(const packed_variable *of, const attribute *numbers) {
    bool is_storable = numbers->has_numbers;
    for (size_t i = 0; is_storable && i < numbers->count; i++)
        is_storable = encoding_holds(of->stored, numbers->values[i]);
    return is_storable;
}

void note_unstorable(const packed_variable *of, const char *name) {
    array_set_note(of->array, "the %s of %.60s is not applied, since the variable's type cannot hold it exactly", name,
                   of->array->name);
}
