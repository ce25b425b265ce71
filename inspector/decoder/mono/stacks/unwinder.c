#include "inspector/decoder/mono/stacks/unwinder.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/arch/arch.h"

enum {
    MAX_PROGRAM_SIZE = 1024,
    LMF_IS_EXTENDED = 2,
};

void mono_unwinder_init(struct unwinder *unwinder, struct mono *mono, struct heap *heap)
{
    *unwinder = (struct unwinder){.mono = mono, .heap = heap};
    require_whole(heap, mono_list_jit_tables(mono, &unwinder->tables), "list of app domains");
    require_whole(heap, mono_list_aot_modules(mono, &unwinder->tables), "list of AOT images");
}

void mono_unwinder_deinit(struct unwinder *unwinder)
{
    mono_code_tables_free(&unwinder->tables);
    map_free(&unwinder->points);
    arena_free(&unwinder->arena);
}

static const struct code_point *look_up(struct unwinder *unwinder, address_t ip)
{
    struct mono *mono = unwinder->mono;
    struct code_point *point = map_get_pointer(&unwinder->points, ip);
    if (point)
        return point;
    point = arena_new(&unwinder->arena, 1, sizeof *point);
    map_put_pointer(&unwinder->points, ip, point);
    point->ip = ip;
    struct code *code = &point->code;
    if (!mono_find_jit_code(mono, &unwinder->tables, ip, code))
        mono_find_aot_code(mono, &unwinder->tables, ip, code);
    uint8_t program[MAX_PROGRAM_SIZE];
    uint64_t size = range_size(code->program);
    point->has_rule = size && size <= sizeof program &&
                      reader_bytes(mono->base.reader, code->program.start, program, size) &&
                      mono_run_unwind_program(mono->base.arch, program, size, ip - code->start,
                                              code->epilog, &point->rule);
    // A return address leads here one byte short, where no instruction starts.
    const struct mono_arch *arch = mono_arch(mono);
    if (point->has_rule && arch->correct_rule_in_epilog && ip % sizeof(uint32_t) == 0)
        arch->correct_rule_in_epilog(mono, ip, &point->rule);
    return point;
}

static const struct code_point *point_of(struct unwinder *unwinder,
                                         const struct unwind_state *state)
{
    return look_up(unwinder, unwind_instruction(state));
}

static bool apply_rule(struct mono *mono, const struct unwind_rule *rule,
                       struct unwind_state *state)
{
    const struct arch *arch = mono->base.arch;
    struct registers *registers = &state->registers;
    // Only the innermost method can still have its return address in the link register.
    if (!rule->saved_at[arch->return_address] && !state->is_interrupted)
        return false;
    uint64_t faults = fault_count(mono);
    address_t cfa = *register_numbered(arch, registers, rule->cfa_register) + rule->cfa_offset;
    for (size_t number = 0; number <= arch->return_address; number++)
        if (rule->saved_at[number] &&
            !stack_copy_has_popped(&mono->base.reader->stack_copy, cfa + rule->saved_at[number]))
            *register_numbered(arch, registers, number) =
                peek_word(mono, cfa + rule->saved_at[number]);
    registers->pc = *register_numbered(arch, registers, arch->return_address) & arch->address_mask;
    registers->sp = cfa;
    state->is_interrupted = false;
    return fault_count(mono) == faults;
}

// Stubs and PLT entries have no frame and no table, so their return address is where the call
// left it.
static bool step_from_stub(struct unwinder *unwinder, struct unwind_state *state)
{
    struct mono *mono = unwinder->mono;
    return state->is_interrupted && apply_rule(mono, &mono_arch(mono)->frameless, state) &&
           point_of(unwinder, state)->has_rule;
}

// Mono chains a "last managed frame" record at each call from managed to native code.
static address_t first_lmf(struct mono *mono, address_t info)
{
    const struct thread_layout *layout = &mono->layout.thread;
    if (!info)
        return 0;
    address_t jit_data = peek(mono, info, layout->jit_data);
    address_t lmf = jit_data ? peek(mono, jit_data, layout->lmf.head) : 0;
    if (lmf)
        return lmf;
    address_t variable = peek_word(mono, array_element(info, layout->tls, layout->lmf_key));
    return variable ? peek_word(mono, variable) : 0;
}

struct walk {
    struct unwinder *unwinder;
    struct range stack;
    address_t lmf;     // the next record to try
    address_t reached; // the last stack pointer on the thread's own stack; 0 before the first
    address_t info;
};

