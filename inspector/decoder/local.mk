noinst_LIBRARIES += inspector/libdecoder.a
inspector_libdecoder_a_SOURCES = \
	inspector/decoder/cards.c \
	inspector/decoder/common.c inspector/decoder/common.h \
	inspector/decoder/decoder.h \
	inspector/decoder/detect.c \
	inspector/decoder/heap.c inspector/decoder/heap.h \
	inspector/decoder/limits.h \
	inspector/decoder/native_stacks.c \
	inspector/decoder/records.h \
	inspector/decoder/resolver.c inspector/decoder/resolver.h \
	inspector/decoder/roots.h \
	inspector/decoder/settle.c \
	inspector/decoder/spaces.h \
	inspector/decoder/type.c inspector/decoder/type.h

include inspector/decoder/mono/local.mk
include inspector/decoder/snapshot/local.mk
include inspector/decoder/tenure/local.mk
