noinst_LIBRARIES += inspector/libanalysis.a
inspector_libanalysis_a_SOURCES = inspector/analysis/errors.h

include inspector/analysis/blame/local.mk
include inspector/analysis/capture/local.mk
include inspector/analysis/dotnet/local.mk
include inspector/analysis/export/local.mk
include inspector/analysis/expressions/local.mk
include inspector/analysis/findings/local.mk
include inspector/analysis/graph/local.mk
include inspector/analysis/inspection/local.mk
include inspector/analysis/leaks/local.mk
include inspector/analysis/native/local.mk
include inspector/analysis/monitor/local.mk
include inspector/analysis/profile/local.mk
include inspector/analysis/roots/local.mk
include inspector/analysis/spaces/local.mk
include inspector/analysis/sql/local.mk
include inspector/analysis/stacks/local.mk
include inspector/analysis/threads/local.mk
include inspector/analysis/values/local.mk
include inspector/analysis/walk/local.mk
include inspector/analysis/waste/local.mk
