#include "archive/recorder.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "archive/match.h"
#include "archive/rewind.h"
#include "archive/summary.h"
#include "base/json.h"
#include "dist/collectives.h"
#include "dist/exchange.h"
#include "io/variables/conventions.h"

#define TIME_NAME "time"

/* One variable of one step, or one that has no steps. */
typedef struct held_block {
    pool memory; /* which holds this too */
    struct held_block *earlier;
    const char *name;
    int64_t step; /* among those that are held, or -1 */
    block values; /* with the mode of the steps */
    uint64_t digest;
} held_block;

struct recorder {
    pool *memory;
    tenfold_options *options;
    writer to;
    json_t *schema;     /* of what has been put */
    json_t *attributes; /* by their holders, until the first step ends */
    json_t *notes;
    target matched; /* from then on */
    bool has_begun;
    bool is_broken; /* a write failed, so the index is ahead of the folder */
    held_block *latest;
    int64_t steps; /* that are held and have ended */
    double latest_time;
};

/* Those of that step and later ones; with -1, all. */
static void drop_blocks(recorder *r, int64_t first_step) {
    for (held_block **link = &r->latest; *link;) {
        held_block *own = *link;
        if (own->step >= first_step) {
            *link = own->earlier;
            pool_release(&own->memory);
        } else {
            link = &own->earlier;
        }
    }
}

static void drop_all_blocks(void *r) {
    drop_blocks(r, -1);
}

tenfold_status recorder_open(pool *owner, team *crew, const char *path, const tenfold_options *options,
                             recorder **result) {
    json_t *staged = NULL;
    TRY(POOL_NEW(owner, 1, result));
    recorder *r = *result;
    r->memory = owner;
    TRY(pool_defer(owner, drop_all_blocks, r));
    TRY(options_copy(owner, options, &r->options));
    TRY(json_own(owner,
                 json_pack("{s{s{}}s{}s{s{sisb}}s{s{sss[s]}}}", "groups", "", "types", "dimensions", TIME_NAME,
                           "length", 0, "is_record", true, "variables", TIME_NAME, "type", "float64", "dimensions",
                           TIME_NAME),
                 &r->schema));
    TRY(json_own(owner, json_object(), &r->attributes));
    TRY(json_own(owner, json_object(), &r->notes));
    TRY(writer_open(owner, crew, path, &r->to, &staged));
    r->latest_time = index_latest(r->to.index);
    const char *time = json_text_at(r->to.index, "time");
    if (!r->to.index || (time && strcmp(time, TIME_NAME) == 0)) return TENFOLD_OK;
    return INVALID("%s: has no dimension " TIME_NAME " to go on along", path);
}

static tenfold_status check_usable(const recorder *r) {
    return r->is_broken ? INVALID("%s: an earlier write failed; close the archive and open it again", r->to.name)
                        : TENFOLD_OK;
}

/* NetCDF's rules, so that the archive can be written as such a file. */
static tenfold_status check_name(const char *name) {
    enum { MOST_BYTES = 255 };
    errno = 0;
    json_t *text = json_string(name);
    if (!text && errno == ENOMEM) return OUT_OF_MEMORY("");
    size_t length = strlen(name);
    bool is_sound = text && length > 0 && length <= MOST_BYTES && name[length - 1] != ' ' &&
                    (*name == '_' || (*name & 0x80) || isalnum(*name));
    json_decref(text);
    for (size_t i = 0; i < length; i++) is_sound &= name[i] != '/' && !iscntrl((unsigned char)name[i]);
    return is_sound ? TENFOLD_OK : INVALID("'%.100s' is no name that NetCDF takes", name);
}

tenfold_status recorder_set_attribute(recorder *r, const char *holder, const char *name, json_t *value) {
    SCOPED_POOL(scratch);
    TRY(json_own(&scratch, value, &value));
    TRY(check_name(name));
    if (*holder) TRY(check_name(holder));
    if (json_equal(value, schema_entry(r->attributes, holder, name))) return TENFOLD_OK;
    if (r->has_begun)
        return INVALID("the attribute %s comes too late: attributes are set before the first step ends", name);
    return json_put_in(r->attributes, holder, name, json_incref(value));
}

