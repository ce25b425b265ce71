#include "inspector/decoder/mono/layout/stripped/stripped.h"

#include "inspector/decoder/mono/layout/stripped/rules.h"
#include "inspector/decoder/mono/layout/stripped/table.h"
#include "support/text.h"

#include <elf.h>

static const struct {
    const char *versions;
    const struct table_row *table;
} RELEASES[] = {
    {"6.8.0.*", MONO_6_8_TABLE},
    {"6.12.0.*", MONO_6_12_TABLE},
};

struct located {
    const struct rule *rule;
    address_t address; // 0 unless the rule left exactly one
};

struct stripped_mono {
    struct layout_source source;
    const struct table_row *table;
    const char *missing; // an essential that the layout asked for
    VECTOR(struct located) located;
};

static const struct table_row *find_row(struct layout_source *source, enum row_kind kind,
                                        const char *name, const char *path)
{
    for (const struct table_row *row = ((struct stripped_mono *)source)->table; row->kind; row++)
        if (row->kind == kind && strcmp(row->name, name) == 0 && strcmp(row->path, path) == 0)
            return row;
    return NULL;
}

// NULL if it has no rule.
static struct located *find_located(struct stripped_mono *stripped, const char *name)
{
    VECTOR_EACH(each, &stripped->located)
        if (strcmp(each->rule->name, name) == 0)
            return each;
    return NULL;
}

static address_t address_of(struct layout_source *source, const char *name)
{
    struct stripped_mono *stripped = (struct stripped_mono *)source;
    const struct located *found = find_located(stripped, name);
    if (!found || (!found->address && found->rule->parts == ESSENTIAL))
        stripped->missing = name;
    return found ? found->address : 0;
}

static bool table_variable(struct layout_source *source, const char *name, const char *unit,
                           struct variable *variable)
{
    (void)unit;
    const struct table_row *row = find_row(source, ROW_VARIABLE, name, "");
    address_t address = row ? address_of(source, row->name) : 0;
    *variable =
        address ? (struct variable){.address = address, .shape = row->shape} : (struct variable){0};
    // Clang keeps only the first byte of this flag.
    if (address && strcmp(name, "enable_nursery_canaries") == 0)
        variable->shape.size = 1;
    return row;
}

static address_t table_function(struct layout_source *source, const char *name)
{
    const struct table_row *row = find_row(source, ROW_FUNCTION, name, "");
    return row ? address_of(source, row->name) : 0;
}

static struct member table_member(struct layout_source *source, const char *type, const char *path)
{
    const struct table_row *row = find_row(source, ROW_MEMBER, type, path);
    return row ? row->shape : (struct member){0};
}

static uint32_t table_size(struct layout_source *source, const char *type)
{
    const struct table_row *row = find_row(source, ROW_SIZE, type, "");
    return row ? (uint32_t)row->value : 0;
}

static bool table_enumerator(struct layout_source *source, const char *name, int64_t *value)
{
    const struct table_row *row = find_row(source, ROW_ENUMERATOR, name, "");
    if (row)
        *value = row->value;
    return row;
}

// The one string that the clue leads to and that is made only of `alphabet`, or NULL.
static const char *find_string(const struct clue_search *search, const struct clue *clue,
                               const char *alphabet)
{
    address_list places = clue_follow(search, clue);
    const char *found = NULL;
    size_t count = 0;
    VECTOR_EACH(place, &places) {
        const char *text = file_image_string(&search->code.image, *place);
        if (text && *text && !text[strspn(text, alphabet)]) {
            found = text;
            count++;
        }
    }
    vector_free(&places);
    return count == 1 ? found : NULL;
}

// Each of these moves members. On musl a saved context is aligned otherwise, and so is longer.
static bool check_options(const struct clue_search *search, struct error *error)
{
    if (module_uses_musl(search->code.image.module))
        return error_set(error, "there is no built-in table for a build on musl, such as Alpine's");
    if (module_contains_text(search->code.image.module, "bigarrays "))
        return error_set(error, "there is no built-in table for a build with --enable-big-arrays");
    const char *disabled =
        find_string(search, MONO_DISABLED_FEATURES_CLUE, "abcdefghijklmnopqrstuvwxyz0123456789_, ");
    if (!disabled)
        return error_set(error, "its build options, which choose a built-in table, are unknown");
    return strcmp(disabled, "none") == 0 ||
           error_set(error, "there is no built-in table for a build with --enable-minimal=%.200s",
                     disabled);
}

