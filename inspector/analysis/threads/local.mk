inspector_libanalysis_a_SOURCES += \
	inspector/analysis/threads/backlog.c inspector/analysis/threads/backlog.h \
	inspector/analysis/threads/processor.c inspector/analysis/threads/processor.h \
	inspector/analysis/threads/wait_analysis.c inspector/analysis/threads/wait_analysis.h \
	inspector/analysis/threads/deadlocks.c inspector/analysis/threads/deadlocks.h \
	inspector/analysis/threads/locks.c inspector/analysis/threads/locks.h \
	inspector/analysis/threads/movement.c inspector/analysis/threads/movement.h \
	inspector/analysis/threads/owners.c inspector/analysis/threads/owners.h \
	inspector/analysis/threads/wait_graph.c inspector/analysis/threads/wait_graph.h \
	inspector/analysis/threads/waits.c inspector/analysis/threads/waits.h \
	inspector/analysis/threads/queue_watch.c inspector/analysis/threads/queue_watch.h \
	inspector/analysis/threads/stalls.c inspector/analysis/threads/stalls.h
