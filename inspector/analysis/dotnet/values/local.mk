inspector_libanalysis_a_SOURCES += \
	inspector/analysis/dotnet/values/collections.c inspector/analysis/dotnet/values/collections.h \
	inspector/analysis/dotnet/values/cycles.c inspector/analysis/dotnet/values/cycles.h \
	inspector/analysis/dotnet/values/known_classes.c inspector/analysis/dotnet/values/known_classes.h \
	inspector/analysis/dotnet/values/library_text.c inspector/analysis/dotnet/values/library_text.h \
	inspector/analysis/dotnet/values/view.c inspector/analysis/dotnet/values/view.h
