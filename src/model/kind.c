#include "model/kind.h"

const kind_traits kind_table[] = {
    [TENFOLD_CP] = {"cp", "rank", .term_name = "component", .smaller = "a lower rank",
                    .steadying_constraints = "nonneg or orthogonal"},
    [TENFOLD_TUCKER] = {"tucker", "ranks", .has_cores = true, .has_one_term = true},
    [TENFOLD_BTD] = {"btd", "blocks", .has_cores = true, .term_name = "term", .smaller = "fewer or smaller terms"},
    [TENFOLD_LL1] = {"ll1", "blocks", .has_cores = true, .has_vector_mode = true, .term_name = "term",
                     .smaller = "fewer or smaller terms", .steadying_constraints = "nonneg"},
    [TENFOLD_COUPLED] = {"coupled", "rank", .has_parts = true, .stacks_modes = true, .term_name = "component",
                         .smaller = "a lower rank", .steadying_constraints = "nonneg"},
    [TENFOLD_PARAFAC2] = {"parafac2", "rank", .has_parts = true, .term_name = "component", .smaller = "a lower rank",
                          .steadying_constraints = "nonneg"},
};

const int kind_count = sizeof kind_table / sizeof *kind_table;
