// The messages about the process around the heap: its threads, native memory and resources.
#include "inspector/snapshot/schema_rows.h"

static const int NATIVE_USES[] = {USE_MALLOC, USE_POOLS, USE_IMAGES, USE_FREE,
                                  USE_CODE,   USE_FILES, USE_OTHER};
static const int FRAME_KINDS[] = {FRAME_MANAGED, FRAME_NATIVE, FRAME_JITTING};
static const int SYMBOLS_PROBLEMS[] = {SYMBOLS_OF_OTHER_BUILD, SYMBOLS_FOR_WINDOWS, SYMBOLS_DAMAGED,
                                       SYMBOLS_UNREADABLE, SYMBOLS_TOO_LARGE};
static const int METHOD_ORIGINS[] = {ORIGIN_UNKNOWN, ORIGIN_FRAMEWORK, ORIGIN_PROGRAM};
static const int FRAME_ROLES[] = {FRAME_ROLE_NONE, FRAME_ROLE_THROWS, FRAME_ROLE_REPORTS_UNHANDLED};
static const int WAIT_LIMITS[] = {WAIT_LIMIT_UNKNOWN, WAIT_FOREVER, WAIT_TIMED};
static const int RESOURCES[] = {RESOURCE_NONE,        RESOURCE_MONITOR, RESOURCE_PULSE,
                                RESOURCE_THREAD,      RESOURCE_MUTEX,   RESOURCE_STATIC_CONSTRUCTOR,
                                RESOURCE_NATIVE_MUTEX};
static const int CHILD_STATES[] = {CHILD_RUNS, CHILD_SLEEPS, CHILD_STOPPED, CHILD_WRITES,
                                   CHILD_READS};
static const int SYNC_ACTIONS[] = {SYNC_CREATES_EMPTY, SYNC_CREATES_WITH_PERMITS,
                                   SYNC_RELEASES,      SYNC_SIGNALS,
                                   SYNC_ARRIVES,       SYNC_TAKES};
static const int STOP_ROLES[] = {STOP_ROLE_NONE, STOP_ROLE_COLLECTOR, STOP_ROLE_STOPPED,
                                 STOP_ROLE_LATE};
static const int DESCRIPTOR_KINDS[] = {DESCRIPTOR_OTHER, DESCRIPTOR_FILE,    DESCRIPTOR_DEVICE,
                                       DESCRIPTOR_PIPE,  DESCRIPTOR_INOTIFY, DESCRIPTOR_SOCKET,
                                       DESCRIPTOR_TCP,   DESCRIPTOR_UDP,     DESCRIPTOR_UNIX};

#define OWNER native_tally
static const struct schema_member native_tally_members[] = {
    {ONE(1, count), NUMBER},
    {ONE(2, bytes), NUMBER},
    {ONE(3, resident), NUMBER},
};
static SCHEMA(native_tally);
#undef OWNER

#define OWNER native_kind_tally
static const struct schema_member native_kind_tally_members[] = {
    {ONE(1, use), CHOICE(NATIVE_USES)},
    {ONE(2, tally), MESSAGE(native_tally)},
};
static SCHEMA(native_kind_tally);
#undef OWNER

#define OWNER malloc_totals
static const struct schema_member malloc_totals_members[] = {
    {ONE(1, arenas), NUMBER}, {ONE(2, used), NUMBER},         {ONE(3, free), NUMBER},
    {ONE(4, mapped), NUMBER}, {ONE(5, mapped_count), NUMBER},
};
static SCHEMA(malloc_totals);
#undef OWNER

#define OWNER native_size
static const struct schema_member native_size_members[] = {
    {ONE(1, size), NUMBER},
    {ONE(2, tally), MESSAGE(native_tally)},
};
static SCHEMA(native_size);
#undef OWNER

#define OWNER owned_block
static const struct schema_member owned_block_members[] = {
    {ONE(1, tally), MESSAGE(native_tally)},
    {ONE(2, indirect), NUMBER},
};
static SCHEMA(owned_block);
#undef OWNER

#define OWNER native_field
static const struct schema_member native_field_members[] = {
    {ONE(1, class_name), NAME},
    {ONE(2, name), NAME},
};
static SCHEMA(native_field);
#undef OWNER

#define OWNER native_pointer
static const struct schema_member native_pointer_members[] = {
    {ONE(1, object), NUMBER},
    {ONE(2, block), NUMBER},
    {ONE(3, field), NUMBER},
    {ONE(4, is_interior), FLAG},
};
static SCHEMA(native_pointer);
#undef OWNER

#define OWNER native_call
static const struct schema_member native_call_members[] = {
    {ONE(1, caller), NAME},
    {ONE(2, callee), NAME},
};
static SCHEMA(native_call);
#undef OWNER

