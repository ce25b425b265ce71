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

