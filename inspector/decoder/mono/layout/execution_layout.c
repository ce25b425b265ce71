#include "inspector/decoder/mono/layout/execution_layout.h"

#define VARIABLE(names) resolve_variable(resolver, "?" names)
#define MEMBER(types, paths) resolve_member(resolver, "?" types, paths)
#define ENUMERATOR(names) resolve_enumerator(resolver, "?" names)
#define SIZE(types) resolve_size(resolver, "?" types)

static void resolve_monitors(struct resolver *resolver, struct execution_layout *layout)
{
    layout->lock.word = MEMBER("_MonoObject|MonoObject", "synchronisation");
    layout->lock.status_mask = ENUMERATOR("LOCK_WORD_STATUS_MASK");
    layout->lock.inflated = ENUMERATOR("LOCK_WORD_INFLATED");
    layout->lock.nest_mask = ENUMERATOR("LOCK_WORD_NEST_MASK");
    layout->lock.nest_shift = ENUMERATOR("LOCK_WORD_NEST_SHIFT");
    layout->lock.owner_shift = ENUMERATOR("LOCK_WORD_OWNER_SHIFT");

    layout->monitor.arrays = VARIABLE("monitor_allocated");
    layout->monitor.next_array = MEMBER("_MonitorArray", "next");
    layout->monitor.count = MEMBER("_MonitorArray", "num_monitors");
    layout->monitor.monitors = MEMBER("_MonitorArray", "monitors");
    layout->monitor.size = SIZE("_MonoThreadsSync");
    layout->monitor.status = MEMBER("_MonoThreadsSync", "status");
    layout->monitor.nest = MEMBER("_MonoThreadsSync", "nest");
    layout->monitor.wait_list = MEMBER("_MonoThreadsSync", "wait_list");
    layout->monitor.next_waiter = MEMBER("GSList", "next");
    layout->monitor.waiter_event = MEMBER("GSList", "data");
    layout->monitor.gate = MEMBER("_MonoThreadsSync", "entry_cond|entry_sem");
    layout->monitor.gate_size = MEMBER("_MonoThreadsSync", "entry_cond").exists
                                    ? SIZE("MonoCoopCond")
                                    : SIZE("MonoCoopSem");
}

static void resolve_handle_table(struct resolver *resolver, struct execution_layout *layout)
{
    layout->handle_table.slots = VARIABLE("private_handles");
    layout->handle_table.size = SIZE("MonoW32HandleBase");
    layout->handle_table.type = MEMBER("MonoW32HandleBase", "type");
    layout->handle_table.specific = MEMBER("MonoW32HandleBase", "specific");
    layout->handle_table.owner = MEMBER("_WapiHandle_mutex", "tid");
    layout->handle_table.mutex = ENUMERATOR("MONO_W32HANDLE_MUTEX");
    layout->handle_table.named_mutex = ENUMERATOR("MONO_W32HANDLE_NAMEDMUTEX");
}

static void resolve_waits(struct resolver *resolver, struct execution_layout *layout)
{
    layout->thread.info_size = SIZE("MonoThreadInfo");
    layout->thread.small_id = MEMBER("MonoThreadInfo", "small_id");
    layout->thread.handle = MEMBER("_MonoInternalThread", "handle");
    layout->thread.owned_mutexes = MEMBER("_MonoInternalThread", "owned_mutexes");
    layout->thread.state = MEMBER("_MonoInternalThread", "state");
    layout->thread.handle_size = SIZE("MonoW32Handle");
    if (!layout->thread.handle_size)
        resolve_handle_table(resolver, layout);

    layout->type_lock.size = SIZE("TypeInitializationLock");
    layout->type_lock.initializing_thread = MEMBER("TypeInitializationLock", "initializing_tid");
    layout->type_lock.waiting_count = MEMBER("TypeInitializationLock", "waiting_count");

    layout->stop.running = ENUMERATOR("STATE_RUNNING");
    layout->stop.suspend_requested = ENUMERATOR("STATE_ASYNC_SUSPEND_REQUESTED");
    layout->stop.blocking_suspend_requested = ENUMERATOR("STATE_BLOCKING_SUSPEND_REQUESTED");
}

static void resolve_pool(struct resolver *resolver, struct execution_layout *layout)
{
    layout->pool.worker = VARIABLE("worker@threadpool-worker-default.c");
    layout->pool.pointer = VARIABLE("threadpool@threadpool-ms.c");
    layout->pool.working = MEMBER("ThreadPoolWorker|ThreadPool", "counters._.working");
    layout->pool.max_working = MEMBER("ThreadPoolWorker|ThreadPool", "counters._.max_working");
    layout->pool.limit = MEMBER("ThreadPoolWorker|ThreadPool", "limit_worker_max");
}

static void resolve_interpreter(struct resolver *resolver, struct execution_layout *layout)
{
    layout->interpreter.context = MEMBER("MonoJitTlsData", "interp_context");
    layout->interpreter.first = MEMBER("ThreadContext", "data_stack.first");
    layout->interpreter.current = MEMBER("ThreadContext", "data_stack.current");
    layout->interpreter.data = MEMBER("_StackFragment", "data");
    layout->interpreter.position = MEMBER("_StackFragment", "pos");
    layout->interpreter.next = MEMBER("_StackFragment", "next");
}

void mono_resolve_execution(struct resolver *resolver, struct execution_layout *layout)
{
    resolve_monitors(resolver, layout);
    resolve_waits(resolver, layout);
    resolve_pool(resolver, layout);
    resolve_interpreter(resolver, layout);
    layout->counters.pointer = VARIABLE("mono_perfcounters");
    layout->counters.throws = MEMBER("MonoPerfCounters", "exceptions_thrown");
    layout->delegates.table = MEMBER("MonoJitDomainInfo", "delegate_trampoline_hash");
    layout->delegates.klass = MEMBER("MonoClassMethodPair", "klass");
    layout->delegates.method = MEMBER("MonoClassMethodPair", "method");
    layout->signature = MEMBER("_MonoMethod", "signature");
    layout->result = MEMBER("_MonoMethodSignature", "ret");
    layout->signal_stack = MEMBER("MonoJitTlsData", "signal_stack");
    layout->signal_stack_size = MEMBER("MonoJitTlsData", "signal_stack_size");
    layout->fault_context = MEMBER("MonoJitTlsData", "orig_ex_ctx");
    layout->trace_entry_size = SIZE("ExceptionTraceIp");
}
