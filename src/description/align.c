#include "description/align.h"

#include <string.h>

#include "base/json.h"
#include "description/mode_options.h"
#include "description/pairing.h"

#define BY_POSITION_ADVICE "; --by-position pairs them index by index"

static const char *name_of(described x, int mode) {
    return mode_name(description_mode(x.description, mode));
}

static tenfold_status free_mode_of_samples(const char *along, described model, described x, alignment_rules *rules) {
    int modes[MAX_ORDER] = {0};
    int mode = 0;
    TRY(status_about("--along", described_find_mode(model, along, &mode)));
    TRY(align_modes(model, x, (alignment_rules){rules->by_position, .free_modes = every_mode(x.order)}, modes));
    for (int n = 0; n < x.order; n++) rules->free_modes |= (unsigned)(modes[n] == mode) << n;
    return TENFOLD_OK;
}

tenfold_status alignment_rules_of(const tenfold_options *options, described model, described x,
                                  alignment_rules *result) {
    SCOPED_POOL(scratch);
    tenfold_options fixing = options_with(NULL, "fix", option_text(options, "fix"));
    tenfold_options numbered;
    *result = (alignment_rules){.by_position = option_is(options, "by-position", "true")};
    TRY(options_number_modes(&scratch, x, &fixing, &numbered));
    if (option_given(options, "fix")) result->free_modes = every_mode(x.order) & ~option_modes(&numbered, "fix");
    if (option_given(options, "fix") || !option_given(options, "along") || model.order != x.order) return TENFOLD_OK;
    return free_mode_of_samples(option_text(options, "along"), model, x, result);
}

static const char *title_of_model(alignment_rules rules) {
    return rules.model_title ? rules.model_title : "the model";
}

static tenfold_status refuse_shapes(described model, described x, alignment_rules rules) {
    return INVALID("the shapes differ: it is %s, and %s is %s", shape_text(x.order, x.shape).text,
                   title_of_model(rules), shape_text(model.order, model.shape).text);
}

/* The pairing of modes as far as it has come. */
typedef struct mode_pairs {
    described model, x;
    int *modes;
    unsigned taken, left; /* the model's that are paired, and the tensor's that are not */
} mode_pairs;

static void pair_modes(mode_pairs *pairs, int n, int of_model) {
    pairs->modes[n] = of_model;
    pairs->taken |= 1U << of_model;
    pairs->left &= ~(1U << n);
}

static void pair_by_names(mode_pairs *pairs) {
    for (int n = 0; n < pairs->x.order; n++)
        for (int m = 0; pairs->left & 1U << n && name_of(pairs->x, n) && m < pairs->x.order; m++) {
            const char *name = name_of(pairs->model, m);
            if (!(pairs->taken & 1U << m) && name && strcmp(name, name_of(pairs->x, n)) == 0) pair_modes(pairs, n, m);
        }
}

/* Renamed modes, such as lat and latitude, still know each other by their labels. */
static tenfold_status pair_by_labels(mode_pairs *pairs, int n) {
    int found = NO_MODE;
    for (int m = 0; described_labels(pairs->x, n) && m < pairs->x.order; m++) {
        SCOPED_POOL(scratch);
        pairing labels;
        if (pairs->taken & 1U << m || !described_labels(pairs->model, m)) continue;
        TRY(labels_pair(&scratch, description_mode(pairs->x.description, n),
                        description_mode(pairs->model.description, m), "", &labels));
        if (*labels.fault.text || pairs->x.shape[n] != pairs->model.shape[m]) continue;
        if (found != NO_MODE) return TENFOLD_OK;
        found = m;
    }
    if (found != NO_MODE) pair_modes(pairs, n, found);
    return TENFOLD_OK;
}

static tenfold_status refuse_names(const mode_pairs *pairs, int n, alignment_rules rules) {
    SCOPED_POOL(scratch);
    char *known = "";
    for (int m = 0; m < pairs->model.order; m++)
        TRY(pool_format(&scratch, &known, "%s%s%s", known, m ? ", " : "",
                        mode_title(pairs->model.description, m).text));
    return INVALID("has the mode %s, and those of %s are %s" BY_POSITION_ADVICE,
                   mode_title(pairs->x.description, n).text, title_of_model(rules), known);
}

/* What is left goes in its order, unless two or more have other names and could be mixed up. */
tenfold_status align_modes(described model, described x, alignment_rules rules, int *modes) {
    mode_pairs pairs = {model, x, modes, 0, every_mode(x.order)};
    if (model.order != x.order) return refuse_shapes(model, x, rules);
    if (!rules.by_position) pair_by_names(&pairs);
    for (int n = 0; !rules.by_position && n < x.order; n++)
        if (pairs.left & 1U << n && __builtin_popcount(pairs.left) > 1) TRY(pair_by_labels(&pairs, n));
    bool is_doubtful = !rules.by_position && __builtin_popcount(pairs.left) > 1 && pairs.left & ~rules.free_modes;
    for (int n = 0; n < x.order; n++) {
        int next = __builtin_ctz(~pairs.taken);
        if (!(pairs.left & 1U << n)) continue;
        if (is_doubtful && name_of(x, n) && name_of(model, next)) return refuse_names(&pairs, n, rules);
        pair_modes(&pairs, n, next);
    }
    return TENFOLD_OK;
}

