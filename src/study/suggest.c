#include "study/suggest.h"

#include <math.h>
#include <stdio.h>

/* The least squared error of any rank up to this one, so that a fit that went astray makes no later one look good. */
static double squares_at(const rank_evidence *table, int64_t rank) {
    double error = 1;
    for (int64_t i = 0; i < rank; i++) error = fmin(error, table->rows[i].error);
    return error * error;
}

static double fall_at(const rank_evidence *table, int64_t rank) {
    return squares_at(table, rank - 1) - squares_at(table, rank);
}

/* The best component of white noise of variance σ² takes at most about σ² (Σ √Iₙ)² from the squared error. The
 * variance is judged by what the model leaves, for each entry that it has not spent on its own numbers. */
static bool beats_noise(const rank_evidence *table, int64_t rank) {
    const double margin = 1.5;
    double roots = 0;
    double numbers = 1;
    for (int n = 0; n < table->order; n++) {
        roots += sqrt((double)table->shape[n] - 1);
        numbers += (double)table->shape[n] - 1;
    }
    double freedom = table->observed - (double)rank * numbers;
    return freedom > 0 && fall_at(table, rank) > margin * roots * roots * squares_at(table, rank) / freedom;
}

/* Whether the falls break off after this rank, as they do where only noise is left. */
static bool ends_the_signal(const rank_evidence *table, int64_t rank) {
    if (rank == table->count || !beats_noise(table, rank)) return false;
    for (int64_t later = rank + 1; later <= table->count; later++)
        if (beats_noise(table, later) || fall_at(table, later) > fall_at(table, rank) / 2) return false;
    return true;
}

static bool is_consistent(const rank_evidence *table, int64_t rank) {
    /* Bro and Kiers call a model near 90 very trilinear, and one near 50 problematic. */
    const double least_percent = 80;
    return !(table->rows[rank - 1].consistency < least_percent);
}

static bool is_reproducible(const rank_evidence *table, int64_t rank) {
    const double least_match = 0.95; /* the usual bound for equal factors */
    return !(table->rows[rank - 1].agreement < least_match);
}

static double log_fall_at(const rank_evidence *table, int64_t rank) {
    return log(squares_at(table, rank - 1) / squares_at(table, rank));
}

/* On a logarithmic scale, it lowers the error three times as much as any later rank does. */
static bool is_elbow(const rank_evidence *table, int64_t rank) {
    for (int64_t later = rank + 1; later <= table->count; later++)
        if (3 * log_fall_at(table, later) > log_fall_at(table, rank)) return false;
    return rank < table->count;
}

/* A single component is consistent and reproducible in any case. */
static bool has_all_signs(const rank_evidence *table, int64_t rank) {
    return rank > 1 && beats_noise(table, rank) && is_elbow(table, rank) && is_consistent(table, rank) &&
           is_reproducible(table, rank);
}

/* With noise that is not white, every component passes the test for noise, but each gains little. So a rank must
 * also be an elbow, or take 5% off the squared error. A negative core consistency marks components that cancel.
 * Starts can disagree because the rank is too low as well as too high; in the first case the error is still falling
 * fast. */
static int signs_for(const rank_evidence *table, int64_t rank) {
    const double least_fall = 0.05;
    bool stands_out = is_elbow(table, rank) || log_fall_at(table, rank) > least_fall;
    if (!beats_noise(table, rank) || !stands_out || table->rows[rank - 1].consistency < 0) return 0;
    bool falls_well = rank == 1 || is_elbow(table, rank) || 2 * log_fall_at(table, rank) > log_fall_at(table, rank - 1);
    return falls_well + is_consistent(table, rank) + is_reproducible(table, rank);
}

static int64_t first_within(const rank_evidence *table, double error) {
    for (int64_t rank = 1; rank <= table->count; rank++)
        if (table->rows[rank - 1].error <= error) return rank;
    return 0;
}

static int64_t because(int64_t rank, const char *why, const char *caveat, label *reason) {
    snprintf(reason->text, sizeof reason->text, "%s%s", why, caveat);
    return rank;
}

int64_t suggest_rank(const rank_evidence *table, label *reason, bool *is_firm) {
    int64_t rank = first_within(table, fmax(table->vanishing, table->target));
    *is_firm = true;
    if (rank > 0 && table->rows[rank - 1].error <= table->vanishing)
        return because(rank, "the first rank whose error vanishes", "", reason);
    if (rank > 0) return because(rank, "the first rank that reaches --target-error", "", reason);
    for (rank = table->count; rank > 0; rank--) {
        if (ends_the_signal(table, rank))
            return because(rank, "further components lower the error no more than they would on noise",
                           is_consistent(table, rank)
                               ? ""
                               : "; but its core consistency is low, so trust the components with care",
                           reason);
        if (has_all_signs(table, rank))
            return because(rank, "the error has its elbow there, the core is consistent and the starts agree", "",
                           reason);
    }
    *is_firm = false;
    for (rank = table->count; rank > 0; rank--)
        if (signs_for(table, rank) >= 2)
            return because(
                rank,
                "the highest rank that clearly lowers the error and has two of a steep fall, a consistent core "
                "and starts that agree",
                rank == table->count ? "; a higher --max-rank may find more" : "", reason);
    return because(1, "no rank lowers the error clearly", "", reason);
}

bool higher_ranks_are_hopeless(const rank_evidence *table) {
    label unused;
    int64_t last = table->count;
    int64_t suggested = suggest_rank(table, &unused, &(bool){false});
    if (last < suggested + 2) return false;
    if (first_within(table, fmax(table->vanishing, table->target)) > 0) return true;
    if (table->target > 0) return false;
    bool is_firm = has_all_signs(table, suggested);
    for (int64_t rank = last - 1; rank <= last; rank++)
        if (beats_noise(table, rank) && !(is_firm && signs_for(table, rank) == 0)) return false;
    return true;
}
