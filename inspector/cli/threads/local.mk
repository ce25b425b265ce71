pinspect_SOURCES += \
	inspector/cli/threads/execution.c inspector/cli/threads/execution.h \
	inspector/cli/threads/stacks.c inspector/cli/threads/stacks.h \
	inspector/cli/threads/words.c inspector/cli/threads/words.h
