inspector_libanalysis_a_SOURCES += \
	inspector/analysis/dotnet/class_lookup.c inspector/analysis/dotnet/class_lookup.h \
	inspector/analysis/dotnet/descriptor_owners.c inspector/analysis/dotnet/descriptor_owners.h \
	inspector/analysis/dotnet/gc_handles.c inspector/analysis/dotnet/gc_handles.h \
	inspector/analysis/dotnet/instances.c inspector/analysis/dotnet/instances.h \
	inspector/analysis/dotnet/spins.c inspector/analysis/dotnet/spins.h \
	inspector/analysis/dotnet/methods.c inspector/analysis/dotnet/methods.h \
	inspector/analysis/dotnet/native_fields.c inspector/analysis/dotnet/native_fields.h \
	inspector/analysis/dotnet/roles.c inspector/analysis/dotnet/roles.h \
	inspector/analysis/dotnet/sampled_waits.c inspector/analysis/dotnet/sampled_waits.h \
	inspector/analysis/dotnet/unity.c inspector/analysis/dotnet/unity.h \
	inspector/analysis/dotnet/workers.c inspector/analysis/dotnet/workers.h

include inspector/analysis/dotnet/exceptions/local.mk
include inspector/analysis/dotnet/locks/local.mk
include inspector/analysis/dotnet/names/local.mk
include inspector/analysis/dotnet/tasks/local.mk
include inspector/analysis/dotnet/values/local.mk
