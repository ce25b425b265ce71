#include "inspector/decoder/resolver.h"

#include "inspector/decoder/errors.h"

#include <stdio.h>

struct alternatives {
    const char *rest;
    char name[128];
};

static struct alternatives alternatives_of(const char *names)
{
    return (struct alternatives){.rest = names + (names[0] == '?')};
}

static bool next_alternative(struct alternatives *alternatives)
{
    const char *rest = alternatives->rest;
    size_t length = strcspn(rest, "|");
    snprintf(alternatives->name, sizeof alternatives->name, "%.*s", (int)length, rest);
    alternatives->rest += length + (rest[length] == '|');
    return length > 0;
}

static void note_missing(struct resolver *resolver, const char *type, const char *names)
{
    if (names[0] != '?' && !resolver->missing[0])
        snprintf(resolver->missing, sizeof resolver->missing, "%s%s%s", type, *type ? "." : "",
                 names);
}

struct variable resolve_variable(struct resolver *resolver, const char *names)
{
    struct layout_source *source = resolver->source;
    for (struct alternatives each = alternatives_of(names); next_alternative(&each);) {
        char *unit = each.name;
        const char *name = strsep(&unit, "@");
        struct variable variable;
        if (source ? source->variable(source, name, unit, &variable)
                   : (variable = module_variable(resolver->module, name, unit)).address != 0)
            return variable;
    }
    note_missing(resolver, "", names);
    return (struct variable){0};
}

address_t resolve_function(struct resolver *resolver, const char *name)
{
    struct layout_source *source = resolver->source;
    return source ? source->function(source, name) : module_function(resolver->module, name);
}

struct member resolve_member(struct resolver *resolver, const char *types, const char *paths)
{
    struct layout_source *source = resolver->source;
    for (struct alternatives type = alternatives_of(types); next_alternative(&type);) {
        for (struct alternatives path = alternatives_of(paths); next_alternative(&path);) {
            struct member member = source ? source->member(source, type.name, path.name)
                                          : module_member(resolver->module, type.name, path.name);
            if (member.exists)
                return member;
        }
    }
    if (types[0] != '?')
        note_missing(resolver, types, paths);
    return (struct member){0};
}

uint32_t resolve_size(struct resolver *resolver, const char *types)
{
    struct layout_source *source = resolver->source;
    for (struct alternatives each = alternatives_of(types); next_alternative(&each);) {
        uint32_t size = source ? source->type_size(source, each.name)
                               : module_type_size(resolver->module, each.name);
        if (size)
            return size;
    }
    note_missing(resolver, "", types);
    return 0;
}

int64_t resolve_enumerator(struct resolver *resolver, const char *names)
{
    struct layout_source *source = resolver->source;
    int64_t value;
    for (struct alternatives each = alternatives_of(names); next_alternative(&each);)
        if (source ? source->enumerator(source, each.name, &value)
                   : module_enumerator(resolver->module, each.name, &value))
            return value;
    note_missing(resolver, "", names);
    return -1;
}

bool resolver_finish(const struct resolver *resolver, struct error *error)
{
    if (!resolver->missing[0])
        return true;
    return error_raise(error, ERROR_UNKNOWN_RELEASE,
                       "the debug information of %s does not describe %s",
                       module_path(resolver->module), resolver->missing);
}
