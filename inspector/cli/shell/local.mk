pinspect_SOURCES += \
	inspector/cli/shell/completion.c \
	inspector/cli/shell/editor.c inspector/cli/shell/editor.h \
	inspector/cli/shell/line.c inspector/cli/shell/line.h \
	inspector/cli/shell/pager.c \
	inspector/cli/shell/redirect.c \
	inspector/cli/shell/script.c \
	inspector/cli/shell/shell.c inspector/cli/shell/shell.h \
	inspector/cli/shell/terminal.c \
	inspector/cli/shell/words.c inspector/cli/shell/words.h
