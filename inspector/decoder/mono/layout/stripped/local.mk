inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/layout/stripped/checks.c \
	inspector/decoder/mono/layout/stripped/checks.h \
	inspector/decoder/mono/layout/stripped/rules.c \
	inspector/decoder/mono/layout/stripped/rules.h \
	inspector/decoder/mono/layout/stripped/stripped.c \
	inspector/decoder/mono/layout/stripped/stripped.h \
	inspector/decoder/mono/layout/stripped/table.h \
	inspector/decoder/mono/layout/stripped/table_6_8.c \
	inspector/decoder/mono/layout/stripped/table_6_12.c
