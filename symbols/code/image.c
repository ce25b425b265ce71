#include "symbols/code/image.h"

#include "symbols/module.h"

#include <dwarf.h>
#include <zlib.h>

static struct file_section read_section(Elf *elf, const char *name)
{
    Elf_Scn *section = section_named(elf, name);
    Elf_Data *data = elf_rawdata(section, NULL);
    GElf_Shdr header;
    if (!data || !data->d_buf || !gelf_getshdr(section, &header) ||
        header.sh_addr + data->d_size < header.sh_addr)
        return (struct file_section){0};
    return (struct file_section){{header.sh_addr, header.sh_addr + data->d_size}, data->d_buf};
}

struct file_image file_image_of(struct module *module)
{
    GElf_Ehdr header;
    struct file_image image = {
        .bias = module->bias,
        .is_position_independent = gelf_getehdr(module->elf, &header) && header.e_type == ET_DYN,
        .text = read_section(module->elf, ".text"),
        .constants = read_section(module->elf, ".rodata"),
        .data = read_section(module->elf, ".data"),
        .got = read_section(module->elf, ".got"),
        .frame_index = read_section(module->elf, ".eh_frame_hdr"),
        .frames = read_section(module->elf, ".eh_frame"),
        .module = module,
    };
    if (image.data.bytes)
        image.variables = (struct range){image.data.range.start, module->range.end - module->bias};
    return image;
}

char *file_image_identity(const struct file_image *image)
{
    struct build_id id = build_id_of_elf(image->module->elf);
    if (id.hex[0])
        return memory_format("build ID %s", id.hex);
    size_t size = 0;
    const char *bytes = elf_rawfile(image->module->elf, &size);
    return memory_format("no build ID, %zu bytes, CRC-32 %08lx", size,
                         crc32_z(0, (const Bytef *)bytes, size));
}

const char *file_image_string(const struct file_image *image, address_t address)
{
    const uint8_t *start = section_bytes(&image->constants, address, 1);
    return start && memchr(start, 0, image->constants.range.end - address) ? (const char *)start
                                                                           : NULL;
}

// Every linker writes the index in one encoding: a header, then for each function the offsets of
// its code and of its record. The record holds the size of the code in its fourth word.
range_list file_image_functions(const struct file_image *image)
{
    static const uint8_t ENCODING[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                       DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const unsigned header_size = 12, entry_size = 8, record_size = 16;
    range_list functions = {0};
    address_t index = image->frame_index.range.start, previous_end = 0;
    const uint8_t *header = section_bytes(&image->frame_index, index, header_size), *entry;
    if (!header || memcmp(header, ENCODING, sizeof ENCODING) != 0)
        return functions;
    for (address_t at = index + header_size;
         (entry = section_bytes(&image->frame_index, at, entry_size)); at += entry_size) {
        address_t start = index + sign_extend(load_u32(entry), 32);
        const uint8_t *record = section_bytes(
            &image->frames, index + sign_extend(load_u32(entry + 4), 32), record_size);
        uint32_t size = record ? load_u32(record + 12) : 0;
        if (size && start >= previous_end && section_bytes(&image->text, start, size)) {
            previous_end = start + size;
            vector_push(&functions, (struct range){start, previous_end});
        }
    }
    return functions;
}

static void add_got_targets(const struct file_image *image, Elf_Scn *section,
                            const GElf_Shdr *header, struct map *targets)
{
    Elf_Data *relocations = elf_getdata(section, NULL);
    Elf_Data *symbols = elf_getdata(elf_getscn(image->module->elf, header->sh_link), NULL);
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; gelf_getrela(relocations, i, &relocation); i++)
        if (range_contains(image->got.range, relocation.r_offset) &&
            gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            *map_at(targets, relocation.r_offset) = symbol.st_value + relocation.r_addend;
}

struct map file_image_got_targets(const struct file_image *image)
{
    struct map targets = {0};
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->module->elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
            add_got_targets(image, section, &header, &targets);
    return targets;
}
