inspector_libdecoder_a_SOURCES += \
	inspector/decoder/snapshot/decode.c \
	inspector/decoder/snapshot/encode.c \
	inspector/decoder/snapshot/note.h \
	inspector/decoder/snapshot/schema.c inspector/decoder/snapshot/schema.h \
	inspector/decoder/snapshot/snapshot_decoder.c inspector/decoder/snapshot/snapshot_decoder.h \
	inspector/decoder/snapshot/validate.c inspector/decoder/snapshot/validate.h

EXTRA_DIST += docs/snapshot-format.md
