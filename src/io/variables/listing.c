#include "io/variables/listing.h"

#include <string.h>

#include "io/format.h"
#include "io/variables/conventions.h"
#include "io/variables/describe.h"

/* --dataset may start its path with a slash. */
tenfold_status container_list_set(pool *owner, const variable_set *set, const tenfold_options *options,
                                  container *file) {
    const char *wanted = option_text(options, "dataset");
    const char *name = NULL;
    json_t *entry = NULL;
    file->set = set;
    json_object_foreach(json_object_get(set->schema, "variables"), name, entry) {
        bool has_slash = wanted && *wanted == '/' && strcmp(wanted + 1, name) == 0;
        size_t order = json_array_size(json_object_get(entry, "dimensions"));
        array_header *array = NULL;
        variable v;
        TRY(container_add(owner, file, has_slash ? wanted : name, &array));
        if (order > MAX_ORDER)
            array_set_order(array, (int)order);
        else if (schema_variable(set->schema, name, &v) == TENFOLD_OK)
            TRY(status_about(name, variable_header(&v, array)));
        else
            array_set_flaw(array, "cannot be read (%s)", status_message());
    }
    return TENFOLD_OK;
}

tenfold_status container_describe_in_set(const container *file, const array_header *array, json_t *description) {
    return variable_describe(file->set, array->name, description);
}
