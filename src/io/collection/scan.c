#include "io/collection/scan.h"

#include <string.h>

#include "base/json.h"
#include "description/companions.h"
#include "dist/collectives.h"
#include "io/listing/listing.h"

/* A process's look at its share of the files. */
typedef struct scan {
    member *present;
    const json_t *descriptions;
    json_t *findings; /* the files' "parts" and "briefs", and "warnings" */
} scan;

static void note_listing(const listing *own, file_facts *facts) {
    facts->is_listing = true;
    facts->unlisted_are_missing = own->unlisted_are_missing;
    facts->lists_gaps = own->lists_gaps;
    facts->listed = own->count;
}

/* The first file's variables are held against each other, and those of the others against the first file's. */
static tenfold_status check_member(const scan *s, int variable, piece own) {
    const collection *all = s->present->of;
    bool is_first_file = s->present->file == 0;
    const json_t *known = json_array_get(s->descriptions, is_first_file ? 0 : (size_t)variable);
    piece first = {{all->first.order, all->first.shape, known}, *all->files.paths};
    return status_about(own.name, is_first_file ? join_check_variable(first, own, s->findings)
                                                : join_check(first, own.x, all->joined_mode));
}

static tenfold_status add_to_brief(json_t *findings, int variable, const json_t *description, int joined_mode) {
    const char *along =
        joined_mode == NO_MODE ? NULL : json_text_at(description_mode(description, joined_mode), "name");
    if (variable == 0)
        TRY(json_push_to(findings, "briefs",
                         json_pack("{sO*so}", "scalars", json_object_get(description, "scalars"), "companions",
                                   companions_in_brief(description, along))));
    const json_t *briefs = json_object_get(findings, "briefs");
    for (int64_t k = 0; description_variable(description, k); k++)
        TRY(json_push_to(json_array_get(briefs, json_array_size(briefs) - 1), "variables",
                         json_incref(description_variable(description, k))));
    return TENFOLD_OK;
}

static tenfold_status scan_member(const scan *s, int variable, file_facts *facts) {
    SCOPED_POOL(scratch);
    const member *present = s->present;
    const collection *all = present->of;
    const array_header *array = present->array;
    piece own;
    piece_reader pieces;
    TRY(member_describe(&scratch, present, &own));
    TRY(check_member(s, variable, own));
    TRY(tensor_file_add_notes(&present->container, array, own.x.description, &present->options, s->findings));
    int64_t length = all->joined_mode == NO_MODE ? 1 : array->shape[all->joined_mode];
    if (variable > 0 && length != facts->length)
        return INVALID("%s: %s and %s differ in the length of mode %d", present->container.path, all->variables[0],
                       array->name, all->joined_mode);
    facts->length = length;
    facts->type = dtype_holding(facts->type, array->type);
    TRY(add_to_brief(s->findings, variable, own.x.description, all->joined_mode));
    TRY(pieces_find(&scratch, &present->container, array, NULL, &pieces));
    facts->has_pieces = (variable == 0 || facts->has_pieces) && pieces.open != NULL;
    facts->is_sequential |= pieces.is_sequential;
    facts->has_checksum |= pieces.verify != NULL;
    if (variable > 0) return TENFOLD_OK;
    if (present->container.listing) note_listing(present->container.listing, facts);
    facts->is_hdf5 = present->container.head->is_hdf5;
    json_t *part = join_part(own.x.description, all->joined_mode);
    return json_push_to(s->findings, "parts", part ? json_incref(part) : json_null());
}

/* Ten thousand files with the same doubt would give as many warnings. */
static void keep_first_warnings(json_t *object) {
    enum { MOST_WARNINGS = 3 };
    json_t *warnings = json_object_get(object, "warnings");
    while (json_array_size(warnings) > MOST_WARNINGS) json_array_remove(warnings, json_array_size(warnings) - 1);
}

static tenfold_status scan_files(const scan *s, int64_t first, int64_t count, file_facts *facts) {
    const collection *all = s->present->of;
    for (int64_t i = 0; i < count; i++) {
        facts[i].bytes = file_stamp_of(all->files.paths[first + i]).bytes;
        facts[i].type = TENFOLD_FLOAT32;
        for (int variable = 0; variable < all->variable_count; variable++) {
            TRY(member_open(s->present, first + i, variable));
            TRY(scan_member(s, variable, &facts[i]));
        }
        keep_first_warnings(s->findings);
    }
    return TENFOLD_OK;
}

static tenfold_status merge_findings(team *crew, const json_t *own, json_t *merged, json_t *notes) {
    SCOPED_POOL(scratch);
    char *text = NULL;
    char *texts = NULL;
    int64_t bytes = 0;
    TRY(json_to_text(&scratch, own, &text));
    TRY(group_gather_lists(&scratch, &crew->all, 1, (int64_t)strlen(text) + 1, text, &bytes, (void *)&texts));
    for (text = texts; text < texts + bytes; text += strlen(text) + 1) {
        json_t *findings = NULL;
        TRY(json_own(&scratch, json_loads(text, 0, NULL), &findings));
        TRY(json_copy_warnings(notes, findings));
        if (json_array_extend(json_object_get(merged, "parts"), json_object_get(findings, "parts")) != 0 ||
            json_array_extend(json_object_get(merged, "briefs"), json_object_get(findings, "briefs")) != 0)
            return OUT_OF_MEMORY(" while reading the coordinates");
    }
    keep_first_warnings(notes);
    return TENFOLD_OK;
}

/* The shares are in order and the lowest rank's failure is reported, so a message names the first file at fault. */
tenfold_status collection_scan(pool *owner, team *crew, collection *all, const json_t *descriptions, json_t **found,
                               json_t *notes) {
    SCOPED_POOL(scratch);
    int64_t first = even_split(all->files.count, crew->all.size, crew->all.rank);
    int64_t count = even_split(all->files.count, crew->all.size, crew->all.rank + 1) - first;
    scan s = {.descriptions = descriptions};
    file_facts *own = NULL;
    TRY(POOL_NEW(&scratch, count, &own));
    TRY(member_create(&scratch, all, &s.present));
    TRY(json_own(&scratch, json_pack("{s[]s[]}", "parts", "briefs"), &s.findings));
    TRY(scan_files(&s, first, count, own));
    TRY(group_gather_lists(owner, &crew->all, sizeof *own, count, own, &count, (void *)&all->facts));
    TRY(json_own(owner, json_pack("{s[]s[]}", "parts", "briefs"), found));
    return merge_findings(crew, s.findings, *found, notes);
}
