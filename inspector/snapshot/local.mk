noinst_LIBRARIES += inspector/libsnapshot.a
inspector_libsnapshot_a_SOURCES = \
	inspector/snapshot/compressor.c inspector/snapshot/compressor.h \
	inspector/snapshot/decode.c \
	inspector/snapshot/encode.c \
	inspector/snapshot/file.c inspector/snapshot/file.h \
	inspector/snapshot/note.h \
	inspector/snapshot/schema.c inspector/snapshot/schema.h \
	inspector/snapshot/schema_process.c inspector/snapshot/schema_rows.h \
	inspector/snapshot/snapshot_decoder.c inspector/snapshot/snapshot_decoder.h \
	inspector/snapshot/validate.c inspector/snapshot/validate.h

