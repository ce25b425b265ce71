bin_PROGRAMS += pinspect
dist_man_MANS += man/pinspect.1
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completions/pinspect

pinspect_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)
pinspect_SOURCES = \
	inspector/cli/aliases.c inspector/cli/aliases.h \
	inspector/cli/call.c inspector/cli/call.h \
	inspector/cli/commands.c inspector/cli/commands.h \
	inspector/cli/describe.c inspector/cli/describe.h \
	inspector/cli/emit.c inspector/cli/emit.h \
	inspector/cli/execute.c inspector/cli/execute.h \
	inspector/cli/explain.c inspector/cli/explain.h \
	inspector/cli/main.c \
	inspector/cli/meter.c inspector/cli/meter.h \
	inspector/cli/output.c inspector/cli/output.h \
	inspector/cli/request.c inspector/cli/request.h \
	inspector/cli/session.c inspector/cli/session.h \
	inspector/cli/suggest.c inspector/cli/suggest.h \
	inspector/cli/table.c inspector/cli/table.h \
	inspector/cli/values.c inspector/cli/values.h \
	inspector/cli/commands/blocks.c \
	inspector/cli/commands/cards.c \
	inspector/cli/commands/check.c \
	inspector/cli/commands/diff.c \
	inspector/cli/commands/finalizers.c \
	inspector/cli/commands/graph.c \
	inspector/cli/commands/handles.c \
	inspector/cli/commands/help.c \
	inspector/cli/commands/histogram.c \
	inspector/cli/commands/nursery.c \
	inspector/cli/commands/object.c \
	inspector/cli/commands/objects.c \
	inspector/cli/commands/pins.c \
	inspector/cli/commands/promotions.c \
	inspector/cli/commands/records.c inspector/cli/commands/records.h \
	inspector/cli/commands/referrers.c \
	inspector/cli/commands/refresh.c \
	inspector/cli/commands/retained.c \
	inspector/cli/commands/roots.c \
	inspector/cli/commands/sites.c \
	inspector/cli/commands/snapshot.c \
	inspector/cli/commands/summary.c \
	inspector/cli/commands/threads.c \
	inspector/cli/commands/trace.c \
	inspector/cli/commands/verify.c \
	inspector/cli/commands/watch.c \
	inspector/cli/commands/why.c

include inspector/cli/report/local.mk
include inspector/cli/shell/local.mk
