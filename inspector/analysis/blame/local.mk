inspector_libanalysis_a_SOURCES += \
	inspector/analysis/blame/blame.c inspector/analysis/blame/blame.h \
	inspector/analysis/blame/class_overview.c inspector/analysis/blame/class_overview.h \
	inspector/analysis/blame/class_roles.c inspector/analysis/blame/class_roles.h \
	inspector/analysis/blame/co_holders.c inspector/analysis/blame/co_holders.h \
	inspector/analysis/blame/growth.c inspector/analysis/blame/growth.h \
	inspector/analysis/blame/holder_growth.c inspector/analysis/blame/holder_growth.h \
	inspector/analysis/blame/holders.c inspector/analysis/blame/holders.h \
	inspector/analysis/blame/interval.c inspector/analysis/blame/interval.h \
	inspector/analysis/blame/look.c inspector/analysis/blame/look.h \
	inspector/analysis/blame/ownership.c inspector/analysis/blame/ownership.h \
	inspector/analysis/blame/piles.c inspector/analysis/blame/piles.h \
	inspector/analysis/blame/suspects.c inspector/analysis/blame/suspects.h
