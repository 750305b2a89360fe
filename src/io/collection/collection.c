/* The root describes the first file, and then each process checks its share of all the files against it. */
#include "io/collection/collection.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/json.h"
#include "base/text.h"
#include "dist/collectives.h"
#include "io/listing/listing.h"
#include "tensor/names.h"

/* What the root finds in the first file, beside the descriptions. Plain data. */
typedef struct first_look {
    bool has_several_variables;
    array_header array;
    int64_t chunk[MAX_ORDER];
} first_look;

static tenfold_status list_variables(pool *owner, bool are_several, collection *all) {
    const char *dataset = option_text(all->options, "dataset");
    char *items = NULL;
    TRY(pool_zeroed(owner, are_several ? (int64_t)strlen(dataset) + 1 : 1, sizeof(char *), (void *)&all->variables));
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
    archive file;
    if (!dataset || !strchr(dataset, ',')) return TENFOLD_OK;
    TRY(team_create_private(&scratch, &alone));
    TRY(archive_open(&scratch, alone, *all->files.paths, all->options, &file));
    *are_several = tensor_file_names_several(&file, all->options);
    return TENFOLD_OK;
}

/* `descriptions` receives one for each variable, with its "name". */
static tenfold_status look_at_first_file(pool *owner, collection *all, first_look *found, json_t **descriptions) {
    SCOPED_POOL(scratch);
    member *present = NULL;
    TRY(look_for_variables(all, &found->has_several_variables));
    TRY(list_variables(owner, found->has_several_variables, all));
    TRY(member_create(&scratch, all, &present));
    TRY(json_own(owner, json_array(), descriptions));
    for (int variable = 0; variable < all->variable_count; variable++) {
        json_t *description = NULL;
        piece_reader pieces;
        TRY(member_open(present, 0, variable));
        TRY(archive_describe(&scratch, &present->archive, present->array, &description));
        TRY(json_put(description, "name", json_of_text(present->array->name)));
        TRY(json_push(*descriptions, json_incref(description)));
        if (variable > 0) continue;
        TRY(pieces_find(&scratch, &present->archive, present->array, NULL, &pieces));
        memcpy(found->chunk, pieces.chunk, sizeof found->chunk);
        found->array = *present->array;
    }
    return TENFOLD_OK;
}

static int record_mode(const json_t *description, int order) {
    for (int n = 0; n < order; n++)
        if (json_is_true(json_object_get(names_mode(description, n), "is_record"))) return n;
    return NO_MODE;
}

