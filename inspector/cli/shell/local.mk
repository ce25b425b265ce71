pinspect_SOURCES += \
	inspector/cli/shell/shell.c inspector/cli/shell/shell.h