const char *stripped_mono_version(const struct clue_search *search)
{
    return find_string(search, MONO_VERSION_CLUE, "0123456789.");
}

static const struct table_row *choose_table(const struct clue_search *search, struct error *error)
{
    const char *version = stripped_mono_version(search);
    for (size_t i = 0; version && i < COUNT_OF(RELEASES); i++)
        if (text_matches(RELEASES[i].versions, version))
            return check_options(search, error) ? RELEASES[i].table : NULL;
    error_record(error, ERROR_UNREADABLE,
                 "the built-in tables are for Mono 6.8.0 and 6.12.0, and this is %.40s",
                 version ? version : "an unknown release");
    return NULL;
}

static address_t apply_rule(const struct clue_search *search, const struct rule *rule)
{
    const struct file_image *image = &search->code.image;
    address_list found = clue_follow(search, rule->clue);
    if (found.count > 1 && !strchr(rule->name, '*'))
        found.count = 0;
    VECTOR_EACH(address, &found) {
        const struct code_function *function = code_function_at(&search->code, *address);
        for (unsigned part = 0; part < 2 && function; part++, function = function->cold_part)
            module_name_function(image->module, rule->name,
                                 (struct range){function->range.start + image->bias,
                                                function->range.end + image->bias});
    }
    address_t address = found.count ? found.items[0] + image->bias : 0;
    vector_free(&found);
    return address;
}

static struct stripped_mono *create(const struct table_row *table)
{
    struct stripped_mono *stripped = memory_new(1, sizeof *stripped);
    stripped->source = (struct layout_source){table_variable, table_function, table_member,
                                              table_size, table_enumerator};
    stripped->table = table;
    return stripped;
}

static void apply_rules(struct stripped_mono *stripped, const struct clue_search *search,
                        const struct rule *rule)
{
    for (; rule->name; rule++)
        vector_push(&stripped->located, (struct located){rule, apply_rule(search, rule)});
}

void stripped_mono_assume(struct mono *mono, const struct clue_search *search,
                          const struct rule *rules)
{
    mono->stripped = create(MONO_6_12_TABLE);
    apply_rules(mono->stripped, search, rules);
    stripped_mono_resolve(mono, NULL);
}

struct stripped_mono *stripped_mono_open(const struct mono *mono, struct error *error)
{
    const struct arch *arch = mono->base.arch;
    if (arch->machine != EM_X86_64) {
        error_record(error, ERROR_UNREADABLE, "there are no built-in tables for %s", arch->name);
        return NULL;
    }
    struct clue_search search = clue_search_begin(mono->module);
    const struct table_row *table = choose_table(&search, error);
    struct stripped_mono *stripped = NULL;
    if (table) {
        stripped = create(table);
        apply_rules(stripped, &search, mono->collector->rules);
        apply_rules(stripped, &search, MONO_RULES);
    }
    clue_search_end(&search);
    return stripped;
}

void stripped_mono_close(struct stripped_mono *stripped)
{
    if (stripped)
        vector_free(&stripped->located);
    free(stripped);
}

bool stripped_mono_resolve(struct mono *mono, struct error *error)
{
    struct stripped_mono *stripped = mono->stripped;
    struct resolver resolver = {.module = mono->module, .source = &stripped->source};
    mono_resolve_layout(&resolver, &mono->layout);
    mono->collector->resolve_layout(mono, &resolver);
    if (stripped->missing)
        return error_set(error, "without it, %s could not be located", stripped->missing);
    return !resolver.missing[0] ||
           error_set(error, "the built-in table lacks %s", resolver.missing);
}

address_t stripped_mono_address(struct stripped_mono *stripped, const char *name)
{
    const struct located *found = find_located(stripped, name);
    return found ? found->address : 0;
}

bool stripped_mono_distrust(struct stripped_mono *stripped, const char *name)
{
    struct located *found = find_located(stripped, name);
    if (!found || !found->address)
        return false;
    found->address = 0;
    return true;
}

void stripped_mono_add_gaps(const struct stripped_mono *stripped, struct heap *heap)
{
    VECTOR_EACH(each, &stripped->located)
        if (!each->address && each->rule->parts & heap->parts)
            heap_add_gap(heap, "Mono's %s could not be located without debug information",
                         each->rule->name);
}
