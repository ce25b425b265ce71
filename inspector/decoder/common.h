// Work that is the same in every decoder.
#ifndef INSPECTOR_DECODER_COMMON_H
#define INSPECTOR_DECODER_COMMON_H

#include "inspector/model/decoder.h"

// The C string at `address`, fit to be stored as a name; NULL if unreadable or too long.
const char *decoder_read_name(struct decoder *decoder, struct heap *heap, address_t address);

// Adds `root` if its value points into a space.
void decoder_offer_root(struct heap *heap, struct root root);
// Adds a copy of `model` for each aligned word of `range` that points into a space.
void decoder_scan_range(struct decoder *decoder, struct heap *heap, struct range range,
                        struct root model);
// The same for a range of tagged values.
void decoder_scan_tagged(struct decoder *decoder, struct heap *heap, struct range range,
                         struct root model);
// The same for a thread's general registers, and its vector registers if the collector scans those.
void decoder_scan_registers(struct heap *heap, int32_t thread_index,
                            const struct target_thread *thread, bool with_vectors);
// The same for one value that a collector saved from a register. `name` is not copied.
void decoder_scan_register(struct heap *heap, int32_t thread_index, const char *name,
                           uint64_t value);

// The lowest slot in use on a thread's own stack, `red_zone` bytes below its stack pointer; 0 if it
// is unknown. In a signal handler on another stack, as after a crash, the thread's frames tell.
address_t decoder_stack_top(const struct heap_thread *thread, address_t sp, uint32_t red_zone);
// Adds the roots of a thread's stack from `top` on, or a gap if that is not in the stack.
void decoder_scan_stack(struct decoder *decoder, struct heap *heap, int32_t thread_index,
                        address_t top);

// Fills heap.threads, in the order of target_threads, with what the kernel knows: tid, name,
// fatal signal and working values.
void decoder_list_threads(struct decoder *decoder, struct heap *heap);

// The stack of a thread that the collector does not know; empty if its stack pointer is unmapped.
struct range decoder_guess_stack(struct decoder *decoder, const struct target_thread *thread);
// As symbols_unwind, on the target's stack.
enum unwind_result decoder_unwind_native(struct decoder *decoder, struct unwind_state *state);

enum {
    // Below MAX_FRAMES, since a frame is added for each method that is being compiled.
    MAX_UNWOUND_FRAMES = MAX_FRAMES - 1024,
    OUTERMOST_FRAMES_KEPT = 4096,
};

// Makes room in a full list of frames by dropping those from `stand_in + 1` up to the outermost
// few. Returns how many it dropped. The frame at `stand_in` should then stand for them too.
size_t decoder_drop_middle_frames(void *frames, size_t *count, size_t frame_size, size_t stand_in);
// The name of a frame that stands for `count` omitted ones.
const char *decoder_name_omission(struct heap *heap, uint64_t count);

// The name of the native function at `ip`, or else its address and file. Too slow for the pause.
const char *decoder_function_name(struct decoder *decoder, struct heap *heap, address_t ip);
// Its line, by DWARF.
struct source_place decoder_locate_native(struct decoder *decoder, struct heap *heap, address_t ip);

// Adds the dirty cards of heap.card_format that lie over blocks and large objects, and leaves
// heap.cards in order: call it after decoder_read_mod_union. Unless `second_table` is 0, a card is
// also dirty if it is so there.
void decoder_read_cards(struct decoder *decoder, struct heap *heap, address_t second_table);
// Adds the dirty cards of a mod-union table with one byte for each card that `covered` touches.
// `table` may be 0.
void decoder_read_mod_union(struct decoder *decoder, struct heap *heap, struct range covered,
                            address_t table);
// The same for many blocks at once; `tables` has an entry, not 0, for each of `blocks`.
void decoder_read_block_mod_unions(struct decoder *decoder, struct heap *heap,
                                   const address_list *blocks, const address_list *tables);

#endif