static tenfold_status arrange_modes(collection *all, const json_t *first, array_header *whole) {
    const char *join = option_text(all->options, "join");
    int order = all->first.order;
    int record = record_mode(first, order);
    all->joined_mode = all->files.count > 1 ? record : NO_MODE;
    if (join) TRY(status_about("--join", names_find_mode(first, order, join, &all->joined_mode)));
    bool stacks_files = all->files.count > 1 && all->joined_mode == NO_MODE;
    all->variable_mode = all->variable_count == 1 ? NO_MODE : all->files.count > 1 || record != NO_MODE;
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

/* A process's look at its share of the files. */
typedef struct scan {
    member *present;
    const json_t *descriptions; /* of the first file's variables */
    json_t *findings;           /* the "labels" of the files' mode, and "warnings" */
} scan;

/* The mode along which a file lies beside the others, if it describes one. */
static json_t *file_mode_of(const collection *all, const json_t *description) {
    return all->joined_mode == NO_MODE ? json_object_get(description, "time")
                                       : names_mode(description, all->joined_mode);
}

/* Times that count from different dates would be wrong side by side. The labels then fall short, and are dropped. */
static tenfold_status add_labels(const scan *s, const json_t *description, int64_t length) {
    const collection *all = s->present->of;
    const json_t *own = file_mode_of(all, description);
    const json_t *first = file_mode_of(all, json_array_get(s->descriptions, 0));
    const char *units = names_units(own) ? names_units(own) : "";
    const char *first_units = names_units(first) ? names_units(first) : "";
    if (!mode_labels(own, length) || !json_object_get(first, "labels")) return TENFOLD_OK;
    if (strcmp(units, first_units) != 0)
        return json_warn(s->findings, "%s: its %s is in '%s' and not in '%s', so that coordinate is not kept",
                         s->present->archive.path, json_text_at(first, "name"), units, first_units);
    if (json_array_extend(json_object_get(s->findings, "labels"), mode_labels(own, length)) == 0) return TENFOLD_OK;
    return FAILED("out of memory while reading the coordinates");
}

static void note_listing(const listing *own, file_facts *facts) {
    facts->is_listing = true;
    facts->unlisted_are_missing = own->unlisted_are_missing;
    facts->lists_gaps = own->lists_gaps;
    facts->listed = own->count;
}

static tenfold_status scan_member(const scan *s, int variable, file_facts *facts) {
    SCOPED_POOL(scratch);
    const member *present = s->present;
    const collection *all = present->of;
    const array_header *array = present->array;
    json_t *description = NULL;
    piece_reader pieces;
    TRY(archive_describe(&scratch, &present->archive, array, &description));
    TRY(member_check(present, description, json_array_get(s->descriptions, present->file ? (size_t)variable : 0),
                     s->findings));
    TRY(tensor_file_add_notes(&present->archive, array, &present->options, s->findings));
    int64_t length = all->joined_mode == NO_MODE ? 1 : array->shape[all->joined_mode];
    if (variable > 0 && length != facts->length)
        return INVALID("%s: %s and %s differ in the length of mode %d", present->archive.path, all->variables[0],
                       array->name, all->joined_mode);
    facts->length = length;
    facts->type = dtype_holding(facts->type, array->type);
    if (variable > 0) return TENFOLD_OK;
    TRY(pieces_find(&scratch, &present->archive, array, NULL, &pieces));
    if (present->archive.listing) note_listing(present->archive.listing, facts);
    facts->is_hdf5 = present->archive.head->is_hdf5;
    facts->has_pieces = pieces.open != NULL;
    facts->is_sequential = pieces.is_sequential;
    facts->has_checksum = pieces.verify != NULL;
    return add_labels(s, description, length);
}

/* Ten thousand files with the same doubt would give as many warnings. */
static void keep_first_warnings(json_t *object, size_t most) {
    json_t *warnings = json_object_get(object, "warnings");
    while (json_array_size(warnings) > most) json_array_remove(warnings, json_array_size(warnings) - 1);
}

enum { MOST_WARNINGS = 3 };

static tenfold_status scan_files(const scan *s, int64_t first, int64_t count, file_facts *facts) {
    const collection *all = s->present->of;
    for (int64_t i = 0; i < count; i++) {
        facts[i].stamp = file_stamp_of(all->files.paths[first + i]);
        facts[i].type = TENFOLD_FLOAT32;
        for (int variable = 0; variable < all->variable_count; variable++) {
            TRY(member_open(s->present, first + i, variable));
            TRY(scan_member(s, variable, &facts[i]));
        }
        keep_first_warnings(s->findings, MOST_WARNINGS);
    }
    return TENFOLD_OK;
}

static tenfold_status merge_findings(team *crew, const json_t *own, json_t *labels, json_t *remarks) {
    SCOPED_POOL(scratch);
    char *text = NULL;
    char *texts = NULL;
    int64_t bytes = 0;
    TRY(json_to_text(&scratch, own, &text));
    TRY(group_gather_lists(&scratch, &crew->all, 1, (int64_t)strlen(text) + 1, text, &bytes, (void *)&texts));
    for (text = texts; text < texts + bytes; text += strlen(text) + 1) {
        json_t *findings = NULL;
        TRY(json_own(&scratch, json_loads(text, 0, NULL), &findings));
        TRY(json_copy_warnings(remarks, findings));
        if (json_array_extend(labels, json_object_get(findings, "labels")) != 0)
            return FAILED("out of memory while reading the coordinates");
    }
    keep_first_warnings(remarks, MOST_WARNINGS);
    return TENFOLD_OK;
}

/* The shares follow each other, and of processes that fail together the lowest is heard. So is the first file. */
static tenfold_status scan_all_files(pool *owner, team *crew, collection *all, const json_t *descriptions,
                                     json_t *labels, json_t *remarks) {
    SCOPED_POOL(scratch);
    int64_t first = even_split(all->files.count, crew->all.size, crew->all.rank);
    int64_t count = even_split(all->files.count, crew->all.size, crew->all.rank + 1) - first;
    scan s = {.descriptions = descriptions};
    file_facts *own = NULL;
    TRY(POOL_NEW(&scratch, count, &own));
    TRY(member_create(&scratch, all, &s.present));
    TRY(json_own(&scratch, json_pack("{s[]}", "labels"), &s.findings));
    TRY(scan_files(&s, first, count, own));
    TRY(group_gather_lists(owner, &crew->all, sizeof *own, count, own, &count, (void *)&all->facts));
    TRY(POOL_NEW(owner, count + 1, &all->starts));
    for (int64_t file = 0; file < count; file++) all->starts[file + 1] = all->starts[file] + all->facts[file].length;
    return merge_findings(crew, s.findings, labels, remarks);
}

/* Stacked files that give no times are labelled by their names. */
static tenfold_status describe_file_mode(const collection *all, const json_t *first, json_t *labels, json_t *mode) {
    json_t *described = file_mode_of(all, first);
    bool has_labels = json_array_size(labels) == (size_t)all->starts[all->files.count];
    if (described && (has_labels || all->joined_mode != NO_MODE)) json_object_update(mode, described);
    json_object_del(mode, "labels");
    if (has_labels) return json_put(mode, "labels", json_incref(labels));
    if (all->joined_mode != NO_MODE) return TENFOLD_OK;
    TRY(json_put(mode, "name", json_string("file")));
    TRY(json_put(mode, "labels", json_array()));
    for (const char *const *path = all->files.paths; path < all->files.paths + all->files.count; path++)
        TRY(json_push(json_object_get(mode, "labels"), json_of_text(*path)));
    return TENFOLD_OK;
}

static tenfold_status describe_variables(const json_t *descriptions, json_t *mode, json_t *remarks) {
    for (size_t i = 0; i < json_array_size(descriptions); i++) {
        const json_t *variable = json_array_get(descriptions, i);
        TRY(names_add_variable(remarks, json_text_at(variable, "name"), json_object_get(variable, "attributes")));
        if (mode) TRY(json_push(json_object_get(mode, "labels"), json_incref(json_object_get(variable, "name"))));
    }
    return TENFOLD_OK;
}

static tenfold_status describe_modes(const collection *all, int order, const json_t *descriptions, json_t *labels,
                                     json_t *remarks) {
    const json_t *first = json_array_get(descriptions, 0);
    TRY(json_put(remarks, "modes", json_array()));
    for (int n = 0; n < order; n++)
        TRY(json_push(json_object_get(remarks, "modes"),
                      n == all->variable_mode
                          ? json_pack("{sss[]sb}", "name", VARIABLE_MODE_NAME, "labels", "holds_variables", true)
                          : json_object()));
    for (int n = 0; n < all->first.order; n++)
        json_object_update(names_mode(remarks, all->modes[n]), names_mode(first, n));
    TRY(describe_variables(descriptions, names_mode(remarks, all->variable_mode), remarks));
    if (all->file_mode == NO_MODE) return TENFOLD_OK;
    TRY(describe_file_mode(all, first, labels, names_mode(remarks, all->file_mode)));
    return collection_note_order(all, names_mode(remarks, all->file_mode), remarks);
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

static tenfold_status make_archive(pool *owner, team *crew, collection *all, array_header *whole, tensor_file *result) {
    char *name = NULL;
    int64_t more = all->files.count - 1;
    TRY(more ? pool_format(owner, &name, "%s and %" PRId64 " more", *all->files.paths, more)
             : pool_format(owner, &name, "%s", *all->files.paths));
    if (all->file_mode != NO_MODE) whole->shape[all->file_mode] = all->starts[all->files.count];
    TRY(status_about(name, shape_check(whole->order, whole->shape)));
    whole->type = TENFOLD_FLOAT32;
    for (int64_t file = 0; file < all->files.count; file++)
        whole->type = dtype_holding(whole->type, all->facts[file].type);
    result->archive = (archive){crew,
                                name,
                                .count = 1,
                                .arrays = whole,
                                .read = collection_read,
                                .find_pieces = collection_find_pieces,
                                .is_collection = true,
                                .state = all};
    result->array = whole;
    result->type = option_dtype(all->options, whole->type);
    return pieces_find(owner, &result->archive, whole, NULL, &result->pieces);
}

tenfold_status collection_open(pool *owner, team *crew, const tenfold_options *options, tensor_file *result) {
    SCOPED_POOL(scratch);
    collection *all = NULL;
    array_header *whole = NULL;
    first_look found = {0};
    json_t *descriptions = NULL;
    json_t *labels = NULL;
    TRY(POOL_NEW(owner, 1, &all));
    TRY(POOL_NEW(owner, 1, &whole));
    all->files = result->files;
    TRY(options_copy(owner, options, &all->options));
    TRY(file_absolute_path(owner, "", &all->folder));
    if (team_is_root(crew)) TRY(look_at_first_file(&scratch, all, &found, &descriptions));
    TRY(team_share(crew, sizeof found, &found));
    TRY(team_share_json(&scratch, crew, &descriptions));
    all->first = found.array;
    TRY(list_variables(owner, found.has_several_variables, all));
    TRY(arrange_modes(all, json_array_get(descriptions, 0), whole));
    TRY(json_own(&scratch, json_array(), &labels));
    TRY(scan_all_files(owner, crew, all, descriptions, labels, result->remarks));
    TRY(describe_modes(all, whole->order, descriptions, labels, result->remarks));
    TRY(make_archive(owner, crew, all, whole, result));
    sum_listings(all, result);
    take_chunks(all, found.chunk, &result->pieces);
    return TENFOLD_OK;
}
