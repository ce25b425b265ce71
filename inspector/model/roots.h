// What holds objects from outside the heap.
#ifndef INSPECTOR_MODEL_ROOTS_H
#define INSPECTOR_MODEL_ROOTS_H

#include "inspector/model/execution.h"
#include "inspector/model/lines.h"
#include "inspector/model/methods.h"
#include "inspector/model/type.h"

// In the order in which `why` prefers them.
enum root_kind {
    ROOT_STATIC, // a static field, or a named global
    ROOT_THREAD_STATIC,
    ROOT_HANDLE,
    ROOT_RANGE, // registered by the host or by the runtime itself
    ROOT_FINALIZER,
    ROOT_STACK,
    ROOT_REGISTER,
    ROOT_KIND_COUNT,
};

enum {
    NO_THREAD = -1
};

// Handles and the finalizer queue have lists of their own, and decoders do not repeat them here.
struct root {
    enum root_kind kind;
    bool is_conservative; // the value may point inside an object or at none, and it pins
    bool is_undeclared;   // a static that is no reference, but that the collector takes for one
    int32_t thread;       // index in heap.threads, or NO_THREAD
    address_t slot;       // 0 for a register
    address_t value;
    // "Namespace.Class.field", a range's label or a register's name. NULL for a stack slot, which
    // is named by its frame.
    const char *name;
    const char *assembly; // that declares a static, if it is one of the program's own
    // If the value is a register that callees have only passed on or saved, an address in the frame
    // of the function that it belongs to; otherwise 0.
    address_t owner;
};

enum handle_kind {
    HANDLE_WEAK,
    HANDLE_WEAK_TRACKING, // outlasts finalization
    HANDLE_STRONG,
    HANDLE_PINNED,
    HANDLE_KIND_COUNT,
};

struct handle {
    enum handle_kind kind;
    uint64_t id;      // the value that the program holds
    address_t target; // 0 if null or collected
};

enum finalizer_state {
    FINALIZER_REGISTERED, // keeps nothing alive
    FINALIZER_READY,      // dead, and kept until its finalizer has run
};

struct finalizer {
    address_t object;
    enum finalizer_state state;
};

enum frame_kind {
    FRAME_MANAGED,
    FRAME_NATIVE,
    FRAME_JITTING
};

// One whose value at the stop is certain.
struct frame_argument {
    const char *name;
    const struct value_type *type; // a reference, or a scalar of at most eight bytes
    uint64_t bits;
};

struct frame {
    enum frame_kind kind;
    const char *name;
    address_t ip;               // 0 for a frame that the host reported
    struct range stack;         // the slots that it owns; may be empty
    const char *parameters;     // "(int, string)"; NULL if unknown
    struct method method;       // set along with the name; it means little for a native frame
    struct source_place source; // read it through frame_source
    struct heap *unlocated_in;  // NULL once `source` is filled
    const struct frame_argument *arguments; // see heap_locate_frames
    uint32_t argument_count;
    enum frame_role role;
    enum method_origin origin;
    bool is_freed;     // the runtime compiled this code, and has since freed it
    bool returns_text; // of a wrapper that calls native code; read only on a thread that crashed
    uint64_t omitted;  // past MAX_FRAMES, one frame stands for this many in the middle of the stack
};

struct heap_thread {
    int32_t tid;
    const char *name;  // never NULL
    bool is_finalizer; // runs the finalizers
    int32_t fatal_signal;
    struct range stack;
    VECTOR(struct frame) frames; // innermost first
    // Of a thread that was not blocked in the kernel: its registers and the top of its stack,
    // where a write barrier that it is half-way through has its operands.
    address_list working_values;
    address_t object; // the runtime's own object for the thread; 0 if it has none

    // Read with PART_WAITS.
    uint32_t lock_id;     // what the locks that it holds call it; 0 if it can hold none
    address_list mutexes; // the handles of the Mutexes that it owns
    struct thread_wait wait;
    struct first_signal fault;
    enum stop_role stop_role;
    bool is_background; // it does not keep the process alive; so are all the runtime's own
    struct processor_use processor;
};

#endif
