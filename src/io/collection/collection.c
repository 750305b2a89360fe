/* The root describes the first file, and then each process checks its share of all the files against it. */
#include "io/collection/collection.h"

#include <inttypes.h>
#include <string.h>

#include "base/json.h"
#include "description/companions.h"
#include "description/join.h"
#include "description/mode_options.h"
#include "dist/collectives.h"
#include "io/collection/scan.h"

/* What the root finds in the first two files, beside the descriptions. Plain data. */
typedef struct first_look {
    bool has_several_variables, names_variables, has_file_for_each_variable;
    array_header array;
    int64_t chunk[MAX_ORDER];
    int joined_mode;
} first_look;

static tenfold_status list_variables(pool *owner, bool are_several, collection *all) {
    const char *dataset = option_text(all->options, "dataset");
    char *items = NULL;
    /* Not strlen, which the Open MPI port's GCC calls on NULL if it stands in one arm of a choice. */
    int64_t most = 1;
    for (const char *letter = dataset; are_several && *letter; letter++) most += *letter == ',';
    TRY(pool_zeroed(owner, most, sizeof(char *), (void *)&all->variables));
    all->variables[0] = dataset;
    all->variable_count = are_several ? 0 : 1;
    if (are_several) TRY(pool_format(owner, &items, "%s", dataset));
    while (items) {
        const char *name = text_trim(strsep(&items, ","));
        if (!*name) return INVALID("--dataset %s has an empty name", dataset);
        for (int i = 0; i < all->variable_count; i++)
            if (strcmp(all->variables[i], name) == 0) return INVALID("--dataset names %s twice", name);
        all->variables[all->variable_count++] = name;
    }
    return TENFOLD_OK;
}

static tenfold_status look_for_variables(const collection *all, bool *are_several) {
    SCOPED_POOL(scratch);
    const char *dataset = option_text(all->options, "dataset");
    team *alone = NULL;
    container file;
    if (!dataset || !strchr(dataset, ',')) return TENFOLD_OK;
    TRY(team_create_private(&scratch, &alone));
    TRY(container_open(&scratch, alone, *all->files.paths, all->options, &file));
    *are_several = tensor_file_names_several(&file, all->options);
    return TENFOLD_OK;
}

static tenfold_status choose_joined_mode(member *present, piece first, first_look *found) {
    SCOPED_POOL(scratch);
    const collection *all = present->of;
    const char *asked = option_text(all->options, "join");
    piece second;
    found->joined_mode = NO_MODE;
    found->names_variables = !present->container.has_columns && description_mode(first.x.description, 0);
    if (asked) return status_about("--join", described_find_mode(first.x, asked, &found->joined_mode));
    if (all->files.count == 1) return TENFOLD_OK;
    TRY(member_open(present, 1, 0));
    TRY(member_describe(&scratch, present, &second));
    found->has_file_for_each_variable = found->names_variables && strcmp(found->array.name, present->array->name) != 0;
    return found->has_file_for_each_variable ? TENFOLD_OK : join_choose_mode(first, second, &found->joined_mode);
}

/* `descriptions` receives one for each variable. */
static tenfold_status look_at_first_files(pool *owner, collection *all, first_look *found, json_t **descriptions) {
    SCOPED_POOL(scratch);
    member *present = NULL;
    TRY(look_for_variables(all, &found->has_several_variables));
    TRY(list_variables(owner, found->has_several_variables, all));
    TRY(member_create(&scratch, all, &present));
    TRY(json_own(owner, json_array(), descriptions));
    for (int variable = 0; variable < all->variable_count; variable++) {
        piece own;
        piece_reader pieces;
        TRY(member_open(present, 0, variable));
        TRY(member_describe(&scratch, present, &own));
        TRY(json_push(*descriptions, json_incref((json_t *)own.x.description)));
        if (variable > 0) continue;
        TRY(pieces_find(&scratch, &present->container, present->array, NULL, &pieces));
        memcpy(found->chunk, pieces.chunk, sizeof found->chunk);
        found->array = *present->array;
    }
    described first = {found->array.order, found->array.shape, json_array_get(*descriptions, 0)};
    return choose_joined_mode(present, (piece){first, *all->files.paths}, found);
}

