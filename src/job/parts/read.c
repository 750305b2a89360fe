#include "job/parts/read.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "data/parts/ensemble.h"
#include "data/parts/stacked.h"
#include "description/part_options.h"
#include "dist/grid.h"
#include "io/collection/open.h"
#include "model/parts.h"

static tenfold_status list_parts(pool *owner, team *crew, path_list given, const tenfold_options *options,
                                 part_files *result) {
    const char *datasets = option_text(options, "dataset");
    const char **paths = NULL;
    char *rest = NULL;
    int64_t count = 1;
    *result = (part_files){0};
    TRY(list_files(owner, crew, given, options, &result->files));
    for (const char *letter = datasets; letter && *letter; letter++) count += *letter == ',';
    if (result->files.count > 1 || count == 1) return TENFOLD_OK;
    TRY(pool_format(owner, &rest, "%s", datasets));
    TRY(pool_zeroed(owner, 2 * count, sizeof *paths, (void *)&paths));
    for (int64_t k = 0; k < count; k++) {
        paths[k] = *result->files.paths;
        paths[count + k] = text_trim(strsep(&rest, ","));
    }
    *result = (part_files){{count, paths}, paths + count};
    return TENFOLD_OK;
}

static tenfold_status read_coupled_part(team *crew, part_files all, int64_t k, const tenfold_options *options,
                                        described_model beside, source *result) {
    SCOPED_POOL(scratch);
    const json_t *structure = description_structure(beside.description);
    storage_wishes wishes = {.prefers_sparse = true};
    model_outline outline = {0};
    tenfold_options own;
    layout whole;
    int64_t count = beside.model ? beside.model->size.stack->part_count : all.files.count;
    if (k >= count)
        return INVALID("%s: is one too many, since the model has %" PRId64 " parts", all.files.paths[k], count);
    TRY(options_of_part(&scratch, options, structure, k, count, &own));
    if (all.datasets) own = options_with(&own, "dataset", all.datasets[k]);
    if (beside.model) {
        whole = parts_scaling_layout(beside.model, k);
        outline.model = described_on(&whole, json_object_get(structure_part(structure, k), "description"));
        wishes.beside = &outline;
    }
    TRY(source_of_file(crew, (path_list){1, all.files.paths + k}, &own, wishes, result));
    result->may_be_overwritten = true;
    if (!option_given(&own, "dataset")) return TENFOLD_OK;
    return pool_format(result->memory, (char **)&result->name, "%s:%s", result->name, option_text(&own, "dataset"));
}

static tenfold_status read_coupled(team *crew, part_files all, const tenfold_options *options, described_model beside,
                                   source *result) {
    source **parts = NULL;
    TRY(pool_zeroed(result->memory, all.files.count, sizeof(source *), (void *)&parts));
    for (int64_t k = 0; k < all.files.count; k++) {
        TRY(POOL_NEW(result->memory, 1, &parts[k]));
        *parts[k] = source_in_memory(result->memory, NULL);
        TRY(read_coupled_part(crew, all, k, options, beside, parts[k]));
        TRY(grid_hold(result->memory, &parts[k]->x.layout));
    }
    return source_of_parts(all.files.count, parts, result);
}

/* A lone matrix is a slice, as a new sample may be. */
static tenfold_status read_slices(team *crew, part_files all, const tenfold_options *options, source *result) {
    SCOPED_POOL(scratch);
    tenfold_options own = options_without(options, "files along");
    tensor_file *file = NULL;
    bool is_sparse = false;
    if (option_is(options, "storage", "stream"))
        return INVALID("parafac2 deals whole slices to the processes, so it does not go with --storage stream");
    if (all.files.count == 1) TRY(tensor_file_open(&scratch, crew, all.files, &own, NULL, &file));
    if (!file || file->array->order == 2) return stack_files(crew, all, &own, result);
    TRY(source_chooses_sparse(file, &own, true, &is_sparse));
    return source_of_open_file(&scratch, file, &own, false, is_sparse, result);
}

tenfold_status read_parts(team *crew, path_list files, tenfold_kind kind, const tenfold_options *options,
                          described_model beside, source *result) {
    double began = clock_seconds();
    part_files all;
    team_take_memory_option(crew, options);
    TRY(list_parts(result->memory, crew, files, options, &all));
    TRY(kind_table[kind].stacks_modes ? read_coupled(crew, all, options, beside, result)
                                      : read_slices(crew, all, options, result));
    result->files = all.files;
    result->read_seconds = clock_seconds() - began;
    return TENFOLD_OK;
}
