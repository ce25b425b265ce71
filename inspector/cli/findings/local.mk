pinspect_SOURCES += \
	inspector/cli/findings/memory.c \
	inspector/cli/findings/wording.c inspector/cli/findings/wording.h