/* Evenly spaced places, as of a coordinate that descends, need no list. */
static pick pick_of_places(int mode, int64_t count, const int64_t *places) {
    pick result = {mode, {*places, count > 1 ? places[1] - places[0] : 1, count}, NULL};
    for (int64_t i = 2; i < count; i++)
        if (places[i] - places[i - 1] != result.indices.step) return (pick){mode, {0, 1, count}, places};
    return result;
}

static tenfold_status align_indices(pool *owner, described model, described x, alignment_rules rules, int n,
                                    alignment *result) {
    pick *picked = &result->of_model.picks[n];
    int m = picked->mode;
    bool is_free = rules.free_modes & 1U << n;
    pairing labels = {0};
    if (!rules.by_position && described_labels(x, n) && described_labels(model, m))
        TRY(labels_pair(owner, description_mode(x.description, n), description_mode(model.description, m),
                        title_of_model(rules), &labels));
    if (!rules.by_position && !labels.places && !*labels.fault.text)
        TRY(auxiliaries_pair(owner, x, n, model, m, title_of_model(rules), &labels));
    if (labels.places && !*labels.fault.text) {
        *picked = pick_of_places(m, x.shape[n], labels.places);
        result->paired_by_label |= 1U << n;
        return TENFOLD_OK;
    }
    bool is_as_long = x.shape[n] == model.shape[m];
    if (*labels.fault.text && !is_free)
        return INVALID("its %s %s%s", mode_title(x.description, n).text, labels.fault.text,
                       is_as_long ? BY_POSITION_ADVICE : "");
    if (!is_as_long && !is_free) return refuse_shapes(model, x, rules);
    if (*labels.fault.text || !is_as_long) result->unpaired |= 1U << n;
    picked->indices = (range){is_as_long ? 0 : model.shape[m], 1, x.shape[n]};
    return TENFOLD_OK;
}

static tenfold_status check_units(const json_t *variable, const json_t *known) {
    const char *units = attribute_text(variable, "units");
    const char *known_units = attribute_text(known, "units");
    if (!units || !known_units || units_are_same(units, known_units)) return TENFOLD_OK;
    return INVALID("%.60s is in '%.60s', but the model's %.60s is in '%.60s'; convert it, or if both are one unit, "
                   "give --by-position",
                   json_text_at(variable, "name"), units, json_text_at(known, "name"), known_units);
}

/* A single array's name may be anything, as `train` beside `test` is, and means something only beside named modes. */
static tenfold_status check_variables(described model, described x, const alignment *found, json_t *notes) {
    int mode = described_variable_mode(x);
    const pick *picked = mode == NO_MODE ? NULL : &found->of_model.picks[mode];
    if (picked ? picked->mode != described_variable_mode(model) : described_variable_mode(model) != NO_MODE)
        return TENFOLD_OK;
    for (int64_t i = 0; picked && i < x.shape[mode]; i++)
        TRY(check_units(description_variable(x.description, i),
                        description_variable(model.description, pick_index(picked, i))));
    const json_t *own = description_variable(x.description, 0);
    const json_t *known = description_variable(model.description, 0);
    if (picked || !json_text_at(own, "name") || !json_text_at(known, "name")) return TENFOLD_OK;
    TRY(check_units(own, known));
    if (!name_of(x, 0) || !name_of(model, 0) || strcmp(json_text_at(own, "name"), json_text_at(known, "name")) == 0)
        return TENFOLD_OK;
    return json_warn(notes, "the model is of %.60s, and the tensor of %.60s", json_text_at(known, "name"),
                     json_text_at(own, "name"));
}

static tenfold_status note_renaming(described model, described x, int n, const alignment *found, json_t *notes) {
    const char *name = name_of(x, n);
    const char *known = name_of(model, found->of_model.picks[n].mode);
    if (!name || !known || strcmp(name, known) == 0 || found->paired_by_label & 1U << n) return TENFOLD_OK;
    return json_warn(notes, "the mode %.60s is taken for the model's %.60s, index by index", name, known);
}

tenfold_status align(pool *owner, described model, described x, alignment_rules rules, json_t *notes,
                     alignment *result) {
    int modes[MAX_ORDER] = {0};
    TRY(align_modes(model, x, rules, modes));
    *result = (alignment){.of_model.order = x.order};
    for (int n = 0; n < x.order; n++) {
        result->of_model.picks[n].mode = modes[n];
        TRY(align_indices(owner, model, x, rules, n, result));
        if (!rules.by_position && !(rules.free_modes & 1U << n)) TRY(note_renaming(model, x, n, result, notes));
    }
    return rules.compares_values && !rules.by_position ? check_variables(model, x, result, notes) : TENFOLD_OK;
}
