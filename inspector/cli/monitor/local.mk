pinspect_SOURCES += \
	inspector/cli/monitor/evidence.c inspector/cli/monitor/evidence.h \
	inspector/cli/monitor/journal.c inspector/cli/monitor/journal.h \
	inspector/cli/monitor/looks.c inspector/cli/monitor/looks.h
