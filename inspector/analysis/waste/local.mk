inspector_libanalysis_a_SOURCES += \
	inspector/analysis/waste/duplicates.c \
	inspector/analysis/waste/holders.c \
	inspector/analysis/waste/largest_strings.c inspector/analysis/waste/largest_strings.h \
	inspector/analysis/waste/search.h \
	inspector/analysis/waste/sparse.c \
	inspector/analysis/waste/waste.c inspector/analysis/waste/waste.h
