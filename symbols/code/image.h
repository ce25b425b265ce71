// A module's file as the loader would lay it out, read without symbols or debug information.
// Addresses are the file's own; add `bias` for the target's.
#ifndef SYMBOLS_CODE_IMAGE_H
#define SYMBOLS_CODE_IMAGE_H

#include "support/map.h"
#include "support/vector.h"
#include "symbols/symbols.h"

struct file_section {
    struct range range; // empty if the file has none
    const uint8_t *bytes;
};

struct file_image {
    address_t bias;
    bool is_position_independent;
    struct file_section text, constants, data, got, frame_index, frames;
    struct range variables; // .data and .bss
    struct module *module;
};

// Lasts as long as the module.
struct file_image file_image_of(struct module *module);

// NULL unless all `size` bytes are in the section.
static inline const uint8_t *section_bytes(const struct file_section *section, address_t address,
                                           uint64_t size)
{
    return range_contains(section->range, address) && size <= section->range.end - address
               ? section->bytes + (address - section->range.start)
               : NULL;
}

// What tells this file from other builds: "build ID ...", or else its size and CRC-32. The caller
// frees it.
char *file_image_identity(const struct file_image *image);
// The constant string at `address`, or NULL.
const char *file_image_string(const struct file_image *image, address_t address);
// The extent of each function in .text, in order, from the call-frame information.
range_list file_image_functions(const struct file_image *image);
// Maps each slot of the global offset table to the address in this file that it stands for.
struct map file_image_got_targets(const struct file_image *image);

#endif
