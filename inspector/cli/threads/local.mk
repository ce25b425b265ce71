pinspect_SOURCES += \
	inspector/cli/threads/execution.c inspector/cli/threads/execution.h \
	inspector/cli/threads/frame_values.c inspector/cli/threads/frame_values.h \
	inspector/cli/threads/locals.c inspector/cli/threads/locals.h \
	inspector/cli/threads/stacks.c inspector/cli/threads/stacks.h \
	inspector/cli/threads/words.c inspector/cli/threads/words.h
