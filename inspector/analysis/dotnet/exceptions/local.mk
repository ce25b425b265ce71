inspector_libanalysis_a_SOURCES += \
	inspector/analysis/dotnet/exceptions/exceptions.c inspector/analysis/dotnet/exceptions/exceptions.h \
	inspector/analysis/dotnet/exceptions/interop.c inspector/analysis/dotnet/exceptions/interop.h \
	inspector/analysis/dotnet/exceptions/shortages.c inspector/analysis/dotnet/exceptions/shortages.h \
	inspector/analysis/dotnet/exceptions/throw_sites.c inspector/analysis/dotnet/exceptions/throw_sites.h \
	inspector/analysis/dotnet/exceptions/trace_names.c \
	inspector/analysis/dotnet/exceptions/traces.c inspector/analysis/dotnet/exceptions/traces.h
