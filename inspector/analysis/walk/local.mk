inspector_libanalysis_a_SOURCES += \
	inspector/analysis/walk/census.c inspector/analysis/walk/census.h \
	inspector/analysis/walk/class_pattern.c inspector/analysis/walk/class_pattern.h \
	inspector/analysis/walk/copy_buffer.c inspector/analysis/walk/copy_buffer.h \
	inspector/analysis/walk/find.c \
	inspector/analysis/walk/guest_types.c inspector/analysis/walk/guest_types.h \
	inspector/analysis/walk/heap_bytes.c inspector/analysis/walk/heap_bytes.h \
	inspector/analysis/walk/listing.c inspector/analysis/walk/listing.h \
	inspector/analysis/walk/object.h \
	inspector/analysis/walk/prefetch_objects.c inspector/analysis/walk/prefetch_objects.h \
	inspector/analysis/walk/special_slots.c \
	inspector/analysis/walk/walk.c inspector/analysis/walk/walk.h
