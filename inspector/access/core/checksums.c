// A chunk is checked when it is first read, so a command that reads little pays little. One that
// fails is treated as missing.
#include "inspector/access/core/core.h"
#include "support/parallel.h"
#include "symbols/file.h"

#include <zlib.h>

enum {
    // Of a longer view the caller may want little, and can read that instead.
    MAX_CHUNKS_CHECKED_FOR_VIEW = 4,
    CHUNKS_PER_TASK = 64,
};

enum chunk_state {
    CHUNK_UNCHECKED,
    CHUNK_SOUND,
    CHUNK_DAMAGED
};

uint32_t checksum_add_zeros(uint32_t sum, uint64_t size)
{
    static const uint8_t zeros[PAGE_BYTES];
    for (uint64_t step; size; size -= step) {
        step = min_u64(size, sizeof zeros);
        sum = crc32_z(sum, zeros, step);
    }
    return sum;
}

bool core_use_checksums(struct target *target, struct bytes note)
{
    struct core *core = core_of(target);
    if (note.size < sizeof(uint32_t))
        return false;
    size_t covered = note.data + note.size - sizeof(uint32_t) - core->file.data;
    if (crc32_z(0, core->file.data, covered) != load_u32(core->file.data + covered))
        return false;
    size_t count = note.size / sizeof(uint32_t) - 1;
    free(core->checksums.states);
    core->checksums =
        (struct checksums){.start = align_up(covered + sizeof(uint32_t), PAGE_BYTES),
                           .end = core->layout.expected_size,
                           .sums = note.data,
                           .count = count,
                           .states = memory_new(count, sizeof *core->checksums.states),
                           .sum_of_zeros = checksum_add_zeros(0, CHECKSUM_CHUNK_SIZE)};
    return true;
}

static bool chunk_matches(const struct core *core, size_t index)
{
    const struct checksums *checksums = &core->checksums;
    uint64_t offset = checksums->start + index * CHECKSUM_CHUNK_SIZE;
    uint32_t expected = load_u32(checksums->sums + index * sizeof expected);
    if (offset >= checksums->end)
        return false;
    size_t size = min_u64(CHECKSUM_CHUNK_SIZE, checksums->end - offset);
    if (offset + size > core->file.size)
        return false;
    if (expected == checksums->sum_of_zeros && core_hole_at(core, offset) >= size)
        return true;
    // Not through the mapping, whose pages would count against our memory.
    uint8_t bytes[CHECKSUM_CHUNK_SIZE];
    return file_read(core->fd, offset, bytes, size) == size && crc32_z(0, bytes, size) == expected;
}

static bool chunk_is_sound(struct core *core, size_t index)
{
    struct checksums *checksums = &core->checksums;
    if (index < checksums->count && checksums->states[index] == CHUNK_UNCHECKED)
        checksums->states[index] = chunk_matches(core, index) ? CHUNK_SOUND : CHUNK_DAMAGED;
    if (index < checksums->count && checksums->states[index] == CHUNK_SOUND)
        return true;
    core->target.has_checksum_mismatch = true;
    return false;
}

size_t core_sound_length(struct core *core, uint64_t offset, size_t size)
{
    if (!core->checksums.sums)
        return size;
    size_t done = 0;
    for (uint64_t at = offset - core->checksums.start;
         done < size && chunk_is_sound(core, (at + done) / CHECKSUM_CHUNK_SIZE);)
        done += CHECKSUM_CHUNK_SIZE - (at + done) % CHECKSUM_CHUNK_SIZE;
    return min_u64(done, size);
}

bool core_may_view(struct core *core, uint64_t offset, size_t size)
{
    const struct checksums *checksums = &core->checksums;
    size_t first = (offset - checksums->start) / CHECKSUM_CHUNK_SIZE, unchecked = 0;
    size_t end = min_u64(first + size / CHECKSUM_CHUNK_SIZE + 1, checksums->count);
    for (size_t i = first; i < end; i++)
        if (checksums->states[i] == CHUNK_UNCHECKED && ++unchecked > MAX_CHUNKS_CHECKED_FOR_VIEW)
            return false;
    return core_sound_length(core, offset, size) == size;
}

static void check_chunks(void *context, unsigned worker, size_t task)
{
    (void)worker;
    struct core *core = context;
    size_t end = min_u64((task + 1) * CHUNKS_PER_TASK, core->checksums.count);
    for (size_t i = task * CHUNKS_PER_TASK; i < end; i++)
        chunk_is_sound(core, i);
}

bool core_check_all(struct target *target, struct error *error)
{
    struct core *core = core_of(target);
    size_t tasks = (core->checksums.count + CHUNKS_PER_TASK - 1) / CHUNKS_PER_TASK;
    return parallel_for(tasks, check_chunks, core, error);
}
