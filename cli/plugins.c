/* `talweg plugins`: the option tables, for a terminal and as the reference page. */
#include "cli/catalog.h"
#include "cli/command.h"
#include "cli/table.h"

enum { LINE_WIDTH = 100, LONGEST_NAME = 22 };

/* Prints an option. `initial` is its default as a user would type it, or NULL. */
typedef void printer(const char *name, const char *values, const char *initial,
                     const tw_option *row);

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

/* Leaves out the options that `hiding` has too. A group's members follow it, as `group.member`. */
static void describe(tw_scope *scope, const tw_option *options, const tw_option *hiding,
                     const char *prefix, printer *print)
{
    each_option (row, options) {
        if (option_find(hiding, row->name))
            continue;
        const char *name = or_empty(tw_format(scope, "%s%s", prefix, row->name));
        print(name, option_values(scope, row), option_default(scope, row), row);
        describe(scope, row->group, NULL, or_empty(tw_format(scope, "%s.", name)), print);
    }
}

/* Goes on from `column` to `indent`, where each line of the text starts. */
static void print_wrapped(int column, int indent, const char *text)
{
    if (column > indent) {
        putchar('\n');
        column = 0;
    }
    for (; *text; column = 0) {
        char line[LINE_WIDTH + 1];
        size_t length = strnlen(text, (size_t)(LINE_WIDTH - indent));
        const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;
        length = space ? (size_t)(space - text) : length;
        snprintf(line, sizeof line, "%.*s", (int)length, text);
        printf("%*s", indent - column, "");
        print_line(stdout, "", line);
        text += length + (space != NULL);
    }
    if (column)
        putchar('\n');
}

static void print_entry(const char *name, const char *text)
{
    fputs("  ", stdout);
    print_text(stdout, name);
    fputs("  ", stdout);
    print_wrapped((int)strlen(name) + 4, LONGEST_NAME + 2, text);
}

static void print_option(const char *name, const char *values, const char *initial,
                         const tw_option *row)
{
    char first[1024];
    snprintf(first, sizeof first, "%s%s%s", values, initial ? "; default " : "",
             initial                ? initial
             : option_required(row) ? "; required"
                                    : "");
    print_entry(name, first);
    print_wrapped(0, LONGEST_NAME + 2, or_empty(row->doc));
}

static bool starts_kind(const catalog *c, size_t i)
{
    return !i || c->items[i]->plugin.common.kind != c->items[i - 1]->plugin.common.kind;
}

static void print_list(const catalog *c)
{
    for (size_t i = 0; i < c->count; i++) {
        const tw_plugin *plugin = &c->items[i]->plugin.common;
        if (starts_kind(c, i))
            printf("%s%s\n", i ? "\n" : "", kind_folders[plugin->kind]);
        print_entry(c->items[i]->name, or_empty(plugin->doc));
    }
    puts("\n`talweg plugins NAME` shows a plugin's options.");
}

static void print_plugin(tw_scope *scope, const library *l)
{
    const tw_plugin *plugin = &l->plugin.common;
    const tw_option *own = plugin->options;
    print_text(stdout, or_empty(tw_format(scope, "%s (%s), in %s\n", l->name,
                                          kind_names[plugin->kind], l->path)));
    print_wrapped(0, 2, or_empty(plugin->doc));
    puts(own && own->name ? "\nOptions" : "\nIt has no options of its own.");
    describe(scope, own, NULL, "", print_option);
    printf("\nOptions of every %s\n", kind_names[plugin->kind]);
    describe(scope, common_options(plugin->kind), own, "", print_option);
}

/* Keeps Markdown's marks as text, but for code spans. */
static void print_markdown_text(const char *text, bool in_table)
{
    for (bool code = false; *text; text++) {
        code ^= *text == '`';
        if (*text == '|' ? in_table : !code && strchr("*<\\", *text))
            putchar('\\');
        putchar(*text == '\n' ? ' ' : *text);
    }
}

static void print_markdown_option(const char *name, const char *values, const char *initial,
                                  const tw_option *row)
{
    printf("| `%s` | ", name);
    print_markdown_text(values, true);
    printf(initial ? " | `%s` | " : " | %s | ", initial                ? initial
                                                : option_required(row) ? "required"
                                                                       : "");
    print_markdown_text(or_empty(row->doc), true);
    puts(" |");
}

static void print_markdown_table(tw_scope *scope, const tw_option *options)
{
    if (options && options->name)
        puts("\n| option | values | default | meaning |\n| --- | --- | --- | --- |");
    describe(scope, options, NULL, "", print_markdown_option);
}

static void print_markdown(tw_scope *scope, const catalog *c)
{
    puts("# Reference\n\n"
         "Every key of a pipeline and every option of every plugin. `talweg plugins --markdown`\n"
         "writes this page from the option tables, so change those and not the page.\n"
         "`talweg plugins NAME` shows one plugin.\n\n## Pipelines");
    print_markdown_table(scope, pipeline_options);
    puts("\nA plugin's option may be `{sweep: [a, b, c]}`, or `{sweep: RANGE}` with these keys.");
    print_markdown_table(scope, sweep_range_options);
    for (size_t i = 0; i < c->count; i++) {
        const tw_plugin *plugin = &c->items[i]->plugin.common;
        if (starts_kind(c, i)) {
            const char *title = kind_folders[plugin->kind];
            printf("\n## %c%s\n\nEvery %s takes these, beside its own options.\n",
                   title[0] - 'a' + 'A', title + 1, kind_names[plugin->kind]);
            print_markdown_table(scope, common_options(plugin->kind));
        }
        printf("\n### %s\n\n", c->items[i]->name);
        print_markdown_text(or_empty(plugin->doc), false);
        putchar('\n');
        print_markdown_table(scope, plugin->options);
    }
}

tw_status command_plugins(tw_scope *scope, const arguments *a)
{
    catalog c;
    if (a->operand_count + a->schema + a->markdown > 1)
        return tw_refuse(scope, NULL, "give only one of a name, --schema and --markdown");
    TW_TRY(catalog_find(scope, a->operand_count ? a->operands[0] : NULL, &c));
    if (a->schema) {
        json_dumpf(catalog_schema(scope, &c), stdout, JSON_COMPACT | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else if (a->markdown) {
        print_markdown(scope, &c);
    } else if (!a->operand_count) {
        print_list(&c);
    }
    for (size_t i = 0; a->operand_count && i < c.count; i++) {
        fputs(i ? "\n" : "", stdout);
        print_plugin(scope, c.items[i]);
    }
    return tw_allocated(scope);
}
