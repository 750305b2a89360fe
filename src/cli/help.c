#include "cli/help.h"

#include <stdio.h>
#include <string.h>

#include "cli/arguments.h"

enum { HELP_COLUMN = 30, HELP_WIDTH = 100 };

const tenfold_option_info *option_shown_at(int index) {
    int library_count = 0;
    while (tenfold_option_at(library_count)) library_count++;
    if (index < library_count) return tenfold_option_at(index);
    return option_at(index) ? option_at(index - library_count) : NULL;
}

void print_overview(void) {
    puts("Usage: [mpirun -np P] tenfold COMMAND [ARGUMENTS] [OPTIONS]\n"
         "Decomposes large tensors across MPI processes.\n\nCommands:");
    for (const command *const *known = commands; *known; known++) printf("  %-13s%s\n", (*known)->name, (*known)->job);
    puts("\nExamples:\n"
         "  tenfold generate cp --shape 200x200x200 --rank 10 --noise 0.1 -o X.npy\n"
         "  mpirun -np 4 tenfold cp X.npy --rank 10 -o model.npz\n\n"
         "tenfold COMMAND --help lists a command's options, and tenfold --version this build's formats.");
}

static int print_wrapped(const char *text, int column) {
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column + length >= HELP_WIDTH) column = printf("\n%*s", HELP_COLUMN, "") - 1;
        column += printf(" %.*s", length, text);
        text += length + (text[length] == ' ');
    }
    return column;
}

static void print_option(const tenfold_option_info *option) {
    int column = printf("  %s--%s %s", strcmp(option->name, "output") == 0 ? "-o, " : "", option->name,
                        option->placeholder ? option->placeholder : "");
    if (column > HELP_COLUMN) column = printf("\n") - 1;
    printf("%*s", HELP_COLUMN - column, "");
    print_wrapped(option->help, HELP_COLUMN);
    if (option->default_value) printf(" [%s]", option->default_value);
    puts("");
}

void print_command_help(const command *chosen) {
    printf("Usage: tenfold %s %s [OPTIONS]\n%s.\n\nOptions, with their defaults in brackets:\n", chosen->name,
           chosen->usage, chosen->job);
    for (int i = 0; option_shown_at(i); i++)
        if (command_takes(chosen, option_shown_at(i))) print_option(option_shown_at(i));
    for (int i = 0; tenfold_method_at(chosen->name, i); i++)
        printf("%s %s", i == 0 ? "\nMethods:" : "", tenfold_method_at(chosen->name, i));
    printf("%s\nExamples:\n%s", tenfold_method_at(chosen->name, 0) ? "\n" : "", chosen->examples);
}

void print_version(void) {
    printf("tenfold %s\nformats: %s\n", tenfold_version(), tenfold_formats());
}