static bool has_record_mode(const json_t *description, int order) {
    for (int n = 0; n < order; n++)
        if (json_is_true(json_object_get(description_mode(description, n), "is_record"))) return true;
    return false;
}

static tenfold_status arrange_modes(collection *all, const json_t *first, array_header *whole) {
    int order = all->first.order;
    bool stacks_files = all->files.count > 1 && all->joined_mode == NO_MODE;
    all->variable_mode = all->variable_count == 1 ? NO_MODE : all->files.count > 1 || has_record_mode(first, order);
    whole->order = order + stacks_files + (all->variable_mode != NO_MODE);
    if (whole->order > MAX_ORDER)
        return INVALID("stacking makes %d modes, above the limit of %d", whole->order, MAX_ORDER);
    for (int n = 0, mode = stacks_files; n < order; n++, mode++) {
        all->modes[n] = mode += mode == all->variable_mode;
        whole->shape[mode] = all->first.shape[n];
    }
    if (all->variable_mode != NO_MODE) whole->shape[all->variable_mode] = all->variable_count;
    all->file_mode = stacks_files ? 0 : all->joined_mode == NO_MODE ? NO_MODE : all->modes[all->joined_mode];
    whole->storage = whole->order == order ? all->first.storage : C_ORDER; /* so that a member stays in one piece */
    return TENFOLD_OK;
}

/* Makes the files' mode, and puts the files in its order. */
static tenfold_status join_files(pool *owner, collection *all, joining given, const json_t *first, json_t *whole,
                                 json_t **mode) {
    SCOPED_POOL(scratch);
    int64_t count = all->files.count;
    int64_t *sequence = NULL;
    const char **paths = NULL;
    file_facts *facts = NULL;
    TRY(POOL_NEW(&scratch, count, &sequence));
    TRY(pool_zeroed(owner, count, sizeof(char *), (void *)&paths));
    TRY(POOL_NEW(owner, count, &facts));
    TRY(POOL_NEW(owner, count + 1, &all->starts));
    TRY(POOL_NEW(owner, count, &all->stamps));
    TRY(join(owner, given, whole, sequence, mode));
    TRY(companions_join(first, given.briefs, sequence, all->joined_mode == NO_MODE ? NULL : *mode, whole));
    for (int64_t file = 0; file < count; file++) {
        paths[file] = all->files.paths[sequence[file]];
        facts[file] = all->facts[sequence[file]];
        all->starts[file + 1] = all->starts[file] + facts[file].length;
    }
    all->files.paths = paths;
    all->facts = facts;
    return TENFOLD_OK;
}

/* Makes the mode of the files, which it puts in order, and gives `whole` what lies beside the modes. */
static tenfold_status join_findings(pool *owner, collection *all, const first_look *look, const json_t *first,
                                    const json_t *findings, json_t *whole, json_t **file_mode) {
    joining given = {json_object_get(findings, "parts"), json_object_get(findings, "briefs"), all->files.paths,
                     all->joined_mode == NO_MODE,        option_given(all->options, "join"),  look->names_variables};
    TRY(join_variables(given, look->has_file_for_each_variable, whole));
    TRY(join_scalars(given, whole));
    if (json_object_get(first, "attributes"))
        TRY(json_put(whole, "attributes", json_incref(json_object_get(first, "attributes"))));
    if (!look->has_file_for_each_variable) return join_files(owner, all, given, first, whole, file_mode);
    for (size_t i = 0; i < json_array_size(given.parts); i++) json_array_set((json_t *)given.parts, i, json_null());
    TRY(join_files(owner, all, given, first, whole, file_mode));
    return json_own(owner, mode_of_variables(whole), file_mode);
}

static tenfold_status describe_whole(const collection *all, int order, const json_t *first, json_t *file_mode,
                                     json_t *whole) {
    for (int n = 0, own = 0; n < order; own += own < all->first.order && all->modes[own] == n, n++)
        TRY(json_push_to(whole, "modes",
                         n == all->variable_mode ? mode_of_variables(whole)
                         : n == all->file_mode   ? json_incref(file_mode)
                                                 : json_of_members(description_mode(first, own))));
    bool stacks_variables = json_object_get(file_mode, "holds_variables");
    if (all->joined_mode != NO_MODE || all->files.count == 1 || stacks_variables ||
        !has_record_mode(first, all->first.order))
        return TENFOLD_OK;
    return json_warn(whole, "%s and %s have the same times, so the files are stacked along a new mode 0",
                     all->files.paths[0], all->files.paths[1]);
}

