inspector_libdecoder_a_SOURCES += \
	inspector/decoder/tenure/fibers.c \
	inspector/decoder/tenure/frames.c \
	inspector/decoder/tenure/internal.h \
	inspector/decoder/tenure/language.c \
	inspector/decoder/tenure/language_layout.c \
	inspector/decoder/tenure/language_layout.h \
	inspector/decoder/tenure/layout.c inspector/decoder/tenure/layout.h \
	inspector/decoder/tenure/probes.c inspector/decoder/tenure/probes.h \
	inspector/decoder/tenure/records.c \
	inspector/decoder/tenure/roots.c \
	inspector/decoder/tenure/spaces.c \
	inspector/decoder/tenure/tables.c \
	inspector/decoder/tenure/tenure_decoder.c inspector/decoder/tenure/tenure_decoder.h \
	inspector/decoder/tenure/threads.c \
	inspector/decoder/tenure/types.c