/* `dimensions` gains those that are new. A tensor of one entry stands for a scalar too. */
static tenfold_status describe_put(const recorder *r, const char *list, const tensor *x, json_t *entry,
                                   json_t *dimensions) {
    SCOPED_POOL(scratch);
    char *names = NULL;
    int mode = 0;
    if (*list) TRY(pool_format(&scratch, &names, "%s", list));
    for (int count = 0; names; count++) {
        const char *name = text_trim(strsep(&names, ","));
        TRY(check_name(name));
        TRY(json_push_to(entry, "dimensions", json_string(name)));
        if (strcmp(name, TIME_NAME) == 0 && count > 0) return INVALID(TIME_NAME " must be the first of the dimensions");
        if (strcmp(name, TIME_NAME) == 0) continue;
        int64_t length = x->layout.shape[min64(mode++, x->layout.order - 1)];
        const json_t *known = json_object_get(dimensions, name) ? json_object_get(dimensions, name)
                                                                : schema_entry(r->schema, "dimensions", name);
        if (!known) TRY(json_put(dimensions, name, json_pack("{sI}", "length", (json_int_t)length)));
        if (known && json_count_at(known, "length") != length && mode <= x->layout.order)
            return INVALID("is on another grid: %s has the length %" PRId64 ", and before it had %" PRId64, name,
                           length, json_count_at(known, "length"));
    }
    if ((mode == x->layout.order && mode < MAX_ORDER) || (mode == 0 && layout_places(&x->layout) == 1))
        return TENFOLD_OK;
    return INVALID("has %d modes, and '%.100s' names %d beside " TIME_NAME, x->layout.order, list, mode);
}

static tenfold_status declare(recorder *r, const char *name, const char *list, const tensor *x) {
    SCOPED_POOL(scratch);
    const json_t *known = schema_entry(r->schema, "variables", name);
    json_t *entry = NULL;
    json_t *dimensions = NULL;
    if (dtype_is_complex(x->local.type)) return INVALID("is complex; put its two parts as variables of their own");
    if (!known && r->has_begun) return INVALID("is a new variable, and all must be put before the first step ends");
    TRY(json_own(&scratch, json_pack("{sss[]}", "type", dtype_name(x->local.type), "dimensions"), &entry));
    TRY(json_own(&scratch, json_object(), &dimensions));
    TRY(describe_put(r, list, x, entry, dimensions));
    if (known && json_equal(json_object_get(known, "type"), json_object_get(entry, "type")) &&
        json_equal(json_object_get(known, "dimensions"), json_object_get(entry, "dimensions")))
        return TENFOLD_OK;
    if (known) return INVALID("has another type or other dimensions than before");
    if (json_object_update(json_object_get(r->schema, "dimensions"), dimensions) != 0) return OUT_OF_MEMORY("");
    return json_put_in(r->schema, "variables", name, json_incref(entry));
}

static const held_block *find_block(const recorder *r, const char *name, int64_t step) {
    for (const held_block *own = r->latest; own; own = own->earlier)
        if (own->step == step && strcmp(own->name, name) == 0) return own;
    return NULL;
}

static tenfold_status total_digest(team *crew, const variable *v, const block *own, uint64_t *digest) {
    SCOPED_POOL(scratch);
    uint64_t *all = NULL;
    *digest = items_digest(&(items){own->box, v->item_bytes, own->data}, v->whole.extent);
    TRY(POOL_NEW(&scratch, crew->all.size, &all));
    TRY(group_gather(&crew->all, sizeof *digest, digest, all));
    *digest = 0;
    for (int p = 0; p < crew->all.size; p++) *digest += all[p];
    return TENFOLD_OK;
}

static tenfold_status hold_block(recorder *r, const char *name, const block *given) {
    SCOPED_POOL(memory);
    held_block *own = NULL;
    variable v;
    TRY(schema_variable(r->schema, name, &v));
    bool has_steps = variable_mode_of(&v, TIME_NAME) != NO_MODE;
    if (has_steps && find_block(r, name, r->steps)) return INVALID("was put twice in one step");
    TRY(POOL_NEW(&memory, 1, &own));
    *own = (held_block){.earlier = r->latest, v.name, .step = has_steps ? r->steps : -1};
    TRY(block_convert(&memory, given, given->type, C_ORDER, &own->values));
    box place = {v.whole.order, {has_steps ? r->steps : 0}, {min64(1, box_size(&given->box))}};
    for (int n = has_steps; n < v.dimension_count; n++) {
        place.start[n] = given->box.start[n - has_steps];
        place.extent[n] = given->box.extent[n - has_steps];
    }
    own->values = block_over(given->type, C_ORDER, &place, own->values.data);
    if (!has_steps) TRY(total_digest(r->to.team, &v, &own->values, &own->digest));
    TRY(team_agree(r->to.team, TENFOLD_OK));
    if (!has_steps && r->has_begun) return match_digest(&r->matched, name, own->digest);
    if (!has_steps && find_block(r, name, -1)) return INVALID("was put twice");
    pool_adopt(&own->memory, &memory);
    r->latest = own;
    return TENFOLD_OK;
}

