inspector_libanalysis_a_SOURCES += \
	inspector/analysis/graph/digraph.h \
	inspector/analysis/graph/dominators.c inspector/analysis/graph/dominators.h \
	inspector/analysis/graph/edge_sources.c inspector/analysis/graph/edge_sources.h \
	inspector/analysis/graph/ephemerons.c inspector/analysis/graph/ephemerons.h \
	inspector/analysis/graph/graph.c inspector/analysis/graph/graph.h \
	inspector/analysis/graph/graph_build.c \
	inspector/analysis/graph/graph_roots.c inspector/analysis/graph/graph_roots.h \
	inspector/analysis/graph/node_sizes.h \
	inspector/analysis/graph/numbering.c inspector/analysis/graph/numbering.h \
	inspector/analysis/graph/path_groups.c inspector/analysis/graph/path_groups.h \
	inspector/analysis/graph/paths.c inspector/analysis/graph/paths.h \
	inspector/analysis/graph/retention.c inspector/analysis/graph/retention.h \
	inspector/analysis/graph/shortest_paths.c inspector/analysis/graph/shortest_paths.h \
	inspector/analysis/graph/slots.c inspector/analysis/graph/slots.h
