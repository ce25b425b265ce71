target_runtime_libtenure_la_SOURCES += \
	target-runtime/src/spaces/card_table.h \
	target-runtime/src/spaces/cards.c \
	target-runtime/src/spaces/cards.h \
	target-runtime/src/spaces/large.c \
	target-runtime/src/spaces/large.h \
	target-runtime/src/spaces/major.c \
	target-runtime/src/spaces/major.h \
	target-runtime/src/spaces/marks.c \
	target-runtime/src/spaces/marks.h \
	target-runtime/src/spaces/nursery.c \
	target-runtime/src/spaces/nursery.h \
	target-runtime/src/spaces/pretenuring.c \
	target-runtime/src/spaces/pretenuring.h \
	target-runtime/src/spaces/quarantine.c \
	target-runtime/src/spaces/quarantine.h \
	target-runtime/src/spaces/region.c \
	target-runtime/src/spaces/region.h \
	target-runtime/src/spaces/rotation.c \
	target-runtime/src/spaces/rotation.h \
	target-runtime/src/spaces/start_map.c \
	target-runtime/src/spaces/start_map.h
