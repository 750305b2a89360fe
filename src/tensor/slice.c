#include "tensor/slice.h"

#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "dist/collectives.h"

/* Where NumPy would clip a bound silently, this refuses it. */
static tenfold_status parse_index(const char *text, int64_t length, bool is_end, int64_t *index) {
    int64_t given = 0;
    if (!text_to_integer(text, &given)) return INVALID("'%s' is not an index", text);
    *index = given < 0 ? given + length : given;
    if (*index >= 0 && *index < length + is_end) return TENFOLD_OK;
    return INVALID("%" PRId64 " is out of range for a mode of length %" PRId64, given, length);
}

static tenfold_status parse_range(char *text, int64_t length, range *result) {
    const char *from = text_trim(strsep(&text, ":"));
    const char *to = text_trim(strsep(&text, ":"));
    const char *by = text ? text_trim(text) : "";
    int64_t step = 1;
    if (*by && (!text_to_integer(by, &step) || step == 0)) return INVALID("'%s' is not a step", by);
    step = max64(-length, min64(step, length));
    int64_t start = step > 0 ? 0 : length - 1;
    int64_t end = step > 0 ? length : -1;
    if (*from) TRY(parse_index(from, length, false, &start));
    if (*to) TRY(parse_index(to, length, true, &end));
    *result =
        (range){start, step, step > 0 ? ceil_div(max64(end - start, 0), step) : ceil_div(max64(start - end, 0), -step)};
    return result->count > 0 ? TENFOLD_OK : INVALID("%s:%s selects nothing", from, to);
}

static tenfold_status parse_items(slice_labels labels, char *text, const int64_t *shape, slice *result) {
    int left = 1;
    for (const char *letter = text; *letter; letter++) left += *letter == ',';
    for (int mode = 0; text; left--) {
        char *item = text_trim(strsep(&text, ","));
        if (strcmp(item, "...") == 0) {
            mode = (int)max64(mode, result->order - (left - 1));
            continue;
        }
        if (mode == result->order) return INVALID("the tensor has only %d modes", result->order);
        range *picked = &result->ranges[mode];
        picked->start = -1;
        if (labels.find) TRY(labels.find(labels.state, mode, item, &picked->start));
        bool is_label = picked->start >= 0;
        result->dropped[mode] = is_label || !strchr(item, ':');
        picked->count = 1;
        if (!result->dropped[mode]) TRY(parse_range(item, shape[mode], picked));
        if (result->dropped[mode] && !is_label) TRY(parse_index(item, shape[mode], false, &picked->start));
        mode++;
    }
    return TENFOLD_OK;
}

tenfold_status slice_parse(slice_labels labels, const char *text, int order, const int64_t *shape, slice *result) {
    SCOPED_POOL(scratch);
    char *items = NULL;
    char *subject = NULL;
    *result = (slice){.order = order};
    for (int n = 0; n < order; n++) result->ranges[n] = (range){0, 1, shape[n]};
    if (!text) return TENFOLD_OK;
    TRY(pool_format(&scratch, &items, "%s", text));
    TRY(pool_format(&scratch, &subject, "--slice %s", text));
    TRY(status_about(subject, parse_items(labels, items, shape, result)));
    if (!memchr(result->dropped, false, (size_t)order)) result->dropped[order - 1] = false;
    return TENFOLD_OK;
}

tenfold_status slice_layout(team *crew, const tenfold_options *options, const slice *part, layout *result) {
    int64_t shape[MAX_ORDER];
    int order = 0;
    for (int n = 0; n < part->order; n++)
        if (!part->dropped[n]) shape[order++] = part->ranges[n].count;
    return layout_choose(crew, options, order, shape, C_ORDER, result);
}

slab slice_with_all_modes(const slice *part, const slab *kept) {
    team *crew = kept->x.layout.team;
    slab all = {.x.layout = {.team = crew, .order = part->order}, .place.order = part->order, .mask = kept->mask};
    for (int n = 0, k = 0; n < part->order; k += !part->dropped[n++]) {
        bool is_kept = !part->dropped[n];
        all.x.layout.modes[n] = is_kept ? kept->x.layout.modes[k] : (split){1, NULL, group_alone(crew), crew->all};
        all.x.layout.shape[n] = all.x.layout.modes[n].length;
        all.place.start[n] = is_kept ? kept->place.start[k] : 0;
        all.place.extent[n] = is_kept ? kept->place.extent[k] : 1;
    }
    box own = layout_box(&all.x.layout);
    all.x.local = block_over(kept->x.local.type, kept->x.local.storage, &own, kept->x.local.data);
    return all;
}
