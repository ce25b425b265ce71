# libtenure
include_HEADERS += target-runtime/include/tenure.h
EXTRA_DIST += target-runtime/layout.h
