noinst_LIBRARIES += inspector/libanalysis.a
inspector_libanalysis_a_SOURCES = \
	inspector/analysis/block.c inspector/analysis/block.h \
	inspector/analysis/budget.c inspector/analysis/budget.h \
	inspector/analysis/capture.c \
	inspector/analysis/cards.c inspector/analysis/cards.h \
	inspector/analysis/census.c inspector/analysis/census.h \
	inspector/analysis/digraph.h \
	inspector/analysis/dominators.c inspector/analysis/dominators.h \
	inspector/analysis/ephemerons.c inspector/analysis/ephemerons.h \
	inspector/analysis/finalizers.c inspector/analysis/finalizers.h \
	inspector/analysis/find.c \
	inspector/analysis/forest.c inspector/analysis/forest.h \
	inspector/analysis/graph.c inspector/analysis/graph.h \
	inspector/analysis/graph_build.c \
	inspector/analysis/growth.c inspector/analysis/growth.h \
	inspector/analysis/holders.c inspector/analysis/holders.h \
	inspector/analysis/image.c inspector/analysis/image.h \
	inspector/analysis/inspection.c inspector/analysis/inspection.h \
	inspector/analysis/measures.c inspector/analysis/measures.h \
	inspector/analysis/numbering.c inspector/analysis/numbering.h \
	inspector/analysis/nursery_map.c inspector/analysis/nursery_map.h \
	inspector/analysis/object.h \
	inspector/analysis/paths.c inspector/analysis/paths.h \
	inspector/analysis/pins.c inspector/analysis/pins.h \
	inspector/analysis/residency.c inspector/analysis/residency.h \
	inspector/analysis/retention.c inspector/analysis/retention.h \
	inspector/analysis/shapes.c inspector/analysis/shapes.h \
	inspector/analysis/slots.c inspector/analysis/slots.h \
	inspector/analysis/snapshot.c inspector/analysis/snapshot.h \
	inspector/analysis/snapshot_file.c inspector/analysis/snapshot_file.h \
	inspector/analysis/store.c inspector/analysis/store.h \
	inspector/analysis/suspects.c inspector/analysis/suspects.h \
	inspector/analysis/verify.c inspector/analysis/verify.h \
	inspector/analysis/walk.c inspector/analysis/walk.h \
	inspector/analysis/watch.c inspector/analysis/watch.h
