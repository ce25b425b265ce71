pinspect_SOURCES += \
	inspector/cli/commands/assemblies.c \
	inspector/cli/commands/blocks.c \
	inspector/cli/commands/cards.c \
	inspector/cli/commands/check.c \
	inspector/cli/commands/cpu.c \
	inspector/cli/commands/descriptors.c \
	inspector/cli/commands/diagnose.c \
	inspector/cli/commands/diff.c \
	inspector/cli/commands/exceptions.c \
	inspector/cli/commands/export.c \
	inspector/cli/commands/finalizers.c \
	inspector/cli/commands/graph.c \
	inspector/cli/commands/handles.c \
	inspector/cli/commands/help.c \
	inspector/cli/commands/histogram.c \
	inspector/cli/commands/locks.c \
	inspector/cli/commands/monitor.c \
	inspector/cli/commands/native.c \
	inspector/cli/commands/nursery.c \
	inspector/cli/commands/object.c \
	inspector/cli/commands/objects.c inspector/cli/commands/objects.h \
	inspector/cli/commands/pauses.c \
	inspector/cli/commands/pins.c \
	inspector/cli/commands/print.c \
	inspector/cli/commands/promotions.c \
	inspector/cli/commands/ps.c \
	inspector/cli/commands/records.c inspector/cli/commands/records.h \
	inspector/cli/commands/referrers.c \
	inspector/cli/commands/refresh.c \
	inspector/cli/commands/report.c \
	inspector/cli/commands/retained.c \
	inspector/cli/commands/roots.c \
	inspector/cli/commands/sites.c \
	inspector/cli/commands/snapshot.c \
	inspector/cli/commands/sql.c \
	inspector/cli/commands/statics.c \
	inspector/cli/commands/summary.c \
	inspector/cli/commands/tasks.c \
	inspector/cli/commands/threads.c \
	inspector/cli/commands/trace.c \
	inspector/cli/commands/verify.c \
	inspector/cli/commands/waste.c \
	inspector/cli/commands/watch.c \
	inspector/cli/commands/why.c
