#include "solve/pack/core.h"

#include "coding/spread.h"
#include "dist/collectives.h"
#include "dist/exchange.h"

/* The pieces do not depend on the grid. They are near cubes, in which most entries have all their neighbours. */
typedef struct piece_grid {
    box whole;
    int64_t parts[MAX_ORDER];
    int64_t count;
} piece_grid;

static piece_grid piece_grid_of(const layout *on) {
    piece_grid grid = {.whole = box_whole(on->order, on->shape)};
    box piece = grid.whole;
    for (int n = 0; n < on->order; n++) grid.parts[n] = 1;
    while (box_size(&piece) > PIECE_ENTRIES) {
        int longest = 0;
        for (int n = 1; n < on->order; n++)
            if (piece.extent[n] > piece.extent[longest]) longest = n;
        piece.extent[longest] = ceil_div(on->shape[longest], ++grid.parts[longest]);
    }
    grid.count = size_product(on->order, grid.parts);
    return grid;
}

static box piece_at(const piece_grid *grid, int64_t index) {
    box place = grid->whole;
    if (index >= grid->count) return box_nothing(place.order);
    for (int n = place.order - 1; n >= 0; index /= grid->parts[n--]) {
        place.start[n] = even_split(grid->whole.extent[n], grid->parts[n], index % grid->parts[n]);
        place.extent[n] =
            even_split(grid->whole.extent[n], grid->parts[n], index % grid->parts[n] + 1) - place.start[n];
    }
    return place;
}

static void quantise(const block *piece, double step) {
    double *numbers = piece->data;
    double inverse = 1 / step;
    int64_t count = box_size(&piece->box) * dtype_parts(piece->type);
    for (int64_t i = 0; i < count; i++) numbers[i] = level_of(numbers[i] * inverse, CORE_THRESHOLD);
}

/* The processes take turns, since the pieces near the first corner have most of the work. */
static tenfold_status encode_round(team *crew, const tensor *core, const piece_grid *grid, int64_t first, double step,
                                   coded_builder *builder) {
    SCOPED_POOL(scratch);
    block *batch = NULL;
    int count = 0;
    TRY(POOL_NEW(&scratch, crew->least_threads, &batch));
    for (; count < crew->least_threads && first < grid->count; count++, first += crew->all.size) {
        box place = piece_at(grid, first + crew->all.rank);
        TRY(block_create(&scratch, dtype_wide(core->local.type), C_ORDER, &place, &batch[count]));
        TRY(exchange(&core->layout.team->all, &core->local, &batch[count]));
    }
#pragma omp parallel for num_threads(count) if (count > 1)
    for (int i = 0; i < count; i++) quantise(&batch[i], step);
    return coded_add_pieces(builder, crew->least_threads, count, batch);
}

tenfold_status core_encode(pool *owner, team *crew, const tensor *core, tenfold_dtype type, quantiser q, int exponent,
                           coded **result) {
    SCOPED_POOL(scratch);
    piece_grid grid = piece_grid_of(&core->layout);
    coded_builder builder = {.memory = &scratch};
    coded_header header = {type, grid.whole, {ldexp(q.step, exponent), q.one, q.shift}, 0};
    double ends[MAX_ORDER] = {0};
    for (int64_t first = 0; first < grid.count; first += (int64_t)crew->all.size * crew->least_threads)
        TRY(encode_round(crew, core, &grid, first, q.step, &builder));
    for (int n = 0; n < grid.whole.order; n++) ends[n] = (double)max64(1, builder.ends[n]);
    TRY(group_reduce(&crew->all, MPI_MAX, grid.whole.order, ends));
    for (int n = 0; n < grid.whole.order; n++) header.whole.extent[n] = (int64_t)ends[n];
    return coded_finish(owner, crew, &header, &builder, result);
}
