inspector_libdecoder_a_SOURCES += \
	inspector/decoder/mono/metadata/assemblies.c inspector/decoder/mono/metadata/assemblies.h \
	inspector/decoder/mono/metadata/classes.c inspector/decoder/mono/metadata/classes.h \
	inspector/decoder/mono/metadata/constants.c \
	inspector/decoder/mono/metadata/fields.c inspector/decoder/mono/metadata/fields.h \
	inspector/decoder/mono/metadata/images.c inspector/decoder/mono/metadata/images.h \
	inspector/decoder/mono/metadata/names.c inspector/decoder/mono/metadata/names.h \
	inspector/decoder/mono/metadata/overrides.c \
	inspector/decoder/mono/metadata/pe.c inspector/decoder/mono/metadata/pe.h \
	inspector/decoder/mono/metadata/pools.c \
	inspector/decoder/mono/metadata/program_assemblies.c \
	inspector/decoder/mono/metadata/root_names.c inspector/decoder/mono/metadata/root_names.h \
	inspector/decoder/mono/metadata/shapes.c inspector/decoder/mono/metadata/shapes.h \
	inspector/decoder/mono/metadata/statics.c inspector/decoder/mono/metadata/statics.h \
	inspector/decoder/mono/metadata/unloading.c \
	inspector/decoder/mono/metadata/sync_calls.c
