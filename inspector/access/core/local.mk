inspector_libaccess_a_SOURCES += \
	inspector/access/core/checksums.c inspector/access/core/checksums.h \
	inspector/access/core/command_line.c \
	inspector/access/core/core.c inspector/access/core/core.h \
	inspector/access/core/expand.c inspector/access/core/expand.h \
	inspector/access/core/files.c \
	inspector/access/core/format.h \
	inspector/access/core/headers.c \
	inspector/access/core/link_map.c \
	inspector/access/core/memory.c \
	inspector/access/core/notes.c
