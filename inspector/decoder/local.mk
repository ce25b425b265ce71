noinst_LIBRARIES += inspector/libdecoder.a
inspector_libdecoder_a_SOURCES = \
	inspector/decoder/errors.h \
	inspector/decoder/cards.c \
	inspector/decoder/common.c inspector/decoder/common.h \
	inspector/decoder/native_stacks.c \
	inspector/decoder/resolver.c inspector/decoder/resolver.h \
	inspector/decoder/signals.c inspector/decoder/signals.h \
	inspector/decoder/sleepers.c inspector/decoder/sleepers.h

include inspector/decoder/detect/local.mk
include inspector/decoder/malloc/local.mk
include inspector/decoder/mono/local.mk
include inspector/decoder/tenure/local.mk
