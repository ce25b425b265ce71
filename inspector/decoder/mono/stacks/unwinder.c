#include "inspector/decoder/mono/stacks/unwinder.h"

#include "inspector/decoder/common.h"

enum {
    MAX_PROGRAM_SIZE = 1024,
    LMF_IS_EXTENDED = 2,
    LMF_IS_TRAMPOLINE = 4,
};

void mono_unwinder_init(struct unwinder *unwinder, struct mono *mono, struct heap *heap)
{
    *unwinder = (struct unwinder){.mono = mono, .heap = heap};
    require_whole(heap, mono_list_jit_tables(mono, &unwinder->tables), "list of app domains");
    require_whole(heap, mono_list_aot_modules(mono, &unwinder->tables), "list of AOT images");
}

void mono_unwinder_deinit(struct unwinder *unwinder)
{
    VECTOR_EACH(module, &unwinder->tables.aot_modules)
        vector_free(&module->methods);
    vector_free(&unwinder->tables.aot_modules);
    vector_free(&unwinder->tables.jit_tables);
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
    point->has_rule =
        size && size <= sizeof program &&
        reader_bytes(mono->base.reader, code->program.start, program, size) &&
        mono_run_unwind_program(program, size, ip - code->start, code->epilog, &point->rule);
    return point;
}

// A return address may be past the end of its function; the call is not.
static const struct code_point *point_of(struct unwinder *unwinder,
                                         const struct unwind_state *state)
{
    return look_up(unwinder, state->registers[REGISTER_RIP] - !state->is_interrupted);
}

static bool apply_rule(struct mono *mono, const struct unwind_rule *rule,
                       struct unwind_state *state)
{
    uint64_t faults = fault_count(mono);
    address_t cfa = state->registers[rule->cfa_register] + rule->cfa_offset;
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        if (rule->saved_at[i])
            state->registers[i] = peek_word(mono, cfa + rule->saved_at[i]);
    state->registers[REGISTER_RSP] = cfa;
    state->is_interrupted = false;
    return fault_count(mono) == faults;
}

// Stubs and PLT entries have no frame and no table, so their return address is on top.
static bool step_from_stub(struct unwinder *unwinder, struct unwind_state *state)
{
    const struct unwind_rule frameless = {.cfa_register = REGISTER_RSP,
                                          .cfa_offset = WORD_SIZE,
                                          .saved_at[REGISTER_RIP] = -WORD_SIZE};
    return state->is_interrupted && apply_rule(unwinder->mono, &frameless, state) &&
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
};

// Resumes at the nearest managed frame beyond the current one. The records lie on the stack, each
// above the one before, which bounds the search.
static bool step_by_lmf(struct walk *walk, struct unwind_state *state)
{
    struct mono *mono = walk->unwinder->mono;
    const struct thread_layout *layout = &mono->layout.thread;
    while (walk->lmf && range_contains(walk->stack, walk->lmf)) {
        address_t lmf = walk->lmf, link = peek(mono, lmf, layout->lmf.previous);
        address_t next = link & ~(address_t)SGEN_TAG_MASK, rsp = peek(mono, lmf, layout->lmf.rsp);
        walk->lmf = next > lmf ? next : 0;
        if (link & LMF_IS_EXTENDED || !range_contains(walk->stack, rsp) || rsp <= walk->reached)
            continue;
        *state = (struct unwind_state){0};
        state->registers[REGISTER_RSP] = rsp;
        state->registers[REGISTER_RIP] = peek_word(mono, rsp - WORD_SIZE);
        state->registers[REGISTER_RBP] =
            link & LMF_IS_TRAMPOLINE
                ? peek_word(mono, array_element(peek(mono, lmf, layout->lmf.trampoline_context),
                                                layout->context.registers, layout->context.rbp))
                : peek(mono, lmf, layout->lmf.rbp);
        return true;
    }
    return false;
}

// Stacks only rise, but for the one step from a signal handler's own stack.
static bool is_progress(const struct walk *walk, const struct unwind_state *from,
                        const struct unwind_state *to)
{
    address_t callee = from->registers[REGISTER_RSP], caller = to->registers[REGISTER_RSP];
    if (!walk->reached && range_contains(walk->stack, caller))
        return true;
    // The end of the stack, as Mono has it, may be short of the outermost native frames.
    return caller > callee && (!walk->reached || caller - callee <= range_size(walk->stack));
}

static enum unwind_result step(struct walk *walk, const struct activation *activation,
                               struct unwind_state *caller)
{
    struct mono *mono = walk->unwinder->mono;
    enum unwind_result result = UNWIND_UNKNOWN;
    *caller = activation->state;
    if (activation->point->has_rule)
        result = apply_rule(mono, &activation->point->rule, caller) ? UNWIND_STEPPED : result;
    else if (activation->point->code.kind == CODE_NATIVE)
        result = decoder_unwind_native(&mono->base, caller);
    if (result == UNWIND_OUTERMOST ||
        (result == UNWIND_STEPPED && is_progress(walk, &activation->state, caller)))
        return result;
    *caller = activation->state;
    if (step_from_stub(walk->unwinder, caller))
        return UNWIND_STEPPED;
    *caller = activation->state;
    return step_by_lmf(walk, caller) ? UNWIND_STEPPED : UNWIND_UNKNOWN;
}

void mono_unwind(struct unwinder *unwinder, const struct target_thread *thread, address_t info,
                 struct range stack, activation_list *activations)
{
    struct walk walk = {unwinder, stack, first_lmf(unwinder->mono, info), 0};
    struct unwind_state state = {.is_interrupted = true};
    memcpy(state.registers, thread->registers, sizeof state.registers);
    if (!thread->has_registers && !step_by_lmf(&walk, &state))
        return;
    for (enum unwind_result result = UNWIND_STEPPED; result == UNWIND_STEPPED;) {
        if (activations->count == MAX_FRAMES) {
            heap_add_gap(unwinder->heap, "only the innermost %d frames of thread %d were read",
                         MAX_FRAMES, thread->tid);
            return;
        }
        address_t rsp = state.registers[REGISTER_RSP];
        if (range_contains(stack, rsp))
            walk.reached = rsp;
        struct activation activation = {
            .state = state,
            .stack = {rsp - (state.is_interrupted ? RED_ZONE_SIZE : 0), rsp},
            .point = point_of(unwinder, &state),
        };
        result = step(&walk, &activation, &state);
        address_t end = result == UNWIND_OUTERMOST ? stack.end : state.registers[REGISTER_RSP];
        if (walk.reached || !range_contains(stack, end - 1))
            activation.stack.end = max_u64(rsp, end);
        vector_push(activations, activation);
    }
}
