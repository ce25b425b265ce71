pinspect_SOURCES += \
	inspector/cli/findings/crashes.c \
	inspector/cli/findings/hangs.c \
	inspector/cli/findings/memory.c \
	inspector/cli/findings/wording.c inspector/cli/findings/wording.h
