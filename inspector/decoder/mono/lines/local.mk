inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/lines/arguments.c \
	inspector/decoder/mono/lines/awaits.c \
	inspector/decoder/mono/lines/formats.h \
	inspector/decoder/mono/lines/locate.h \
	inspector/decoder/mono/lines/mdb.c \
	inspector/decoder/mono/lines/portable_pdb.c \
	inspector/decoder/mono/lines/scanner.h \
	inspector/decoder/mono/lines/sequence_points.c \
	inspector/decoder/mono/lines/symbol_files.c
