noinst_LIBRARIES += inspector/libmodel.a
inspector_libmodel_a_SOURCES = \
	inspector/model/block.c inspector/model/block.h \
	inspector/model/classes.c inspector/model/classes.h \
	inspector/model/errors.h \
	inspector/model/decoder.h \
	inspector/model/execution.h \
	inspector/model/heap.c inspector/model/heap.h \
	inspector/model/limits.h \
	inspector/model/lines.c inspector/model/lines.h \
	inspector/model/methods.c inspector/model/methods.h \
	inspector/model/native.h \
	inspector/model/parts.h \
	inspector/model/probes.h \
	inspector/model/records.h \
	inspector/model/roots.h \
	inspector/model/spaces.h \
	inspector/model/tags.h \
	inspector/model/type.c inspector/model/type.h \
	inspector/model/validate_spaces.c
