/* The copy is surveyed, rescaled and filled on the GPU, so the source is never changed. */
#include "data/gpu/gpu.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "data/dense/whole.h"
#include "data/storage.h"
#include "dist/collectives.h"
#include "gpu/transfer.h"

typedef struct resident {
    slab whole;           /* with its mask on the GPU too */
    mask_word *host_mask; /* a copy */
} resident;

double gpu_bytes_needed(double block_bytes, double workspace_bytes) {
    const double mask_share = 1.0 / 32; /* a bit for each of the smallest entries */
    return (1 + mask_share) * block_bytes + workspace_bytes + DEVICE_RESERVE_BYTES;
}

typedef struct demand {
    char identity[sizeof((device *)NULL)->identity];
    double bytes;
} demand;

/* What is free is asked after the others have opened the GPU too, and before any has taken more. */
static tenfold_status judge_room(team *crew, const device *gpu, double bytes, shortage *own) {
    SCOPED_POOL(scratch);
    demand mine = {.bytes = bytes};
    demand *all = NULL;
    double needed = 0;
    double free = 0;
    int sharers = 0;
    if (gpu) memcpy(mine.identity, gpu->identity, sizeof mine.identity);
    TRY(POOL_NEW(&scratch, crew->node.size, &all));
    TRY(group_gather(&crew->node, sizeof mine, &mine, all));
    if (!gpu) return TENFOLD_OK;
    TRY(gpu->runtime->status_of(gpu->runtime->free_bytes(&free)));
    for (int p = 0; p < crew->node.size; p++) {
        bool shares = memcmp(all[p].identity, mine.identity, sizeof mine.identity) == 0;
        needed += shares ? all[p].bytes : 0;
        sharers += shares;
    }
    if (needed > free)
        snprintf(own->text, sizeof own->text,
                 "--device gpu: the job needs %.20s for %d process%s on one %.60s, which has %.20s free; use more GPUs",
                 bytes_text(needed).text, sharers, sharers > 1 ? "es" : "", gpu->name, bytes_text(free).text);
    return TENFOLD_OK;
}

/* A shortage must not end the caller's collectives, so it goes past the team's own agreement. */
static tenfold_status open_with_room(pool *owner, team *crew, double bytes, device **gpu, shortage *result) {
    shortage own = {0};
    tenfold_status opened = status_about("--device gpu", device_open(owner, crew->node.rank, gpu));
    if (opened == TENFOLD_INVALID)
        snprintf(own.text, sizeof own.text, "%s", status_message());
    else
        TRY(opened);
    TRY(judge_room(crew, opened == TENFOLD_OK ? *gpu : NULL, bytes, &own));
    TRY(team_agree(crew, TENFOLD_OK));
    tenfold_status local = *own.text ? INVALID("%s", own.text) : TENFOLD_OK;
    bool is_short = crew->all.size > 1 ? communicator_agree(crew->all.communicator, local) : local;
    snprintf(result->text, sizeof result->text, "%s", is_short ? status_message() : "");
    return TENFOLD_OK;
}

tenfold_status gpu_find_shortage(team *crew, double bytes, shortage *result) {
    SCOPED_POOL(scratch);
    device *unused = NULL;
    return open_with_room(&scratch, crew, bytes, &unused, result);
}

static tenfold_status upload_source(device *gpu, const dataset *data, tensor *result) {
    SCOPED_POOL(scratch);
    if (!source_is_streamed(data->source)) {
        TRY(source_hold(&scratch, data->source, result));
        return block_bring_to(gpu, data->memory, &result->local, &result->local);
    }
    *result = data->source->x;
    TRY(block_create_on(gpu, data->memory, data->type, data->order, &data->source->x.local.box, &result->local));
    return slabs_gather(source_slabs(data->source), &result->local);
}

static tenfold_status condition(const dataset *data, resident *held) {
    const block *own = &held->whole.x.local;
    device *gpu = own->device;
    int64_t size = box_size(&own->box);
    if (data->missing) {
        TRY(allocate_on(gpu, data->memory, mask_words(size), sizeof(mask_word), &held->whole.mask));
        TRY(POOL_NEW(data->memory, mask_words(size), &held->host_mask));
    }
    TRY(DEVICE_LOOP(gpu, condition, number_type_of(own->type), size, own->data, held->whole.mask, -data->exponent));
    int64_t bytes = data->missing ? ceil_div(size, MASK_WORD_BITS) * (int64_t)sizeof(mask_word) : 0;
    return device_fetch_bytes(gpu, held->whole.mask, bytes, held->host_mask);
}

