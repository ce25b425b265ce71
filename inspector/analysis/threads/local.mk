inspector_libanalysis_a_SOURCES += \
	inspector/analysis/threads/awaits.c inspector/analysis/threads/awaits.h \
	inspector/analysis/threads/backlog.c inspector/analysis/threads/backlog.h \
	inspector/analysis/threads/chains.c inspector/analysis/threads/chains.h \
	inspector/analysis/threads/deadlocks.c inspector/analysis/threads/deadlocks.h \
	inspector/analysis/threads/exceptions.c inspector/analysis/threads/exceptions.h \
	inspector/analysis/threads/instances.c inspector/analysis/threads/instances.h \
	inspector/analysis/threads/kin.c inspector/analysis/threads/kin.h \
	inspector/analysis/threads/locks.c inspector/analysis/threads/locks.h \
	inspector/analysis/threads/machines.c inspector/analysis/threads/machines.h \
	inspector/analysis/threads/pool.c inspector/analysis/threads/pool.h \
	inspector/analysis/threads/progress.c inspector/analysis/threads/progress.h \
	inspector/analysis/threads/stacks.c inspector/analysis/threads/stacks.h \
	inspector/analysis/threads/trace_names.c inspector/analysis/threads/trace_names.h \
	inspector/analysis/threads/traces.c inspector/analysis/threads/traces.h \
	inspector/analysis/threads/waits.c inspector/analysis/threads/waits.h
