#include "inspector/decoder/mono/stacks/thread_roots.h"

// A function saves a register because it uses it. But the wrapper of a call to native code saves
// them all, and where native code saves them is not known, so there only a change of value tells.
static bool sets_register(const activation_list *activations, size_t index, uint8_t number)
{
    const struct activation *frame = &activations->items[index];
    if (index + 1 == activations->count ||
        frame->state.registers.general[number] != frame[1].state.registers.general[number])
        return true;
    return index > 0 && frame->point->has_rule && frame->point->rule.saved_at[number] &&
           frame->point->code.kind != CODE_TRAMPOLINE && frame[-1].point->code.kind != CODE_NATIVE;
}

// For each frame and register, the frame that put there the value which it has.
static uint32_t *find_setters(const struct arch *arch, const activation_list *activations)
{
    uint32_t *setters = memory_new(activations->count, arch->callee_saved_count * sizeof *setters);
    for (size_t index = activations->count; index-- > 0;)
        for (size_t i = 0; i < arch->callee_saved_count; i++)
            setters[index * arch->callee_saved_count + i] =
                sets_register(activations, index, arch->callee_saved[i])
                    ? index
                    : setters[(index + 1) * arch->callee_saved_count + i];
    return setters;
}

// Whether `root`, found in the callee of `frame`, is the value of one of `frame`'s registers.
static bool is_copy_of(const struct root *root, const struct activation *frame, bool has_callee,
                       uint8_t number)
{
    if (frame->state.registers.general[number] != root->value)
        return false;
    if (!has_callee || !frame[-1].point->has_rule)
        return true;
    int32_t saved_at = frame[-1].point->rule.saved_at[number];
    return saved_at && frame->state.registers.sp + saved_at == root->slot;
}

void mono_trace_saved_registers(const struct arch *arch, const activation_list *activations,
                                struct root *roots, size_t count)
{
    if (!activations->count)
        return;
    uint32_t *setters = find_setters(arch, activations);
    size_t frame = 0;
    for (struct root *root = roots; root < roots + count; root++) {
        // Stack roots come in ascending order, as the frames do.
        while (root->slot && frame < activations->count &&
               activations->items[frame].stack.end <= root->slot)
            frame++;
        size_t caller = root->slot ? frame + 1 : 0;
        for (size_t i = 0; caller < activations->count && i < arch->callee_saved_count; i++) {
            if (!is_copy_of(root, &activations->items[caller], caller > 0, arch->callee_saved[i]))
                continue;
            const struct activation *setter =
                &activations->items[setters[caller * arch->callee_saved_count + i]];
            root->owner = setter->state.registers.sp;
        }
    }
    free(setters);
}
