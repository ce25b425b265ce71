pinspect_SOURCES += \
	inspector/cli/main/main.c
