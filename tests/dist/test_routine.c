#include <math.h>

#include "dist/alike.h"
#include "dist/collectives.h"
#include "dist/routine.h"
#include "support/fixtures.h"

enum { STAGES = 6, NEVER = -1, ROWS = 11, COLUMNS = 5 };

/* What one run of the work does besides its usual collectives, each before the stage of that number. */
typedef struct plot {
    int failure, victim, second_failure;
    int detour, end;
} plot;

static const plot usual = {NEVER, 0, NEVER, NEVER, STAGES};

static bool all_equal(matrix a, double value) {
    bool holds = true;
    for (int64_t k = 0; k < a.rows * a.columns; k++) holds &= matrix_get(a, k / a.columns, k % a.columns) == value;
    return holds;
}

/* Every kind of message, within groups whose rows differ in number, and with no total at the end. */
static tenfold_status take_stage(const split *rows, int stage, bool *is_right) {
    double numbers[ROWS * COLUMNS * 64];
    double own_numbers[ROWS * COLUMNS];
    team *crew = rows->along.team;
    int copies = rows->across.size;
    matrix a = matrix_over(TENFOLD_FLOAT64, split_count(rows), stage == 1 ? COLUMNS * copies : COLUMNS, numbers);
    matrix own = matrix_over(TENFOLD_FLOAT64, a.rows, COLUMNS, own_numbers);
    matrix whole = matrix_over(TENFOLD_FLOAT64, stage == 2 ? 1 : ROWS, COLUMNS, numbers);
    matrix_fill(stage == 2 || stage == 4 ? whole : a, 1);
    if (stage == 0 || stage == 5) TRY(group_sum_rows(&rows->across, ROWS, a));
    if (stage == 1) TRY(group_scatter_sum(&rows->across, ROWS, a, own));
    if (stage == 2 || stage == 4) TRY(team_sum(crew, 1, &(summand){whole, false}));
    if (stage == 3) TRY(group_share_rows(&rows->across, ROWS, a));
    *is_right &= stage == 2 || stage == 4 ? all_equal(whole, crew->all.size)
                                          : all_equal(stage == 1 ? own : a, stage == 3 ? 1 : copies);
    return TENFOLD_OK;
}

static tenfold_status work(const split *rows, plot p, bool *is_right) {
    team *crew = rows->along.team;
    for (int stage = 0; stage <= p.end; stage++) {
        double one = 1;
        if (stage == p.failure && crew->all.rank == p.victim) return INVALID("the first cause");
        if (stage == p.second_failure && crew->all.rank != p.victim) return FAILED("a consequence");
        if (stage == p.detour) TRY(group_reduce(&rows->along, MPI_SUM, 1, &one));
        if (stage == p.detour) *is_right &= one == rows->along.size;
        if (stage < p.end) TRY(take_stage(rows, stage, is_right));
    }
    return TENFOLD_OK;
}

static tenfold_status run_in_turn(const split *rows, int count, const plot *plots, bool *is_right) {
    SCOPED_POOL(scratch);
    team *crew = rows->along.team;
    routine *record = NULL;
    TRY(routine_create(&scratch, crew, &record));
    for (int i = 0; i < count; i++) {
        TRY(AS_ROUTINE(record, work(rows, plots[i], is_right)));
        TRY(team_agree(crew, TENFOLD_OK));
    }
    return TENFOLD_OK;
}

static split uneven_rows(void) {
    int processes = test_team()->all.size;
    int64_t parts = processes > 2 && processes % 2 == 0 ? 2 : 1;
    layout grid;
    EXPECT_OK(layout_on_grid(test_team(), 2, (int64_t[]){ROWS, 3}, (int64_t[]){parts, processes / parts}, &grid));
    return grid.modes[0];
}

TEST(a_repeated_run_needs_no_agreements) {
    split rows = uneven_rows();
    team *crew = test_team();
    double sent[4];
    bool is_right = true;
    for (int runs = 1; runs < 4; runs++) {
        double before = crew->spent->bytes_sent;
        EXPECT_OK(run_in_turn(&rows, runs, (plot[]){usual, usual, usual}, &is_right));
        sent[runs] = crew->spent->bytes_sent - before;
    }
    double agreement = 2 * 32 * sizeof(double) * (1 - 1.0 / crew->all.size);
    EXPECT(is_right);
    EXPECT_BELOW(fabs(sent[1] - (sent[2] - sent[1]) - 5 * agreement), 1e-6); /* the small total is its own */
    EXPECT_BELOW(fabs(sent[3] - 2 * sent[2] + sent[1]), 1e-6);
}

TEST(a_run_may_take_another_turn_or_end_early_anywhere) {
    split rows = uneven_rows();
    for (int detour = NEVER; detour <= STAGES; detour++)
        for (int end = 0; end <= STAGES; end++) {
            plot other = {NEVER, 0, NEVER, detour, end};
            bool is_right = true;
            EXPECT_OK(run_in_turn(&rows, 7, (plot[]){usual, other, usual, other, other, other, usual}, &is_right));
            EXPECT(is_right);
        }
}

TEST(a_failure_anywhere_reaches_all_with_its_message) {
    split rows = uneven_rows();
    team *crew = test_team();
    uint64_t state = 1;
    for (int failure = 0; failure <= STAGES; failure++)
        for (int detour = NEVER; detour <= STAGES; detour++)
            for (int earlier = 0; earlier < 2; earlier++) {
                int second = test_choice(&state, 2) ? failure + 1 : NEVER;
                plot plots[] = {usual, {failure, (int)test_choice(&state, crew->all.size), second, detour, STAGES}};
                bool is_right = true;
                EXPECT_REFUSED(team_conclude(crew, run_in_turn(&rows, 1 + earlier, plots + 1 - earlier, &is_right)),
                               "the first cause");
            }
}

TEST(processes_that_only_seemed_alike_are_found_out) {
    team *crew = test_team();
    double own = crew->all.rank == crew->all.size - 1 ? nextafter(1, 2) : 1;
    if (crew->all.size == 1) return;
    crew->rounding = ALIKE;
    EXPECT_OK(team_unify(crew, sizeof own, &own));
    EXPECT(team_conclude(crew, TENFOLD_OK) == TENFOLD_FAILED && strstr(status_message(), "TENFOLD_MIXED_NODES"));
    crew->rounding = MIXED;
    EXPECT_OK(team_unify(crew, sizeof own, &own));
    EXPECT(own == 1);
    crew->rounding = UNTESTED;
}
