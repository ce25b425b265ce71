// usage: scripts/mono_table FILE NAME >inspector/decoder/mono/layout/stripped/table_NAME.c
// Writes the built-in table for the release of FILE, a Mono for x86-64 with debug information. It
// resolves the decoder's own layout and records each answer, so a table cannot miss a member.
#include "inspector/decoder/mono/sgen/layout.h"
#include "support/map.h"
#include "support/text.h"

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

struct recorder {
    struct layout_source source;
    struct module *module;
    struct map written;
};

static void write_row(struct layout_source *source, const char *format, ...) PRINTF_LIKE(2);

static void write_row(struct layout_source *source, const char *format, ...)
{
    text_buffer row = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&row, format, arguments);
    va_end(arguments);
    if (map_add(&((struct recorder *)source)->written, hash_text(row.items)))
        printf("    %s,\n", row.items);
    vector_free(&row);
}

static struct module *module_of(struct layout_source *source)
{
    return ((struct recorder *)source)->module;
}

#define SHAPE_FORMAT "%u, %u, %u, %u, %u, %s"
#define SHAPE(shape)                                                                               \
    (shape).offset, (shape).size, (shape).stride, (shape).bit_offset, (shape).bit_size,            \
        (shape).is_signed ? "true" : "false"

static bool record_variable(struct layout_source *source, const char *name, const char *unit,
                            struct variable *variable)
{
    *variable = module_variable(module_of(source), name, unit);
    if (variable->address)
        write_row(source, "VARIABLE_ROW(\"%s\", " SHAPE_FORMAT ")", name, SHAPE(variable->shape));
    return variable->address;
}

static address_t record_function(struct layout_source *source, const char *name)
{
    address_t address = module_function(module_of(source), name);
    if (address)
        write_row(source, "FUNCTION_ROW(\"%s\")", name);
    return address;
}

static struct member record_member(struct layout_source *source, const char *type, const char *path)
{
    struct member member = module_member(module_of(source), type, path);
    if (member.exists)
        write_row(source, "MEMBER_ROW(\"%s\", \"%s\", " SHAPE_FORMAT ")", type, path,
                  SHAPE(member));
    return member;
}

static uint32_t record_size(struct layout_source *source, const char *type)
{
    uint32_t size = module_type_size(module_of(source), type);
    if (size)
        write_row(source, "SIZE_ROW(\"%s\", %u)", type, size);
    return size;
}

static bool record_enumerator(struct layout_source *source, const char *name, int64_t *value)
{
    bool exists = module_enumerator(module_of(source), name, value);
    if (exists)
        write_row(source, "ENUMERATOR_ROW(\"%s\", %" PRId64 ")", name, *value);
    return exists;
}

int main(int count, char **arguments)
{
    if (count != 3)
        errx(2, "usage: mono_table FILE NAME, where NAME is like 6_8");
    int fd = open(arguments[1], O_RDONLY);
    if (fd < 0)
        err(1, "%s", arguments[1]);
    const address_t start = 0x400000; // where a program that cannot be moved must be
    struct symbols *symbols = symbols_create(&(struct symbols_options){0});
    symbols_set_arch(symbols, arch_of_machine(EM_X86_64));
    symbols_add_module(symbols, arguments[1], fd, (struct range){start, start + 1});
    struct recorder recorder = {
        .source = {record_variable, record_function, record_member, record_size, record_enumerator},
        .module = symbols_module_at(symbols, start),
    };
    struct error error;
    if (!recorder.module)
        errx(1, "%s is not a program or library for x86-64", arguments[1]);
    if (!module_load_dwarf(recorder.module, &error))
        errx(1, "%s", error.cause);

    printf("// Written by scripts/mono_table.c; do not edit.\n"
           "#include \"inspector/decoder/mono/layout/stripped/table.h\"\n\n"
           "// clang-format off\n"
           "const struct table_row MONO_%s_TABLE[] = {\n",
           arguments[2]);
    struct resolver resolver = {.module = recorder.module, .source = &recorder.source};
    static struct mono_layout layout;
    mono_resolve_layout(&resolver, &layout);
    static struct sgen_layout sgen;
    sgen_resolve_layout(&resolver, &sgen);
    printf("    {0},\n};\n");
    if (!resolver_finish(&resolver, &error))
        errx(1, "%s", error.cause);
    map_free(&recorder.written);
    symbols_destroy(symbols);
    return 0;
}