tenfold_status recorder_put(recorder *r, const char *name, const char *dimensions, const tensor *x) {
    TRY(check_usable(r));
    TRY(check_name(name));
    if (strcmp(name, TIME_NAME) == 0) return INVALID("the variable " TIME_NAME " is given as each step ends");
    TRY(status_about(name, team_agree(r->to.team, declare(r, name, dimensions, x))));
    return status_about(name, team_agree(r->to.team, hold_block(r, name, &x->local)));
}

/* Each process's nth request of a variable is served at once, from every block of that variable in turn. */
static tenfold_status read_blocks(pool *owner, void *state, int64_t count, const tile_request *wanted) {
    const recorder *r = state;
    double *most = NULL;
    TRY(POOL_NEW(owner, r->to.count, &most));
    for (int64_t i = 0; i < count; i++) most[wanted[i].variable]++;
    TRY(group_reduce(&r->to.team->all, MPI_MAX, r->to.count, most));
    for (int k = 0; k < r->to.count; k++)
        for (int turn = 0; turn < most[k]; turn++) {
            const variable *v = &r->to.variables[k].v;
            bool asks = count > 0 && wanted->variable == k;
            box place = asks ? wanted->values.box : box_nothing(v->whole.order);
            block into = block_over(encoding_dtype(v->stored), C_ORDER, &place, asks ? wanted->values.data : NULL);
            for (const held_block *own = r->latest; own; own = own->earlier)
                if (own->step < r->steps && strcmp(own->name, v->name) == 0)
                    TRY(exchange(&r->to.team->all, &own->values, &into));
            wanted += asks;
            count -= asks;
        }
    return TENFOLD_OK;
}

/* A fill value must have its variable's type. */
static tenfold_status attach_attributes(const recorder *r) {
    const char *holder = NULL;
    json_t *attributes = NULL;
    json_object_foreach(r->attributes, holder, attributes) {
        json_t *entry = schema_entry(r->schema, *holder ? "variables" : "groups", holder);
        const char *name = NULL;
        json_t *value = NULL;
        if (!entry) return INVALID("attributes were set for %s, which was not put", holder);
        json_object_foreach(attributes, name, value) {
            const char *type =
                *holder && text_has_word(packing_attributes, name) ? json_text_at(entry, "type") : "float64";
            double number = json_number_value(value);
            TRY(json_put_in(entry, "attributes", name,
                            json_is_string(value) ? json_incref(value)
                                                  : json_of_number(type, json_is_null(value) ? NAN : number)));
        }
    }
    return TENFOLD_OK;
}

static tenfold_status check_goes_on(const recorder *r) {
    const char *name = NULL;
    json_t *entry = NULL;
    TRY(match_schema(&r->matched, r->schema, r->notes));
    json_object_foreach(json_object_get(r->schema, "variables"), name, entry) {
        const held_block *fixed = find_block(r, name, -1);
        variable own;
        variable theirs;
        variable_conversion by;
        TRY(match_variable(&r->matched, r->schema, name, &own, &theirs, &by));
        if (!by.is_copy) return INVALID("%s has another type, fill value or unit than in the archive", name);
        if (fixed) TRY(match_digest(&r->matched, name, fixed->digest));
    }
    return TENFOLD_OK;
}

static tenfold_status prepare_writer(recorder *r) {
    double step_bytes = 1;
    for (const held_block *own = r->latest; own; own = own->earlier)
        if (own->step == r->steps)
            step_bytes += (double)box_size(&own->values.box) * (double)dtype_bytes(own->values.type);
    return writer_prepare(r->memory, r->options, step_bytes, &r->to);
}

static tenfold_status add_window(recorder *r, int64_t steps) {
    r->is_broken = true;
    TRY(team_agree(r->to.team, writer_add_window(&r->to, (feed){read_blocks, r}, 0, steps)));
    TRY(writer_agree(&r->to, r->to.folder ? folder_commit(r->to.folder, r->to.index, false) : TENFOLD_OK));
    r->is_broken = false;
    return TENFOLD_OK;
}

static void drop_fixed_blocks(recorder *r) {
    for (held_block *own = r->latest; own; own = own->earlier) own->step = own->step < 0 ? INT64_MAX : own->step;
    drop_blocks(r, INT64_MAX);
}

