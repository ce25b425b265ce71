// What the files of this directory share.
#ifndef SYMBOLS_MODULE_H
#define SYMBOLS_MODULE_H

#include "support/map.h"
#include "support/text.h"
#include "symbols/file.h"
#include "symbols/index.h"
#include "symbols/symbols.h"

#include <elfutils/libdwfl.h>

struct function {
    struct range range;
    const char *name;
    unsigned rank; // among aliases, the highest is shown
};

struct unit_range {
    struct range range;
    Dwarf_Die die;
};

struct module {
    struct symbols *symbols;
    const char *path;       // the target's name for the file
    const char *local_path; // ours
    struct range range;
    Dwfl_Module *handle;
    Elf *elf;
    address_t bias;

    bool has_debug_file;
    const char *debug_path;
    int offered_fd; // a checked debug file that libdwfl has yet to ask for, or -1

    Dwarf *dwarf; // set once it is indexed
    address_t dwarf_bias;
    Dwarf *alt_dwarf, *named_dwarf; // opened by us, not by libdwfl
    int alt_fd, named_fd;
    struct name_index index;

    bool has_functions;
    VECTOR(struct function) functions;
    bool has_units;
    VECTOR(struct unit_range) units; // sorted, by the addresses that DWARF uses
};

struct module_place {
    address_t start;
    struct module *module;
};

struct known_frame {
    Dwarf_Frame *frame;
    uint64_t changed_registers; // a bit for each that the caller may have another value in
};

struct symbols {
    struct symbols_options options;
    const struct arch *arch;
    Dwfl *dwfl;
    VECTOR(struct module_place) modules; // sorted
    struct map frame_by_address;         // to an index in `frames`
    VECTOR(struct known_frame) frames;
    struct arena arena;
};

// NULL if there is none, or if it takes no room in the file.
Elf_Scn *section_named(Elf *elf, const char *name);

bool module_has_own_dwarf(struct module *module);

// Where the executable keeps its own copy of a variable that `module` exports, or 0.
address_t module_copied_variable(struct module *module, const char *name);

// libdwfl's find_debuginfo callback. It searches nowhere, and hands over `offered_fd`.
int debug_file_hand_over(Dwfl_Module *handle, void **user_data, const char *name, Dwarf_Addr base,
                         const char *file_name, const char *link, GElf_Word crc, char **found);
// Each offers a separate debug file to libdwfl if it finds the right one.
bool debug_file_find(struct module *module, text_buffer *searched);
// For a file that was copied from where its package put it. Slow: it reads every debug directory.
bool debug_file_find_anywhere(struct module *module, text_buffer *searched);
bool debug_file_use(struct module *module, const char *path, struct error *error);
bool debug_file_fetch(struct module *module, text_buffer *searched);
// Attaches the file that dwz moved shared entries to, if `dwarf` names one.
bool debug_file_attach_alt(struct module *module, Dwarf *dwarf, struct error *error);

#endif
