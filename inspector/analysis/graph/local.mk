inspector_libanalysis_a_SOURCES += \
	inspector/analysis/graph/digraph.c inspector/analysis/graph/digraph.h \
	inspector/analysis/graph/dominators.c inspector/analysis/graph/dominators.h \
	inspector/analysis/graph/ephemerons.c inspector/analysis/graph/ephemerons.h \
	inspector/analysis/graph/builder.h inspector/analysis/graph/region_writer.c \
	inspector/analysis/graph/regular_rows.c inspector/analysis/graph/regular_rows.h \
	inspector/analysis/graph/frontier.c inspector/analysis/graph/frontier.h \
	inspector/analysis/graph/graph.c inspector/analysis/graph/graph.h \
	inspector/analysis/graph/graph_build.c \
	inspector/analysis/graph/graph_roots.c inspector/analysis/graph/graph_roots.h \
	inspector/analysis/graph/look_ahead.c \
	inspector/analysis/graph/look_ahead.h \
	inspector/analysis/graph/neighbourhood.c inspector/analysis/graph/neighbourhood.h \
	inspector/analysis/graph/numbering.c inspector/analysis/graph/numbering.h \
	inspector/analysis/graph/outline.c inspector/analysis/graph/outline.h \
	inspector/analysis/graph/packed.c inspector/analysis/graph/packed.h \
	inspector/analysis/graph/paths.c inspector/analysis/graph/paths.h \
	inspector/analysis/graph/referrers.c inspector/analysis/graph/referrers.h \
	inspector/analysis/graph/retained_set.c inspector/analysis/graph/retained_set.h \
	inspector/analysis/graph/retention.c inspector/analysis/graph/retention.h \
	inspector/analysis/graph/retention_surveys.c \
	inspector/analysis/graph/shared_nodes.c inspector/analysis/graph/shared_nodes.h \
	inspector/analysis/graph/shortest_paths.c inspector/analysis/graph/shortest_paths.h \
	inspector/analysis/graph/slots.c inspector/analysis/graph/slots.h \
	inspector/analysis/graph/survivors.c inspector/analysis/graph/survivors.h \
	inspector/analysis/graph/tiles.c inspector/analysis/graph/tiles.h
