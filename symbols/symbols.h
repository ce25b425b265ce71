// The ELF modules of one address space and their DWARF. Not thread-safe.
#ifndef SYMBOLS_SYMBOLS_H
#define SYMBOLS_SYMBOLS_H

#include "support/error.h"
#include "symbols/arch/arch.h"
#include "symbols/member.h"

struct symbols;
struct module;

struct symbols_options {
    const char *root;       // debug files are also looked for under this directory; may be NULL
    const char *debug_file; // tried first by module_load_dwarf; may be NULL
    bool use_debuginfod;
};

struct symbols *symbols_create(const struct symbols_options *options);
void symbols_destroy(struct symbols *symbols);

// Must come before the first module. `arch` is not copied.
void symbols_set_arch(struct symbols *symbols, const struct arch *arch);
// Adds the ELF file that is mapped over `range` from its first byte, and takes `fd`. `path` is the
// target's own name for it. A file that is not ELF, or is known already, is ignored.
void symbols_add_module(struct symbols *symbols, const char *path, int fd, struct range range);

// The first module whose own symbol tables define `name`, or NULL. Opens no debug file.
struct module *symbols_module_defining(struct symbols *symbols, const char *name);
// The same for a function. A host that loads a library may give its pointers the functions' names.
struct module *symbols_module_with_function(struct symbols *symbols, const char *name);
struct module *symbols_module_at(struct symbols *symbols, address_t address);

// The name of the function that holds `address`, or NULL. It lasts as long as `symbols`.
const char *symbols_function_name(struct symbols *symbols, address_t address);

struct source_line {
    const char *file;      // NULL if unknown
    const char *directory; // that a relative `file` starts from; may be NULL
    uint32_t line;
};

// Code that was inlined from another file gets the line that called it. The texts last as long as
// `symbols`. Asks no debuginfod server.
struct source_line symbols_source_line(struct symbols *symbols, address_t address);
// Whether that would need no file that is not open already.
bool symbols_has_lines_open(struct symbols *symbols, address_t address);

const char *module_path(const struct module *module);
bool module_defines(struct module *module, const char *name);
bool module_has_function(struct module *module, const char *name);
// The address of what the file exports under this name, or 0. Opens no debug file.
address_t module_exported(struct module *module, const char *name);
// Names a function for symbols_function_name, where no symbol does. `name` is not copied.
void module_name_function(struct module *module, const char *name, struct range range);
// What to subtract from an address to get the one that the file, and addr2line, know it by.
address_t module_bias(const struct module *module);
// Whether the file was linked against musl's C library.
bool module_uses_musl(struct module *module);
// Whether the file's read-only data holds `text`.
bool module_contains_text(struct module *module, const char *text);

// Finds and indexes the module's DWARF; the calls below need it. The error names the file, its
// build ID and the places searched, and is ERROR_NO_DEBUG_INFORMATION if none was found at all.
bool module_load_dwarf(struct module *module, struct error *error);

struct variable {
    address_t address;   // 0 if there is no such variable
    struct member shape; // the variable itself, as a member at offset 0
    // The compiler kept only a byte, which chooses between the variable's two values.
    bool is_shrunken;
    uint64_t values[2];
};

// `unit` picks among file-static namesakes by the end of their source path; it may be NULL.
struct variable module_variable(struct module *module, const char *name, const char *unit);
// The entry address, or 0.
address_t module_function(struct module *module, const char *name);

// `type` is a typedef or a tag. `path` is "name" or "outer.inner.name", and anonymous members are
// looked through. A leading '$' in `type` means the type of the variable of that name; arrays and
// pointers around either are looked through, which reaches types that have no name.
// "Type@unit.c" and "$name@unit.c" pick among namesakes, and "Type->member" is that member's type.
struct member module_member(struct module *module, const char *type, const char *path);
// 0 if unknown.
uint32_t module_type_size(struct module *module, const char *type);
bool module_enumerator(struct module *module, const char *name, int64_t *value);

#endif
