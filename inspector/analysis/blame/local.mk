inspector_libanalysis_a_SOURCES += \
	inspector/analysis/blame/assembly_owners.c inspector/analysis/blame/assembly_owners.h \
	inspector/analysis/blame/assembly_rule.c inspector/analysis/blame/assembly_rule.h \
	inspector/analysis/blame/blame.c inspector/analysis/blame/blame.h \
	inspector/analysis/blame/co_holders.c inspector/analysis/blame/co_holders.h \
	inspector/analysis/blame/ownership.c inspector/analysis/blame/ownership.h \
	inspector/analysis/blame/path_groups.c inspector/analysis/blame/path_groups.h \
	inspector/analysis/blame/path_tree.c inspector/analysis/blame/path_tree.h \
	inspector/analysis/blame/clusters.c inspector/analysis/blame/clusters.h