// Resumes at the nearest managed frame beyond the current one. The records lie on the stack, each
// above the one before, which bounds the search.
static bool step_by_lmf(struct walk *walk, struct unwind_state *state)
{
    struct mono *mono = walk->unwinder->mono;
    const struct thread_layout *layout = &mono->layout.thread;
    while (walk->lmf && range_contains(walk->stack, walk->lmf)) {
        address_t lmf = walk->lmf, link = peek(mono, lmf, layout->lmf.previous);
        address_t next = link & ~(address_t)POINTER_TAG_MASK;
        walk->lmf = next > lmf ? next : 0;
        if (link & LMF_IS_EXTENDED)
            continue;
        struct registers saved = mono_arch(mono)->read_lmf(mono, lmf);
        if (range_contains(walk->stack, saved.sp) && saved.sp > walk->reached) {
            *state = (struct unwind_state){.registers = saved};
            return true;
        }
    }
    return false;
}

// Stacks only rise, but for the one step from a signal handler's own stack.
static bool moves_outward(const struct walk *walk, const struct unwind_state *from,
                          const struct unwind_state *to)
{
    address_t callee = from->registers.sp, caller = to->registers.sp;
    if (!walk->reached && range_contains(walk->stack, caller))
        return true;
    // The end of the stack, as Mono has it, may be short of the outermost native frames.
    return unwind_rises(from, to) && (!walk->reached || caller - callee <= range_size(walk->stack));
}

// `caller` starts as a copy of the activation's state.
static enum unwind_result step(struct walk *walk, const struct activation *activation,
                               struct unwind_state *caller)
{
    struct mono *mono = walk->unwinder->mono;
    enum unwind_result result = UNWIND_UNKNOWN;
    if (activation->point->has_rule)
        result = apply_rule(mono, &activation->point->rule, caller) ? UNWIND_STEPPED : result;
    else if (activation->point->code.kind == CODE_NATIVE)
        result = decoder_unwind_native(&mono->base, caller);
    if (result == UNWIND_OUTERMOST ||
        (result == UNWIND_STEPPED && moves_outward(walk, &activation->state, caller)))
        return result;
    *caller = activation->state;
    if (step_from_stub(walk->unwinder, caller))
        return UNWIND_STEPPED;
    *caller = activation->state;
    return step_by_lmf(walk, caller) ? UNWIND_STEPPED : UNWIND_UNKNOWN;
}

static bool undo_diversion(const struct walk *walk, const struct activation *callee,
                           struct unwind_state *caller)
{
    struct mono *mono = walk->unwinder->mono;
    if (!mono_arch(mono)->undo_diversion || caller->is_interrupted ||
        callee->point->code.kind != CODE_NATIVE ||
        symbols_module_at(mono->base.symbols, callee->point->ip) != mono->module)
        return false;
    struct member context = mono->layout.execution.fault_context;
    address_t jit_data = walk->info ? peek(mono, walk->info, mono->layout.thread.jit_data) : 0;
    // A layout that is derived has an array of places for the context.
    address_t first = jit_data + context.offset;
    uint32_t size = !jit_data || !context.exists ? 0 : context.stride ? context.size : WORD_SIZE;
    caller->is_interrupted = mono_arch(mono)->undo_diversion(
        mono, (struct range){first, first + size}, &caller->registers);
    return caller->is_interrupted;
}

static void omit_middle(activation_list *activations)
{
    struct activation *stand_in = &activations->items[MAX_FRAMES / 2];
    stand_in->omitted = max_u64(stand_in->omitted, 1) +
                        decoder_drop_middle_frames(activations->items, &activations->count,
                                                   sizeof *stand_in, MAX_FRAMES / 2);
    stand_in->stack.end = stand_in[1].stack.start;
}

void mono_unwind(struct unwinder *unwinder, const struct target_thread *thread, address_t info,
                 struct range stack, activation_list *activations)
{
    struct walk walk = {unwinder, stack, first_lmf(unwinder->mono, info), 0, info};
    struct unwind_state state = {thread->registers, .is_interrupted = true};
    if (!thread->has_registers && !step_by_lmf(&walk, &state))
        return;
    bool was_diverted = false;
    bool may_be_diverted = thread->fatal_signal || unwinder->heap->parts & PART_WAITS;
    for (enum unwind_result result = UNWIND_STEPPED; result == UNWIND_STEPPED;) {
        if (activations->count == MAX_UNWOUND_FRAMES)
            omit_middle(activations);
        address_t sp = state.registers.sp;
        if (range_contains(stack, sp))
            walk.reached = sp;
        // Filled in place, since copying registers is much of the cost of a frame.
        vector_reserve(activations, activations->count + 1);
        struct activation *activation = &activations->items[activations->count++];
        activation->state = state;
        activation->stack = (struct range){
            sp - (state.is_interrupted ? unwinder->mono->base.arch->red_zone : 0), sp};
        activation->point = point_of(unwinder, &state);
        activation->was_diverted = was_diverted;
        activation->omitted = 0;
        result = step(&walk, activation, &state);
        was_diverted = result == UNWIND_STEPPED && may_be_diverted &&
                       undo_diversion(&walk, activation, &state);
        address_t end = result == UNWIND_OUTERMOST ? stack.end : state.registers.sp;
        if (walk.reached || !range_contains(stack, end - 1))
            activation->stack.end = max_u64(sp, end);
    }
}