#define OWNER native_memory
static const struct schema_member native_memory_members[] = {
    {ONE(1, is_known), FLAG},
    {ONE(2, allocator), OPTIONAL_NAME},
    {ONE(3, is_walked), FLAG},
    {ONE(4, damage), OPTIONAL_NAME},
    {ONE(5, malloc), MESSAGE(malloc_totals)},
    {MANY(6, kinds), MESSAGE(native_kind_tally)},
    {MANY(7, sizes), MESSAGE(native_size)},
    {MANY(8, unowned_sizes), MESSAGE(native_size)},
    {MANY(9, owned), MESSAGE(owned_block)},
    {MANY(10, fields), MESSAGE(native_field)},
    {MANY(11, pointers), MESSAGE(native_pointer)},
    {MANY(12, imports), NAME},
    {MANY(13, unpaired_calls), MESSAGE(native_call)},
};
SCHEMA(native_memory);
#undef OWNER

#define OWNER thread_wait
static const struct schema_member thread_wait_members[] = {
    {ONE(1, is_asleep), FLAG},      {ONE(2, limit), CHOICE(WAIT_LIMITS)},
    {ONE(3, milliseconds), NUMBER}, {ONE(4, resource), CHOICE(RESOURCES)},
    {ONE(5, object), NUMBER},       {ONE(6, holder), NUMBER},
    {ONE(7, argument), NUMBER},     {ONE(8, channel), OPTIONAL_NAME},
};
static SCHEMA(thread_wait);
#undef OWNER

#define OWNER first_signal
static const struct schema_member first_signal_members[] = {
    {ONE(1, signal), NUMBER},    {ONE(2, sender), NUMBER},          {ONE(3, is_external), FLAG},
    {ONE(4, has_address), FLAG}, {ONE(5, is_stack_overflow), FLAG}, {ONE(6, address), NUMBER},
    {ONE(7, frame), NUMBER},
};
static SCHEMA(first_signal);
#undef OWNER

#define OWNER lock_format
static const struct schema_member lock_format_members[] = {
    {ONE(1, offset), NUMBER},      {ONE(2, owner_shift), NUMBER},  {ONE(3, depth_shift), NUMBER},
    {ONE(4, status_mask), NUMBER}, {ONE(5, inflated_bit), NUMBER}, {ONE(6, depth_mask), NUMBER},
};
static SCHEMA(lock_format);
#undef OWNER

#define OWNER monitor
static const struct schema_member monitor_members[] = {
    {ONE(1, address), NUMBER},
    {ONE(2, owner), NUMBER},
    {ONE(3, depth), NUMBER},
};
static SCHEMA(monitor);
#undef OWNER

#define OWNER pool_state
static const struct schema_member pool_state_members[] = {
    {ONE(1, is_known), FLAG},
    {ONE(2, busy), NUMBER},
    {ONE(3, allowed), NUMBER},
    {ONE(4, limit), NUMBER},
};
static SCHEMA(pool_state);
#undef OWNER

#define OWNER child_process
static const struct schema_member child_process_members[] = {
    {ONE(1, pid), NUMBER},        {ONE(2, started), NUMBER},
    {ONE(3, name), NAME},         {ONE(4, state), CHOICE(CHILD_STATES)},
    {ONE(5, descriptor), NUMBER}, {ONE(6, own_descriptor), NUMBER},
};
static SCHEMA(child_process);
#undef OWNER

#define OWNER sync_call
static const struct schema_member sync_call_members[] = {
    {ONE(1, action), CHOICE(SYNC_ACTIONS)},
    {ONE(2, method), NAME},
    {ONE(3, field), OPTIONAL_NAME},
    {ONE(4, is_indirect), FLAG},
};
static SCHEMA(sync_call);
#undef OWNER

#define OWNER processor_use
static const struct schema_member processor_use_members[] = {
    {ONE(1, has_total), FLAG},
    {ONE(2, total_ns), NUMBER},
    {ONE(3, recent_ns), NUMBER},
    {ONE(4, looks_running), NUMBER},
};
static SCHEMA(processor_use);
#undef OWNER

#define OWNER activity
static const struct schema_member activity_members[] = {
    {ONE(1, watched_ns), NUMBER},     {ONE(2, looks), NUMBER},  {ONE(3, counts_throws), FLAG},
    {ONE(4, looks_throwing), NUMBER}, {ONE(5, throws), NUMBER}, {ONE(6, all_throws), NUMBER},
};
static SCHEMA(activity);
#undef OWNER

#define OWNER callback
static const struct schema_member callback_members[] = {
    {ONE(1, delegate_class), NAME},
    {ONE(2, method), NAME},
};
static SCHEMA(callback);
#undef OWNER

#define OWNER execution
static const struct schema_member execution_members[] = {
    // 1 is FIELD_SHOWS_WAITS.
    {ONE(2, has_class_library), FLAG},
    {ONE(3, locks), MESSAGE(lock_format)},
    {ONE(4, has_monitors), FLAG},
    {MANY(5, monitors), MESSAGE(monitor)},
    {ONE(6, pool), MESSAGE(pool_state)},
    {ONE(7, stop_milliseconds), NUMBER},
    {ONE(8, trace_entry_words), NUMBER},
    {ONE(9, has_children), FLAG},
    {MANY(10, children), MESSAGE(child_process)},
    {MANY(11, sync_calls), MESSAGE(sync_call)},
    {ONE(12, knows_background), FLAG},
    {ONE(13, activity), MESSAGE(activity)},
    {MANY(14, callbacks), MESSAGE(callback)},
};
SCHEMA(execution);
#undef OWNER

