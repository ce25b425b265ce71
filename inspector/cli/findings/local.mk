pinspect_SOURCES += \
	inspector/cli/findings/crashes.c \
	inspector/cli/findings/hangs.c \
	inspector/cli/findings/leaks.c \
	inspector/cli/findings/limits.c \
	inspector/cli/findings/looks.c inspector/cli/findings/looks.h \
	inspector/cli/findings/memory.c \
	inspector/cli/findings/native.c \
	inspector/cli/findings/processor.c \
	inspector/cli/findings/show.c inspector/cli/findings/show.h \
	inspector/cli/findings/wording.c inspector/cli/findings/wording.h \
	inspector/cli/findings/stalls.c
