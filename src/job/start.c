#include "job/start.h"

#include "base/json.h"
#include "data/statistics.h"
#include "description/mode_options.h"
#include "io/model_file.h"
#include "model/parts.h"

static tenfold_status refuse_shape(const layout *has, const layout *needs) {
    return INVALID("models a %s tensor, not one of %s", shape_text(has->order, has->shape).text,
                   shape_text(needs->order, needs->shape).text);
}

/* Factors that are not fixed are only a start, which other labels cannot make wrong. Beside fixed ones, their modes may
 * have any length, as that of new samples does. */
static tenfold_status align_start(pool *owner, const plan *job, const json_t *description, const source *from,
                                  json_t *notes, users_start *start) {
    const layout *has = &start->given.layout;
    described x = source_described(from);
    alignment_rules rules;
    if (has->order != x.order) return status_about(start->name, refuse_shape(has, &from->x.layout));
    tenfold_options pairing = options_with(job->options, "along", NULL);
    TRY(alignment_rules_of(&pairing, described_on(has, description), x, &rules));
    rules.by_position |= from->pairs_by_position;
    rules.compares_values = job->has_fixed_modes && extras_of(&start->given).scaling;
    if (!job->has_fixed_modes) rules.free_modes = every_mode(x.order);
    TRY(status_about(from->name, align(owner, described_on(has, description), x, rules, notes, &start->meets)));
    for (int n = 0; n < x.order && !job->has_fixed_modes; n++)
        if (start->meets.unpaired & 1U << n && x.shape[n] != has->shape[start->meets.of_model.picks[n].mode])
            return status_about(start->name, refuse_shape(has, &from->x.layout));
    return TENFOLD_OK;
}

/* A fixed mode among those, of which the tensor has only some of the model's labels; or NO_MODE. */
static int first_cut_mode(const users_start *start, const plan *job, unsigned among) {
    for (int n = 0; n < job->order; n++)
        if (among & option_modes(job->options, "fix") & 1U << n &&
            job->shape[n] < start->given.layout.shape[start->meets.of_model.picks[n].mode])
            return n;
    return NO_MODE;
}

tenfold_status start_read(pool *owner, const plan *job, described_model callers, team *crew, const json_t **meta,
                          users_start *result) {
    *result = (users_start){.name = callers.model ? "the starting model" : job->init_name};
    *meta = callers.description;
    if (!callers.model) return model_file_read(owner, crew, job->init_name, &result->given, (json_t **)meta);
    result->given = *callers.model;
    return TENFOLD_OK;
}

tenfold_status start_open(pool *owner, const plan *job, described_model callers, const source *from, json_t *notes,
                          users_start *result) {
    const json_t *meta = NULL;
    TRY(start_read(owner, job, callers, from->x.layout.team, &meta, result));
    TRY(status_about(result->name, refuse_parts(&result->given)));
    if (dtype_is_complex(result->given.type) && !dtype_is_complex(job->type))
        return INVALID("%s: is complex, and the tensor is real", result->name);
    if (loss_has_link(extras_of(&result->given).loss) && !loss_has_link(job->loss))
        return INVALID("%s: its terms are log-odds, so it is a start only for --loss bernoulli", result->name);
    TRY(align_start(owner, job, meta, from, notes, result));
    int cut = first_cut_mode(result, job, every_mode(job->order));
    if (cut == NO_MODE) return TENFOLD_OK;
    return json_warn(notes,
                     "the tensor has only some of the model's labels of %s. That factor is cut to them and "
                     "normalised again, so the weights are on another scale than the model's",
                     mode_title(from->description, cut).text);
}

tenfold_status start_settle_scaling(const users_start *start, plan *job) {
    const scaling *by = extras_of(&start->given).scaling;
    const selection *s = &start->meets.of_model;
    if (!job->has_fixed_modes || !by) return TENFOLD_OK;
    if (!loss_is_of_residuals(job->loss))
        return INVALID("%s: its factors are of a centred or scaled tensor, which --loss %s cannot have", start->name,
                       loss_kind_of(job->loss)->name);
    unsigned centred = scaling_is_centred(by) ? selection_modes(s, by->centred_modes) : 0;
    int scaled = by->scaled_mode == NO_MODE ? NO_MODE : selection_mode(s, by->scaled_mode);
    unsigned telling = ~selection_modes(s, unit_modes(s->order, start->given.layout.shape));
    bool centres_otherwise = job->centred_modes && (job->centred_modes ^ centred) & telling;
    if (centres_otherwise ||
        (job->scaled_mode != NO_MODE && job->scaled_mode != scaled && telling >> job->scaled_mode & 1U))
        return INVALID(
            "%s: its factors are of a tensor that was %s otherwise; with --fix it brings its own centring and "
            "scaling, so leave out --center, --scale and --standardize",
            start->name, centres_otherwise ? "centred" : "scaled");
    job->centred_modes = centred;
    job->scaled_mode = scaled;
    job->implied_scaling = SCALING_OF_START;
    return TENFOLD_OK;
}

/* The modes that are not fixed. Those that have the model's labels hold its samples, unless all do, as when each batch
 * is numbered from 1. */
static unsigned modes_that_may_be_new(const users_start *start, const plan *job) {
    unsigned free_modes = every_mode(job->order) & ~option_modes(job->options, "fix");
    return free_modes & ~start->meets.paired_by_label ? free_modes & ~start->meets.paired_by_label : free_modes;
}

/* All the modes that may be new are taken to hold new samples. But if the mean was taken over one of them, only those
 * whose indices surely differ from the model's are. */
tenfold_status start_bring_scaling(pool *owner, const users_start *start, const plan *job, source *from,
                                   scaling **result) {
    const model *given = &start->given;
    unsigned may_be_new = modes_that_may_be_new(start, job);
    unsigned are_new = may_be_new & job->centred_modes ? start->meets.unpaired : may_be_new;
    scaling_parts unknown = {job->centred_modes && are_new & ~job->centred_modes,
                             job->scaled_mode != NO_MODE && may_be_new & 1U << job->scaled_mode};
    int cut = first_cut_mode(start, job, job->centred_modes);
    if (unknown.offset && cut != NO_MODE)
        return INVALID("%s: has only some of the model's labels of %s, and each sample is centred by its mean over all "
                       "of them",
                       from->name, mode_title(from->description, cut).text);
    TRY(scaling_move(owner, extras_of(given).scaling, &given->layout, &start->meets.of_model, job->type,
                     &from->x.layout, result));
    return source_complete_scaling(from, *result, unknown);
}
