/* Makes the man page and the shell completion. Copies a template from standard input to standard output, and in place
 * of each marker line writes what the tables of commands and options say. It starts no MPI, so it runs on any node. */
#include <stdio.h>
#include <string.h>

#include "base/option_table.h"
#include "base/sizes.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/help.h"

/* Escapes what roff would take for a request, or set as a character that a shell does not know. */
static void print_roff_part(const char *text, size_t length) {
    if (*text == '.') printf("\\&");
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '-')
            printf("\\-");
        else if (text[i] == '\'')
            printf("\\(aq");
        else if (text[i] == '\\')
            printf("\\e");
        else
            putchar(text[i]);
    }
}

static void print_roff(const char *before, const char *text, const char *after) {
    printf("%s", before);
    print_roff_part(text, strlen(text));
    printf("%s", after);
}

static void print_manual_title(void) {
    printf(".TH TENFOLD 1 \"\" \"Tenfold %s\" \"User Commands\"\n", tenfold_version());
}

/* Indented lines are commands, and the others are remarks. */
static void print_manual_examples(const char *examples) {
    for (const char *line = examples; *line; line += strspn(line, "\n")) {
        size_t length = strcspn(line, "\n");
        bool is_command = *line == ' ';
        if (is_command) puts(".EX");
        print_roff_part(line, length);
        puts(is_command ? "\n.EE" : "");
        line += length;
    }
}

static void print_manual_commands(void) {
    for (const command *const *known = commands; *known; known++) {
        print_roff(".TP\n\\fB", (*known)->name, "\\fR ");
        print_roff("", (*known)->usage, "\n");
        print_roff("", (*known)->job, ".\n");
        print_manual_examples((*known)->examples);
    }
}

static bool is_for_every_command(const tenfold_option_info *option) {
    for (const command *const *known = commands; *known; known++)
        if (!command_takes(*known, option)) return false;
    return true;
}

static void print_manual_option(const tenfold_option_info *option) {
    puts(".TP");
    if (strcmp(option->name, "output") == 0) printf("\\fB\\-o\\fR, ");
    print_roff("\\fB\\-\\-", option->name, "\\fR");
    if (option->placeholder) print_roff(" \\fI", option->placeholder, "\\fR");
    print_roff("\n", option->help, "\n");
    if (option->default_value) print_roff("[", option->default_value, "]\n");
    if (!is_for_every_command(option)) print_roff(".br\nFor: ", option->commands, "\n");
}

static void print_manual_options(void) {
    for (int i = 0; option_shown_at(i); i++) print_manual_option(option_shown_at(i));
}

static void print_completion_commands(void) {
    printf("    local commands='");
    for (const command *const *known = commands; *known; known++) printf(" %s", (*known)->name);
    puts("'\n    local -A options=(");
    for (const command *const *known = commands; *known; known++) {
        printf("        [%s]='", (*known)->name);
        for (int i = 0; option_at(i); i++)
            if (command_takes(*known, option_at(i))) printf(" --%s", option_at(i)->name);
        puts("'");
    }
    puts("    )");
}

/* The words that an option takes, where "/" stands for the names of files. */
static const char *completions_of(const tenfold_option_info *option) {
    for (int i = 0; i < option_count; i++)
        if (option == &option_table[i].info && option_table[i].choices) return option_table[i].choices;
    if (strcmp(option->name, "init") == 0) return "auto random svd algebraic purest /";
    return text_has_word("FILE MODEL X", option->placeholder) ? "/" : "";
}

static void print_completion_values(void) {
    puts("    local -A values=(");
    for (int i = 0; option_at(i); i++)
        if (option_at(i)->placeholder)
            printf("        [--%s]='%s'\n", option_at(i)->name, completions_of(option_at(i)));
    for (const command *const *known = commands; *known; known++) {
        const char *name = (*known)->name;
        if (!tenfold_method_at(name, 0)) continue;
        printf("        [%s--method]='%s", name, tenfold_method_at(name, 0));
        for (int i = 1; tenfold_method_at(name, i); i++) printf(" %s", tenfold_method_at(name, i));
        puts("'");
    }
    puts("    )");
}

static const struct {
    const char *line;
    void (*print)(void);
} markers[] = {{".\\\" TITLE\n", print_manual_title},
               {".\\\" COMMANDS\n", print_manual_commands},
               {".\\\" OPTIONS\n", print_manual_options},
               {"    # COMMANDS\n", print_completion_commands},
               {"    # VALUES\n", print_completion_values}};

static void print_filled(const char *line) {
    for (int i = 0; i < COUNT_OF(markers); i++) {
        if (strcmp(line, markers[i].line) != 0) continue;
        markers[i].print();
        return;
    }
    fputs(line, stdout);
}

int main(void) {
    char line[BUFSIZ];
    while (fgets(line, sizeof line, stdin)) print_filled(line);
    return fflush(stdout) != 0 || ferror(stdout);
}