tenfold_status gpu_take_source(device *gpu, dataset *data) {
    source *from = data->source;
    resident *held = NULL;
    tensor x;
    data->device = gpu;
    TRY(upload_source(gpu, data, &x));
    TRY(survey_tensor(&x, &from->facts));
    TRY(survey_check_finite(&from->facts, &x, from->name));
    dataset_take_facts(data);
    TRY(POOL_NEW(data->memory, 1, &held));
    held->whole = slab_of_tensor(&x);
    data->state = held;
    if (data->missing || data->exponent) TRY(condition(data, held));
    return tree_create(data->memory, &x, &data->tree);
}

static tenfold_status open_dataset(dataset *data, data_use use) {
    team *crew = data->layout.team;
    double bytes = (double)box_size(&data->source->x.local.box) * (double)dtype_bytes(data->type);
    device *gpu = NULL;
    ceiling *limit = NULL;
    shortage lack;
    if (source_is_streamed(source_original(data->source)))
        return INVALID("--device gpu needs the tensor in memory, not streamed");
    TRY(open_with_room(data->memory, crew, gpu_bytes_needed(bytes, use.workspace.least), &gpu, &lack));
    if (*lack.text) return INVALID("%s", lack.text);
    TRY(team_agree(crew, gpu_check_operations(gpu, crew->solo, data->type, data->order)));
    TRY(gpu_take_source(gpu, data));
    if (use.workspace.least == 0) return TENFOLD_OK;
    return team_limit_memory(data->memory, crew, use.workspace, "beside the tensor, the decomposition", &limit);
}

/* A piece is unbroken in the block, and so are its bits in the mask. */
static tenfold_status copy_mask(pool *owner, const resident *held, slab *piece) {
    int64_t size = box_size(&piece->place);
    int64_t first = size > 0 ? block_offset(&held->whole.x.local, piece->place.start) : 0;
    TRY(POOL_NEW(owner, mask_words(size), &piece->mask));
    for (int64_t i = 0; i < size; i += MASK_WORD_BITS) {
        mask_word kept = ~(mask_word)0 >> (MASK_WORD_BITS - min64(MASK_WORD_BITS, size - i));
        piece->mask[i / MASK_WORD_BITS] = mask_bits_from(held->host_mask, first + i) & kept;
    }
    return TENFOLD_OK;
}

static tenfold_status read_on_host(const dataset *data, slab_action *action, void *job) {
    const resident *held = data->state;
    box largest = layout_largest_box(&data->layout);
    tiling tiles = tiling_of(&largest, data->order, PINNED_BYTES / dtype_bytes(data->type));
    box step = tiling_tile(&tiles, 0);
    slab_grid pieces = slab_grid_of(&data->layout, data->order, step.extent, NULL);
    for (int64_t i = 0; i < pieces.count; i++) {
        SCOPED_POOL(scratch);
        void *values = NULL;
        slab piece;
        TRY(pool_allocate(&scratch, box_size(&step), dtype_bytes(data->type), &values));
        TRY(slab_grid_slab(&scratch, &pieces, i, data->type, data->order, values, &piece));
        block copy = slab_block(&piece);
        TRY(block_transfer(&copy, &held->whole.x.local));
        if (held->host_mask) TRY(copy_mask(&scratch, held, &piece));
        TRY(action(&piece, job));
    }
    return TENFOLD_OK;
}

static tenfold_status read_block(const dataset *data, pass_wishes wishes, slab_action *action, void *job) {
    const resident *held = data->state;
    const tensor *x = &held->whole.x;
    if (!action) return TENFOLD_OK;
    if (wishes.accepts_device) return action(&held->whole, job);
    if (!wishes.needs_only_mask) return read_on_host(data, action, job);
    return action(&(slab){tensor_outline(&x->layout, data->type, data->order), x->local.box, held->host_mask}, job);
}

static tenfold_status contract_on_tree(const dataset *data, int mode, matrix result) {
    return tree_contract_locally(data->tree, mode, result);
}

static tenfold_status contract_maps(const dataset *data, const model *m, matrix cores, const factor *sums) {
    return contract_maps_by_terms(data, contract_on_tree, m, cores, sums);
}

const storage gpu_storage = {.name = "dense",
                             .open = open_dataset,
                             .read = read_block,
                             .fill = whole_fill,
                             .contract = whole_contract,
                             .multiply = whole_multiply,
                             .residual = whole_residual,
                             .contract_maps = contract_maps};
