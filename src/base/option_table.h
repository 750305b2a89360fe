/* The one table of options, which drives validation, the command line and the help. */
#pragma once

#include <stddef.h>

#include "tenfold.h"

typedef enum option_type {
    OPTION_FLAG,
    OPTION_INTEGER,  /* from `least` to `most` */
    OPTION_REAL,     /* from `least` to `most` */
    OPTION_MARK,     /* any real, or "nan" */
    OPTION_POSITIVE, /* a real above 0, up to `most` */
    OPTION_BOUNDS,   /* reals from 0 to `most`, each perhaps after "NAME=", parted by commas */
    OPTION_SIZES,    /* one integer a mode, each from `least` to `most` */
    OPTION_MODES,    /* modes by their numbers or names, parted by commas; at most `most` of them */
    OPTION_BYTES,    /* a size such as 300M */
    OPTION_CHOICE,   /* one of `choices` */
    OPTION_TEXT,     /* checked where it is used */
    OPTION_REPEATED  /* texts that gather, joined by commas */
} option_type;

/* What an option is to a checkpoint. Every row must say, and a test sees to it. */
typedef enum option_role {
    DEFINES_PROBLEM = 1, /* a resumed run must have the same value */
    SHAPES_INPUT,        /* it changes the tensor or the start, whose fingerprints a checkpoint holds */
    MAY_CHANGE
} option_role;

typedef struct option_row {
    tenfold_option_info info;
    option_role role;
    option_type type;
    double least, most;
    const char *choices;
    const char *same_as; /* the option of which this is another spelling, or NULL */
} option_row;

enum { OPTION_CAPACITY = 96 };

extern const option_row option_table[];
extern const int option_count;
