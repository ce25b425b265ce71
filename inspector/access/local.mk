noinst_LIBRARIES += inspector/libaccess.a
inspector_libaccess_a_SOURCES = \
	inspector/access/errors.h \
	inspector/access/backend.h \
	inspector/access/identity.c inspector/access/identity.h \
	inspector/access/modules.c \
	inspector/access/notes.c inspector/access/notes.h \
	inspector/access/reader.c inspector/access/reader.h \
	inspector/access/resources.h \
	inspector/access/target.c inspector/access/target.h

include inspector/access/arch/local.mk
include inspector/access/core/local.mk
include inspector/access/process/local.mk

EXTRA_DIST += docs/cores.md

inspector_libaccess_a_SOURCES += \
	inspector/access/process/armed_threads.c inspector/access/process/armed_threads.h \
	inspector/access/process/crash_trap.c inspector/access/process/crash_trap.h \
	inspector/access/process/fatal_signals.c inspector/access/process/fatal_signals.h \
	inspector/access/process/process_list.c inspector/access/process/process_list.h \
	inspector/access/process/vitals.c inspector/access/process/vitals.h