#define OWNER frame_argument
static const struct schema_member frame_argument_members[] = {
    {ONE(1, name), NAME},
    {ONE(2, type), VALUE_TYPE},
    {ONE(3, bits), NUMBER},
};
static SCHEMA(frame_argument);
#undef OWNER

#define OWNER frame
static const struct schema_member frame_members[] = {
    {ONE(1, kind), CHOICE(FRAME_KINDS)},
    {ONE(2, name), NAME},
    {ONE(3, ip), NUMBER},
    {ONE(4, stack), MESSAGE(range)},
    {ONE(5, parameters), OPTIONAL_NAME},
    {ONE(6, role), CHOICE(FRAME_ROLES)},
    {ONE(7, omitted), NUMBER},
    {ARRAY(8, arguments, argument_count), MESSAGE(frame_argument)},
    {ONE(9, is_freed), FLAG},
    {ONE(10, returns_text), FLAG},
    {ONE(11, origin), CHOICE(METHOD_ORIGINS)},
};
static SCHEMA(frame);
#undef OWNER

#define OWNER heap_thread
static const struct schema_member heap_thread_members[] = {
    {ONE(1, tid), NUMBER},
    {ONE(2, name), NAME},
    {ONE(3, is_finalizer), FLAG},
    {ONE(4, fatal_signal), NUMBER},
    {ONE(5, stack), MESSAGE(range)},
    {MANY(6, frames), MESSAGE(frame)},
    {MANY(7, working_values), NUMBER},
    {ONE(8, object), NUMBER},
    {ONE(9, lock_id), NUMBER},
    {ONE(10, wait), MESSAGE(thread_wait)},
    {ONE(11, fault), MESSAGE(first_signal)},
    {ONE(12, stop_role), CHOICE(STOP_ROLES)},
    {MANY(13, mutexes), NUMBER},
    {ONE(14, is_background), FLAG},
    {ONE(15, processor), MESSAGE(processor_use)},
};
SCHEMA(heap_thread);
#undef OWNER

#define OWNER source_place
static const struct schema_member source_place_members[] = {
    {ONE(1, file), OPTIONAL_NAME},
    {ONE(2, line), NUMBER},
    {ONE(3, il_offset), NUMBER},
    {ONE(4, has_il_offset), FLAG},
};
static SCHEMA(source_place);
#undef OWNER

#define OWNER located_code
static const struct schema_member located_code_members[] = {
    {ONE(1, address), NUMBER},
    {ONE(2, is_await), FLAG},
    {ONE(3, state), NUMBER},
    {ONE(4, place), MESSAGE(source_place)},
};
static SCHEMA(located_code);
#undef OWNER

#define OWNER skipped_symbols
static const struct schema_member skipped_symbols_members[] = {
    {ONE(1, path), NAME},
    {ONE(2, problem), CHOICE(SYMBOLS_PROBLEMS)},
};
static SCHEMA(skipped_symbols);
#undef OWNER

#define OWNER source_lines
static const struct schema_member source_lines_members[] = {
    {MANY(1, known), MESSAGE(located_code)},
    {MANY(2, skipped), MESSAGE(skipped_symbols)},
};
SCHEMA(source_lines);
#undef OWNER

#define OWNER descriptor
static const struct schema_member descriptor_members[] = {
    {ONE(1, fd), NUMBER},           {ONE(2, kind), CHOICE(DESCRIPTOR_KINDS)},
    {ONE(3, name), NAME},           {ONE(4, peer), OPTIONAL_NAME},
    {ONE(5, state), OPTIONAL_NAME}, {ONE(6, inode), NUMBER},
    {ONE(7, unread), NUMBER},       {ONE(8, unsent), NUMBER},
    {ONE(9, has_closed), FLAG},
};
SCHEMA(descriptor);
#undef OWNER

#define OWNER quota
static const struct schema_member quota_members[] = {
    {ONE(1, limit), NUMBER},
    {ONE(2, used), NUMBER},
};
SCHEMA(quota);
#undef OWNER

#define OWNER quotas
static const struct schema_member quotas_members[] = {
    {ONE(1, descriptors), MESSAGE(quota)},  {ONE(2, address_space), MESSAGE(quota)},
    {ONE(3, data), MESSAGE(quota)},         {ONE(4, mappings), MESSAGE(quota)},
    {ONE(5, user_threads), MESSAGE(quota)}, {ONE(6, inotify), MESSAGE(quota)},
    {ONE(7, group_memory), MESSAGE(quota)}, {ONE(8, group_threads), MESSAGE(quota)},
};
SCHEMA(quotas);
#undef OWNER

#define OWNER provenance
static const struct schema_member provenance_members[] = {
    {ONE(1, pid), NUMBER},
    {ONE(2, command_line), OPTIONAL_NAME},
    {ONE(3, time), NUMBER},
    {ONE(4, milliseconds), NUMBER},
};
SCHEMA(provenance);
#undef OWNER
