inspector_libaccess_a_SOURCES += \
	inspector/access/process/armed_threads.c inspector/access/process/armed_threads.h \
	inspector/access/process/breakpoint.c inspector/access/process/breakpoint.h \
	inspector/access/process/call_log.c inspector/access/process/call_log.h \
	inspector/access/process/children.c inspector/access/process/children.h \
	inspector/access/process/crash_trap.c inspector/access/process/crash_trap.h \
	inspector/access/process/crowd.h \
	inspector/access/process/crowd_timer.c inspector/access/process/crowd_timer.h \
	inspector/access/process/descriptors.c \
	inspector/access/process/fatal_signals.c inspector/access/process/fatal_signals.h \
	inspector/access/process/maps.c \
	inspector/access/process/memory.c \
	inspector/access/process/page_map.c inspector/access/process/page_map.h \
	inspector/access/process/perf_events.c inspector/access/process/perf_events.h \
	inspector/access/process/permission.c inspector/access/process/permission.h \
	inspector/access/process/probe_hit.h \
	inspector/access/process/probe_runs.c inspector/access/process/probe_runs.h \
	inspector/access/process/process.c inspector/access/process/process.h \
	inspector/access/process/process_list.c inspector/access/process/process_list.h \
	inspector/access/process/procfs.c inspector/access/process/procfs.h \
	inspector/access/process/quotas.c \
	inspector/access/process/sampled_thread.c inspector/access/process/sampled_thread.h \
	inspector/access/process/sampler.c inspector/access/process/sampler.h \
	inspector/access/process/sockets.c inspector/access/process/sockets.h \
	inspector/access/process/stack_copies.c inspector/access/process/stack_copies.h \
	inspector/access/process/stepping.c inspector/access/process/stepping.h \
	inspector/access/process/thread_activity.c inspector/access/process/thread_activity.h \
	inspector/access/process/threads.c \
	inspector/access/process/time_sampler.c inspector/access/process/time_sampler.h \
	inspector/access/process/tracer.c inspector/access/process/tracer.h \
	inspector/access/process/tracing_thread.c inspector/access/process/tracing_thread.h \
	inspector/access/process/vitals.c inspector/access/process/vitals.h
