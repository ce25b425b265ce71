bin_PROGRAMS += pinspect
dist_man_MANS += man/pinspect.1
bashcompletiondir = $(datadir)/bash-completion/completions
dist_bashcompletion_DATA = completions/pinspect

pinspect_LDADD = $(INSPECTOR_LAYERS) $(INSPECTOR_LIBS)
pinspect_SOURCES = \
	inspector/cli/aliases.c inspector/cli/aliases.h \
	inspector/cli/call.c inspector/cli/call.h \
	inspector/cli/classes.c inspector/cli/classes.h \
	inspector/cli/commands.c inspector/cli/commands.h \
	inspector/cli/destination.c inspector/cli/destination.h \
	inspector/cli/execute.c inspector/cli/execute.h \
	inspector/cli/lacks.c inspector/cli/lacks.h \
	inspector/cli/live.c inspector/cli/live.h \
	inspector/cli/request.c inspector/cli/request.h \
	inspector/cli/session.c inspector/cli/session.h \
	inspector/cli/subject.c inspector/cli/subject.h \
	inspector/cli/suggest.c inspector/cli/suggest.h

include inspector/cli/commands/local.mk
include inspector/cli/findings/local.mk
include inspector/cli/main/local.mk
include inspector/cli/monitor/local.mk
include inspector/cli/output/local.mk
include inspector/cli/render/local.mk
include inspector/cli/report/local.mk
include inspector/cli/shell/local.mk
include inspector/cli/threads/local.mk
