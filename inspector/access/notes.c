#include "inspector/access/notes.h"

#include <elf.h>

enum {
    NOTE_ALIGNMENT = 4
};

bool note_next(struct bytes *rest, struct note *note)
{
    Elf64_Nhdr header;
    if (rest->size < sizeof header)
        return false;
    memcpy(&header, rest->data, sizeof header);
    uint64_t contents = sizeof header + align_up(header.n_namesz, NOTE_ALIGNMENT);
    if (contents + header.n_descsz > rest->size)
        return false;
    *note = (struct note){
        .owner = bytes_slice(*rest, sizeof header, header.n_namesz),
        .contents = bytes_slice(*rest, contents, header.n_descsz),
        .type = header.n_type,
    };
    *rest = bytes_slice(*rest, contents + align_up(header.n_descsz, NOTE_ALIGNMENT), UINT64_MAX);
    return true;
}

bool note_is(const struct note *note, const char *owner, uint32_t type)
{
    return note->type == type && note->owner.size == strlen(owner) + 1 &&
           memcmp(note->owner.data, owner, note->owner.size) == 0;
}

uint64_t auxiliary_value(struct bytes vector, uint64_t type)
{
    for (size_t at = 0; at + sizeof(Elf64_auxv_t) <= vector.size; at += sizeof(Elf64_auxv_t))
        if (load_u64(vector.data + at) == type)
            return load_u64(vector.data + at + sizeof(uint64_t));
    return 0;
}