/* The first step settles the variables. */
static tenfold_status begin(recorder *r) {
    json_t *index = NULL;
    bool is_new = !r->to.index;
    TRY(attach_attributes(r));
    TRY(is_new ? index_create(r->memory, r->schema, TIME_NAME, &index)
               : json_own(r->memory, json_deep_copy(r->to.index), &index));
    TRY(target_create(r->memory, index, "the archive", &r->matched));
    if (!is_new) TRY(status_about("the step", check_goes_on(r)));
    for (const held_block *own = r->latest; is_new && own; own = own->earlier)
        if (own->step < 0) TRY(json_put_in(index, "digests", own->name, json_of_file_number(own->digest)));
    TRY(team_agree(r->to.team, promises_take_options(r->options, index)));
    json_t *committed = r->to.index;
    r->to.index = index;
    tenfold_status status = team_agree(r->to.team, prepare_writer(r));
    if (status != TENFOLD_OK) r->to.index = committed;
    TRY(status);
    if (is_new) TRY(add_window(r, 0));
    drop_fixed_blocks(r);
    r->has_begun = true;
    return TENFOLD_OK;
}

static tenfold_status check_step(const recorder *r, double time) {
    const char *name = NULL;
    json_t *entry = NULL;
    if (!isfinite(time)) return INVALID("the time must be a finite number");
    if (time <= r->latest_time)
        return INVALID("%s: the time %.15g is not after its latest, %.15g; a restart rewinds it first", r->to.name,
                       time, r->latest_time);
    json_object_foreach(json_object_get(r->schema, "variables"), name, entry) {
        variable v;
        TRY(schema_variable(r->schema, name, &v));
        bool is_due = variable_mode_of(&v, TIME_NAME) != NO_MODE && strcmp(name, TIME_NAME) != 0;
        if (is_due && !find_block(r, name, r->steps)) return INVALID("the step lacks the variable %s", name);
    }
    return TENFOLD_OK;
}

/* Every process knows the time, and the root alone holds it as a block. */
static tenfold_status take_step(recorder *r, double time) {
    box one = {1, .extent = {team_is_root(r->to.team)}};
    block value = block_over(TENFOLD_FLOAT64, C_ORDER, &one, &time);
    TRY(check_step(r, time));
    if (!r->has_begun) TRY(begin(r));
    return hold_block(r, TIME_NAME, &value);
}

/* A step that is refused is dropped, so that the next one can follow. */
tenfold_status recorder_end_step(recorder *r, double time) {
    TRY(check_usable(r));
    TRY(team_share(r->to.team, sizeof time, &time));
    tenfold_status status = team_agree(r->to.team, take_step(r, time));
    if (status != TENFOLD_OK) drop_blocks(r, r->steps);
    TRY(status);
    r->steps++;
    r->latest_time = time;
    return r->steps == r->to.window_steps ? recorder_flush(r) : TENFOLD_OK;
}

/* On the root. */
static double time_of_step(const recorder *r, int64_t step) {
    return *(const double *)find_block(r, TIME_NAME, step)->values.data;
}

tenfold_status recorder_flush(recorder *r) {
    TRY(check_usable(r));
    if (r->steps == 0) return TENFOLD_OK;
    for (int64_t step = 0; r->to.folder && step < r->steps; step++)
        TRY(index_add_time(r->to.index, time_of_step(r, step)));
    TRY(add_window(r, r->steps));
    for (held_block *own = r->latest; own; own = own->earlier) /* what has been put of the next step stays */
        own->values.box.start[0] = own->step = own->step == r->steps ? 0 : INT64_MAX;
    drop_blocks(r, INT64_MAX);
    r->steps = 0;
    return TENFOLD_OK;
}

tenfold_status recorder_rewind(recorder *r, double time) {
    struct {
        int64_t steps;
        double time;
    } kept = {0};
    TRY(check_usable(r));
    if (isnan(time)) return INVALID("the time must be a number");
    for (; r->to.folder && kept.steps < r->steps && time_is_kept(time_of_step(r, kept.steps), time); kept.steps++)
        kept.time = time_of_step(r, kept.steps);
    TRY(team_share(r->to.team, sizeof kept, &kept));
    if (kept.steps == 0 && r->to.index) {
        r->is_broken = true;
        TRY(writer_rewind(r->memory, &r->to, time));
        if (r->has_begun) TRY(writer_take_variables(r->memory, &r->to));
        TRY(team_agree(r->to.team, TENFOLD_OK));
        r->is_broken = false;
    }
    drop_blocks(r, r->steps = kept.steps);
    r->latest_time = kept.steps > 0 ? kept.time : index_latest(r->to.index);
    return TENFOLD_OK;
}

tenfold_status recorder_summarise(const recorder *r, json_t *summary) {
    SCOPED_POOL(scratch);
    json_t *index = team_is_root(r->to.team) ? r->to.index : NULL;
    if (!r->to.index) return json_warn(summary, "no step was ended, so %s was not made", r->to.name);
    TRY(team_share_json(&scratch, r->to.team, &index));
    TRY(summarise_archive(index, summary));
    if (r->has_begun && r->latest) TRY(json_warn(summary, "the last step was not ended, and is left out"));
    return json_copy_warnings(summary, r->notes);
}