/* Chunks go on from file to file only if each file ends where a chunk does. */
static void take_chunks(const collection *all, const int64_t *chunk, piece_reader *pieces) {
    for (int n = 0; n < all->first.order; n++) pieces->chunk[all->modes[n]] = chunk[n];
    for (int64_t file = 1; file < all->files.count; file++)
        if (all->starts[file] % pieces->chunk[all->file_mode] != 0) pieces->chunk[all->file_mode] = 1;
}

/* Files that differ in what they leave out make no single list. */
static void sum_listings(const collection *all, tensor_file *result) {
    result->is_listing = true;
    result->unlisted_are_missing = all->facts->unlisted_are_missing;
    for (const file_facts *file = all->facts; file < all->facts + all->files.count; file++) {
        result->is_listing &= file->is_listing && file->unlisted_are_missing == result->unlisted_are_missing;
        result->listed += (double)file->listed;
        result->lists_gaps |= file->lists_gaps;
    }
}

static tenfold_status make_container(pool *owner, team *crew, collection *all, array_header *whole,
                                     tensor_file *result) {
    char *name = NULL;
    int64_t more = all->files.count - 1;
    TRY(more ? pool_format(owner, &name, "%s and %" PRId64 " more", *all->files.paths, more)
             : pool_format(owner, &name, "%s", *all->files.paths));
    if (all->file_mode != NO_MODE) whole->shape[all->file_mode] = all->starts[all->files.count];
    TRY(status_about(name, shape_check(whole->order, whole->shape)));
    whole->type = TENFOLD_FLOAT32;
    for (int64_t file = 0; file < all->files.count; file++)
        whole->type = dtype_holding(whole->type, all->facts[file].type);
    result->container = (container){crew,
                                    name,
                                    .count = 1,
                                    .arrays = whole,
                                    .read = collection_read,
                                    .find_pieces = collection_find_pieces,
                                    .is_collection = true,
                                    .state = all};
    result->array = whole;
    result->type = option_dtype(all->options, whole->type);
    return pieces_find(owner, &result->container, whole, NULL, &result->pieces);
}

tenfold_status collection_open(pool *owner, team *crew, const tenfold_options *options, const model_outline *beside,
                               tensor_file *result) {
    SCOPED_POOL(scratch);
    collection *all = NULL;
    array_header *whole = NULL;
    first_look found = {0};
    json_t *descriptions = NULL;
    json_t *findings = NULL;
    json_t *file_mode = NULL;
    TRY(POOL_NEW(owner, 1, &all));
    TRY(POOL_NEW(owner, 1, &whole));
    all->files = result->files;
    TRY(options_copy(owner, options, &all->options));
    TRY(file_absolute_path(owner, "", &all->folder));
    if (beside)
        TRY(json_own(owner, json_of_members(beside->model.description), (json_t **)&all->beside.model.description));
    if (team_is_root(crew)) TRY(look_at_first_files(&scratch, all, &found, &descriptions));
    TRY(team_share(crew, sizeof found, &found));
    TRY(team_share_json(&scratch, crew, &descriptions));
    all->first = found.array;
    all->joined_mode = found.joined_mode;
    TRY(list_variables(owner, found.has_several_variables, all));
    TRY(arrange_modes(all, json_array_get(descriptions, 0), whole));
    TRY(collection_scan(&scratch, crew, all, descriptions, &findings, result->description));
    TRY(join_findings(owner, all, &found, json_array_get(descriptions, 0), findings, result->description, &file_mode));
    TRY(describe_whole(all, whole->order, json_array_get(descriptions, 0), file_mode, result->description));
    TRY(make_container(owner, crew, all, whole, result));
    sum_listings(all, result);
    take_chunks(all, found.chunk, &result->pieces);
    return TENFOLD_OK;
}
